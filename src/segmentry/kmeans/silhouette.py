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
    with_error: bool = True,
) -> Silhouette:
    """The mean silhouette, from about `rows` rows if given. A row stands for `weights` rows.

    The standard error costs half as much again. Without it, `error` is NaN.
    """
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
    own, points = clusters[chosen], frozen(values[chosen], np.float64)
    mass = np.ones(len(chosen)) if weights is None else weights[chosen]
    within = mass / np.bincount(own, mass)[own]
    scores, slopes, neighbour = _scores(points, mass, own, np.cumsum(taken))
    means = np.bincount(own, scores * within)
    shares = sizes / sizes.sum()
    if not with_error:
        return Silhouette(float(shares @ means), np.nan, means)
    variance = 0.0
    for cluster in np.flatnonzero(taken < sizes):
        # A drawn row sways the mean by its own score, and by its distance in everybody else's.
        pull = (
            shares[own] * within * np.select([own == cluster, neighbour == cluster], list(slopes))
        )
        inside, pulled = own == cluster, pull != 0
        sway = distance_sums(points[inside], points[pulled], pull[pulled])[:, 0]
        sway += shares[cluster] * scores[inside]
        scatter = np.cov(sway, aweights=mass[inside], ddof=0)
        variance += scatter * (1 / taken[cluster] - 1 / sizes[cluster])
    return Silhouette(float(shares @ means), float(np.sqrt(variance)), means)


def distance_sums(
    values: ndarray, others: ndarray, weights: ndarray, ends: ndarray | None = None
) -> ndarray:
    """(rows, groups): each row's weighted distances to `others`, added up to each of `ends`."""
    ends = np.array([len(others)]) if ends is None else ends
    sums = np.empty((len(values), len(ends)))
    kernels.distance_sums(*(frozen(a, np.float64) for a in (values, others, weights)), ends, sums)
    return sums


def _scores(
    values: ndarray, mass: ndarray, own: ndarray, ends: ndarray
) -> tuple[ndarray, ndarray, ndarray]:
    """Each row's score; its slopes (2, rows) in the mean distances to its own cluster and to the
    neighbouring one; and that neighbour."""
    held = np.bincount(own, mass)

    def measure(first: int) -> ndarray:
        part = slice(first, first + ROWS_PER_TASK)
        sums = distance_sums(values[part], values, mass, ends)
        at = np.arange(len(sums)), own[part]
        at_home = sums[at]
        sums[at] = np.inf
        return np.stack([at_home, (sums / held).min(1), (sums / held).argmin(1)])

    at_home, outside, neighbour = np.hstack(spread(measure, range(0, len(values), ROWS_PER_TASK)))
    others = held[own] - mass
    with np.errstate(all="ignore"):
        inside = at_home / others
        larger = np.maximum(inside, outside)
        figures = np.stack([outside - inside, -outside / larger, inside / larger]) / larger
    figures[:, ~np.isfinite(figures).all(0) | (others <= 0)] = 0
    return figures[0], figures[1:], neighbour
