"""Learning a formula from what customers did after earlier cuts, and trying it on a later one."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from segmentry.engines.protocol import Columns
from segmentry.features.periods import Period
from segmentry.forecasting.formula import TERMS, Formula, Scales, Term
from segmentry.forecasting.purchases import fit_purchases
from segmentry.sql.arithmetic import logistic

RIDGE = 10.0
"""The penalty on each standardised weight: it matters for hundreds of customers, not thousands."""
BLEND = 0.35
"""The model of purchases' share in either part. It holds where history is longer than at the cut,
and the regressions find what it doesn't assume."""
STEADYING = 0.5
"""Its share in the total. It goes by the whole history, whereas the regressions would take a busy
season in the latest period for the new normal."""


def learn(now: Columns, periods: Sequence[Period], step: int) -> Formula:
    """A formula for customers like those `now`. The periods are equally long, the latest first."""
    baskets = (now["spend"] / now["steps"])[now["spend"] > 0]
    scales = Scales(
        horizon=periods[0].later.days,
        step=step,
        basket=_short(np.clip(np.median(baskets), 1e-6, 1e12)) if len(baskets) else 1,
        purchases=fit_purchases(now),
    )
    known = {n: np.concatenate([p.customers[n] for p in periods]) for n in periods[0].customers}
    known |= scales.outlook(known)
    age = np.concatenate([np.full(period.size, i) for i, period in enumerate(periods)])
    weights, bought = 0.5**age, known["bought"]
    terms = np.stack(list(scales.terms(known).values()))

    # An earlier period gets a level of its own, so that a season or a trend bends no weight.
    with_level = np.vstack([terms, age])
    chance = _regression(with_level, bought, weights, is_logistic=True)
    errors = [
        weights @ (guess - bought) ** 2 + 1e-9
        for guess in (
            logistic(chance[0] + chance[1:] @ with_level),
            known["active"] * known["would_buy"],
        )
    ]

    buyers = bought > 0
    spent, weights = np.maximum(known["later_spend"][buyers], 0), weights[buyers]
    spend = _regression(terms[:, buyers], np.log(0.03 + spent / scales.basket), weights)
    by_terms = np.exp(spend[0] + spend[1:] @ terms[:, buyers]) * scales.basket
    usual = scales.usual_spend(known)[buyers]
    # One freak order must not raise the forecast for everyone.
    spent = np.minimum(spent, np.maximum(10 * by_terms, np.quantile(spent, 0.99, method="lower")))
    total = max(weights @ spent, 1e-9)
    factors = (1 - BLEND) * total / (weights @ by_terms), BLEND * total / (weights @ usual)
    expected = factors[0] * by_terms + factors[1] * usual
    # It assumes purchases at random times, so it gets no say where they come like clockwork.
    trust = min(errors[0] / errors[1], 1) ** 2
    formula = Formula(
        **vars(scales),
        weights={
            name: Term(
                low=_short(terms[i].min()),
                high=_short(terms[i].max()),
                chance=_short(chance[i + 1]),
                spend=_short(spend[i + 1]),
            )
            for i, name in enumerate(TERMS)
        },
        chance_intercept=_short(chance[0]),
        spend_intercept=_short(spend[0] + np.log(factors[0])),
        chance_blend=round(BLEND * trust, 3),
        usual_spend_factor=_short(factors[1]),
        spread=_short(weights @ ((spent - expected) ** 2 / expected) / total),
    )
    return _steadied(formula, now, STEADYING * trust)


def _steadied(formula: Formula, now: Columns, pull: float) -> Formula:
    """The formula with its total drawn towards that of the model of purchases. No rank changes."""
    known = {**now, **formula.outlook(now)}
    latest = formula.predictions(known, formula.held(formula.terms(known)))["expected_spend"]
    usual = known["active"] * known["would_buy"] * formula.usual_spend(known)
    most = usual <= np.quantile(usual, 0.99)  # again, a freak order must not move everyone
    factor = (max(usual[most].sum(), 1e-9) / max(latest[most].sum(), 1e-9)) ** pull
    return formula.but(
        spend_intercept=_short(formula.spend_intercept + np.log(factor)),
        usual_spend_factor=_short(formula.usual_spend_factor * factor),
    )


def _regression(
    terms: ndarray, outcome: ndarray, weights: ndarray, is_logistic: bool = False
) -> ndarray:
    """The intercept, then a weight for each row of `terms`, by Newton's method with a ridge."""
    mean, spread = terms.mean(axis=1), terms.std(axis=1)
    spread[spread < 1e-6] = np.inf
    design = np.vstack([np.ones(len(outcome)), (terms - mean[:, None]) / spread[:, None]])
    penalty = np.diag([0.01 * is_logistic, *[RIDGE] * len(terms)])
    found = np.zeros(len(design))
    for _ in range(30 if is_logistic else 1):
        fitted = logistic(found @ design) if is_logistic else found @ design
        curvature = weights * fitted * (1 - fitted) if is_logistic else weights
        slope = design @ (weights * (outcome - fitted)) - penalty @ found
        move = np.linalg.solve((design * curvature) @ design.T + penalty, slope)
        found += move
        if move @ slope < 0.01:
            break
    found[1:] /= spread
    found[0] -= found[1:] @ mean
    return found


def _short(value: float) -> float:
    """Beyond these digits lies only the order of additions."""
    return round(float(f"{value:.6g}"), 9) + 0.0
