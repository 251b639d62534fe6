"""Constrained seed K-means (Basu, Banerjee and Mooney, "Semi-supervised Clustering by Seeding").

Labelled rows give the starts and stay in their class. Two things are added: the labels may carry
more than their own weight, and a class may have several centres.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy import ndarray

from segmentry.kmeans.curve import distinct_rows
from segmentry.kmeans.lloyd import converge
from segmentry.kmeans.points import Block, LocalPoints, Points, joined
from segmentry.kmeans.search import TOLERANCE, Search

LEAST_LABELS_PER_CENTRE = 2

LABELLED_ROWS = 2_000
LEAST_PER_CLASS = 40
UNLABELLED_ROWS = 4_000


@dataclass(frozen=True)
class SeedingPlan:
    share: float
    """The least share of the total weight that the labels carry. At 0 every row weighs the same,
    as published; at 1 the centres are the labelled means."""
    centres: tuple[int, ...]
    """The most that each class may have."""


@dataclass(frozen=True)
class Seeded:
    centres: ndarray
    owners: ndarray
    """Each centre's class."""
    iterations: int = 0

    def classes(self, block: Block) -> ndarray:
        """The class of each row's nearest centre, whatever its label."""
        return self.owners[block.nearest(self.centres)[0]]

    def assigned(self, block: Block) -> ndarray:
        """Each row's label, or without one the class of its nearest centre."""
        nearest = self.classes(block)
        return nearest if block.pins is None else np.where(block.pins >= 0, block.pins, nearest)


@dataclass(frozen=True)
class Examples:
    """Bounded samples, whose weights say how many rows each stands for."""

    labelled: Block
    """Its pins are classes, from 0."""
    unlabelled: Block

    @classmethod
    def of(cls, labelled: Block, counts: ndarray, points: Points) -> "Examples":
        """From a sample of each class, the labels that each has in all, and all the rows."""
        sample = points.sample()
        assert labelled.pins is not None
        assert sample.pins is not None
        others = sample[np.flatnonzero(sample.pins < 0)[:UNLABELLED_ROWS]]
        each = (points.size - counts.sum()) / max(len(others), 1)
        stands_for = (counts / np.bincount(labelled.pins))[labelled.pins]
        return cls(
            Block(labelled.values, stands_for, labelled.pins),
            Block(others.values, np.full(len(others), each), others.pins),
        )

    @property
    def labels(self) -> ndarray:
        assert self.labelled.pins is not None
        return self.labelled.pins

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def whole(self) -> Block:
        return joined([self.labelled, self.unlabelled])

    def hiding(self, rows: ndarray) -> "Examples":
        """With the labels of these labelled rows taken away."""
        hidden = self.labelled[rows]
        bare = Block(hidden.values, hidden.weights, np.full(len(hidden), -1))
        return Examples(self.labelled[~rows], joined([self.unlabelled, bare]))


def quotas(counts: ndarray) -> ndarray:
    """How many of each class's labels to plan on, so that a rare class is not missed."""
    return np.maximum(counts * LABELLED_ROWS // counts.sum(), LEAST_PER_CLASS)


def from_starts(starts: list[ndarray]) -> Seeded:
    """The centres in a list of each class's starts."""
    return Seeded(np.vstack(starts), np.repeat(np.arange(len(starts)), list(map(len, starts))))


def class_starts(examples: Examples, c: int, most: int) -> ndarray:
    """A class's starts: its labelled mean, or the means of the parts that its labels form."""
    labelled = examples.labelled[examples.labels == c]
    rows = Block(labelled.values, labelled.weights)
    count = min(most, len(rows) // LEAST_LABELS_PER_CENTRE)
    if count <= 1:
        return np.average(rows.values, axis=0, weights=rows.mass)[None]
    found = Search(depth=1)(rows, distinct_rows(rows, count), np.random.default_rng(0)).centres
    return found[np.unique(rows.nearest(found)[0])]


def grow(
    examples: Examples,
    starts: Seeded,
    share: float,
    points: Points | None = None,
    max_iter: int = 300,
) -> Seeded:
    """Lloyd's loop with the labelled rows pinned: on the examples, then on `points` if given."""
    if share == 1 and points is None:
        return starts
    change = partial(_pinned, starts=starts, weights=_weights(examples, share))
    sample = change(examples.whole)
    centres, iterations = converge(LocalPoints(sample), starts.centres, max_iter, 0.0)
    if points is not None:
        tol = 0.0 if len(sample) == points.size else TOLERANCE * sample.variance() / 100
        centres, more = converge(points.adjusted(change), centres, max_iter, tol)
        iterations = max(iterations, more)
    return Seeded(centres, starts.owners, iterations)


def fit(
    examples: Examples, plan: SeedingPlan, points: Points | None = None, max_iter: int = 300
) -> Seeded:
    """The pins of `points` are classes, or -1."""
    starts = from_starts([class_starts(examples, c, most) for c, most in enumerate(plan.centres)])
    return grow(examples, starts, plan.share, points, max_iter)


def _weights(examples: Examples, share: float) -> tuple[int, int]:
    """Of a labelled row and of another. Whole numbers keep sums exact in any order."""
    if share == 1:
        return 1, 0
    others = examples.unlabelled.mass.sum() / examples.labelled.mass.sum()
    return max(round(others * share / (1 - share)), 1), 1


def _pinned(block: Block, starts: Seeded, weights: tuple[int, int]) -> Block:
    """Each labelled row weighted, and pinned to the nearest start of its own class."""
    assert block.pins is not None
    pins = np.full(len(block), -1, np.int32)
    for c in np.unique(starts.owners):
        rows, own = np.flatnonzero(block.pins == c), np.flatnonzero(starts.owners == c)
        pins[rows] = own[block[rows].nearest(starts.centres[own])[0]] if len(own) > 1 else own
    return Block(block.values, block.mass * np.where(pins >= 0, *weights), pins)
