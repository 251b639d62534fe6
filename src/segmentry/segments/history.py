"""Each customer's segment, period by period, under a frozen model."""

from dataclasses import dataclass
from datetime import date

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.customers import Links, NoCustomers, gather
from segmentry.features.ledger import Ledger
from segmentry.features.query import Bounds, feature_query
from segmentry.features.window import Window
from segmentry.language import t
from segmentry.model import Model
from segmentry.progress import announce
from segmentry.segments.assignment import nearest_sql
from segmentry.sql.dialect import calendar_date, case
from segmentry.study import Study

MOST_PERIODS = 530

_BEGINS = {"week": lambda day: day.weekday() == 0, "month": lambda day: day.day == 1}


@dataclass(frozen=True)
class History:
    every: str
    dates: list[date]
    """The as-of date of each period."""
    table: str
    """The keys, `__period` from 0, `__segment`, and the period before's as `__before`."""


def period_windows(span: Window, last: Window, every: str) -> list[Window]:
    """A window that ends at each Monday, or first of a month, with full history; then `last`."""
    if every not in _BEGINS:
        raise SegmentryError(t("--every can't be {every!r}. Use week or month.", every=every))
    ends = [
        end for end in range(span.start + last.days, last.end) if _BEGINS[every](calendar_date(end))
    ]
    if not ends:
        raise SegmentryError(
            t(
                "The model measures {window} days of history and the records span {days}, so no "
                "earlier period has a full window. Give more records, or fit with a shorter one, "
                "such as --set window={shorter}.",
                window=last.days,
                days=last.end - span.start,
                shorter=max(min(last.days, span.days) // 2, 1),
            )
        )
    if len(ends) >= MOST_PERIODS:
        raise SegmentryError(
            t(
                "That makes {count:,} periods, and the limit is {limit}. Track by month, or give "
                "fewer years of records.",
                count=len(ends) + 1,
                limit=MOST_PERIODS,
            )
        )
    return [*(Window(end - last.days, end) for end in ends), last]


def follow(
    engine: Engine,
    model: Model,
    study: Study,
    ledger: Ledger,
    links: Links,
    windows: list[Window],
    every: str,
) -> History:
    keys = engine.dialect.names(study.keys)
    study = study.but(features={n: f for n, f in study.features.items() if n not in study.describe})
    periods = []
    for period, window in enumerate(windows):
        announce(t("Scoring the period that ends {day}", day=calendar_date(window.end - 1)))
        if model.inputs:
            try:
                source = gather(engine, study, ledger, window, links, quick=True).table
            except NoCustomers:
                continue
        else:
            features = feature_query(study, ledger, Bounds.of(window)).sql
            source = f"(SELECT * FROM ({features}) features WHERE __left_out IS NULL)"
        placed = nearest_sql(
            model.space.sql(engine.dialect, source, model.inputs), model.space, model.centres
        )
        periods.append(
            engine.table(f"SELECT {keys}, {period} AS __period, __segment FROM ({placed}) placed")
        )
    over = f"OVER (PARTITION BY {keys} ORDER BY __period)"
    before = case([(f"lag(__period) {over} = __period - 1", f"lag(__segment) {over}")], "NULL")
    everything = " UNION ALL ".join(f"SELECT * FROM {table}" for table in periods)
    table = engine.table(f"SELECT *, {before} AS __before FROM ({everything}) periods")
    for period_table in periods:
        engine.drop(period_table)
    return History(every, [window.as_of for window in windows], table)


def move_sql(model: Model) -> str:
    """Whether a row of a history rose, fell or stayed. The model lists its segments best first."""
    now, before = (
        case(((f"{column} = {i}", str(place)) for place, i in enumerate(model.names)), "NULL")
        for column in ("__segment", "__before")
    )
    branches = [
        ("__period = 0", "NULL"),
        ("__before IS NULL", "'new'"),
        ("__before = __segment", "'stayed'"),
        (f"{now} < {before}", "'rose'"),
    ]
    return case(branches, "'fell'")
