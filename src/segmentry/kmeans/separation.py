"""Whether clusters are really apart: is there a valley between every two of them?"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block

WINDOW = 0.125
"""Half the width of the windows at both centres and midway, as a share of their distance."""

TINY_SHARE = 0.01
TINY_ROWS = 4
"""A cluster with less than that share, or no more rows than this, is outliers and no group."""

MOST_OUTLIERS = 0.05


@dataclass(frozen=True)
class Valley:
    """Each figure is that of the worst pair of clusters."""

    level: float
    """Rows midway between two centres, over rows at the emptier of the two."""
    certainty: float
    """The difference between those two counts, in standard errors."""


NO_VALLEY = Valley(1.0, 0.0)


class Terrain:
    """A sample in which each value is spread over the step that it stands for.

    Between a count of 1 and a count of 2 there is never anybody, and that is no valley.
    """

    def __init__(self, sample: Block) -> None:
        self.sample = sample
        self.rows = sample.mass * (len(sample) / sample.mass.sum())
        self.low, self.high = np.stack([_steps(column) for column in sample.values.T], axis=2)

    def valley(self, centres: ndarray) -> Valley:
        labels = self.sample.nearest(centres)[0]
        sizes = np.bincount(labels, self.rows, len(centres))
        groups = np.flatnonzero((sizes >= TINY_SHARE * sizes.sum()) & (sizes > TINY_ROWS))
        if len(groups) < 2 or sizes[groups].sum() < (1 - MOST_OUTLIERS) * sizes.sum():
            return NO_VALLEY
        at_own, midway, at_other = np.stack(
            [self._counts(labels == j, centres[j], centres[groups]) for j in groups], axis=1
        )
        pairs = np.triu_indices(len(groups), 1)
        ends = at_own + at_other.T
        middle, end = (midway + midway.T)[pairs], np.minimum(ends, ends.T)[pairs]
        level, certainty = (middle + 1) / (end + 1), (end - middle) / np.sqrt(end + middle + 1)
        return Valley(float(level.max()), float(certainty.min()))

    def _counts(self, members: ndarray, centre: ndarray, others: ndarray) -> ndarray:
        """(3, others): the members at their centre, midway to each other centre, and at that."""
        lines = others - centre
        lengths = (lines**2).sum(1, keepdims=True)
        lines = np.divide(lines, lengths, out=np.zeros_like(lines), where=lengths > 0)
        # Each row is a box, whose shadow on a line runs from one corner to the opposite one.
        low, high = self.low[members], self.high[members]
        middle = np.einsum("rf,lf->lr", (low + high) / 2 - centre, lines)
        half = np.einsum("rf,lf->lr", (high - low) / 2, np.abs(lines)) + 1e-9
        windows = np.array([0, 0.5, 1])[:, None, None]
        first = np.maximum(middle - half, windows - WINDOW)
        last = np.minimum(middle + half, windows + WINDOW)
        return np.einsum("wlr,r->wl", np.maximum(last - first, 0) / (2 * half), self.rows[members])


def _steps(column: ndarray) -> ndarray:
    """(2, rows): halfway to the next lower and higher value. A gap that is more than twice as
    wide as the one on the value's other side is a real one, and stays open."""
    levels, level = np.unique(column.astype(np.float64), return_inverse=True)
    gaps = np.pad(np.diff(levels), 1, "edge") if len(levels) > 1 else np.zeros(2)
    below, above = gaps[:-1], gaps[1:]
    ends = levels - np.minimum(below / 2, above), levels + np.minimum(above / 2, below)
    return np.stack(ends)[:, level]
