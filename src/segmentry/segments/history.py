"""Each customer's segment, period by period, under a frozen model."""

from dataclasses import dataclass
from datetime import date
from functools import partial

from segmentry.engines.duckdb import DuckDB
from segmentry.errors import SegmentryError
from segmentry.features.customers import NoCustomers
from segmentry.features.ledger import Ledger
from segmentry.features.measures import RELATIVE
from segmentry.features.query import feature_query
from segmentry.features.records import Bounds
from segmentry.features.store import FeatureStore
from segmentry.language import t
from segmentry.model import Model
from segmentry.progress import announce
from segmentry.segments.history_parts import sorted_history, united
from segmentry.segments.nearest import frozen_sql
from segmentry.segments.standing import place_sql, recency_feature, standing_sql
from segmentry.sql.dialect import calendar_date, case
from segmentry.study import Feature, Study
from segmentry.window import Window

MOST_PERIODS = 530

MOVES = ("new", "stayed", "rose", "fell", "moved")
"""Someone who is silent while their standing improves, as old records age out, has only moved."""

_BEGINS = {"week": lambda day: day.weekday() == 0, "month": lambda day: day.day == 1}


@dataclass(frozen=True)
class Periods:
    every: str
    windows: list[Window]


@dataclass(frozen=True)
class History:
    every: str
    dates: list[date]
    """The as-of date of each period."""
    table: str
    """A FROM clause: the keys, `__period` from 0, `__segment`, the period before's as `__before`,
    and `__move`, an index of `MOVES`. On the embedded engine it is sorted by key and period."""
    ends_whole: bool
    """Whether the last period is a whole week or month."""


def periods_of(span: Window, last: Window, every: str) -> Periods:
    """A window that ends at each Monday, or first of a month, with full history; then `last`."""
    if every not in _BEGINS:
        raise SegmentryError("bad_period", every=every)
    ends = [
        end for end in range(span.start + last.days, last.end) if _BEGINS[every](calendar_date(end))
    ]
    if not ends:
        raise SegmentryError(
            "no_earlier_period",
            window=last.days,
            days=last.end - span.start,
            shorter=max(min(last.days, span.days) // 2, 1),
        )
    if len(ends) >= MOST_PERIODS:
        raise SegmentryError("too_many_periods", count=len(ends) + 1, limit=MOST_PERIODS)
    return Periods(every, [*(Window(end - last.days, end) for end in ends), last])


def follow(store: FeatureStore, model: Model, study: Study, periods: Periods) -> History:
    """Score each period's window, and compare it with the one before."""
    study = study.but(features=study.own_features, forecast=False)
    score = partial(_periods, store, model, study, periods.windows)
    if isinstance(store.engine, DuckDB):
        is_relative = any(feature.measure in RELATIVE for feature in study.features.values())
        is_separable = not (study.sides or model.inputs or is_relative)
        count = len(periods.windows)
        table = sorted_history(store.engine, study, store.ledger, score, count, is_separable)
    else:
        table = united(score(store.ledger))
    dates = [window.as_of for window in periods.windows]
    return History(periods.every, dates, table, _BEGINS[periods.every](dates[-1]))


def _periods(
    store: FeatureStore, model: Model, study: Study, windows: list[Window], ledger: Ledger
) -> list[str]:
    """A table of the history's columns for each window that has customers."""
    engine, keys = store.engine, store.engine.dialect.names(study.keys)
    tables, before, end = [], None, 0
    for period, window in enumerate(windows):
        if ledger is store.ledger:  # a part of the records is announced as a whole
            announce(t("Scoring the period that ends {day}", day=calendar_date(window.end - 1)))
        now = _scored(store, model, study, ledger, window)
        if now:
            earlier = f"SELECT {keys}, __segment AS __before, __standing AS __stood"
            earlier += f" FROM {before}" if before else f" FROM {now} WHERE FALSE"
            move = _move(model, window.end - end, silence_falls=bool(recency_feature(study)))
            table = engine.table(
                f"SELECT {keys}, CAST({period} AS SMALLINT) AS __period, __segment, __before,"
                f" CAST({move} AS TINYINT) AS __move"
                f" FROM {now} today LEFT JOIN ({earlier}) earlier USING ({keys})"
            )
            tables.append(table)
        if before:
            engine.drop(before)
        before, end = now, window.end
    if before:
        engine.drop(before)
    return tables


def move_sql() -> str:
    """The word for the move in a row of a history. The first period has none."""
    words = ((f"__move = {code}", f"'{word}'") for code, word in enumerate(MOVES))
    return case([("__period = 0", "NULL"), *words], "NULL")


def _scored(
    store: FeatureStore, model: Model, study: Study, ledger: Ledger, window: Window
) -> str | None:
    """A table of the keys, `__segment`, `__standing`, and the days that each has been silent."""
    engine, dialect, silence = store.engine, store.engine.dialect, recency_feature(study)
    if not silence:
        silence = "_silence"
        bought = f"({study.revenue}) > 0" if study.revenue else None
        counter = Feature(measure="days_since_last", where=bought, cluster=False)
        study = study.but(features={**study.features, silence: counter})
    if model.inputs:
        try:
            customers = store.measure(study, ledger, window)
        except NoCustomers:
            return None
        source, kinds = customers.table, customers.kinds
    else:
        query = feature_query(study, ledger, Bounds.of(window))
        source = f"(SELECT * FROM ({query.sql}) features WHERE __left_out IS NULL)"
        kinds = query.kinds
    scored = engine.table(
        f"SELECT {dialect.names(study.keys)}, __segment, {dialect.name(silence)} AS __silence,"
        f" {standing_sql(dialect, model, kinds)} AS __standing"
        f" FROM ({frozen_sql(dialect, model, source, model.inputs)}) placed"
    )
    if model.inputs:
        engine.drop(customers.stored)
    return scored


def _move(model: Model, days: int, silence_falls: bool) -> str:
    """An index of `MOVES`, from a customer's row in this period and in the one `days` before."""
    by_place = f"{place_sql(model, '__segment')} > {place_sql(model, '__before')}"
    is_better = f"coalesce(nullif(__standing - __stood, 0e0) > 0, {by_place})"
    branches = [
        ("__before IS NULL", "new"),
        ("__before = __segment", "stayed"),
        (f"{is_better} AND __silence <= {days}", "rose"),
        *([] if silence_falls else [(is_better, "moved")]),
    ]
    return case(((test, str(MOVES.index(way))) for test, way in branches), str(MOVES.index("fell")))
