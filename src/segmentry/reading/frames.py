"""Parquet files, and pandas, Polars and Arrow frames."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from segmentry.engines.duckdb import DuckDB
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.reading.layout import no_records, safe_names
from segmentry.reading.limits import check_width
from segmentry.reading.source import Source, cell_names, exact_path
from segmentry.reading.text import damaged

if TYPE_CHECKING:
    import pandas
    import pyarrow


def parquet_source(local: DuckDB, name: str, path: Path) -> Source:
    # A file's statistics leave out NaN, and DuckDB would conclude from them that there is none.
    scan = "read_parquet({files}, hive_partitioning = false, can_have_nan = true)"
    try:
        described = local.rows(f"DESCRIBE FROM {scan.format(files=exact_path(path))}")
    except duckdb.Error:
        raise damaged(name) from None
    check_width(name, len(described))
    cells = cell_names(len(described))
    # pandas saves the row labels of a filtered frame, which are no part of the data.
    kept = [at for at, row in enumerate(described) if not row[0].startswith("__index_level_")]
    selected = ", ".join(f"{cells[old]} AS c{new}" for new, old in enumerate(kept))
    zones = {}
    if any("ZONE" in row[1] or "TZ" in row[1] for row in described):
        from pyarrow.parquet import read_schema

        zones = _zones([read_schema(path).types[at] for at in kept])
    rows = f"SELECT {selected} FROM {scan} AS stored({', '.join(cells)})"
    source = Source(
        name,
        safe_names(described[at][0] for at in kept),
        [described[at][1] for at in kept],
        rows,
        [path],
        picking=f"{rows} WHERE file_row_number IN {{numbers}} ORDER BY file_row_number",
        is_document=False,
        zones=zones,
    )
    return replace(source, numbered=lambda: numbered_rows(source, 1))


def frame_source(local: DuckDB, data: Any) -> Source:
    name = t("the data frame")
    table = _arrow(data)
    if not table.num_columns:
        raise no_records(name)
    source = arrow_source(local, name, table, safe_names(table.column_names))
    return replace(source, numbered=lambda: numbered_rows(source, 1))


def arrow_source(local: DuckDB, name: str, table: "pyarrow.Table", headers: list[str]) -> Source:
    check_width(name, len(headers))
    view = local.fresh_name()
    local.connection.register(view, table.rename_columns(cell_names(len(headers))))
    types = [row[1] for row in local.rows(f"DESCRIBE {view}")]
    zones = _zones(table.schema.types)
    return Source(name, headers, types, f"SELECT * FROM {view}", is_document=False, zones=zones)


def numbered_rows(source: Source, first: int) -> Source:
    line = f"row_number() OVER () + {first - 1} AS line"
    scan = f"SELECT {line}, CAST(NULL AS VARCHAR) AS broken, * FROM ({source.scan})"
    return replace(source, scan=scan, numbered=None)


def _zones(types: list["pyarrow.DataType"]) -> dict[int, str]:
    return {at: kind.tz for at, kind in enumerate(types) if getattr(kind, "tz", None)}


def _arrow(data: Any) -> "pyarrow.Table":
    import pyarrow as pa

    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        return _from_pandas(data)
    if "polars" in sys.modules and isinstance(data, sys.modules["polars"].LazyFrame):
        data = data.collect()
    try:
        table = data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)
        columns = [_plain(column) for column in table.columns]
    except (TypeError, ValueError, AttributeError, pa.ArrowException):
        raise SegmentryError("not_a_frame", kind=type(data).__name__) from None
    return pa.table(columns, names=table.column_names)


def _from_pandas(frame: "pandas.DataFrame") -> "pyarrow.Table":
    import pyarrow as pa

    labels = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in frame.columns]
    columns = [(label, frame.iloc[:, at]) for at, label in enumerate(labels)]
    levels = [
        (str(name), frame.index.get_level_values(at).to_series())
        for at, name in enumerate(frame.index.names)
        if name is not None and str(name) not in labels
    ]
    names = [name for name, _ in levels + columns]
    return pa.table([_plain(_from_series(values)) for _, values in levels + columns], names=names)


def _from_series(values: "pandas.Series") -> "pyarrow.Array":
    import pandas as pd
    import pyarrow as pa

    if isinstance(values.dtype, pd.CategoricalDtype):
        return _from_series(values.cat.categories.to_series()).take(
            pa.array(values.cat.codes.to_numpy(), mask=values.isna().to_numpy())
        )
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if values.dtype.kind in "biufM" or pd.api.types.infer_dtype(values) in ("string", "date"):
        return pa.array(values, from_pandas=True)
    # Objects of mixed types are read as they would be written.
    texts = [None if na else str(value) for value, na in zip(values, values.isna(), strict=True)]
    return pa.array(texts, pa.string())


def _plain(column: Any) -> Any:
    """In a type that DuckDB takes."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    if pa.types.is_null(column.type):
        return column.cast(pa.string())
    return column.cast(pa.float32()) if pa.types.is_float16(column.type) else column
