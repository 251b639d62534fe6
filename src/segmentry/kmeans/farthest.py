"""The rows farthest from a set of centres: for empty clusters, and for tiny far groups."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block, Points


@dataclass(frozen=True)
class FarRows:
    """Distinct rows, farthest first. Equal rows are merged, so row order cannot matter."""

    values: ndarray
    squares: ndarray
    weights: ndarray
    counts: ndarray
    total_weight: float
    """Of all the rows that were looked at, far or not."""


def farthest(points: Points, centres: ndarray, count: int) -> FarRows:
    """The `count` farthest free rows, with any that tie with the last; none that is on a centre."""
    parts = points.map(partial(_in_block, centres=centres, count=count))
    values, squares, weights, counts = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("values", "squares", "weights", "counts")
    )
    return _top(
        FarRows(values, squares, weights, counts, sum(p.total_weight for p in parts)), count
    )


def _in_block(block: Block, centres: ndarray, count: int) -> FarRows:
    squares = block.nearest(centres)[1]
    if block.weights is not None:
        squares[block.weights == 0] = 0
    if block.pins is not None:
        squares[block.pins >= 0] = 0
    least = np.partition(squares, -count)[-count] if count < len(block) else 0
    rows = np.flatnonzero(squares >= least if least > 0 else squares > 0)
    total = len(block) if block.weights is None else float(block.weights.sum())
    far = FarRows(block.values[rows], squares[rows], block[rows].mass, np.ones(len(rows)), total)
    return _top(far, count) if len(rows) > 2 * count else far


def _top(far: FarRows, count: int) -> FarRows:
    values, first, group = np.unique(far.values, axis=0, return_index=True, return_inverse=True)
    squares = far.squares[first]
    weights, counts = (np.bincount(group.ravel(), part) for part in (far.weights, far.counts))
    order = np.argsort(-squares, kind="stable")
    if len(beyond := order[np.cumsum(counts[order]) >= count]):
        order = order[squares[order] >= squares[beyond[0]]]
    return FarRows(values[order], squares[order], weights[order], counts[order], far.total_weight)
