"""A search that moves centres and never raises the SSE.

After Fritzke, "Breathing K-Means": add centres where the error is largest, then take away as
many where they are least missed, and keep the result if it is better.
"""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from segmentry.kmeans.lloyd import Clusters, converge, lloyd
from segmentry.kmeans.points import Block, LocalPoints

DEPTH = 5
"""Centres added in the first breath. Each breath that fails makes the next one shallower."""

LEAST_GAIN = 1e-4
BREATH_ITERATIONS = 40


def refine(
    sample: Block, best: Clusters, rng: np.random.Generator, tol: float, depth: int = DEPTH
) -> Clusters:
    return min([best, *breaths(sample, best, rng, tol, depth)], key=lambda found: found.sse)


def breaths(
    sample: Block, best: Clusters, rng: np.random.Generator, tol: float, depth: int
) -> Iterator[Clusters]:
    """The clusters after each breath, better or worse."""
    points = LocalPoints(sample)
    k = len(best.centres)
    depth = min(depth, k, len(sample) - k) if k > 1 else 0
    centres = best.centres
    while depth > 0 and best.sse > 0:
        grown, _ = converge(points, _grown(sample, centres, depth, rng), BREATH_ITERATIONS, tol)
        found = lloyd(points, _shrunk(sample, grown, depth), tol=tol)
        centres = found.centres
        if found.sse > best.sse * (1 - LEAST_GAIN):
            depth -= 1
        if found.sse < best.sse:
            best = found
        yield found


def _grown(sample: Block, centres: ndarray, count: int, rng: np.random.Generator) -> ndarray:
    labels, squares, _ = sample.nearest(centres)
    errors = np.bincount(labels, squares * sample.mass, len(centres))
    worst = np.argsort(-errors, kind="stable")[:count]
    nudge = 0.01 * np.sqrt(errors.sum() / sample.mass.sum())
    offsets = nudge * rng.uniform(-0.5, 0.5, (count, centres.shape[1]))
    return np.vstack([centres, centres[worst] + offsets])


def _shrunk(sample: Block, centres: ndarray, count: int) -> ndarray:
    labels, squares, runner_up = sample.nearest(centres)
    utility = np.bincount(labels, (runner_up - squares) * sample.mass, len(centres))
    between = Block(centres).squared_distances(centres)
    np.fill_diagonal(between, np.inf)
    removed: list[int] = []
    spared: set[int] = set()
    for centre in np.argsort(utility, kind="stable"):
        if centre in spared or len(removed) == count:
            continue
        removed.append(centre)
        # Two close centres each look useless beside the other, so only one of them may go.
        if len(spared) + count < len(centres):
            spared.add(int(between[centre].argmin()))
    return np.delete(centres, removed, axis=0)
