"""Rows, and pairs of rows, drawn at random."""

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block

PAIR_ROWS = 1_000
"""This many rows against as many others: a million pairs."""


def draw(chances: ndarray, count: int, rng: np.random.Generator) -> ndarray:
    """Indices, with replacement and in proportion to `chances`."""
    ladder = np.cumsum(chances)
    return np.searchsorted(ladder[:-1], rng.random(count) * ladder[-1], side="right")


def pair_distances(sample: Block, rng: np.random.Generator) -> ndarray:
    """Distances between random rows that differ, so that duplicates can't make a radius 0."""
    count = min(PAIR_ROWS, 10 * len(sample))
    these, those = (sample.values[draw(sample.mass, count, rng)] for _ in range(2))
    squares = Block(these).squared_distances(those)
    return np.sqrt(squares[squares > 0]) if squares.any() else np.zeros(1)
