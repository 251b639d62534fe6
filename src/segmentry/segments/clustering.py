"""Clustering as a study sets it up, with the evidence that the report shows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy import ndarray

from segmentry.errors import SegmentryError
from segmentry.kmeans.choosing import Choice, choose_k, distinct_rows, judge
from segmentry.kmeans.lloyd import Clusters, lloyd
from segmentry.kmeans.points import Block, LocalPoints, Points
from segmentry.kmeans.refine import DEPTH
from segmentry.kmeans.search import Samples, Search, draw_samples, finish
from segmentry.kmeans.silhouette import Silhouette, silhouette
from segmentry.kmeans.starts import STARTS
from segmentry.language import t
from segmentry.study import Study

SILHOUETTE_ROWS = 5_000
RANDOM_STARTS = 5


@dataclass(frozen=True)
class Evidence:
    """Measured on the search sample, whose weights stand for all customers."""

    choice: Choice
    silhouette: Silhouette
    silhouettes: dict[int, float]
    sse: dict[str, float]
    """From "random" starts on average, from the study's "start", and "refined"."""


@dataclass(frozen=True)
class Clustering:
    centres: ndarray
    owners: list[int]
    """Each centre's cluster, from 0. A graded cluster may have several centres."""
    evidence: Evidence | None = None
    grades: list[str] | None = None
    """With pinned labels, each cluster's grade, best first."""
    pin: str | None = None
    """SQL for the cluster that a labelled customer is pinned to, and NULL for the others."""
    details: dict[str, Any] = field(default_factory=dict)
    """What only some methods find out, for the sections that show it."""
    notes: list[str] = field(default_factory=list)

    @property
    def k(self) -> int:
        return max(self.owners) + 1


def cluster(points: Points, study: Study, quick: bool = False) -> Clustering:
    """`quick` skips the evidence; it needs a given k."""
    rng = np.random.default_rng(study.seed)
    samples = draw_samples(points, rng)
    search = Search(STARTS[study.start], DEPTH if study.refine else 0)
    refuse_too_few(samples.small, 2 if study.k == "auto" else study.k)
    choice: Choice | None
    if study.k == "auto":
        choice = choose_k(samples.small, search, rng, study.max_k)
        found = choice.clusters
    else:
        found = search(samples.small, study.k, rng)
        choice = None if quick else judge(samples.small, found, search, rng, study.max_k)
    centres = finish(points, samples, found.centres).centres
    evidence = weigh(samples, choice, centres, search, rng) if choice else None
    return Clustering(centres, list(range(len(centres))), evidence)


def resume(points: Points, study: Study, centres: ndarray) -> Clustering:
    """Lloyd's loop from an earlier run's centres, unrefined, so clusters keep their place."""
    rng = np.random.default_rng(study.seed)
    samples = draw_samples(points, rng)
    refuse_too_few(samples.small, len(centres))
    centres = finish(points, samples, centres).centres
    found = lloyd(LocalPoints(samples.small), centres, max_iter=1)
    choice = judge(samples.small, Clusters(centres, found.sse, 0), Search(), rng, study.max_k)
    return Clustering(
        centres, list(range(len(centres))), weigh(samples, choice, centres, None, rng)
    )


def refuse_too_few(sample: Block, k: int) -> None:
    if (distinct := distinct_rows(sample, k)) < k:
        raise SegmentryError(
            t(
                "k is {k}, but the customers have only {distinct} distinct profiles. Ask for "
                "fewer segments with -k, or give more records.",
                k=k,
                distinct=distinct,
            )
        )


def weigh(
    samples: Samples,
    choice: Choice,
    centres: ndarray,
    search: Search | None,
    rng: np.random.Generator,
) -> Evidence:
    """The evidence for the final centres. Without a search, starts are not compared."""
    sample = samples.small

    def width(centres: ndarray, rows: int) -> Silhouette:
        return silhouette(sample.values, sample.nearest(centres)[0], rows, rng, sample.weights)

    curve = {
        k: width(c.centres, SILHOUETTE_ROWS // 3).mean for k, c in choice.curve.items() if k > 1
    }
    sse = {}
    if search:
        plain = Search(STARTS["random"], 0)
        runs = [plain(sample, len(centres), rng).sse for _ in range(RANDOM_STARTS)]
        sse = {
            "random": float(np.mean(runs)),
            "start": choice.clusters.start_sse or choice.clusters.sse,
        }
        sse |= {"refined": choice.clusters.sse} if search.depth else {}
    return Evidence(choice, width(centres, SILHOUETTE_ROWS), curve, sse)
