"""Greedy k-means++ (Arthur and Vassilvitskii, "k-means++: The Advantages of Careful Seeding")."""

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block
from segmentry.kmeans.starts.drawing import draw


def plus_plus(sample: Block, k: int, rng: np.random.Generator) -> ndarray:
    return topped_up(sample, sample.values[draw(sample.mass, 1, rng)], k, rng)


def topped_up(sample: Block, centres: ndarray, k: int, rng: np.random.Generator) -> ndarray:
    """Add centres until there are k: each the most helpful of a few rows that are drawn in
    proportion to their squared distance."""
    mass = sample.mass
    closest = sample.nearest(centres)[1]
    chosen = []
    for _ in range(len(centres), k):
        candidates = draw(closest * mass, 2 + int(np.log(k)), rng)
        squares = sample.squared_distances(sample.values[candidates])
        np.minimum(squares, closest, out=squares)
        best = np.einsum("cr,r->c", squares, mass).argmin()
        chosen.append(candidates[best])
        closest = squares[best]
    return np.vstack([centres, sample.values[chosen]])
