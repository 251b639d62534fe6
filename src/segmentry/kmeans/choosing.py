"""Choosing k, and the verdict on whether the clusters are natural groups.

Silhouette, elbow and Calinski-Harabasz all choose 2 on order logs, which is of no use. So the
default takes a k whose clusters are really apart if there is one, and otherwise the finest
division of the continuum that can be repeated.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy import ndarray

from segmentry.kmeans.lloyd import Clusters
from segmentry.kmeans.points import Block
from segmentry.kmeans.rules import RULES
from segmentry.kmeans.search import Search
from segmentry.kmeans.stability import REFITS, stability
from segmentry.kmeans.starts.canopy import ANY_K, Canopy
from segmentry.kmeans.threads import spread

Verdict = Literal["natural", "constructed", "unstable"]

LEAST_KINK = 2.0
DEEPEST_VALLEY = 0.75
LEAST_SHARE = 0.02
LEAST_STABILITY = 0.75
USEFUL_K = range(6, 2, -1)


@dataclass(frozen=True)
class Choice:
    clusters: Clusters
    verdict: Verdict
    kink: float
    valley: float
    stability: ndarray
    curve: dict[int, Clusters]
    """The best clusters found for each k that was tried."""
    range_too_short: bool = False


def distinct_rows(sample: Block, enough: int) -> int:
    """How many different rows there are, counted exactly only up to `enough`."""
    if len(np.unique(sample.values[:, 0])) >= enough:
        return enough
    return min(enough, len(np.unique(sample.values, axis=0)))


def choose_k(
    sample: Block,
    search: Search,
    rng: np.random.Generator,
    most: int = 10,
    refits: int = REFITS,
    rule: str = "verdict",
) -> Choice:
    if isinstance(search.start, Canopy):
        return judge(sample, search(sample, ANY_K, rng), search, rng, most, refits)
    if rule != "verdict" or search != Search():
        choice = choose_k(sample, Search(), rng, most, refits)
        k = len(choice.clusters.centres)
        if rule != "verdict":
            scores = RULES[rule](sample, choice.curve)
            k = max((j for j in scores if j <= most), key=scores.__getitem__, default=1)
        return _judged(sample, {**choice.curve, k: search(sample, k, rng)}, k, rng, refits)
    distinct = distinct_rows(sample, most + 1)
    curve = _curve(sample, search, range(1, distinct + 1), rng)
    candidates = range(2, min(most, distinct) + 1)
    sharpest = max(candidates, key=lambda k: _kink(curve, k), default=1)
    if _is_natural(sample, curve, sharpest):
        return _judged(sample, curve, sharpest, rng, refits)
    fallback = None
    for k in [k for k in USEFUL_K if k in candidates] or [sharpest]:
        fallback = _judged(sample, curve, k, rng, refits)
        if fallback.verdict != "unstable":
            break
    assert fallback is not None
    return fallback


def judge(
    sample: Block,
    found: Clusters,
    search: Search,
    rng: np.random.Generator,
    most: int = 10,
    refits: int = REFITS,
) -> Choice:
    """The verdict on clusters whose k was given."""
    k = len(found.centres)
    distinct = distinct_rows(sample, max(most, k) + 1)
    others = {*range(1, most + 2), k - 1, k + 1} - {0, k}
    curve = _curve(sample, Search(), sorted(j for j in others if j <= distinct), rng)
    return _judged(sample, dict(sorted({**curve, k: found}.items())), k, rng, refits)


def _curve(
    sample: Block, search: Search, ks: range | list[int], rng: np.random.Generator
) -> dict[int, Clusters]:
    tasks = list(zip(ks, rng.spawn(len(ks)), strict=True))[::-1]
    found = spread(lambda task: search(sample, *task), tasks)
    return dict(zip(ks, found[::-1], strict=True))


def _judged(
    sample: Block, curve: dict[int, Clusters], k: int, rng: np.random.Generator, refits: int
) -> Choice:
    centres = curve[k].centres
    overlap = stability(sample, centres, rng, refits)
    shares = np.bincount(sample.nearest(centres)[0], sample.mass, k) / sample.mass.sum()
    verdict: Verdict = "unstable"
    if _is_natural(sample, curve, k):
        verdict = "natural"
    elif shares.min() >= LEAST_SHARE and overlap.min() >= LEAST_STABILITY:
        verdict = "constructed"
    return Choice(curve[k], verdict, _kink(curve, k), _valley(sample, centres), overlap, curve)


def _is_natural(sample: Block, curve: dict[int, Clusters], k: int) -> bool:
    return _kink(curve, k) >= LEAST_KINK and _valley(sample, curve[k].centres) <= DEEPEST_VALLEY


def _kink(curve: dict[int, Clusters], k: int) -> float:
    """How much more the k-th centre lowered the log SSE than the next one does."""
    if k - 1 not in curve or k + 1 not in curve:
        return 0.0
    floor = curve[1].sse * 1e-12
    before, at, after = (np.log(max(curve[j].sse, floor)) for j in (k - 1, k, k + 1))
    return float((before - at) / max(at - after, 1e-9))


def _valley(sample: Block, centres: ndarray) -> float:
    """For the worst pair of centres: rows midway between them, over rows at the emptier one."""
    labels = sample.nearest(centres)[0]
    members = [sample.values[labels == j] for j in range(len(centres))]
    worst = 0.0
    for a, b in combinations(range(len(centres)), 2):
        line = centres[b] - centres[a]
        along = (np.vstack([members[a], members[b]]) - centres[a]) @ line / (line @ line)
        start, middle, end = (np.sum(np.abs(along - at) <= 0.125) for at in (0, 0.5, 1))
        worst = max(worst, (middle + 1) / (min(start, end) + 1))
    return float(worst)
