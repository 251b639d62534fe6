"""What becomes of each column of a table: a feature, a description, or left out."""

from dataclasses import dataclass

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.ledger import Ledger
from segmentry.features.records import usable_sql
from segmentry.meaning.vocabulary import header_says
from segmentry.sql.dialect import Kind, Typed, double
from segmentry.study import Feature, Study
from segmentry.study.settings import MOST_FEATURES

MOST_LEVELS = 100

_LOWEST_CODE = 100
_LONG_CODE = 10**7
"""Whole numbers with this many digits, all as long and all different, are codes of some kind."""


@dataclass(frozen=True)
class _Facts:
    kind: Kind
    filled: int
    varies: bool
    many: bool
    """More than two values."""
    whole: bool
    low: float
    high: float


def survey(engine: Engine, study: Study, ledger: Ledger) -> tuple[Study, dict[str, str], list[str]]:
    """The study with its features chosen, each column's usage, and the categories with numbers."""
    source = f"{ledger.table} WHERE {usable_sql(study, ledger, None)}"
    columns = {n: c for n, c in ledger.scope.columns.items() if n not in study.roles}
    ((rows,),) = engine.rows(f"SELECT count(*) FROM {source}")
    if not rows:
        raise SegmentryError("no_rows_left")
    facts = _facts(engine, source, columns)

    def levels(name: str) -> int:
        column = columns[name]
        value = f"lower({column.sql})" if column.kind == "text" else column.sql
        return int(engine.rows(f"SELECT count(DISTINCT {value}) FROM {source}")[0][0])

    def is_code(name: str, fact: _Facts) -> bool:
        is_staff = header_says(name, "staff") and levels(name) > MOST_LEVELS
        if (is_staff or header_says(name, "code")) and not header_says(name, "count"):
            return True
        is_long = fact.low >= _LONG_CODE and len(f"{fact.low:.0f}") == len(f"{fact.high:.0f}")
        is_long = is_long and not header_says(name, "money", "not_amount")
        counts_rows = fact.high - fact.low == rows - 1
        return (is_long or counts_rows) and rows >= 30 and len(facts) > 1 and levels(name) == rows

    def is_category(name: str, fact: _Facts) -> bool:
        if header_says(name, "count"):
            return False
        is_money = header_says(name, "money", "not_amount", "measure")
        if header_says(name, "category", "staff"):
            # "Sales region" is one, and "Sales store" may be what was spent there.
            return levels(name) <= (min(MOST_LEVELS, rows / 5) if is_money else MOST_LEVELS)
        if is_money or header_says(name, "calendar") or fact.low < _LOWEST_CODE:
            return False
        value = double(columns[name].sql)
        found = engine.rows(
            f"SELECT DISTINCT {value} FROM {source} AND {value} IS NOT NULL LIMIT {MOST_LEVELS + 1}"
        )
        return len(found) <= min(MOST_LEVELS, rows / 10) and _are_codes([v for (v,) in found])

    column_usage = {}
    for name, fact in facts.items():
        if not fact.filled:
            column_usage[name] = "empty"
        elif not fact.varies:
            column_usage[name] = "constant"
        elif fact.filled < rows / 2:
            column_usage[name] = "mostly_empty"
        elif fact.kind == "date":
            column_usage[name] = "date"
        elif fact.kind == "text":
            too_many = levels(name) > min(MOST_LEVELS, max(rows / 2, 10))
            column_usage[name] = "id_or_text" if too_many else "category"
        elif fact.whole and fact.many and is_code(name, fact):
            column_usage[name] = "id_or_text"
        elif fact.whole and fact.many and is_category(name, fact):
            column_usage[name] = "coded_category"
        else:
            column_usage[name] = "number" if fact.many else "two_valued"
    numbers = [name for name, usage in column_usage.items() if usage == "number"]
    markers = [name for name in numbers if _marks_place_or_time(name, facts[name])]
    return _chosen(study, ledger, column_usage, markers)


def _marks_place_or_time(name: str, fact: _Facts) -> bool:
    """Coordinates, years, months and serial numbers say where or when, and not how much."""
    if header_says(name, "coordinate"):
        return max(-fact.low, fact.high) <= 360
    if not fact.whole:
        return False
    if header_says(name, "calendar") and (fact.high <= 31 or fact.high >= 1900):
        return fact.high <= 2100 or fact.low >= 190001
    # A measure of thousands varies by more than a few parts in a hundred.
    is_narrow = fact.low >= 1000 and fact.high < 1.15 * fact.low
    return is_narrow and not header_says(name, "money", "count", "measure")


def _facts(engine: Engine, source: str, columns: dict[str, Typed]) -> dict[str, _Facts]:
    if not columns:
        return {}
    values = [f"lower({c.sql})" if c.kind == "text" else double(c.sql) for c in columns.values()]
    bounds = ", ".join(f"min({v}) AS __a{i}, max({v}) AS __z{i}" for i, v in enumerate(values))
    counts = ", ".join(
        f"count({v}), min(__a{i}), min(__z{i}),"
        f" count(CASE WHEN {v} > __a{i} AND {v} < __z{i} THEN 1 END), "
        + ("1" if c.kind == "text" else f"count(CASE WHEN {v} % 1e0 <> 0 THEN 1 END)")
        for i, (v, c) in enumerate(zip(values, columns.values(), strict=True))
    )
    (found,) = engine.rows(
        f"SELECT {counts} FROM (SELECT * FROM {source}) r"
        f" CROSS JOIN (SELECT {bounds} FROM {source}) b"
    )
    facts = {}
    for i, (name, column) in enumerate(columns.items()):
        filled, low, high, between, fractions = found[5 * i : 5 * i + 5]
        ends = (low, high) if filled and column.kind != "text" else (0, 0)
        facts[name] = _Facts(column.kind, filled, low != high, between > 0, not fractions, *ends)
    return facts


def _chosen(
    study: Study, ledger: Ledger, column_usage: dict[str, str], markers: list[str]
) -> tuple[Study, dict[str, str], list[str]]:
    """Beside a continuous feature, an unrelated flag or category would take the whole split."""
    named = {_column_name(ledger, n, f): f for n, f in study.features.items()}
    described = [_column_name(ledger, name, Feature()) for name in study.describe]
    coded = [name for name, usage in column_usage.items() if usage == "coded_category"]
    kinds = ("number", "two_valued", "category", "coded_category")
    useful = [name for name, usage in column_usage.items() if usage in kinds]
    free = [name for name in useful if name not in named and name not in described]
    if study.other_numbers or not any(feature.cluster for feature in named.values()):
        numbers = [name for name in free if column_usage[name] == "number"]
        numbers = [name for name in numbers if name not in markers] or numbers
        chosen = any(feature.cluster for feature in named.values())
        clustered = numbers if numbers or chosen else free
        named |= {name: Feature(category=name in coded) for name in clustered}
    if len(named) > MOST_FEATURES:
        raise SegmentryError("too_many_features", count=len(named), limit=MOST_FEATURES)
    described += [name for name in free if name not in named]
    column_usage |= {name: "description" for name in [*described, *named] if name in column_usage}
    column_usage |= {
        name: "feature" for name, f in named.items() if f.cluster and name in column_usage
    }
    study = study.but(features=named, other_numbers=False, describe=described[:MOST_FEATURES])
    return study, column_usage, coded


def _are_codes(values: list[float]) -> bool:
    """Whether a few values are scattered. Prices are mostly round, or end in 8 or 9."""
    is_scattered = len(values) < (max(values) - min(values)) / 3
    return is_scattered and 2 * sum(value % 10 in (0, 5, 8, 9) for value in values) <= len(values)


def _column_name(ledger: Ledger, name: str, feature: Feature) -> str:
    """The name as the file spells it."""
    if feature.formula or feature.of:
        return name
    if (found := ledger.scope.find(name)) is None:
        raise SegmentryError("no_column", name=name, headers=list(ledger.scope.columns))
    return next(key for key, column in ledger.scope.columns.items() if column is found)
