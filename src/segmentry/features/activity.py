"""When and how much each customer bought: the aggregates that a forecast is made from.

They ride on the grouped pass that makes the features. A window is cut into 124 steps, and the
steps with a purchase are bits of two whole numbers, which costs far less than a distinct count.
"""

from collections.abc import Iterable

from segmentry.sql.dialect import Dialect, double, exact
from segmentry.sql.expressions import Scope
from segmentry.sql.functions import as_number
from segmentry.study import Study

BITS = 62
STEPS = 2 * BITS
QUARTER = STEPS // 4

MEASURED = (
    "__newest",
    "__oldest",
    "__recent_steps",
    "__earlier_steps",
    "__spend",
    "__spend_quarter",
)


def step_of(window_days: int) -> int:
    """The days in one step."""
    return -(-window_days // STEPS)


def value_sql(study: Study, scope: Scope) -> str:
    """What a record adds to spend: its revenue, or else 1, or -1 where it refunds a trip.

    A purchase is a record whose value is above 0.
    """
    if study.revenue:
        return exact(scope.value(study.revenue))
    for feature in study.features.values():
        if feature.measure == "net_count" and (of := next(filter(scope.knows, feature.of), None)):
            return f"CASE WHEN {as_number(scope.value(of)).sql} < 0 THEN -1 ELSE 1 END"
    return "1"


def activity_aggregates(study: Study, scope: Scope, as_of: str, step: int) -> list[str]:
    """The `MEASURED` columns. Those that are spelt like a feature's are worked out only once."""
    dialect, day, value = scope.dialect, scope.columns["date"].sql, value_sql(study, scope)
    bought_on = f"CASE WHEN ({value} > 0) THEN {day} END"
    middle = f"({as_of} - {BITS * step})"

    def bits(end: str, within: str) -> str:
        position = dialect.quotient.format(f"(({end} - 1) - {day})", step)
        bit = dialect.shift.format("CAST(1 AS BIGINT)", f"CAST({position} AS INTEGER)")
        return f"bit_or(CASE WHEN {within} AND {value} > 0 THEN {bit} END)"

    aggregates = [
        f"{as_of} - max({bought_on})",
        f"{as_of} - min({bought_on})",
        bits(as_of, f"{day} >= {middle}"),
        bits(middle, f"{day} < {middle}"),
        double(f"sum({value})"),
        double(f"sum(CASE WHEN {day} >= {as_of} - {QUARTER * step} THEN {value} END)"),
    ]
    return [f"{sql} AS {name}" for sql, name in zip(aggregates, MEASURED, strict=True)]


def activity_columns(dialect: Dialect, window_days: int) -> dict[str, str]:
    """Doubles, from a row of the feature query. Who never bought is taken to have, long ago."""

    def steps(column: str, newest: int = BITS) -> str:
        return dialect.bit_count.format(f"(coalesce({column}, 0) & {2**newest - 1})")

    columns = {
        "recency": f"coalesce(__newest, {window_days})",
        "tenure": f"coalesce(__oldest, {window_days})",
        "steps": f"greatest({steps('__recent_steps')} + {steps('__earlier_steps')}, 1)",
        "steps_half": steps("__recent_steps"),
        "steps_quarter": steps("__recent_steps", QUARTER),
        "steps_lately": steps("__recent_steps", 8),
        "records": "__records",
        "spend": "greatest(coalesce(__spend, 0), 0)",
        "spend_quarter": "greatest(coalesce(__spend_quarter, 0), 0)",
    }
    return {name: double(sql) for name, sql in columns.items()}


def listed(columns: Iterable[tuple[str, str]], prefix: str = "") -> str:
    """A select list."""
    return ",\n  ".join(f"{sql} AS {prefix}{name}" for name, sql in columns)
