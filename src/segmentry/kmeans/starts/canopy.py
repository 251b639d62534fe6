"""Canopies, whose leaders are the starts and whose number may set k.

After McCallum, Nigam and Ungar, "Efficient Clustering of High-Dimensional Data Sets with
Application to Reference Matching", as Fan and Zhang use it in
"分布式聚类算法在航空客票代理人细分中的应用" (segmenting ticket agents).
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.kmeans.lloyd import lloyd
from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.refine import DEPTH, refine
from segmentry.kmeans.silhouette import silhouette
from segmentry.kmeans.starts.drawing import pair_distances
from segmentry.kmeans.starts.plus_plus import topped_up
from segmentry.kmeans.trimming import trimming

ANY_K = 0

LEAST_SHARE = 0.01
"""A leader that is nearest to less than this is an outlier, and would only inflate k."""

T2_FACTORS = (0.3, 0.4, 0.5, 0.6, 0.75, 0.9, 1.0, 1.1, 1.2, 1.3)
"""The thresholds to try, as multiples of the mean pair distance."""

T1_FACTOR = 1.5
FEWEST = 3
BATCH = 512
MOST_LEADERS = 400
"""A search for t2 stops counting here: a threshold that gives so many is too small anyway."""

HALVINGS = 12
TRIAL_ROWS = 1_500


@dataclass(frozen=True)
class Canopies:
    leaders: ndarray
    t1: float
    t2: float

    def members(self, rows: Block) -> ndarray:
        """(canopies, rows): whether the row lies within t1 of the leader. Canopies overlap."""
        return rows.squared_distances(self.leaders) <= self.t1**2


@dataclass(frozen=True)
class Canopy:
    """A start. With `ANY_K`, the thresholds set k; without thresholds, k is at most `most`."""

    t1: float | None = None
    t2: float | None = None
    most: int = 10

    def __call__(self, sample: Block, k: int, rng: np.random.Generator) -> ndarray:
        return self.cover(sample, k, rng).leaders

    def cover(self, sample: Block, k: int, rng: np.random.Generator) -> Canopies:
        """A given k outranks a given t2 that yields another number of canopies."""
        sample = sample[sample.mass > 0]
        if self.t2:
            found = _followed(sample, leaders(sample, self.t2), k)
            if k in (ANY_K, len(found)):
                return Canopies(found, self.t1 or T1_FACTOR * self.t2, self.t2)
        scale = float(pair_distances(sample, rng).mean())
        found, t2 = _exactly(sample, k, scale, rng) if k else self._clearest(sample, scale, rng)
        return Canopies(found, T1_FACTOR * t2, t2)

    def _clearest(
        self, sample: Block, scale: float, rng: np.random.Generator
    ) -> tuple[ndarray, float]:
        """The threshold whose number of leaders gives the widest silhouette."""
        fewest = min(FEWEST, self.most)
        tried = [(_trial(sample, factor * scale), factor * scale) for factor in T2_FACTORS]
        counts = {len(found) for found, _ in tried}
        skipped = set(range(max(min(counts), fewest), min(max(counts), self.most + 1))) - counts
        tried += [_exactly(sample, k, scale, rng) for k in sorted(skipped)]
        usable = [(found, t2) for found, t2 in tried if fewest <= len(found) <= self.most]
        if not usable:
            distinct = len(leaders(sample, 0, most=fewest))
            return _exactly(sample, min(fewest, distinct), scale, rng)
        rows = sample[:TRIAL_ROWS]
        # Outliers would earn a centre of their own in refining, and so add one to k.
        rows = rows[~trimming(rows, LEAST_SHARE).beyond(rows)]
        ends = [(lloyd(LocalPoints(rows), found), found, t2) for found, t2 in usable]
        closest = {len(end[1]): end for end in sorted(ends, key=lambda end: -end[0].sse)}

        def width(k: int) -> float:
            """Refined, or one badly placed leader would lose the right k to its neighbour."""
            centres = refine(rows, closest[k][0], rng, 0.0, DEPTH).centres
            labels = rows.nearest(centres)[0]
            return silhouette(rows.values, labels, weights=rows.weights, with_error=False).mean

        return closest[max(sorted(closest), key=width)][1:]


def leaders(sample: Block, t2: float, batch: int = BATCH, most: float = np.inf) -> ndarray:
    """In order, each row that has no earlier leader within t2, until there are `most` or more.

    A batch is first filtered against the leaders so far, which any worker can do alone. Only what
    is left goes one by one, and the result is the same for every size of batch.
    """
    found = sample.values[:1]
    for first in range(0, len(sample), batch):
        if len(found) >= most:
            break
        rows = sample.values[first : first + batch]
        rows = rows[Block(rows).nearest(found)[1] > t2**2]
        while len(rows):
            found = np.vstack([found, rows[0]])
            rows = rows[Block(rows).nearest(rows[:1])[1] > t2**2]
    return found


def _followed(sample: Block, found: ndarray, k: int = ANY_K) -> ndarray:
    """The leaders that enough rows are nearest to, the most followed first."""
    shares = np.bincount(sample.nearest(found)[0], sample.mass, len(found)) / sample.mass.sum()
    enough = np.count_nonzero(shares >= min(LEAST_SHARE, 0.25 / max(k, 1)))
    return found[np.argsort(-shares, kind="stable")[:enough]]


def _trial(sample: Block, t2: float, k: int = ANY_K) -> ndarray:
    """The followed leaders, or all of them where they are too many to be worth weighing."""
    most = MOST_LEADERS + 4 * k
    found = leaders(sample, t2, most=most)
    return found if len(found) >= most else _followed(sample, found, k)


def _exactly(
    sample: Block, k: int, scale: float, rng: np.random.Generator
) -> tuple[ndarray, float]:
    """Bisect t2 for k leaders. The count can jump past k: the closest one is then made up to k."""
    low, high = 0.0, 2 * scale
    tried = []
    for _ in range(HALVINGS):
        t2 = (low + high) / 2
        tried.append((found := _trial(sample, t2, k), t2))
        if len(found) == k:
            break
        low, high = (t2, high) if len(found) > k else (low, t2)
    found, t2 = min(tried, key=lambda trial: abs(len(trial[0]) - k))
    return topped_up(sample, found[:k] if len(found) else sample.values[:1], k, rng), t2
