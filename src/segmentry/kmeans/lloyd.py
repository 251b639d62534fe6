"""Lloyd's loop, written once for threads and for Spark partitions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from numpy import ndarray

from segmentry.kmeans import kernels
from segmentry.kmeans.farthest import farthest
from segmentry.kmeans.points import Block, LocalPoints, Points


@dataclass(frozen=True)
class Clusters:
    centres: ndarray
    sse: float
    iterations: int
    start_sse: float | None = None
    """After a search, the SSE that its start reached before refining."""


Tally = Callable[..., ndarray]
"""(block, centres) -> totals, as `tally` does it."""


def tally(block: Block, centres: ndarray) -> ndarray:
    """All that a block returns in a round: each cluster's sums, weight and count."""
    return _assigned(block, centres).totals


def lloyd(
    points: Points, centres: ndarray, max_iter: int = 300, tol: float = 0.0, tally: Tally = tally
) -> Clusters:
    """Alternate assignment and means until the centres' squared shift is at most `tol`."""
    centres, iterations = converge(points, centres, max_iter, tol, tally)
    return Clusters(centres, sse(points, centres), iterations)


def converge(
    points: Points, centres: ndarray, max_iter: int, tol: float, tally: Tally = tally
) -> tuple[ndarray, int]:
    centres = np.array(centres, np.float64, order="C")
    for iteration in range(1, max_iter + 1):
        totals = reduce(np.add, points.map(partial(tally, centres=centres)))
        moved = np.empty_like(centres)
        shift, empty = kernels.move_to_means(totals, centres, moved)
        if empty:
            shift, _ = kernels.move_to_means(_refill(points, centres, totals), centres, moved)
        centres = moved
        if shift <= tol:
            return centres, iteration
    return centres, max_iter


def sse(points: Points, centres: ndarray) -> float:
    """The weighted sum of squared distances to the nearest (or pinned) centres."""
    return sum(points.map(partial(_error, centres=centres)))


def labels(points: LocalPoints, centres: ndarray) -> ndarray:
    """Each row's cluster, in an array that the next round on these points overwrites."""
    points.map(partial(tally, centres=centres))
    return points.labels


class _Bounds:
    """A block's assignment and bounds, as `kernels.reassign` describes them."""

    def __init__(self, block: Block, centres: ndarray) -> None:
        k, features = centres.shape
        self.before = centres.copy()
        self.reach = np.zeros(k + 1)
        self.labels: ndarray
        self.wake: ndarray
        self.labels, self.wake = block.room or (
            np.empty(len(block), np.int32),
            np.empty(len(block), block.values.dtype),
        )
        self.labels[:], self.wake[:] = k, 0
        self.totals = np.zeros((k, features + 2))
        if block.pins is not None:
            rows = np.flatnonzero(block.pins >= 0)
            self.labels[rows], self.wake[rows] = block.pins[rows], np.inf
            mass = block[rows].mass
            shares = np.column_stack([block.values[rows] * mass[:, None], mass, mass > 0])
            np.add.at(self.totals, block.pins[rows], shares)


def _assigned(block: Block, centres: ndarray) -> _Bounds:
    centres = block.cast(centres)
    if block.memory is None or len(block.memory.before) != len(centres):
        block.memory = _Bounds(block, centres)
    memory: _Bounds = block.memory
    kernels.reassign(
        block.values,
        block.kernel_weights,
        centres,
        memory.before,
        memory.reach,
        memory.labels,
        memory.wake,
        memory.totals,
    )
    return memory


def _error(block: Block, centres: ndarray) -> float:
    assigned = _assigned(block, centres).labels
    return kernels.squared_error(block.values, block.kernel_weights, block.cast(centres), assigned)


def _refill(points: Points, centres: ndarray, totals: ndarray) -> ndarray:
    """Hand each empty cluster one of the farthest rows."""
    totals = totals.copy()
    empty = np.flatnonzero(totals[:, -1] == 0)
    far = farthest(points, centres, len(empty))
    owners = Block(far.values).nearest(centres)[0]
    for cluster, owner, row, weight, count in zip(
        empty, owners, far.values, far.weights, far.counts, strict=False
    ):
        totals[cluster] = [*(row.astype(np.float64) * weight), weight, count]
        totals[owner] -= totals[cluster]
    return totals
