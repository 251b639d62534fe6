"""What can be said of a campaign before it is sent."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy import ndarray

from segmentry.campaigns.record import CONTROL, Detectable
from segmentry.engines.protocol import Columns
from segmentry.evaluation.experiments import Stratum, detectable_mean, mean_difference
from segmentry.evaluation.lift import BALANCE_CONFIDENCE
from segmentry.model import Model


def detectable(model: Model, members: Columns, sizes: Mapping[str, int]) -> Detectable:
    """`members` has each customer's `segment`, and their forecast if the run has one.

    A total that failed the forecast's own test is not relied on here either.
    """
    groups = min(size for arm, size in sizes.items() if arm != CONTROL), sizes[CONTROL]
    forecast = model.forecast
    if not (forecast and forecast.trial.buyers_hold and "buy_chance" in members):
        return Detectable(buy_rate=_short(min(detectable_mean(0.25, *groups), 1)))
    chance, spend = members["buy_chance"], members["expected_spend"]
    segment = np.unique(members["segment"], return_inverse=True)[1]

    def variance(mean: ndarray, mean_square: ndarray) -> float:
        """Within segments, since the arms are drawn in each."""
        segment_means = np.bincount(segment, mean) / np.bincount(segment)
        return max(float(np.mean(mean_square - segment_means[segment] ** 2)), 0)

    rate, within = float(chance.mean()), variance(chance, chance)
    rise = 0.0
    for _ in range(20):  # the arm's own variance changes with the rise
        raised = min(rate + rise, 1)
        growth = raised * (1 - raised) / (max(rate * (1 - rate), 1e-9))
        rise = detectable_mean(within, groups[0] / max(growth, 1), groups[1])
    found = Detectable(
        buy_rate=_short(min(rise, 1)), usual_buy_rate=_short(rate), days=forecast.formula.horizon
    )
    if not forecast.trial.spend_holds:
        return found
    mean_square = spend**2 * (1 + forecast.formula.spread) / np.maximum(chance, 1e-9)
    return found.but(
        spend=_short(detectable_mean(variance(spend, mean_square), *groups)),
        usual_spend=_short(float(spend.mean())),
    )


def _short(value: float) -> float:
    return float(f"{value:.4g}")


def unbalanced(members: Columns, arms: Sequence[str]) -> list[str]:
    """The arms whose `past` value is unlike the control group's."""
    if "past" not in members:
        return []
    past, held = members["past"], members["arm"] == CONTROL
    segments = [members["segment"] == segment for segment in np.unique(members["segment"])]

    def differs(arm: str) -> bool:
        own = members["arm"] == arm
        strata = [Stratum(past[own & s], past[held & s]) for s in segments if (own | held)[s].any()]
        return not mean_difference(strata, BALANCE_CONFIDENCE).includes_zero

    return list(filter(differs, arms))
