"""The one query from records to features, shared by `fit`, `score`, `track` and `sql`."""

from collections.abc import Mapping
from dataclasses import dataclass

from segmentry.errors import SegmentryError
from segmentry.features.activity import MEASURED, activity_aggregates
from segmentry.features.keys import as_customer_keys, as_record_keys, is_id, record_keys
from segmentry.features.ledger import Ledger
from segmentry.features.measures import (
    MEASURES,
    NEEDS_NOTHING,
    Distinct,
    Lookup,
    Measured,
    Measuring,
    level_of,
)
from segmentry.features.records import Bounds, own_records, revenue_sql, spend_sql
from segmentry.features.shares import SHARE, share_lookup
from segmentry.language import listing
from segmentry.meaning.cleaning import email_or
from segmentry.sql.dialect import Kind, Typed, added_up, case, double
from segmentry.sql.expressions import Scope
from segmentry.sql.functions import Mismatch, as_number
from segmentry.study import Feature, Study


@dataclass(frozen=True)
class FeatureQuery:
    sql: str
    """The keys, the features, `__records`, `__revenue`, and `__left_out`: a reason, or NULL."""
    kinds: dict[str, Kind]


def feature_query(
    study: Study, ledger: Ledger, bounds: Bounds | None, hint: str = "", among: str = ""
) -> FeatureQuery:
    """`hint` is the engine's `grouping_hint` for the keys `__k0`, `__k1`...

    `among` is a table with the keys of the only customers to measure.
    """
    head, scope = own_records(study, ledger, bounds)
    name = scope.dialect.name
    if bounds:
        own = "customer_records"
        if among:
            chosen = f"SELECT {as_record_keys(scope.dialect, study)} FROM {among}"
            own += f" SEMI JOIN ({chosen}) chosen USING ({record_keys(study)})"
        own = f"(SELECT {hint} * FROM {own}) customer_records" if hint else own
        source, known = _measured(study, scope, bounds, own, bool(hint))
    else:
        totals = f"1 AS __records, {revenue_sql(study, scope)} AS __revenue"
        source = f"(SELECT *, {totals} FROM customer_records) measured"
        known = scope
    values: dict[str, Typed] = {}
    for feature_name, feature in study.features.items():
        source_text = feature.formula or (feature.of[0] if feature.of and not bounds else None)
        value = known.value(source_text) if source_text else known.find(feature_name)
        if value is None:
            continue  # such as a label that comes from a file of its own
        values[feature_name] = value = _as_stored(feature_name, feature, value)
        known = known.plus({feature_name: value})
    shown = {n: value for n, value in values.items() if not study.features[n].hidden}
    selected = [as_customer_keys(scope.dialect, study)]
    selected += [f"{value.sql} AS {name(n)}" for n, value in shown.items()]
    left_out = _left_out(study, known, values)
    if excluded := ledger.records.excluded:
        key = email_or(scope.dialect, "CAST(__k0 AS STRING)")
        source += f"\nLEFT JOIN {excluded} ON {key} = __excluded"
        left_out = case([("__excluded IS NOT NULL", "'excluded'")], left_out)
    selected += ["__records", "__revenue", f"{left_out} AS __left_out"]
    selected += MEASURED if bounds and bounds.step else ()
    columns = ",\n  ".join(selected)
    return FeatureQuery(
        f"{head}\nSELECT\n  {columns}\nFROM {source}", {n: v.kind for n, v in shown.items()}
    )


def _measured(
    study: Study, scope: Scope, bounds: Bounds, own: str, is_shuffled: bool
) -> tuple[str, Scope]:
    """A FROM clause with one row per customer, and the names of its measures."""
    listed = record_keys(study)
    revenue = f"sum({revenue_sql(study, scope)})" if study.revenue else "0"
    aggregates = ["count(*) AS __records", f"{revenue} AS __revenue"]
    if bounds.step:
        aggregates += activity_aggregates(study, scope, bounds.as_of, bounds.step)
    columns = {"history": Typed(str(bounds.days), "number")}
    lookups: dict[str, str] = {}
    for i, (name, feature) in enumerate(study.features.items()):
        if feature.formula or not (feature.measure or feature.of or scope.find(name)):
            continue
        value = _measure(study, name, scope, bounds, listed)
        if isinstance(value, Distinct) and is_shuffled:
            own, value = _counted_in_order(own, listed, value, i)
        elif isinstance(value, Distinct):
            value = Typed(f"count(DISTINCT {value.sql})", "number")
        if isinstance(value, Lookup):
            alias = lookups.setdefault(value.sql, f"j{i}")
            columns[name] = Typed(f"coalesce({alias}.{value.column}, 0e0)", "real")
        else:
            aggregates.append(f"{value.sql} AS __f{i}")
            columns[name] = Typed(f"__f{i}", value.kind)
    selected = ",\n    ".join([listed, *aggregates])
    source = f"(\n  SELECT {selected}\n  FROM {own} GROUP BY {listed}\n) measured"
    for sql, alias in lookups.items():
        source += f"\nLEFT JOIN ({sql}) {alias} USING ({listed})"
    return source, Scope(scope.dialect, columns, scope.lists)


def _counted_in_order(own: str, keys: str, distinct: Distinct, i: int) -> tuple[str, Typed]:
    """Sort each customer's values, and count the changes. Returns the FROM clause, and the count.

    For `count(DISTINCT)`, Spark would carry every other aggregate through two more hash tables.
    """
    value, before = f"__value{i}", f"__before{i}"
    lag = f"lag({value}) OVER (PARTITION BY {keys} ORDER BY {value})"
    valued = f"SELECT *, {distinct.sql} AS {value} FROM {own}"
    own = f"(SELECT *, {lag} AS {before} FROM ({valued})) customer_records"
    changes = f"count(CASE WHEN {value} IS DISTINCT FROM {before} THEN {value} END)"
    return own, Typed(changes, "number")


def _measure(study: Study, name: str, scope: Scope, bounds: Bounds, keys: str) -> Measured:
    feature = study.features[name]
    of = [scope.value(source) for source in feature.of if scope.knows(source)]
    if feature.measure == SHARE and of:
        return share_lookup(scope.dialect, study, name, of[0], spend_sql(study, scope), keys)
    if feature.measure == "distinct":  # letter case tells ids apart, but not categories
        parties = [scope.find(n) for side in study.sides for n in side]
        of = [
            v
            if v.kind != "text" or v in parties or is_id(study, scope, v)
            else Typed(scope.dialect.lower(v.sql), "text")
            for v in of
        ]
    if not feature.of and feature.measure not in NEEDS_NOTHING:
        of = [column for column in [scope.find(name)] if column]
    chosen = feature.measure or ("last" if of[0].kind == "text" or feature.category else "mean")
    if chosen not in MEASURES:
        raise SegmentryError("unknown_measure", name=name, measure=chosen, names=list(MEASURES))
    where = scope.condition(feature.where) if feature.where else "TRUE"
    try:
        if not of and chosen not in NEEDS_NOTHING:
            raise Mismatch
        day = scope.columns["date"].sql
        return MEASURES[chosen](
            Measuring(of, where, day, bounds.as_of, bounds.days, keys, scope.dialect)
        )
    except Mismatch:
        raise SegmentryError(
            "measure_mismatch", name=name, measure=chosen, of=listing(feature.of) or name
        ) from None


def _as_stored(name: str, feature: Feature, value: Typed) -> Typed:
    """Text for a category, a whole number for a count of records or days, else a double."""
    if value.kind == "text":
        return value
    if value.kind == "date":
        raise SegmentryError("feature_is_date", name=name)
    if feature.category:
        return Typed(level_of(value), "text")
    if feature.measure and value.kind == "number":
        return Typed(f"CAST({value.sql} AS BIGINT)", "number")
    return Typed(double(as_number(value).sql), "real")


def _left_out(study: Study, scope: Scope, values: Mapping[str, Typed]) -> str:
    text = scope.dialect.text
    failures = [
        (f"NOT coalesce({scope.condition(rule.keep)}, FALSE)", text(name))
        for name, rule in study.filters.items()
    ]
    clustered = [name for name in study.clustered if name in values]
    if study.records == "table" and len(clustered) > 1:
        gaps = added_up([f"CAST({values[n].sql} IS NULL AS INTEGER)" for n in clustered])
        failures.append((f"2 * ({gaps}) > {len(clustered)}", text("mostly_empty")))
    return case(failures, "CAST(NULL AS STRING)")
