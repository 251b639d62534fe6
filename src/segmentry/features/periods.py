"""What a forecast learns from: a sample's activity before a cut, and what they did after it."""

from dataclasses import dataclass

from segmentry.engines.protocol import Columns, Engine
from segmentry.features.activity import activity_columns, listed, value_sql
from segmentry.features.customers import Customers
from segmentry.features.holdout import MANY_CUSTOMERS, REFIT_CUSTOMERS
from segmentry.features.keys import as_customer_keys, record_keys
from segmentry.features.ledger import Ledger
from segmentry.features.query import feature_query
from segmentry.features.records import Bounds, own_records
from segmentry.features.shortcuts import only_filters
from segmentry.sql.dialect import double
from segmentry.study import Study
from segmentry.window import Window

MOST_CUSTOMERS = 20_000
LEAST_CUSTOMERS = 5_000
MOST_RECORDS = 500_000
"""Where customers have many records, fewer of them are enough, down to `LEAST_CUSTOMERS`."""


@dataclass(frozen=True)
class Period:
    before: Window
    later: Window
    customers: Columns
    """Their `activity_columns`, `bought` and `later_spend`, sorted by those."""

    @property
    def size(self) -> int:
        return len(self.customers["bought"])


def learning_sample(study: Study, everyone: Customers) -> int | None:
    """How many customers' records to set apart. None where that would save little."""
    if study.sides:  # a record belongs to two customers
        return None
    if everyone.size >= MANY_CUSTOMERS:
        return REFIT_CUSTOMERS
    affordable = everyone.size * MOST_RECORDS // everyone.reconciliation.read.rows
    size = min(max(affordable, LEAST_CUSTOMERS), MOST_CUSTOMERS)
    return size if 2 * size <= everyone.size else None


def activity_now(engine: Engine, everyone: Customers, window: Window) -> tuple[Columns, int]:
    """The `activity_columns` of a sample at the as-of date, and the day after the last purchase."""
    columns = listed(activity_columns(engine.dialect, window.days).items())
    sample = everyone.sample(MOST_CUSTOMERS, f"{everyone.activity} active")
    ((newest,),) = engine.rows(f"SELECT min(__newest) FROM {everyone.activity} active")
    found = engine.columns(f"SELECT {columns} FROM {sample} s ORDER BY ALL")
    return found, window.end + 1 - (newest or window.days)


def forecast_period(
    engine: Engine,
    study: Study,
    ledger: Ledger,
    everyone: Customers,
    before: Window,
    later: Window,
    step: int,
) -> Period:
    """Those who had bought by the cut and would have been segmented then."""
    dialect, keys = engine.dialect, record_keys(study)
    past = feature_query(_filtering(study, everyone), ledger, Bounds.of(before, step)).sql
    head, scope = own_records(study, ledger, Bounds.of(later))
    value = value_sql(study, scope)
    outcomes = (
        f"{head} SELECT {as_customer_keys(dialect, study)}, sum({value}) AS __later,"
        f" max({value}) AS __largest FROM customer_records GROUP BY {keys}"
    )
    columns = activity_columns(dialect, before.days) | {
        "bought": "CASE WHEN __largest > 0 THEN 1e0 ELSE 0e0 END",
        "later_spend": double("coalesce(__later, 0)"),
    }
    found = engine.columns(
        f"SELECT {listed(columns.items())} FROM ({past}) past LEFT JOIN ({outcomes}) later"
        f" USING ({dialect.names(study.keys)})"
        " WHERE __left_out IS NULL AND __newest IS NOT NULL ORDER BY ALL"
    )
    every = max(round(len(found["bought"]) / MOST_CUSTOMERS), 1)
    return Period(before, later, {name: values[::every].copy() for name, values in found.items()})


def _filtering(study: Study, everyone: Customers) -> Study:
    """The study with only the filters that leave out many, and the features still needed."""
    dropped = everyone.reconciliation.dropped
    filters = {
        name: rule
        for name, rule in study.filters.items()
        if name in dropped and 20 * dropped[name].customers > everyone.size
    }
    return only_filters(study.but(filters=filters))
