"""A forecast as plain numbers, and the one formula that applies them to arrays or to SQL."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Literal, get_args

from pydantic import Field

from segmentry.forecasting.purchases import Activity, Positive, Purchases
from segmentry.sql.arithmetic import (
    Value,
    clip,
    exp,
    greatest,
    least,
    ln,
    logistic,
    rounded,
    sqrt,
)
from segmentry.study.settings import Settings, Share

Days = Annotated[int, Field(ge=1, le=4_000_000)]
TermName = Literal[
    "recency", "root_recency", "tenure", "steps", "once", "steps_half", "steps_quarter",
    "steps_lately", "rate", "overdue", "basket", "lines", "spend_quarter", "active", "purchases",
]  # fmt: skip
TERMS: tuple[TermName, ...] = get_args(TermName)

LARGEST = 1e13
"""With four decimals, no more fits in a whole number of 18 digits."""

FAR_OFF = 0.4
"""A total that missed by more than this share in the test is not stated as what to expect."""

NoForecast = Literal["short_history", "few_customers", "no_skill"]


class Term(Settings):
    """A term's part in both regressions. It is held within the range that they were learnt on."""

    low: float
    high: float
    chance: float
    spend: float


class Scales(Settings):
    """What turns a customer's activity into terms."""

    horizon: Days
    step: Days
    basket: Positive
    """The median spend in a step with a purchase."""
    purchases: Purchases

    def outlook(self, activity: Activity) -> dict[str, Value]:
        return self.purchases.outlook(activity, self.horizon)

    def terms(self, known: Activity) -> dict[TermName, Value]:
        """`known` is the activity and its `outlook`."""
        recency, tenure, steps, step = known["recency"], known["tenure"], known["steps"], self.step
        return {
            "recency": ln(recency + step),
            "root_recency": sqrt(recency / step),
            "tenure": ln(tenure + step),
            "steps": ln(steps),
            "once": greatest(2 - steps, 0),
            "steps_half": ln(1 + known["steps_half"]),
            "steps_quarter": ln(1 + known["steps_quarter"]),
            "steps_lately": ln(1 + known["steps_lately"]),
            "rate": ln(steps / (tenure + 8 * step)),
            "overdue": ln(1 + recency * steps / (tenure - recency + 8 * step)),
            "basket": ln(0.05 + known["spend"] / steps / self.basket),
            "lines": ln(known["records"] / steps),
            "spend_quarter": ln(1 + known["spend_quarter"] / self.basket),
            "active": known["active"],
            "purchases": ln(0.01 + known["active"] * known["pace"]),
        }

    def usual_spend(self, known: Activity) -> Value:
        """That of one who buys: their own basket, drawn towards everyone's, times their pace."""
        basket = (known["spend"] + 0.5 * self.basket) / (known["steps"] + 0.5)
        return basket * known["pace"] / greatest(known["would_buy"], 1e-9)


class Formula(Scales):
    """Each of its two parts is a blend of a regression and the model of purchases."""

    weights: dict[TermName, Term]
    chance_intercept: float
    spend_intercept: float
    chance_blend: Share
    """The model of purchases' share in the chance."""
    usual_spend_factor: Annotated[float, Field(ge=0, le=1e30)]
    spread: Annotated[float, Field(ge=0)]
    """The variance of a buyer's spend, over the square of what was expected of them."""

    def held(self, terms: Mapping[TermName, Value]) -> dict[TermName, Value]:
        return {name: clip(terms[name], w.low, w.high) for name, w in self.weights.items()}

    def predictions(self, known: Activity, held: Mapping[TermName, Value]) -> dict[str, Value]:
        """`buy_chance` and `expected_spend`, unrounded."""
        weights, blend = self.weights.items(), self.chance_blend
        odds = sum((held[name] * w.chance for name, w in weights), self.chance_intercept)
        spend = sum((held[name] * w.spend for name, w in weights), self.spend_intercept)
        chance = logistic(odds) * (1 - blend) + known["active"] * known["would_buy"] * blend
        if_buying = exp(spend) * self.basket + self.usual_spend(known) * self.usual_spend_factor
        return {"buy_chance": chance, "expected_spend": chance * if_buying}

    def shown(self, predictions: Mapping[str, Value]) -> dict[str, Value]:
        """As in the customer table, where nobody is certain."""
        return {
            "buy_chance": rounded(clip(predictions["buy_chance"], 1e-4, 1 - 1e-4), 4),
            "expected_spend": rounded(
                least(predictions["expected_spend"], LARGEST), 2 if self.basket >= 10 else 4
            ),
        }

    def predict(self, activity: Activity) -> dict[str, Value]:
        known = {**activity, **self.outlook(activity)}
        return self.shown(self.predictions(known, self.held(self.terms(known))))


class Accuracy(Settings):
    """Of the forecast, or of a simple rule. None is a figure that doesn't apply."""

    auc: float | None = None
    brier: float | None = None
    top_tenth: float | None = None
    """The share of later spend that came from the tenth whom it ranked first."""
    total_error: float | None = None
    """Its total over the true one, less 1."""


class Band(Settings):
    """Customers with a like chance."""

    customers: Annotated[int, Field(ge=1)]
    predicted: Share
    bought: Share


class Trial(Settings):
    """The same method, on a period that it had not seen."""

    first_day: date
    days: Days
    customers: int
    forecast: Accuracy
    baselines: dict[Literal["past_spend", "frequency", "recency", "constant"], Accuracy]
    calibration: Annotated[list[Band], Field(max_length=20)]

    @property
    def spend_holds(self) -> bool:
        """Whether its total of spend came near enough for the next one to be stated."""
        error = self.forecast.total_error
        return error is not None and abs(error) <= FAR_OFF

    @property
    def buyers_hold(self) -> bool:
        """The same for its number of buyers."""
        said = sum(band.customers * band.predicted for band in self.calibration)
        seen = sum(band.customers * band.bought for band in self.calibration)
        return abs(said - seen) <= FAR_OFF * seen


class Forecast(Settings):
    formula: Formula
    trial: Trial
