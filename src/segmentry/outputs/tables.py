"""The customer table, as Parquet and as a CSV that is safe to open in a spreadsheet."""

from os import fspath
from pathlib import Path

from segmentry.engines.duckdb import DuckDB
from segmentry.model import Model
from segmentry.reading.source import exact_path
from segmentry.segments.history import History, move_sql
from segmentry.segments.segmentation import Segmentation
from segmentry.sql.dialect import DUCKDB, Dialect, case
from segmentry.sql.spreadsheets import inert

OWN_COLUMNS = (
    "segment",
    "segment_name",
    "margin",
    "outlier",
    "clipped",
    "pinned",
    "doubtful",
    "previous_segment",
    "buy_chance",
    "expected_spend",
)


def column_name(feature: str) -> str:
    """Add `_input` to a feature whose name clashes with an output column."""
    return f"{feature}_input" if feature.lower() in OWN_COLUMNS else feature


def name_sql(dialect: Dialect, model: Model, segment: str = "__segment") -> str:
    return case(
        ((f"{segment} = {i}", dialect.text(name)) for i, name in model.names.items()), "NULL"
    )


def customers_sql(dialect: Dialect, run: Segmentation) -> str:
    selected = [
        dialect.names(run.study.keys),
        "CAST(__segment AS INTEGER) AS segment",
        f"{name_sql(dialect, run.model)} AS segment_name",
        *(f"{dialect.name(n)} AS {dialect.name(column_name(n))}" for n in run.assignment.kinds),
        *(f"{dialect.name(column)}" for column in run.customers.inputs.values()),
        "floor(__margin * 10000e0 + 0.5e0) / 10000e0 AS margin",
        "__outlier AS outlier",
    ]
    if any(axis.clip for axis in run.model.space.axes):
        selected.append("__clipped AS clipped")
    if run.pin or (run.clustering and run.clustering.pin):
        selected += ["__pinned AS pinned", "__pinned AND __margin < 0 AS doubtful"]
    source = f"{run.assignment.table} placed"
    if run.customers.predictions:
        selected += ["__buy_chance AS buy_chance", "__expected_spend AS expected_spend"]
    if run.lineage and (members := run.lineage.members):
        keys = dialect.names(run.study.keys)
        earlier = f"SELECT {keys}, CAST(segment AS INTEGER) AS __previous FROM {members.table}"
        source += f" LEFT JOIN ({earlier}) prior USING ({keys})"
        selected.append("__previous AS previous_segment")
    return f"SELECT {', '.join(selected)} FROM {source}"


def history_sql(dialect: Dialect, run: Segmentation, history: History) -> str:
    as_of = case(
        ((f"__period = {i}", f"DATE '{day}'") for i, day in enumerate(history.dates)), "NULL"
    )
    return (
        f"SELECT {dialect.names(run.study.keys)}, {as_of} AS as_of,"
        f" CAST(__segment AS INTEGER) AS segment, {name_sql(dialect, run.model)} AS segment_name,"
        f" {move_sql()} AS move FROM {history.table}"
    )


def parquet_source(path: Path) -> str:
    """A FROM clause for exactly this file, whatever its folder is called."""
    return f"read_parquet({exact_path(path)}, hive_partitioning = false)"


def write_csv(local: DuckDB, source: str, path: Path) -> None:
    """UTF-8 with a BOM, so Excel shows Chinese. Text that it would run gets an apostrophe."""
    described = local.rows(f"DESCRIBE SELECT * FROM {source}")
    columns = [
        inert(DUCKDB.name(n)) if kind == "VARCHAR" else DUCKDB.name(n) for n, kind, *_ in described
    ]
    listed = ", ".join(DUCKDB.text(name) for name, *_ in described)
    ((headers,),) = local.rows(f"SELECT [{inert('header')} FOR header IN [{listed}]]")
    names = ["\ufeff" + headers[0], *headers[1:]]
    selected = ", ".join(f"{c} AS {DUCKDB.name(n)}" for c, n in zip(columns, names, strict=True))
    local.execute(
        f"COPY (SELECT {selected} FROM {source}) TO {DUCKDB.text(fspath(path))} (FORMAT csv)"
    )
