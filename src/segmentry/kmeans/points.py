"""Rows in blocks: the one thing that Lloyd's loop runs against, on threads or on partitions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy import ndarray

from segmentry.kmeans import kernels
from segmentry.kmeans.threads import spread

Result = TypeVar("Result")

SAMPLE_ROWS = 100_000

BLOCK_ROWS = 65_536
MOST_BLOCKS = 64


def frozen(array: ndarray, dtype: Any = None) -> ndarray:
    """A C-ordered, read-only view: kernels then compile for one kind of array only."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


_UNWEIGHTED = frozen(np.empty(0))


@dataclass(eq=False)
class Block:
    """Points (rows, features), with optional weights and pins (a centre's index, or -1)."""

    values: ndarray
    weights: ndarray | None = None
    pins: ndarray | None = None
    memory: Any = field(default=None, init=False, repr=False)
    """What the last Lloyd round learned. It only saves work, so it may be lost at any time."""

    room: tuple[ndarray, ndarray] | None = field(default=None, init=False, repr=False)
    """Space for that memory's labels and bounds, where the owner of the block has set it aside."""

    def __post_init__(self) -> None:
        self.values = frozen(self.values)
        if self.weights is not None:
            self.weights = frozen(self.weights, np.float64)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | ndarray) -> "Block":
        weights, pins = (None if part is None else part[rows] for part in (self.weights, self.pins))
        return Block(self.values[rows], weights, pins)

    @property
    def mass(self) -> ndarray:
        """Each row's weight."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def kernel_weights(self) -> ndarray:
        return _UNWEIGHTED if self.weights is None else self.weights

    def cast(self, centres: ndarray) -> ndarray:
        return np.array(centres, self.values.dtype, order="C")

    def nearest(self, centres: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        """Each row's nearest centre, and its squared distances to that one and to the next."""
        labels = np.empty(len(self), np.int32)
        squares = np.empty((2, len(self)), self.values.dtype)
        kernels.nearest(self.values, self.cast(centres), labels, squares)
        return labels, squares[0], squares[1]

    def squared_distances(self, centres: ndarray) -> ndarray:
        """(k, rows)"""
        squares = np.empty((len(centres), len(self)), self.values.dtype)
        kernels.squared_distances(self.values, self.cast(centres), squares)
        return squares

    def variance(self) -> float:
        """The mean variance of the features."""
        mean = np.einsum("r,rf->f", self.mass, self.values) / self.mass.sum()
        return float(np.average(self.nearest(mean[None])[1], weights=self.mass)) / len(mean)


class Points(Protocol):
    size: int

    def map(self, work: Callable[[Block], Result]) -> list[Result]:
        """`work` on each block, in block order. It must pickle, and return little."""

    def sample(self) -> Block:
        """A bounded uniform sample, in an order that says nothing about the rows."""

    def adjusted(self, change: Callable[[Block], Block]) -> "Points":
        """These points with `change` applied to every block, and to the sample."""


class LocalPoints:
    """Points in memory. Blocks depend on the size alone, so threads never change a sum."""

    def __init__(self, whole: Block, sample: Block | None = None) -> None:
        self.whole = whole
        self.size = len(whole)
        self._sample = whole if sample is None else sample
        step = max(BLOCK_ROWS, -(-self.size // MOST_BLOCKS))
        # Large arrays get huge pages, which cost far less to touch than one array for each block.
        self.labels, bounds = np.empty(self.size, np.int32), np.empty(self.size, whole.values.dtype)
        self._blocks = []
        for rows in (slice(start, start + step) for start in range(0, self.size, step)):
            self._blocks.append(whole[rows])
            self._blocks[-1].room = self.labels[rows], bounds[rows]

    @classmethod
    def sampled(
        cls, whole: Block, rng: np.random.Generator, rows: int = SAMPLE_ROWS
    ) -> "LocalPoints":
        """Points whose sample is drawn here, among the rows that have weight."""
        if whole.weights is None:
            chosen = rng.choice(len(whole), min(rows, len(whole)), replace=False)
        else:
            weighted = np.flatnonzero(whole.weights)
            chosen = rng.choice(weighted, min(rows, len(weighted)), replace=False)
        return cls(whole, whole[chosen])

    def map(self, work: Callable[[Block], Result]) -> list[Result]:
        return spread(work, self._blocks)

    def sample(self) -> Block:
        return self._sample

    def variance(self) -> float:
        """The mean unweighted variance of the features; not finite if any value isn't."""
        features = self.whole.values.shape[1]
        origin = np.tile(self.whole.values[0].astype(np.float64), max(256 // features, 1))

        def measure(block: Block) -> ndarray:
            sums = np.zeros((2, len(origin)))
            kernels.moments(block.values.ravel(), origin, sums)
            return sums

        with np.errstate(all="ignore"):
            sums = np.sum(self.map(measure), axis=0).reshape(2, -1, features).sum(1) / self.size
            return float(np.mean(sums[1] - sums[0] ** 2))

    def adjusted(self, change: Callable[[Block], Block]) -> "LocalPoints":
        return LocalPoints(joined(self.map(change)), change(self._sample))


def joined(blocks: list[Block]) -> Block:
    weighted = any(block.weights is not None for block in blocks)
    pins = [block.pins for block in blocks if block.pins is not None]
    return Block(
        np.concatenate([block.values for block in blocks]),
        np.concatenate([block.mass for block in blocks]) if weighted else None,
        np.concatenate(pins) if len(pins) == len(blocks) else None,
    )
