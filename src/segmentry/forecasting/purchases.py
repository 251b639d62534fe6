"""How often customers buy, and when they stop: the modified BG/NBD model.

After Fader, Hardie and Lee, "Counting Your Customers the Easy Way", with the change of Batislam,
Denizel and Filiztekin, "Empirical validation and comparison of models for customer base analysis":
a customer may stop after the first purchase too.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from numpy import ndarray
from pydantic import Field

from segmentry.features.activity import STEPS
from segmentry.sql.arithmetic import Value, exp, least, ln, logistic
from segmentry.study.settings import Settings

Activity = Mapping[str, Value]
"""The columns of `features.activity.activity_columns`."""

Positive = Annotated[float, Field(ge=1e-9, le=1e12)]

_PRIOR = 0.1
"""A faint pull of each logarithm to its start, which gives every log a finite answer."""


class Purchases(Settings):
    """Daily rates are gamma(r, alpha), and chances of stopping after a purchase are beta(a, b)."""

    r: Positive
    alpha: Positive
    a: Positive
    b: Positive

    def outlook(self, activity: Activity, horizon: int) -> dict[str, Value]:
        """`active`, the chance of not having stopped, and for one who hasn't, `pace`, the
        purchases that they make in `horizon` days, and `would_buy`, the chance of at least one."""
        repeats, last = _repeats(activity)
        shape, scale = self.r + repeats, self.alpha + activity["tenure"]
        stopped = ln(self.a / (self.b + repeats)) + shape * ln(scale / (self.alpha + last))
        return {
            "active": logistic(0 - stopped),
            "pace": shape / scale * horizon,
            "would_buy": 1 - exp(shape * ln(scale / (scale + horizon))),
        }


def _repeats(activity: Activity) -> tuple[Value, Value]:
    """The steps with a purchase after the first, and the days from the first to the last."""
    repeats = activity["steps"] - 1
    return repeats, (activity["tenure"] - activity["recency"]) * least(repeats, 1)


def fit_purchases(activity: Mapping[str, ndarray]) -> Purchases:
    """By maximum likelihood, in the damped steps of Berndt, Hall, Hall and Hausman."""
    histories = np.stack([*_repeats(activity), activity["tenure"]]).astype(np.int64)
    repeats, last, tenure = histories
    _, first, copies = np.unique(
        repeats + STEPS * (last + (tenure.max() + 1) * tenure), True, return_counts=True
    )
    repeats, last, tenure = histories[:, first]

    def log_likelihoods(logs: ndarray) -> ndarray:
        r, alpha, a, b = np.exp(logs)
        before = np.arange(STEPS)
        factors = np.log((r + before) * (b + before) / (a + b + before))
        by_count = np.concatenate([[0], np.cumsum(factors[:-1])]) - np.log(a + b + before)
        stayed = np.log(b + before)[repeats] - (r + repeats) * np.log(alpha + tenure)
        stopped = np.log(a) - (r + repeats) * np.log(alpha + last)
        return np.asarray(by_count[repeats] + r * np.log(alpha) + np.logaddexp(stayed, stopped))

    def total(logs: ndarray, each: ndarray) -> float:
        return float(copies @ each - _PRIOR / 2 * np.sum((logs - start) ** 2))

    logs = start = np.log([1, (copies @ tenure) / (copies @ repeats + 1), 1, 3])
    each = log_likelihoods(logs)
    for _ in range(60):
        scores = np.stack([log_likelihoods(logs + h) - each for h in 1e-6 * np.eye(4)]) / 1e-6
        slope = scores @ copies - _PRIOR * (logs - start)
        move = np.linalg.solve((scores * copies) @ scores.T + _PRIOR * np.eye(4), slope)
        if move @ slope < 0.01:
            break
        move /= max(np.abs(move).max(), 1)
        for _ in range(20):
            if total(logs + move, tried := log_likelihoods(logs + move)) > total(logs, each):
                break
            move /= 2
        else:
            break
        logs, each = logs + move, tried
    r, alpha, a, b = (float(f"{value:.5g}") for value in np.exp(np.clip(logs, -15, 20)))
    return Purchases(r=r, alpha=alpha, a=a, b=b)
