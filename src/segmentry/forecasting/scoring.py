"""A formula as SQL, for `fit`, `score` and the exported query."""

from collections.abc import Mapping

from segmentry.features.activity import activity_columns, listed
from segmentry.forecasting.formula import LARGEST, Formula
from segmentry.sql.arithmetic import Sql, Value, clip, greatest, rounded
from segmentry.sql.dialect import Dialect, double

COLUMNS = ("buy_chance", "expected_spend")
REGULAR = 3
"""Steps with a purchase that make a regular."""
OVERDUE = 2
"""Usual gaps of silence that make a regular overdue. After as many horizons, they have left."""


def forecast_sql(dialect: Dialect, formula: Formula, source: str, window_days: int) -> str:
    """The rows of the feature query `source`, with `__buy_chance`, `__expected_spend` and
    `__at_risk`, which is NULL for all but overdue regulars."""
    sql = f"SELECT * FROM {source}"

    def step(name: str, columns: Mapping[str, Value]) -> dict[str, Value]:
        nonlocal sql
        texts = ((n, v.text if isinstance(v, Sql) else repr(v)) for n, v in columns.items())
        sql = f"SELECT *,\n  {listed(texts, f'__{name}_')}\nFROM ({sql}) before_{name}"
        return {column: Sql(f"__{name}_{column}") for column in columns}

    past = activity_columns(dialect, window_days)
    known = step("past", {name: Sql(text) for name, text in past.items()})
    known |= step("outlook", formula.outlook(known))
    predicted = step("raw", formula.predictions(known, formula.held(formula.terms(known))))
    columns = {name: double(value.text) for name, value in formula.shown(predicted).items()}
    columns["at_risk"] = _at_risk(known, predicted["expected_spend"], formula.horizon)
    return f"SELECT *,\n  {listed(columns.items(), '__')}\nFROM ({sql}) predicted"


def _at_risk(known: Mapping[str, Value], expected: Sql, horizon: int) -> str:
    """What an overdue regular would spend at their former pace, less what is expected."""
    buying = known["tenure"] - known["recency"]
    gap = buying / greatest(known["steps"] - 1, 1)
    former = known["spend"] * horizon / greatest(buying + gap, horizon)
    silence = known["recency"].text
    return (
        f"CASE WHEN {known['steps'].text} >= {REGULAR} AND {silence} > {(gap * OVERDUE).text}"
        f" AND {silence} <= {OVERDUE * horizon}"
        f" THEN {double(rounded(clip(former - expected, 0, LARGEST), 2).text)} END"
    )
