"""Finding good centres on a bounded sample, before Lloyd's loop finishes on all rows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from segmentry.kmeans.farthest import farthest
from segmentry.kmeans.lloyd import Clusters, Tally, converge, lloyd, sse, tally
from segmentry.kmeans.points import Block, LocalPoints, Points, joined
from segmentry.kmeans.refine import DEPTH, LEAST_GAIN, breaths
from segmentry.kmeans.starts import Start
from segmentry.kmeans.starts.plus_plus import plus_plus
from segmentry.kmeans.threads import spread

SEARCH_ROWS = 16_000
FAR_ROWS = 300
SCOUTS = 8
"""Centres from which the far rows are measured."""

RESTARTS = 3
MOST_RESTARTED = 12
"""With few centres, every breath can fall back into one basin; a fresh start is cheap there."""

FINALISTS = 6

ROWS_PER_ATTEMPT = 60_000
MOST_ATTEMPTS = 6
"""Beside a large table, searching its sample again costs little."""

SAMPLING_ERROR = 0.002
MOST_RIVALS = 3

TOLERANCE = 1e-4
"""A search stops a Lloyd run at this squared shift, as a share of the mean variance."""


@dataclass(frozen=True)
class Samples:
    small: Block
    """For searching: starts, refining, choosing k and the bootstrap."""
    large: Block
    """For settling the centres, so that few rounds over all rows are needed."""
    complete: bool
    """Whether `large` holds every row that has weight."""
    size: int
    """The rows that they stand for."""


def draw_samples(points: Points, rng: np.random.Generator, rows: int = SEARCH_ROWS) -> Samples:
    """Samples that also hold the farthest rows at their true weight, so no tiny group is missed."""
    sample = points.sample()
    complete = len(sample) == points.size
    if sample.weights is not None:
        sample = sample[sample.weights > 0]
    if complete and len(sample) <= rows:
        return Samples(sample, sample, True, points.size)
    scouts = plus_plus(sample[: rows // 8], SCOUTS, rng)
    far = farthest(points, scouts, FAR_ROWS)

    def with_far(part: Block) -> Block:
        near = part[part.nearest(scouts)[1] < far.squares.min(initial=np.inf)]
        scale = max(far.total_weight - far.weights.sum(), 0) / near.mass.sum()
        return joined([Block(near.values, near.mass * scale), Block(far.values, far.weights)])

    large = sample if complete else with_far(sample)
    return Samples(with_far(sample[:rows]), large, complete, points.size)


def finish(
    points: Points,
    samples: Samples,
    centres: ndarray,
    max_iter: int = 300,
    tol: float = TOLERANCE,
    tally: Tally = tally,
) -> tuple[ndarray, int]:
    """From centres found on the small sample to Lloyd's on all rows, and its iterations."""
    if samples.complete:
        return converge(points, centres, max_iter, 0.0, tally)
    tol *= samples.small.variance()
    centres, _ = converge(LocalPoints(samples.large), centres, max_iter, tol / 100)
    return converge(points, centres, max_iter, tol, tally)


@dataclass(frozen=True)
class Search:
    """A start, its Lloyd run, and the refining search unless `depth` is 0."""

    start: Start = plus_plus
    depth: int = DEPTH
    max_iter: int = 300
    samples: Samples | None = None
    """With many rows: their larger sample measures the SSE, and a search may be tried again."""

    def __call__(self, sample: Block, k: int, rng: np.random.Generator) -> Clusters:
        return self.finalists(sample, k, rng)[0]

    def finalists(self, sample: Block, k: int, rng: np.random.Generator) -> list[Clusters]:
        """The best clusters, and then the others that were measured, by their SSE."""
        if not self.samples or self.samples.large is sample or not self.depth:
            return _ranked([self._once(self.start, sample, k, rng)])
        # A start may choose k, and must then go first.
        attempts = [] if k else [self._once(self.start, sample, k, rng)]
        k = k or len(attempts[0][0].centres)
        most = min(max(self.samples.size // ROWS_PER_ATTEMPT, 2), MOST_ATTEMPTS)
        while len(attempts) < most and not _confirmed(attempts):
            starts = [plus_plus if attempts else self.start, plus_plus]
            pair = list(zip(starts, rng.spawn(2), strict=True))
            attempts += spread(lambda each: self._once(each[0], sample, k, each[1]), pair)
        return _ranked(attempts)

    def _once(
        self, start: Start, sample: Block, k: int, rng: np.random.Generator
    ) -> list[Clusters]:
        """The clusters from the start alone, and then the best of those that refining came upon."""
        tol = TOLERANCE * sample.variance()

        def run(start: Start, k: int) -> Clusters:
            return lloyd(LocalPoints(sample), start(sample, k, rng), self.max_iter, tol)

        started = run(start, k)
        k = len(started.centres)
        others = list(breaths(sample, started, rng, tol, self.depth))
        if self.depth >= DEPTH and 1 < k <= MOST_RESTARTED:
            others += [run(plus_plus, k) for _ in range(RESTARTS)]
        by_sse = {f"{found.sse:.9e}": found for found in sorted(others, key=lambda c: c.sse)}
        found = [started, *list(by_sse.values())[:FINALISTS]]
        if self.samples and self.samples.large is not sample:
            # The small sample can rank two optima wrongly.
            points = LocalPoints(self.samples.large)
            found = [replace(c, sse=sse(points, c.centres)) for c in found]
        return found


def _ranked(attempts: list[list[Clusters]]) -> list[Clusters]:
    found = (replace(c, start_sse=attempts[0][0].sse) for attempt in attempts for c in attempt)
    return sorted(found, key=lambda c: c.sse)


def _confirmed(attempts: list[list[Clusters]]) -> bool:
    """Whether three attempts reached the best SSE."""
    errors = [min(c.sse for c in attempt) for attempt in attempts]
    return sum(e <= min(errors) * (1 + LEAST_GAIN) for e in errors) >= 3


def rivals(finalists: list[Clusters], sample: Block) -> list[ndarray]:
    """The best centres, and different ones so nearly as good that only all the rows can tell."""
    best = finalists[0]
    apart = 0.1 * best.sse / sample.mass.sum()
    chosen = [best.centres]
    for other in (c for c in finalists if c.sse <= best.sse * (1 + SAMPLING_ERROR)):
        if all(Block(other.centres).nearest(centres)[1].max() > apart for centres in chosen):
            chosen.append(other.centres)
    return chosen[:MOST_RIVALS]
