"""Greedy k-means++ (Arthur and Vassilvitskii, "k-means++: The Advantages of Careful Seeding")."""

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block


def plus_plus(sample: Block, k: int, rng: np.random.Generator) -> ndarray:
    """Draw a few rows in proportion to their squared distance, and keep the one that helps most."""
    mass = sample.mass
    chosen = [_draw(mass, 1, rng)[0]]
    closest = sample.squared_distances(sample.values[chosen])[0]
    for _ in range(1, k):
        candidates = _draw(closest * mass, 2 + int(np.log(k)), rng)
        squares = sample.squared_distances(sample.values[candidates])
        np.minimum(squares, closest, out=squares)
        best = np.einsum("cr,r->c", squares, mass).argmin()
        chosen.append(candidates[best])
        closest = squares[best]
    return sample.values[chosen]


def _draw(chances: ndarray, count: int, rng: np.random.Generator) -> ndarray:
    ladder = np.cumsum(chances)
    return np.searchsorted(ladder[:-1], rng.random(count) * ladder[-1], side="right")
