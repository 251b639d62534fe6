"""Rows drawn at random: the plain K-means that the papers compare themselves with."""

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block


def random_rows(sample: Block, k: int, rng: np.random.Generator) -> ndarray:
    chances = sample.mass / sample.mass.sum()
    too_few = int(np.count_nonzero(chances)) < k
    return sample.values[rng.choice(len(sample), k, replace=too_few, p=chances)]
