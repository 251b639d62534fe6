"""A customer's share of spend in each value of a column, as one query for all the values."""

from segmentry.features.measures import Lookup, level_of
from segmentry.sql.dialect import Dialect, Typed, case, double
from segmentry.study import Study

SHARE = "share"
"""The measure of such a feature. Its `of` is the column, and its `level` the value."""


def mixes(study: Study) -> dict[str, list[str]]:
    """The names of the share features, by the column that they divide."""
    found: dict[str, list[str]] = {}
    for name, feature in study.features.items():
        if feature.measure == SHARE:
            found.setdefault(feature.heading, []).append(name)
    return found


def level_sql(column: Typed) -> str:
    return column.sql if column.kind == "text" else level_of(column)


def totals_sql(keys: str, column: Typed, spend: str) -> str:
    """Each customer's `__spend` in each `__value`. Records are many, so they are grouped as is."""
    return (
        f"SELECT {keys}, __value, sum(__spend) AS __spend FROM (SELECT {keys},"
        f" {level_sql(column)} AS __value, {spend} AS __spend FROM customer_records) spending"
        f" GROUP BY {keys}, __value"
    )


def share_lookup(
    dialect: Dialect, study: Study, name: str, column: Typed, spend: str, keys: str
) -> Lookup:
    """Spend is net of refunds, and a value in which more was refunded than bought counts as 0."""
    feature = study.features[name]
    levels = [
        other.level
        for other in study.features.values()
        if (other.measure, other.of) == (SHARE, feature.of) and other.level is not None
    ]
    tests = (f"lower(__value) = lower({dialect.text(level)})" for level in levels)
    part = case(((test, str(i)) for i, test in enumerate(tests)), str(len(levels)))
    parts = (
        f"SELECT {keys}, __part, greatest(sum(__spend), 0) AS __spend FROM (SELECT *, {part} AS"
        f" __part FROM ({totals_sql(keys, column, spend)}) totals) parts GROUP BY {keys}, __part"
    )
    whole = f"nullif({double('sum(__spend)')}, 0e0)"
    shares = ",\n  ".join(
        f"{double(f'sum(CASE WHEN __part = {i} THEN __spend END)')} / {whole} AS __share{i}"
        for i in range(len(levels) + 1)
    )
    own = len(levels) if feature.level is None else levels.index(feature.level)
    return Lookup(
        f"SELECT {keys},\n  {shares}\nFROM ({parts}) mix GROUP BY {keys}", f"__share{own}"
    )
