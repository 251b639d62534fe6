"""The silhouette (Rousseeuw, "Silhouettes: a graphical aid to the interpretation and validation of
cluster analysis"), exact or from a sample in which every cluster is represented."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.kmeans import kernels
from segmentry.kmeans.points import frozen
from segmentry.kmeans.threads import spread

LEAST_PER_CLUSTER = 30
ROWS_PER_TASK = 512


@dataclass(frozen=True)
class Silhouette:
    mean: float
    error: float
    """The standard error from sampling; 0 when every row was measured."""
    by_cluster: ndarray
    """In the order of the sorted labels."""


def silhouette(
    values: ndarray,
    labels: ndarray,
    rows: int | None = None,
    rng: np.random.Generator | None = None,
    weights: ndarray | None = None,
) -> Silhouette:
    """The mean silhouette, from about `rows` rows if given. A row stands for `weights` rows."""
    clusters = np.unique(labels, return_inverse=True)[1]
    counts = np.bincount(clusters)
    sizes = np.bincount(clusters, weights)
    members = np.split(np.argsort(clusters, kind="stable"), np.cumsum(counts)[:-1])
    if rows is not None and rows < len(values):
        rng = rng or np.random.default_rng(0)
        quotas = np.maximum(np.round(rows * sizes / sizes.sum()), LEAST_PER_CLUSTER).astype(int)
        members = [
            rng.choice(group, min(quota, len(group)), replace=False)
            for group, quota in zip(members, quotas, strict=True)
        ]
    taken = np.array([len(group) for group in members])
    chosen = np.concatenate(members)
    mass = np.ones(len(chosen)) if weights is None else weights[chosen]
    own = clusters[chosen]
    scores = _scores(frozen(values[chosen], np.float64), mass, own, np.cumsum(taken))
    held = np.bincount(own, mass)
    means = np.bincount(own, scores * mass) / held
    variances = np.bincount(own, (scores - means[own]) ** 2 * mass) / held
    shares = sizes / sizes.sum()
    error = np.sqrt(np.sum(shares**2 * variances / taken * np.maximum(1 - taken / sizes, 0)))
    return Silhouette(float(shares @ means), float(error), means)


def _scores(values: ndarray, mass: ndarray, own: ndarray, ends: ndarray) -> ndarray:
    held = np.bincount(own, mass)
    weights = frozen(mass, np.float64)

    def measure(first: int) -> ndarray:
        part = slice(first, first + ROWS_PER_TASK)
        sums = np.empty((len(values[part]), len(ends)))
        kernels.distance_sums(values[part], values, weights, ends, sums)
        at = np.arange(len(sums)), own[part]
        others = held[own[part]] - mass[part]
        inside = np.divide(sums[at], others, out=np.zeros(len(sums)), where=others > 0)
        sums[at] = np.inf
        outside = (sums / held).min(1)
        larger = np.maximum(inside, outside)
        defined = (others > 0) & (larger > 0) & np.isfinite(larger)
        return np.divide(outside - inside, larger, out=np.zeros(len(sums)), where=defined)

    return np.concatenate(spread(measure, range(0, len(values), ROWS_PER_TASK)))
