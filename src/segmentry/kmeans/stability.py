"""How well clusters survive resampling (Hennig, "Cluster-wise assessment of cluster stability")."""

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block
from segmentry.kmeans.search import Search
from segmentry.kmeans.threads import spread

REFITS = 20
REFIT_ROWS = 8_000

_REFIT = Search(depth=2)


def stability(
    sample: Block, centres: ndarray, rng: np.random.Generator, refits: int = REFITS
) -> ndarray:
    """Each cluster's mean best Jaccard overlap with the clusters of fresh bootstrap fits."""
    k = len(centres)
    labels = sample.nearest(centres)[0]
    mass = sample.mass

    def overlap(rng: np.random.Generator) -> ndarray:
        draws = rng.integers(len(sample), size=min(len(sample), REFIT_ROWS))
        rows, times = np.unique(draws, return_counts=True)
        refit = _REFIT(Block(sample.values[rows], mass[rows] * times), k, rng)
        return jaccard(crossed(labels, sample.nearest(refit.centres)[0], mass, k)).max(1)

    return np.mean(spread(overlap, rng.spawn(refits)), axis=0)


def crossed(rows: ndarray, columns: ndarray, mass: ndarray, k: int) -> ndarray:
    """The weight in each cell of a k by k table."""
    return np.bincount(rows * k + columns, mass, k * k).reshape(k, k)


def jaccard(table: ndarray) -> ndarray:
    """Each cell as a share of all that is in its row or its column."""
    either = table.sum(1, keepdims=True) + table.sum(0) - table
    return np.divide(table, either, out=np.zeros(table.shape), where=either > 0)
