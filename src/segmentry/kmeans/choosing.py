"""Choosing k, and the verdict on whether the clusters are natural groups.

Silhouette, elbow and Calinski-Harabasz all choose 2 on order logs, which is of no use. So the
default takes the largest k whose clusters are really apart if there is one, and otherwise the
finest division of the continuum that can be repeated.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy import ndarray

from segmentry.kmeans.curve import Curve, kink, sketch, thinned, trace
from segmentry.kmeans.lloyd import Clusters, lloyd, sse
from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.rules import RULES
from segmentry.kmeans.search import Search
from segmentry.kmeans.separation import Terrain, Valley
from segmentry.kmeans.sides import NO_SIDES, Sides
from segmentry.kmeans.stability import REFITS, stability

Verdict = Literal["natural", "constructed", "unstable"]


@dataclass(frozen=True)
class Thresholds:
    """Enough to call clusters natural groups."""

    least_kink: float
    highest_valley: float
    least_certainty: float

    def holds(self, bend: float, valley: Valley) -> bool:
        return (
            bend >= self.least_kink
            and valley.level <= self.highest_valley
            and valley.certainty >= self.least_certainty
        )


SHARP_BEND = Thresholds(least_kink=1.75, highest_valley=0.75, least_certainty=1.5)
DEEP_VALLEY = Thresholds(least_kink=1.25, highest_valley=0.6, least_certainty=2.5)
"""Scaling stretches groups, and splitting a stretched group gains enough to blunt the bend."""

LEAST_SHARE = 0.02
LEAST_ROWS = 3
SMALL_GROUP = 5
MANY_ROWS = 50
"""From this many rows, an automatic k makes no cluster of fewer than `SMALL_GROUP`."""

LEAST_STABILITY = 0.75
USEFUL_K = range(6, 2, -1)

LOOKAHEAD = 3
"""Groups beyond the range are looked for up to this many times its end, and at least up to 30."""


@dataclass(frozen=True)
class Choice:
    clusters: Clusters
    verdict: Verdict
    kink: float
    valley: Valley
    stability: ndarray
    curve: Curve
    beyond: int | None
    """The number of natural groups, where there are more than the range allows."""


def least_size(rows: int) -> float:
    """The smallest cluster that is worth keeping apart from the rest."""
    return max(LEAST_SHARE * rows, SMALL_GROUP if rows >= MANY_ROWS else 1)


def choose_k(
    sample: Block,
    search: Search,
    rng: np.random.Generator,
    most: int = 10,
    rule: str = "verdict",
    sides: Sides = NO_SIDES,
) -> Choice:
    """k from 2 to `most`, by the verdict or by one of `RULES`."""
    survey = _Survey(sample, most, most, rng, sides)
    allowed = [k for k in survey.curve if max(len(sides), 2) <= k <= most] or [max(len(sides), 1)]
    useful = [k for k in USEFUL_K if k in allowed] or allowed
    if rule != "verdict":
        scores = RULES[rule](survey.plain, survey.curve)
        ks = [max(allowed, key=lambda k: scores.get(k, 0))]
    elif natural := next((k for k in reversed(allowed) if survey.is_natural(survey.curve, k)), 0):
        parts = survey.parts(natural)
        ks = [natural] if parts == natural else [min(parts, allowed[-1]), *useful]
    else:
        ks = useful
    for k in ks:
        choice = survey.judged(search(sample, k, rng), rng, REFITS)
        if choice.verdict == "unstable" and ks is useful and k > min(ks):
            choice = survey.with_side_whole(choice) or choice
        if choice.verdict != "unstable":
            break
    return choice


def judge(
    sample: Block,
    found: Clusters,
    rng: np.random.Generator,
    most: int = 10,
    refits: int = REFITS,
    sides: Sides = NO_SIDES,
) -> Choice:
    """The verdict on clusters whose k was given."""
    return _Survey(sample, most, len(found.centres), rng, sides).judged(found, rng, refits)


class _Survey:
    """What the rows say about every k up to `most`, and about `k`, whichever start is used.

    The gap at a boundary is of our own making, so natural groups are looked for without it.
    """

    def __init__(
        self, sample: Block, most: int, k: int, rng: np.random.Generator, sides: Sides
    ) -> None:
        self.sample, self.sides, self.plain = sample, sides, sides.plain(sample)
        self.terrain = Terrain(self.plain)
        few = thinned(self.plain, max(most, k), rng)
        self.curve = trace(few, [*range(1, most + 2), k - 1, k, k + 1], rng)
        self.beyond = self._beyond(few, max(most, k), rng)

    def parts(self, k: int) -> int:
        """The clusters that the boundaries make of the curve's k, leaving aside a few strays."""
        if not self.sides:
            return k
        cells = np.zeros((k, len(self.sides)))
        groups = self.plain.nearest(self.curve[k].centres)[0]
        np.add.at(cells, (groups, self.sides.index(self.sample.values)), self.sample.mass)
        counted = (cells >= LEAST_SHARE * cells.sum()) | (cells == cells.max(1, keepdims=True))
        return int(np.maximum(counted.sum(0), 1).sum())

    def is_natural(self, curve: Curve, k: int) -> bool:
        bend = kink(curve, k)
        # The valley costs more, so it is measured only where the bend leaves a chance.
        return bend >= DEEP_VALLEY.least_kink and _proven(
            bend, self.terrain.valley(curve[k].centres)
        )

    def judged(self, found: Clusters, rng: np.random.Generator, refits: int) -> Choice:
        return self._choice(found, stability(self.sample, found.centres, rng, refits))

    def with_side_whole(self, choice: Choice) -> Choice | None:
        """Where all that is shaky is how one side is cut in two, the choice without that cut."""
        if not self.sides:
            return None
        centres, sample = choice.clusters.centres, self.sample
        sides = self.sides.index(centres)
        shaky = np.isin(sides, sides[choice.stability < LEAST_STABILITY])
        if shaky.sum() != 2 or len(set(sides[shaky])) != 1:
            return None
        rows = shaky[sample.nearest(centres)[0]]
        whole = np.average(sample.values[rows], axis=0, weights=sample.mass[rows])
        centres = np.vstack([centres[~shaky], whole])
        found = replace(choice.clusters, centres=centres, sse=sse(LocalPoints(sample), centres))
        return self._choice(replace(found, start_sse=None), np.append(choice.stability[~shaky], 1))

    def _choice(self, found: Clusters, overlap: ndarray) -> Choice:
        sample, k = self.sample, len(found.centres)
        bend, valley = kink(self.curve, k), self.terrain.valley(self.sides.strip(found.centres))
        shares = np.bincount(sample.nearest(found.centres)[0], sample.mass, k) / sample.mass.sum()
        least = max(least_size(len(sample)), LEAST_ROWS) / len(sample)
        verdict: Verdict = "unstable"
        if _proven(bend, valley):
            verdict = "natural"
        elif k > 1 and shares.min() >= least and overlap.min() >= LEAST_STABILITY:
            verdict = "constructed"
        return Choice(found, verdict, bend, valley, overlap, self.curve, self.beyond)

    def _beyond(self, few: Block, most: int, rng: np.random.Generator) -> int | None:
        """The k past `most` with the sharpest bend in a rough curve, if its clusters are apart."""
        rough = {1: self.curve[1], **sketch(few, most, LOOKAHEAD * max(most, 10) + 1, rng)}
        candidates = [k for k in rough if most < k < max(rough)]
        if not candidates:
            return None
        k = max(candidates, key=lambda k: kink(rough, k))
        rough[k] = lloyd(LocalPoints(few), rough[k].centres, max_iter=10)
        return k if self.is_natural(rough, k) else None


def _proven(bend: float, valley: Valley) -> bool:
    return SHARP_BEND.holds(bend, valley) or DEEP_VALLEY.holds(bend, valley)
