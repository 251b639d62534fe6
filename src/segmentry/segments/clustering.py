"""Clustering as a study sets it up, with the evidence that the report shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy import ndarray

from segmentry.errors import SegmentryError
from segmentry.kmeans import norm_bound
from segmentry.kmeans.choosing import MANY_ROWS, SMALL_GROUP, Choice, choose_k, judge
from segmentry.kmeans.curve import distinct_rows
from segmentry.kmeans.label_validation import LabelValidation
from segmentry.kmeans.lloyd import Clusters, sse
from segmentry.kmeans.points import Block, LocalPoints, Points
from segmentry.kmeans.refine import DEPTH
from segmentry.kmeans.rules import RULES
from segmentry.kmeans.search import Samples, Search, draw_samples, finish
from segmentry.kmeans.seeded import SeedingPlan
from segmentry.kmeans.sides import NO_SIDES, Sides
from segmentry.kmeans.silhouette import Silhouette, silhouette
from segmentry.kmeans.starts.canopy import ANY_K
from segmentry.kmeans.starts.random_rows import random_rows
from segmentry.kmeans.trimming import trimming, weightless
from segmentry.segments.grade_order import Grade
from segmentry.segments.starting import Cover, study_start
from segmentry.study import Study

SILHOUETTE_ROWS = 3_000
RANDOM_STARTS = 5
MOST_SEARCHES = 3
"""For an automatic k, each without the outliers that got a cluster in the one before."""


@dataclass(frozen=True)
class Grading:
    """How pinned labels were used, and how well they came back."""

    grades: list[Grade]
    plan: SeedingPlan
    plain: ndarray
    """The centres that K-means finds without the labels."""
    validation: LabelValidation | None
    """None when no grade has a label to spare."""


@dataclass(frozen=True)
class Evidence:
    """Measured on the search sample, whose weights stand for all customers."""

    choice: Choice
    silhouette: Silhouette
    scores: dict[str, dict[int, float]]
    """By rule, the score of each k."""
    sse: dict[str, float]
    """From "random" starts on average, from the study's "start", and "refined"."""
    grading: Grading | None = None
    canopy: Cover | None = None
    withheld: int | None = None
    """The customers kept out of the fit, if the study withholds any."""
    skipped: float | None = None
    """The share of distances that the norm bound skips, if the study uses it."""


@dataclass(frozen=True)
class Clustering:
    centres: ndarray
    owners: list[int]
    """Each centre's cluster, from 0. A graded cluster may have several centres."""
    assess: Callable[[], Evidence]
    """Measures the evidence, which costs more than the centres and is not always wanted."""
    grades: list[str] | None = None
    """With pinned labels, each cluster's grade, best first."""
    pin: str | None = None
    """SQL for the cluster that a labelled customer is pinned to, and NULL for the others."""
    notes: list[str] = field(default_factory=list)
    sides: Sequence[int | None] | None = None
    """Each centre's side of the boundaries, if they divide these customers."""

    @property
    def k(self) -> int:
        return max(self.owners) + 1

    @cached_property
    def evidence(self) -> Evidence:
        return self.assess()


def cluster(points: Points, study: Study, sides: Sides = NO_SIDES) -> Clustering:
    """Search for centres on a sample, choosing k unless it is given, and finish on all points."""
    rng = np.random.default_rng(study.seed)
    given = ANY_K if study.k == "auto" else study.k
    points, withheld = _withheld(points, study.withhold, given or 2)
    samples = draw_samples(points, rng)
    _refuse_too_few(samples.small, given or 2)
    for searches in range(1, MOST_SEARCHES + 1):
        begun = study_start(study, samples.small, given, rng)
        search = Search(begun.start, DEPTH if study.refine else 0, samples=samples)
        choice = None
        if not begun.k:
            choice = choose_k(samples.small, search, rng, study.max_k, study.choose_k, sides)
        found = choice.clusters if choice else search(samples.small, begun.k, rng)
        centres, skipped = _finished(points, samples, found.centres, study)
        tiny = _too_small(samples, centres) & (not given)
        if not tiny.any():
            break
        if searches < MOST_SEARCHES:
            points = points.adjusted(partial(_without, centres, tiny))
            samples = draw_samples(points, rng)
    else:
        centres = centres[~tiny] if not tiny.all() else centres[:1]
        choice, found = None, _measured(samples, centres)

    def assess() -> Evidence:
        judged = choice or judge(samples.small, found, rng, study.max_k, sides=sides)
        evidence = measure_evidence(samples, judged, centres, search, rng, sides)
        return replace(evidence, canopy=begun.cover, withheld=withheld, skipped=skipped)

    owners = list(range(len(centres)))
    return Clustering(
        sides.strip(centres), owners, assess, notes=begun.notes, sides=sides.of(centres)
    )


def resume(points: Points, study: Study, centres: ndarray, sides: Sides = NO_SIDES) -> Clustering:
    """Lloyd's loop from an earlier run's centres, unrefined, so clusters keep their place."""
    rng = np.random.default_rng(study.seed)
    points, withheld = _withheld(points, study.withhold, len(centres))
    samples = draw_samples(points, rng)
    _refuse_too_few(samples.small, len(centres))
    centres, skipped = _finished(points, samples, centres, study)

    def assess() -> Evidence:
        judged = judge(samples.small, _measured(samples, centres), rng, study.max_k, sides=sides)
        evidence = measure_evidence(samples, judged, centres, None, rng, sides)
        return replace(evidence, withheld=withheld, skipped=skipped)

    owners = list(range(len(centres)))
    return Clustering(sides.strip(centres), owners, assess, sides=sides.of(centres))


def _measured(samples: Samples, centres: ndarray) -> Clusters:
    return Clusters(centres, sse(LocalPoints(samples.small), centres), 0)


def _too_small(samples: Samples, centres: ndarray) -> ndarray:
    """Whether each cluster has so few members that its figures would be theirs."""
    sizes = np.bincount(samples.large.nearest(centres)[0], samples.large.mass, len(centres))
    return (sizes < SMALL_GROUP) & (samples.size >= MANY_ROWS)


def _without(centres: ndarray, dropped: ndarray, block: Block) -> Block:
    """The block with no weight on the members of some clusters."""
    return Block(block.values, block.mass * ~dropped[block.nearest(centres)[0]], block.pins)


def _withheld(points: Points, share: float, k: int) -> tuple[Points, int | None]:
    """Nobody is withheld if that would leave too few profiles for k segments."""
    if not share:
        return points, None
    kept = points.adjusted(trimming(points.sample(), share))
    sample = kept.sample()
    if distinct_rows(sample[sample.mass > 0], k) < k:
        return points, 0
    return kept, sum(kept.map(weightless))


def _finished(
    points: Points, samples: Samples, centres: ndarray, study: Study
) -> tuple[ndarray, float | None]:
    """The centres after Lloyd's loop on all rows, and what the norm bound saved."""
    if study.algorithm != "norm-bound":
        return finish(points, samples, centres)[0], None
    centres, _ = finish(points, samples, centres, tally=norm_bound.tally)
    return centres, norm_bound.skipped_share(points, centres)


def _refuse_too_few(sample: Block, k: int) -> None:
    if (distinct := distinct_rows(sample, k)) < k:
        raise SegmentryError("too_few_profiles", k=k, distinct=distinct)


def measure_evidence(
    samples: Samples,
    choice: Choice,
    centres: ndarray,
    search: Search | None,
    rng: np.random.Generator,
    sides: Sides = NO_SIDES,
) -> Evidence:
    """The evidence for the final centres. Without a search, starts are not compared."""
    sample, unbounded = samples.small, sides.plain(samples.small)
    width = silhouette(
        unbounded.values, sample.nearest(centres)[0], SILHOUETTE_ROWS, rng, sample.weights
    )
    scores = {name: rule(unbounded, choice.curve) for name, rule in RULES.items()}
    errors = {}
    if search:
        plain = replace(search, start=random_rows, depth=0)
        runs = [plain(sample, len(centres), rng).sse for _ in range(RANDOM_STARTS)]
        errors = {
            "random": float(np.mean(runs)),
            "start": choice.clusters.start_sse or choice.clusters.sse,
        }
        errors |= {"refined": choice.clusters.sse} if search.depth else {}
    return Evidence(choice, width, scores, errors)
