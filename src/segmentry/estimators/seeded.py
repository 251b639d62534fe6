"""`SeededKMeans`."""

from typing import Any, Self

import numpy as np
from numpy import ndarray
from sklearn.utils import check_consistent_length, column_or_1d

from segmentry.estimators.base import Centred, generator, is_between, is_count
from segmentry.kmeans import seeded
from segmentry.kmeans.choosing import choose_k
from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.search import Search, draw_samples, finish
from segmentry.kmeans.seeded import Examples, Seeded
from segmentry.kmeans.seeded_planning import MOST_CENTRES, choose_plan


class SeededKMeans(Centred):
    """K-means in which a few labelled rows start the clusters and stay in them.

    `SeededKMeans(label_share=0, max_centers=1)` is constrained seed K-means as published. With no
    labels at all, the silhouette chooses the number of clusters, and the classes are 0, 1, 2...

    Parameters
    ----------
    label_share : float or "auto"
        The least share of the total weight that the labelled rows carry: 0 weighs every row alike,
        and 1 gives the nearest labelled mean. "auto" chooses by cross-validation.
    max_centers : int
        The most centres for one class. Cross-validation decides how many each gets.
    max_iter : int
        The most iterations in one Lloyd run.
    random_state : int, RandomState or None
        For the samples on which large inputs are planned.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    labels_ : array of shape (n_samples,)
        Each row's class. A labelled row keeps its own.
    cluster_centers_ : array of shape (n_centres, n_features)
    center_classes_ : array of shape (n_centres,)
        The class of each centre.
    label_share_ : float
    n_iter_ : int
    """

    def __init__(
        self,
        label_share: float | str = "auto",
        max_centers: int = MOST_CENTRES,
        max_iter: int = 300,
        random_state: Any = 0,
    ) -> None:
        self.label_share = label_share
        self.max_centers = max_centers
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` has each row's class, a number or a string, and -1 where it is unknown."""
        is_share = self.label_share == "auto" or is_between(self.label_share, 0, 1)
        self._require("label_share", is_share, "a number from 0 to 1, or 'auto'")
        for name in ("max_centers", "max_iter"):
            self._require(name, is_count(getattr(self, name)), "an int from 1 up")
        values = self._checked(X, reset=True)[0].values
        classes, pins = _encoded(np.full(len(values), -1) if y is None else y)
        check_consistent_length(values, pins)
        rng = generator(self.random_state)
        if len(classes):
            found = self._grown(Block(values, pins=pins), rng)
        else:
            found, self.label_share_ = self._unaided(Block(values), rng), 0.0
            classes = found.owners
        self.classes_, self.center_classes_ = classes, classes[found.owners]
        self.cluster_centers_ = found.centres.astype(values.dtype)
        self.labels_ = classes[
            np.concatenate(LocalPoints(Block(values, pins=pins)).map(found.assigned))
        ]
        self.n_iter_, self._n_features_out = found.iterations, len(found.centres)
        return self

    def _grown(self, whole: Block, rng: np.random.Generator) -> Seeded:
        assert whole.pins is not None
        counts = np.bincount(whole.pins[whole.pins >= 0])
        chosen = [
            np.sort(rng.permutation(np.flatnonzero(whole.pins == c))[:quota])
            for c, quota in enumerate(seeded.quotas(counts))
        ]
        points = LocalPoints.sampled(whole, rng)
        examples = Examples.of(whole[np.concatenate(chosen)], counts, points)
        share = None if isinstance(self.label_share, str) else self.label_share
        plan = choose_plan(examples, share, self.max_centers)
        self.label_share_ = plan.share
        return seeded.fit(examples, plan, points, self.max_iter)

    def _unaided(self, whole: Block, rng: np.random.Generator) -> Seeded:
        points = LocalPoints.sampled(whole, rng)
        samples = draw_samples(points, rng)
        choice = choose_k(samples.small, Search(), rng, rule="silhouette")
        centres, iterations = finish(points, samples, choice.clusters.centres, self.max_iter)
        return Seeded(centres, np.arange(len(centres)), iterations)

    def fit_predict(self, X: Any, y: Any = None) -> ndarray:
        """Each row's class, with the labelled rows keeping theirs."""
        return self.fit(X, y).labels_

    def predict(self, X: Any) -> ndarray:
        """The class of each row's nearest centre."""
        nearest = super().predict(X)
        return self.center_classes_[nearest]

    def score(self, X: Any, y: Any) -> float:
        """The accuracy of `predict` on the rows that `y` labels."""
        guesses = self.predict(X)
        classes, pins = _encoded(y)
        check_consistent_length(guesses, pins)
        return float(np.mean(guesses[pins >= 0] == classes[pins[pins >= 0]]))


def _encoded(y: Any) -> tuple[ndarray, ndarray]:
    """The classes, and each row's index among them or -1. A missing value is unknown too."""
    y = column_or_1d(y)
    if y.dtype.kind in "biuf":
        known = (y != -1) & np.isfinite(y)
    else:
        # A list that mixes -1 with strings reaches NumPy as strings.
        known = ~np.isin(y.astype(str), ["-1", "-1.0", "None", "nan", "<NA>"])
    classes, indices = np.unique(y[known], return_inverse=True)
    pins = np.full(len(y), -1)
    pins[known] = indices
    return classes, pins
