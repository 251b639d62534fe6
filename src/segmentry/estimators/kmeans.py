"""`KMeans` and `silhouette_score`."""

import warnings
from typing import Any, Self

import numpy as np
from numpy import ndarray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_X_y
from sklearn.utils.validation import check_is_fitted

from segmentry.estimators.base import FLOATS, Centred, generator, is_between, is_count
from segmentry.kmeans.choosing import choose_k, judge
from segmentry.kmeans.lloyd import Clusters, labels, lloyd, sse
from segmentry.kmeans.points import SAMPLE_ROWS, LocalPoints
from segmentry.kmeans.refine import DEPTH
from segmentry.kmeans.search import SEARCH_ROWS, Search, draw_samples, finish, rivals
from segmentry.kmeans.silhouette import silhouette
from segmentry.kmeans.starts import SETTING_K, STARTS, Start


class KMeans(Centred):
    """K-means that searches on a sample and finishes on all rows.

    Parameters
    ----------
    n_clusters : int or "auto"
        With "auto", k is chosen as a study chooses it, and `verdict_` says how far to trust it.
    init : str or array of shape (n_clusters, n_features)
        "k-means++", "random", "canopy", "octants", "density", "single-pass", or the centres.
    refine : bool
        After the start, search for centres with a lower SSE. With an array as `init` and
        `refine=False`, this is plain Lloyd on all rows and agrees with scikit-learn.
    max_iter : int
        The most iterations in one Lloyd run.
    tol : float
        Stop when the centres' squared shift is below this share of the features' mean variance.
    random_state : int, RandomState or None

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters_, n_features)
    labels_ : array of shape (n_samples,)
    inertia_ : float
    n_iter_ : int
        Iterations of the last Lloyd run, the one on all rows.
    n_clusters_ : int
    verdict_ : "natural", "constructed" or "unstable"
        Only with `n_clusters="auto"`.
    """

    def __init__(
        self,
        n_clusters: int | str = 8,
        init: Any = "k-means++",
        refine: bool = True,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.refine = refine
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres of X, of shape (n_samples, n_features)."""
        self._check_parameters()
        whole, variance = self._checked(X, sample_weight, reset=True)
        k = 0 if isinstance(self.n_clusters, str) else self.n_clusters
        if len(whole) < k:
            raise ValueError(f"n_samples={len(whole)} should be >= n_clusters={k}.")
        rng = generator(self.random_state)
        if isinstance(self.init, str) or self.refine:
            points = LocalPoints.sampled(whole, rng, max(SAMPLE_ROWS, 200 * k))
        else:
            points = LocalPoints(whole)
        found = self._cluster(points, k, variance, rng)
        self.cluster_centers_ = whole.cast(found.centres)
        self.labels_ = labels(points, found.centres)
        self.inertia_, self.n_iter_ = found.sse, found.iterations
        self.n_clusters_ = self._n_features_out = len(found.centres)
        if (used := _clusters_used(self.labels_, self.n_clusters_)) < self.n_clusters_:
            warnings.warn(
                f"Number of distinct clusters ({used}) found smaller than n_clusters "
                f"({self.n_clusters_}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _check_parameters(self) -> None:
        k, init = self.n_clusters, self.init
        self._require("n_clusters", is_count(k) or k == "auto", "an int from 1 up, or 'auto'")
        is_start = init in STARTS if isinstance(init, str) else np.ndim(init) > 0
        self._require("init", is_start, f"one of {list(STARTS)}, or an array")
        self._require("refine", isinstance(self.refine, bool | np.bool_), "True or False")
        self._require("max_iter", is_count(self.max_iter), "an int from 1 up")
        self._require("tol", is_between(self.tol, 0, np.inf), "a number from 0 up")

    def _cluster(
        self, points: LocalPoints, k: int, variance: float, rng: np.random.Generator
    ) -> Clusters:
        if isinstance(self.init, str):
            start: Start = STARTS[self.init]
            plain = None
        else:
            plain = lloyd(points, self._given_centres(k), self.max_iter, self.tol * variance)
            if not self.refine:
                return plain
            start, k = (lambda *_: plain.centres), len(plain.centres)
        samples = draw_samples(points, rng, max(SEARCH_ROWS, 200 * k))
        search = Search(start, DEPTH if self.refine else 0, self.max_iter, samples)
        if k:
            finalists = search.finalists(samples.small, k, rng)
        else:
            if self.init in SETTING_K:
                choice = judge(samples.small, search(samples.small, k, rng), rng)
            else:
                choice = choose_k(samples.small, search, rng)
            finalists, self.verdict_ = [choice.clusters], choice.verdict
            if choice.beyond:
                warnings.warn(
                    f'X seems to hold {choice.beyond} separate groups, more than "auto" tries. '
                    f"Pass n_clusters={choice.beyond}.",
                    stacklevel=3,
                )
        ends = (
            finish(points, samples, c, self.max_iter, self.tol)
            for c in rivals(finalists, samples.large)
        )
        found = min((Clusters(c, sse(points, c), n) for c, n in ends), key=lambda end: end.sse)
        return plain if plain and plain.sse < found.sse else found

    def _given_centres(self, k: int) -> ndarray:
        centres = check_array(self.init, dtype=np.float64)
        if centres.shape != (wanted := (k or len(centres), self.n_features_in_)):
            raise ValueError(
                f"init has shape {centres.shape}, but (n_clusters, n_features) is {wanted}."
            )
        return centres

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the SSE of X."""
        check_is_fitted(self)
        return -sse(LocalPoints(self._checked(X, sample_weight)[0]), self.cluster_centers_)


def silhouette_score(
    X: Any, labels: Any, *, sample_size: int | None = None, random_state: Any = None
) -> float:
    """The mean silhouette of X, of shape (n_samples, n_features), under Euclidean distance.

    It is exact unless `sample_size` is given. A sample holds rows of every cluster, however
    small, and each cluster then counts at its true size.
    """
    X, labels = check_X_y(X, labels, dtype=FLOATS)
    if not 1 < (count := len(np.unique(labels))) < len(X):
        raise ValueError(f"Number of labels is {count}. Valid values are 2 to {len(X) - 1}.")
    if sample_size is not None and sample_size < 1:
        raise ValueError(f"sample_size is {sample_size}, but it must be at least 1.")
    return silhouette(X, labels, sample_size, generator(random_state), with_error=False).mean


def _clusters_used(assigned: ndarray, k: int) -> int:
    seen_early = len(np.unique(assigned[: 100 * k]))
    return k if seen_early == k else int(np.count_nonzero(np.bincount(assigned)))
