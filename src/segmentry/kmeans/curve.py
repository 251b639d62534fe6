"""The best SSE for each k, and the bends in that curve."""

from collections.abc import Iterable

import numpy as np
from numpy import ndarray

from segmentry.kmeans.lloyd import Clusters
from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.search import Search, draw_samples
from segmentry.kmeans.threads import spread

Curve = dict[int, Clusters]
"""The best clusters found for each k, from 1 up."""

CURVE_ROWS = 3_000
ROWS_PER_CENTRE = 100

_SEARCH = Search(depth=2)
"""Never a study's own start: a bend should come from the data, and some starts are slow."""


def distinct_rows(sample: Block, enough: int) -> int:
    """How many different rows there are, counted exactly only up to `enough`."""
    if len(np.unique(sample.values[:, 0])) >= enough:
        return enough
    return min(enough, len(np.unique(sample.values, axis=0)))


def thinned(sample: Block, k: int, rng: np.random.Generator) -> Block:
    """Enough rows to draw a curve up to k, the farthest among them."""
    return draw_samples(LocalPoints(sample), rng, max(CURVE_ROWS, ROWS_PER_CENTRE * k)).small


def trace(sample: Block, ks: Iterable[int], rng: np.random.Generator) -> Curve:
    """The curve at those of `ks` that the distinct rows allow."""
    wanted = sorted({1, *ks} - {0})
    distinct = distinct_rows(sample, wanted[-1])
    longest_first = [k for k in reversed(wanted) if k <= distinct]
    tasks = list(zip(longest_first, rng.spawn(len(longest_first)), strict=True))
    found = spread(lambda task: _SEARCH(sample, *task), tasks)
    return dict(zip(longest_first[::-1], found[::-1], strict=True))


def log_sse(curve: Curve) -> dict[int, float]:
    """An SSE of 0 counts as a very small one."""
    floor = max(curve[1].sse * 1e-12, np.finfo(float).tiny)
    return {k: float(np.log(max(found.sse, floor))) for k, found in curve.items()}


def kink(curve: Curve, k: int) -> float:
    """How many times more the k-th centre lowered the log SSE than the next one does."""
    if k - 1 not in curve or k not in curve:
        return 0.0
    logs = log_sse(curve)
    return max(logs[k - 1] - logs[k], 0) / max(logs[k] - logs.get(k + 1, logs[k]), 1e-9)


def sketch(sample: Block, low: int, high: int, rng: np.random.Generator) -> Curve:
    """A rough curve from `low` to `high`, for the price of one fit: its clusters are merged two at
    a time, the cheapest first (Ward, "Hierarchical Grouping to Optimize an Objective Function")."""
    found = Search(depth=0)(sample, distinct_rows(sample, high), rng)
    sizes = np.bincount(sample.nearest(found.centres)[0], sample.mass, len(found.centres))
    centres, sizes, error = found.centres[sizes > 0], sizes[sizes > 0], found.sse
    curve = {len(centres): Clusters(centres, error, 0)}
    while len(centres) > low:
        centres, sizes, cost = _merged(centres, sizes)
        error += cost
        curve[len(centres)] = Clusters(centres, error, 0)
    return curve


def _merged(centres: ndarray, sizes: ndarray) -> tuple[ndarray, ndarray, float]:
    costs = Block(centres).squared_distances(centres) / np.add.outer(1 / sizes, 1 / sizes)
    np.fill_diagonal(costs, np.inf)
    pair = list(divmod(int(costs.argmin()), len(sizes)))
    mean = np.average(centres[pair], axis=0, weights=sizes[pair])
    return (
        np.vstack([np.delete(centres, pair, axis=0), mean]),
        np.append(np.delete(sizes, pair), sizes[pair].sum()),
        float(costs.min()),
    )
