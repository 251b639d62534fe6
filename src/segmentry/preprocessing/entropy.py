"""Entropy weights: a feature counts for more the less evenly it is spread over the rows."""

from typing import Literal

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from segmentry.errors import SegmentryError

Form = Literal["standard", "prose"]


def entropy_weights(X: ArrayLike, form: Form = "standard") -> ndarray:
    """One weight for each column of `X`, adding up to 1.

    With p = x / Σx down a column, its entropy is H = −Σ p ln p / ln n.

    Parameters
    ----------
    X : array of shape (rows, features)
        Two or more rows of finite values, none negative. They are used as given, unscaled.
    form : "standard" or "prose"
        The standard weights follow 1 − H, which favours a rare flag. The prose of Hao, Shan and
        Wang has them follow H. Either way a constant column gets 0, unless all are constant.

    Examples
    --------
    >>> entropy_weights([[0, 1], [1, 1], [1, 1], [1, 100]]).round(4).tolist()
    [0.1905, 0.8095]
    """
    if form not in ("standard", "prose"):
        raise SegmentryError("bad_entropy_form", form=form)
    values = _checked(X)
    varies = values.min(0) < values.max(0)
    if not varies.any():
        return np.full(len(varies), 1 / len(varies))
    weights = np.zeros(len(varies))
    weights[varies] = weights_from(entropies(values[:, varies]), form)
    return weights


def entropies(values: ndarray) -> ndarray:
    """Each column's H, from 0 to 1. No value may be negative, and no column all zeros."""
    p = values / values.max(0)  # first, so that the sum cannot overflow
    p /= p.sum(0)
    logs = np.log(p, out=np.zeros_like(p), where=p > 0)
    return np.clip(-(p * logs).sum(0) / np.log(len(p)), 0, 1)


def weights_from(entropy: ndarray, form: Form) -> ndarray:
    merit = 1 - entropy if form == "standard" else entropy
    return merit / merit.sum() if merit.any() else np.full(len(merit), 1 / len(merit))


def _checked(X: ArrayLike) -> ndarray:
    try:
        values = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SegmentryError("entropy_needs_numbers", why=error) from None
    if values.ndim != 2 or len(values) < 2 or not values.size:
        raise SegmentryError("entropy_needs_rows", shape=values.shape)
    if len(unusable := np.argwhere(~np.isfinite(values) | (values < 0))):
        row, column = unusable[0]
        raise SegmentryError(
            "entropy_needs_positive", row=row, column=column, value=values[row, column]
        )
    return values
