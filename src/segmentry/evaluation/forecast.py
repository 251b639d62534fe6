"""The forecast: learnt at a fit, applied to every customer, and added up by segment."""

from dataclasses import dataclass
from threading import Lock
from typing import Any

from threadpoolctl import threadpool_limits

from segmentry.errors import SegmentryError
from segmentry.evaluation.subject import Subject
from segmentry.features.activity import step_of
from segmentry.features.customers import Customers
from segmentry.features.periods import Period, activity_now, forecast_period, learning_sample
from segmentry.features.store import FeatureStore
from segmentry.forecasting.formula import Forecast, NoForecast
from segmentry.forecasting.learning import learn
from segmentry.forecasting.trial import try_out
from segmentry.language import t
from segmentry.model import Model
from segmentry.progress import announce
from segmentry.sql.dialect import fixed_point
from segmentry.study import Study
from segmentry.window import Window

LONGEST_DEFAULT = 365
SHORTEST_DEFAULT = 7
MOST_OF_HISTORY = 0.6
"""A longer horizon leaves too few days before it to measure customers on."""
LEAST_CUSTOMERS = 50
LEAST_BUYERS = 10

_SCALE = 10_000
"""Predictions are whole numbers of this fraction, so their sums are exact in any order."""
_BLAS_LIMIT = Lock()
"""The limit is the whole process's, so two that overlapped could leave it in place."""


@dataclass(frozen=True)
class Outlook:
    """Of a group of customers, over the horizon."""

    customers: int
    buyers: float
    spend: float
    overdue: int
    at_risk: float


@dataclass(frozen=True)
class Outlooks:
    segments: dict[int, Outlook]
    """By id, best first."""
    everyone: Outlook


def with_forecast(subject: Subject, model: Model) -> Model:
    """At a fit, the model with its forecast, or with the reason why it has none."""
    study, customers, window = subject.study, subject.customers, subject.segmentation.window
    if study.horizon and not window:
        raise SegmentryError("horizon_without_dates")
    if not (subject.is_fit and (found := learn_forecast(subject.store, study, customers, window))):
        return model
    if isinstance(found, Forecast):
        return model.but(forecast=found, no_forecast=None)
    return model.but(forecast=None, no_forecast=found)


def learn_forecast(
    store: FeatureStore, study: Study, customers: Customers, window: Window | None
) -> Forecast | NoForecast | None:
    """It is learnt once for any number of segmentations. None if the study asks for none."""
    if not (window and customers.activity):
        return None
    key = ("forecast", customers.activity, study.horizon)
    return store.kept(key, lambda: _learnt(store, study, customers, window))


def _learnt(
    store: FeatureStore, study: Study, everyone: Customers, window: Window
) -> Forecast | NoForecast:
    """Try the method on the last period, then learn from that period and the one before."""
    announce(t("Learning the forecast"))
    # The store's span won't do for the end, since records after the as-of date move it.
    now, end = activity_now(store.engine, everyone, window)
    history = end - store.span.start
    horizon = study.horizon or min(window.days // 4, history // 3, LONGEST_DEFAULT)
    tried_days = min(horizon, history // 3)
    if (
        tried_days < (1 if study.horizon else SHORTEST_DEFAULT)
        or horizon > MOST_OF_HISTORY * history
    ):
        return "short_history"
    if everyone.size < LEAST_CUSTOMERS:
        return "few_customers"
    engine, ledger = store.sample(study, everyone, learning_sample(study, everyone))
    step = step_of(window.days)

    def period(last: int, days: int) -> Period:
        cut = last - days
        before = Window(max(cut - window.days, store.span.start), cut)
        return forecast_period(engine, study, ledger, everyone, before, Window(cut, last), step)

    unseen, learnt = period(end, tried_days), period(end - tried_days, tried_days)
    periods = [unseen, learnt] if tried_days == horizon else [period(end, horizon)]
    if not all(map(_is_enough, [unseen, learnt, *periods])):
        return "few_customers"
    # The customers at the cut go in without their outcomes.
    at_cut = {name: unseen.customers[name] for name in now}
    # On a busy machine, BLAS's threads wait for each other for seconds over these small matrices.
    with _BLAS_LIMIT, threadpool_limits(1, "blas"):
        tried = learn(at_cut, [learnt], step)
        trial, has_skill = try_out(tried, learnt, unseen, bool(study.revenue))
        return Forecast(formula=learn(now, periods, step), trial=trial) if has_skill else "no_skill"


def _is_enough(period: Period) -> bool:
    return bool(period.size >= LEAST_CUSTOMERS and period.customers["bought"].sum() >= LEAST_BUYERS)


def outlooks(subject: Subject, model: Model) -> Outlooks | None:
    """None without a forecast."""
    if not subject.customers.predictions:
        return None
    buyers, spend, at_risk = (
        f"coalesce(sum(CAST({fixed_point(column, _SCALE)} AS DECIMAL(18, 0))), 0)"
        for column in subject.customers.predictions
    )
    rows = subject.engine.rows(
        f"SELECT __segment, count(*), {buyers}, {spend}, count(__at_risk), {at_risk}"
        f" FROM {subject.table} placed GROUP BY __segment"
    )

    def outlook(own: list[tuple[Any, ...]]) -> Outlook:
        size, buyers, spend, overdue, at_risk = (sum(row[i] for row in own) for i in range(1, 6))
        return Outlook(
            size, int(buyers) / _SCALE, int(spend) / _SCALE, overdue, int(at_risk) / _SCALE
        )

    by_segment = {i: outlook([row for row in rows if row[0] == i]) for i in model.names}
    return Outlooks(by_segment, outlook(rows))
