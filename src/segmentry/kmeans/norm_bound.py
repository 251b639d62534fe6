"""Assignment that skips a centre when the norms alone rule it out: | ‖x‖ − ‖c‖ | ≤ d(x, c).

This is Shen and Yuan's quick distance, used only as a bound, so the result stays exact.
"""

from functools import partial

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block, Points

SLACK = 1e-6
"""Share of the norms that the bound gives up, to cover rounding."""


def tally(block: Block, centres: ndarray) -> ndarray:
    """A round of Lloyd's loop, in the form of `lloyd.tally`."""
    labels, _ = assign(block, centres)
    mass = block.mass
    columns = [*(feature * mass for feature in block.values.T), mass, mass > 0]
    return np.column_stack([np.bincount(labels, column, len(centres)) for column in columns])


def assign(block: Block, centres: ndarray) -> tuple[ndarray, int]:
    """Each row's nearest (or pinned) centre, and how many distances were measured."""
    norms = np.linalg.norm(block.values, axis=1)
    labels = np.zeros(len(block), np.int32)
    best = np.full(len(block), np.inf)
    measured = 0
    for j, norm in enumerate(np.linalg.norm(centres, axis=1)):
        bound = np.maximum(np.abs(norms - norm) - SLACK * (norms + norm), 0)
        rows = np.flatnonzero(bound**2 < best)
        squares = Block(block.values[rows]).squared_distances(centres[[j]])[0]
        nearer = squares < best[rows]
        labels[rows[nearer]], best[rows[nearer]] = j, squares[nearer]
        measured += len(rows)
    if block.pins is not None:
        labels = np.where(block.pins >= 0, block.pins, labels)
    return labels, measured


def skipped_share(points: Points, centres: ndarray) -> float:
    """The share of distances that a round at these centres leaves out."""
    return 1 - sum(points.map(partial(_measured, centres=centres))) / (points.size * len(centres))


def _measured(block: Block, centres: ndarray) -> int:
    return assign(block, centres)[1]
