"""Slow and obvious NumPy versions of the algorithms, and simulated rows to try them on."""

import numpy as np

from segmentry.kmeans.points import Block


def squares(values, centres):
    """(rows, centres)"""
    gaps = np.asarray(values, float)[:, None] - np.asarray(centres, float)
    return (gaps**2).sum(2)


def distances(values, others):
    return np.sqrt(squares(values, others))


def sse(values, centres, weights=1.0):
    return float(np.sum(squares(values, centres).min(1) * weights))


def totals(values, weights, labels, k):
    """Each cluster's weighted sums, weight, and count of rows with weight."""
    parts = np.column_stack([values * weights[:, None], weights, weights > 0])
    return np.array([parts[labels == j].sum(0) for j in range(k)])


def lloyd(values, centres, weights=None, pins=None):
    """To convergence. No cluster may run empty."""
    weights = np.ones(len(values)) if weights is None else weights
    while True:
        labels = squares(values, centres).argmin(1)
        if pins is not None:
            labels = np.where(pins >= 0, pins, labels)
        sums = totals(values, weights, labels, len(centres))
        moved = sums[:, :-2] / sums[:, [-2]]
        if np.array_equal(moved, centres):
            return centres, labels
        centres = moved


def rng(seed=0):
    return np.random.default_rng(seed)


def cloud(rows, features, seed=0, dtype=np.float64):
    return rng(seed).normal(size=(rows, features)).astype(dtype)


def groups(sizes, features=2, apart=10.0, seed=0):
    """Shuffled round groups of SD 1 on a square grid, and each row's group."""
    side = int(np.ceil(np.sqrt(len(sizes))))
    centres = np.zeros((len(sizes), features))
    centres[:, :2] = apart * np.column_stack(np.divmod(np.arange(len(sizes)), side))
    labels = rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return centres[labels] + cloud(len(labels), features, seed + 1), labels


def column(*values, weights=None):
    return Block(np.array(values, float)[:, None], weights and np.array(weights, float))


def ordered(centres):
    return centres[np.lexsort(np.round(centres, 6).T[::-1])]


def same_partition(these, those):
    pairs = set(zip(these.tolist(), those.tolist(), strict=True))
    return len(pairs) == len(set(these.tolist())) == len(set(those.tolist()))
