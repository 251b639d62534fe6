"""The hold-out: customers as they were at a cut, and what each went on to do."""

from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass, replace

from segmentry.engines.protocol import MOST_FETCHED, Engine
from segmentry.features.customers import Customers
from segmentry.features.fetching import fetched
from segmentry.features.keys import as_customer_keys, as_record_keys, record_keys
from segmentry.features.ledger import Ledger
from segmentry.features.measures import RELATIVE
from segmentry.features.query import feature_query
from segmentry.features.records import Bounds, own_records, revenue_sql
from segmentry.features.window import fitting_window
from segmentry.sql.dialect import calendar_date, day_number, double
from segmentry.study import Study
from segmentry.window import Window

REFIT_CUSTOMERS = 40_000
MANY_CUSTOMERS = 3 * REFIT_CUSTOMERS


@dataclass(frozen=True)
class Cut:
    before: Window
    later: Window
    held_out: bool
    """Whether the fit has seen the later records, so that segments must be found again."""


@dataclass(frozen=True)
class Holdout:
    engine: Engine
    """The one that has its tables: the embedded engine, if a cluster's records were thinned."""
    cut: Cut
    customers: Customers
    """Measured before the cut. Where records are held out, perhaps a random part of everyone."""
    outcomes: str
    """A table with a row for each customer of a bounded sample: the keys, and

    - `__recency`, `__frequency` and `__value` before the cut, as the usual RFM rules take them;
    - `__later_value`, and `__purchases`, the later records whose value is above 0;
    - `__next_day`, that of the first later record that `recency` would count, or NULL;
    - `__later_NAME` for each feature that is measured over the later records too.

    A record's value is its revenue, or 1 where the study has none.
    """


def choose_cut(study: Study, span: Window, window: Window) -> Cut | None:
    """The records after the as-of date, if there are any. Else hold out the last quarter.

    Repeat travel is followed by the month: it needs a month after the as-of date, or holds out two.
    """
    by_month = "repeat_travel" in study.sections
    if span.end >= (months_on(window.end, 1) if by_month else window.end + 1):
        return Cut(window, Window(window.end, span.end), held_out=False)
    end = min(span.end, window.end)
    day = months_on(end, -2) if by_month else end - min(span.days, window.days) // 4
    if not span.start < day < end:
        return None
    return Cut(fitting_window(span, calendar_date(day), study.window), Window(day, end), True)


def months_on(day: int, months: int) -> int:
    """The same day of another month, or that month's last."""
    start = calendar_date(day)
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    return day_number(
        start.replace(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))
    )


def can_thin(study: Study, customers: Customers) -> bool:
    """Whether customers are many, and each is measured and clustered without the others."""
    is_relative = any(feature.measure in RELATIVE for feature in study.features.values())
    is_linked = study.sides or customers.inputs or is_relative or study.pin_labels
    return not is_linked and customers.size >= MANY_CUSTOMERS


def thinned(
    engine: Engine, study: Study, ledger: Ledger, everyone: Customers, size: int
) -> tuple[Engine, Ledger]:
    """The records of about `size` random customers, and the engine that has them.

    The customers need not be among `everyone`.
    """
    key = ledger.scope.value(f"`{study.keys[0]}`").sql
    drawn = f"md5(CAST({{}} AS STRING)) < '{16**6 * size // everyone.size:06x}'"
    rows = everyone.reconciliation.read.rows * size // everyone.size
    sql = f"SELECT * FROM {ledger.table} WHERE {drawn.format(key)}"
    if everyone.seen and "before_window" not in everyone.reconciliation.dropped:
        # All earlier customers are at hand, and hashing each once costs less than each record.
        own = engine.dialect.name(study.keys[0])
        chosen = f"SELECT {own} AS __chosen FROM {everyone.seen} WHERE {drawn.format(own)}"
        # Spark would shuffle every record before it saw how few are chosen.
        hint = "/*+ BROADCAST(chosen) */" if rows <= MOST_FETCHED else ""
        sql = f"SELECT {hint} * FROM {ledger.table} r"
        sql += f" SEMI JOIN ({chosen}) chosen ON {key} = __chosen"
    if engine is engine.local or rows > MOST_FETCHED:
        return engine, replace(ledger, table=engine.table(sql))
    return engine.local, fetched(engine, study, replace(ledger, table=f"({sql})"))


def follow_up(
    engine: Engine,
    study: Study,
    ledger: Ledger,
    cut: Cut,
    customers: Customers,
    later_features: Sequence[str],
) -> Holdout:
    """Find the outcomes of a sample of the customers, in one pass over the records."""
    name, first = engine.dialect.name, cut.later.start
    has_rfm = {"recency", "frequency"} <= {n for n, k in customers.kinds.items() if k != "text"}
    start = first if has_rfm and study.revenue else cut.before.start
    head, scope = own_records(study, ledger, Bounds.of(Window(start, cut.later.end)))
    day, value = ledger.sql("date"), revenue_sql(study, scope) if study.revenue else "1"
    before = f"CASE WHEN {day} < {first} THEN {day} END"
    totals = {
        "__purchases": f"count(CASE WHEN {day} >= {first} AND {value} > 0 THEN 1 END)",
        "__later_value": f"sum(CASE WHEN {day} >= {first} THEN {value} END)",
    }
    known = {"__recency": "recency", "__frequency": "frequency"} if has_rfm else {}
    if not has_rfm:
        totals |= {
            "__recency": f"{first} - max({before})",
            "__frequency": f"count(DISTINCT {before})",
        }
    if study.revenue:
        known["__value"] = "__revenue"
    else:
        totals["__value"] = f"count({before})"
    visit = scope.condition(study.features["recency"].where or "true") if has_rfm else "TRUE"
    keys = record_keys(study)
    sampled = (
        f"SELECT {as_record_keys(engine.dialect, study)}"
        f"{''.join(f', {sql} AS {column}' for column, sql in known.items())}"
        f" FROM {customers.sample()} s"
    )
    followed = (
        f"SELECT {keys}, {', '.join(f'{sql} AS {column}' for column, sql in totals.items())},"
        f" min(CASE WHEN {day} >= {first} AND {visit} THEN {day} END) AS __next_day"
        f" FROM customer_records SEMI JOIN ({sampled}) sampled USING ({keys}) GROUP BY {keys}"
    )
    filled = ", ".join(f"coalesce({double(c)}, 0e0) AS {c}" for c in [*known, *totals])
    sql = (
        f"{head} SELECT {as_customer_keys(engine.dialect, study)}, {filled}, __next_day"
        f" FROM ({sampled}) sampled LEFT JOIN ({followed}) followed USING ({keys})"
    )
    if later_features:
        listed = engine.dialect.names(study.keys)
        again = "".join(f", {double(name(n))} AS {name(f'__later_{n}')}" for n in later_features)
        later = feature_query(study, ledger, Bounds.of(cut.later)).sql
        sql = (
            f"SELECT * FROM ({sql}) outcomes"
            f" LEFT JOIN (SELECT {listed}{again} FROM ({later}) features) later USING ({listed})"
        )
    return Holdout(engine, cut, customers, engine.table(sql))
