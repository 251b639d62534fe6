"""`explain`: from a run folder and an id to the reasons."""

from contextlib import closing
from os import PathLike

import duckdb

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.scratch import Scratch
from segmentry.engines.signals import interrupting
from segmentry.errors import SegmentryError
from segmentry.model import Model, customer_table, load_model
from segmentry.outputs.tables import column_name, parquet_source
from segmentry.segments.explanation import Explanation, explain_row
from segmentry.sql.dialect import DUCKDB, double


def explain(run: str | PathLike[str], customer: str | int) -> list[Explanation]:
    """Why a customer of a run folder is where they are: once, or once for each of their routes."""
    model, path = load_model(run), customer_table(run)
    scratch = Scratch()
    with closing(DuckDB(scratch.path)) as local, interrupting(local.connection):
        try:
            found = _explained(local, model, parquet_source(path), str(customer).strip())
        except (duckdb.Error, KeyError):
            raise SegmentryError("no_customer_table", path=path) from None
    if not found:
        raise SegmentryError("unknown_customer", customer=str(customer), path=path)
    return found


def _explained(local: DuckDB, model: Model, source: str, customer: str) -> list[Explanation]:
    columns = {name: column_name(model.inputs.get(name, name)) for name in model.space.needs}
    numbers = [axis.feature for axis in model.space.axes if axis.level is None]
    quoted = [double(DUCKDB.name(columns[name])) for name in numbers]
    listed = "".join(f", [min({column}), max({column})]" for column in quoted)
    ((_, *ends),) = local.rows(f"SELECT count(*){listed} FROM {source}")
    ranges = {name: (low, high) for name, (low, high) in zip(numbers, ends, strict=True)}
    key = DUCKDB.name(model.study.keys[0])
    cursor = local.connection.execute(
        f"SELECT * FROM {source} WHERE CAST({key} AS STRING) = {DUCKDB.text(customer)}"
    )
    headers = [column[0] for column in cursor.description]
    rows = [dict(zip(headers, row, strict=True)) for row in cursor.fetchall()]
    named = {name: column_name(name) for name in model.needs}
    return [
        explain_row(local, model, row, {name: row[c] for name, c in named.items()}, ranges)
        for row in rows
    ]
