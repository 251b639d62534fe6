"""A model as one query, for people who score inside their own database."""

from dataclasses import replace
from datetime import date
from os import PathLike

from segmentry.errors import SegmentryError
from segmentry.features.activity import step_of
from segmentry.features.ledger import Ledger, later_request
from segmentry.features.query import feature_query
from segmentry.features.records import Bounds
from segmentry.features.shares import SHARE
from segmentry.forecasting.scoring import COLUMNS, forecast_sql
from segmentry.language import listing, t
from segmentry.meaning.cleaning import exported_columns
from segmentry.meaning.stray_dates import usual_days_steps
from segmentry.model import Model, load_model
from segmentry.outputs.tables import column_name, name_sql
from segmentry.pipeline.options import as_date
from segmentry.reading import Column, Records
from segmentry.segments.nearest import frozen_sql
from segmentry.sql.casts import NUMBER_TYPES, to_flag, to_id, to_text, to_word, trimmed, unwrapped
from segmentry.sql.dialect import DIALECTS, Dialect, day_number


def to_sql(
    model: Model | str | PathLike[str], dialect: str = "duckdb", *, as_of: date | str | None = None
) -> str:
    """One query that gives `customer`, `segment`, `segment_name` and any forecast, like `score`.

    It reads a table `records` whose columns are named after the roles. A model that spreads
    features over a graph needs iteration, so its query reads a table `customers` of features.
    """
    model = load_model(model)
    if dialect in ("postgres", "postgresql"):
        from segmentry.sql.postgres import to_postgres

        return to_postgres(to_sql(model, "duckdb", as_of=as_of))
    if dialect not in DIALECTS:
        raise SegmentryError("unknown_dialect", dialect=dialect)
    spelling = DIALECTS[dialect]
    if model.inputs:
        notice, steps = _from_features(model, spelling)
    else:
        notice, steps = _from_records(model, spelling, as_date(as_of))
    steps["assignments"] = frozen_sql(spelling, model, "scored_customers", model.inputs)
    last, more = "assignments", ""
    if model.forecast and model.window and not model.inputs:
        formula = model.forecast.formula
        steps["forecasts"] = forecast_sql(spelling, formula, last, model.window.days)
        last, more = "forecasts", "".join(f", __{name} AS {name}" for name in COLUMNS)
    named = ",\n".join(f"{name} AS (\n{sql}\n)" for name, sql in steps.items())
    return (
        f"{_comment(notice)}\nWITH {named}\n"
        f"SELECT {spelling.names(model.study.keys)}, __segment AS segment,\n"
        f"  {name_sql(spelling, model)} AS segment_name{more}\nFROM {last}\n"
    )


def _comment(text: str) -> str:
    return "-- " + "".join(c if c.isprintable() and c not in "$\\" else " " for c in text)


def _from_features(model: Model, dialect: Dialect) -> tuple[str, dict[str, str]]:
    ruled = [n for n in model.needs if any(n in rule.kinds for rule in model.rules)]
    clustered = [model.inputs.get(n, n) for n in model.space.needs]
    names = list(dict.fromkeys([*model.study.keys, *clustered, *ruled]))
    listed = ", ".join(f"{dialect.name(column_name(n))} AS {dialect.name(n)}" for n in names)
    notice = t(
        "This study spreads features over a graph, which needs iteration, so the query starts "
        "from features. It reads a table customers, like customers.parquet, with: {columns}.",
        columns=listing(map(column_name, names), len(names)),
    )
    return notice, {"scored_customers": f"SELECT {listed} FROM customers"}


def _from_records(model: Model, dialect: Dialect, as_of: date | None) -> tuple[str, dict[str, str]]:
    has_shares = any(feature.measure == SHARE for feature in model.study.features.values())
    revenue = model.study.revenue if model.forecast or has_shares else None
    study = model.study.but(features=model.study.own_features, revenue=revenue)
    wanted = later_request(study, model.columns)
    statuses = model.meaning.statuses if model.meaning else {}
    columns = {
        n: c
        for n, c in model.columns.items()
        if n != "label" and n in {*study.roles, *wanted.extras, *statuses}
    }
    columns = exported_columns(columns, model.meaning)
    texts = [f"{_text(dialect, n, column)} AS {dialect.name(n)}" for n, column in columns.items()]
    typed = [f"{_typed(dialect, model, n, c)} AS {dialect.name(n)}" for n, c in columns.items()]
    if study.records == "table" and "customer" not in columns:
        texts.append(f"{dialect.row_number} AS __row")
        typed.append("__row")
    rows = "(SELECT DISTINCT * FROM records) records" if study.deduplicate else "records"
    steps = {"trimmed_records": _select(texts, rows)}
    steps["typed_records"] = _select(typed, "trimmed_records")
    ledger = Ledger.of(study, Records("typed_records", columns), dialect, model.meaning, True)
    last_day = f"(SELECT max({ledger.sql('date')}) FROM typed_records)" if model.window else ""
    if model.window and model.meaning:
        steps |= usual_days_steps("typed_records", ledger.sql("date"), model.meaning)
        last_day = "(SELECT last_day FROM usual_days)"
        ledger = ledger.between("(SELECT first_day FROM usual_days)", last_day)
    bounds = None
    if (window := model.window) and as_of:
        bounds = Bounds(f"({day_number(as_of)})", window.days)
    elif window:
        steps["as_of_date"] = f"SELECT greatest({last_day} + 1, {window.end}) AS as_of"
        bounds = Bounds("(SELECT as_of FROM as_of_date)", window.days)
    if bounds and model.forecast:
        bounds = replace(bounds, step=step_of(bounds.days))
    steps["customer_features"] = feature_query(study, ledger, bounds).sql
    steps["scored_customers"] = "SELECT * FROM customer_features WHERE __left_out IS NULL"
    notice = t(
        "Reads a table records with the columns: {columns}.", columns=listing(columns, len(columns))
    )
    if model.meaning and (in_cents := model.meaning.in_cents):
        notice += t(" In cents: {columns}.", columns=listing(in_cents))
    if model.meaning and model.meaning.refund_is_quantity:
        notice += t(" The column refund counts returned items.")
    return notice, steps


def _select(columns: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}"


def _text(dialect: Dialect, name: str, column: Column) -> str:
    raw = dialect.name(name)
    return unwrapped(dialect, to_text(dialect, raw, None)) if column.kind == "text" else raw


def _typed(dialect: Dialect, model: Model, name: str, column: Column) -> str:
    """A database's column as the reader would give it. What can't be cast stops the query."""
    raw = dialect.name(name)
    role = model.study.roles[name].kind if name in model.study.roles else None
    if column.kind == "date":
        return dialect.days.format(f"CAST({raw} AS DATE)")
    if column.kind != "text":
        number = f"CAST({raw} AS {NUMBER_TYPES[column.kind]})"
        word = trimmed(dialect, f"CAST({raw} AS STRING)")
        return to_flag(dialect, word, number) if role == "flag" else number
    if role == "id":
        return to_id(dialect, raw, rounded=dialect.fail.format("'A float has rounded an id'"))
    return to_word(dialect, raw, role or "text")
