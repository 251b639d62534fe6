"""What the estimators that end in centres share."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import assert_all_finite, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.threads import spread

FLOATS = [np.float64, np.float32]
_CACHED_ROWS = 8_192
"""Few enough that their distances stay in the processor's cache while they are transposed."""


class Centred(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    cluster_centers_: ndarray

    def predict(self, X: Any) -> ndarray:
        """The index of each row's nearest centre."""
        check_is_fitted(self)
        points = LocalPoints(self._checked(X)[0])
        return np.concatenate(points.map(lambda block: block.nearest(self.cluster_centers_)[0]))

    def transform(self, X: Any) -> ndarray:
        """Each row's distance to each centre, of shape (n_samples, n_centres)."""
        check_is_fitted(self)
        whole, centres = self._checked(X)[0], self.cluster_centers_
        distances = np.empty((len(whole), len(centres)), whole.values.dtype)

        def fill(first: int) -> None:
            rows = slice(first, first + _CACHED_ROWS)
            np.sqrt(whole[rows].squared_distances(centres).T, out=distances[rows])

        spread(fill, range(0, len(whole), _CACHED_ROWS))
        return distances

    def _checked(
        self, X: Any, sample_weight: Any = None, reset: bool = False
    ) -> tuple[Block, float]:
        """The rows, and the mean variance of their features."""
        X = validate_data(self, X, dtype=FLOATS, order="C", reset=reset, ensure_all_finite=False)
        whole = Block(X, None if sample_weight is None else _weights(sample_weight, len(X)))
        # One pass on all cores; scikit-learn's own check runs only to word the error.
        if not np.isfinite(variance := LocalPoints(whole).variance()):
            assert_all_finite(X, input_name="X")
            raise ValueError("X holds values too large to square. Scale it first.")
        return whole, max(variance, 0.0)

    def _require(self, name: str, is_valid: bool, expected: str) -> None:
        """Refuse a parameter in the words that scikit-learn uses."""
        if not is_valid:
            raise ValueError(
                f"The {name!r} parameter of {type(self).__name__} must be {expected}. "
                f"Got {getattr(self, name)!r} instead."
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _weights(given: Any, rows: int) -> ndarray:
    weights = check_array(
        np.full(rows, given) if isinstance(given, Real) else given,
        dtype=np.float64,
        ensure_2d=False,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    return weights


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def is_between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high


def generator(random_state: Any) -> np.random.Generator:
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
