"""Tables between this machine and the cluster, a bounded part at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import DataFrame, SparkSession

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.spark.storage import Files, Storage, local_url
from segmentry.engines.spark.tables import Recipe
from segmentry.sql.dialect import DUCKDB, from_spark_name, to_spark_name

PART_CELLS = 2_000_000
"""The most values that the driver holds at once."""


def through_disk(local: DuckDB, table: str, spark: SparkSession) -> Recipe:
    """For a Spark that runs in one process on this machine."""
    path = local.scratch / f"{local.fresh_name()}.parquet"
    source = local.connection.table(table)
    source.write_parquet(str(path))
    url = local_url(path)
    names = [to_spark_name(name) for name in source.columns]
    return lambda: spark.read.parquet(url).toDF(*names)


def in_parts(local: DuckDB, table: str, spark: SparkSession) -> list[Recipe]:
    """Over the session's own connection, since executors can't see this machine's disk."""
    source = local.connection.table(table)
    names = [to_spark_name(name) for name in source.columns]
    step = PART_CELLS // len(names)

    def part(start: int) -> DataFrame:
        rows = source.limit(step, start).to_arrow_table()
        return spark.createDataFrame(_numbered(rows)).toDF(*names)

    return [partial(part, start) for start in range(0, len(source) or 1, step)]


def _numbered(rows: pa.Table) -> pa.Table:
    return rows.rename_columns([f"c{i}" for i in range(rows.num_columns)])


def download(frame: DataFrame, storage: Storage, folder: Path) -> str:
    """Put the rows in a local folder. Returns a query by which the embedded engine reads them."""
    names = [from_spark_name(name) for name in frame.columns]
    frame = frame.toDF(*(f"c{i}" for i in range(len(names))))
    parts = folder / uuid4().hex  # an earlier attempt may have left files
    if isinstance(storage, Files):
        storage.download(frame, parts)
    else:
        parts.mkdir()
        step = PART_CELLS // len(names)
        first = frame.limit(step + 1).toArrow()
        with parquet.ParquetWriter(parts / "all.parquet", first.schema) as writer:
            for part in [first] if len(first) <= step else _streamed(frame, step):
                writer.write_table(part.cast(first.schema))
    listed = ", ".join(f"c{i} AS {DUCKDB.name(name)}" for i, name in enumerate(names))
    source = f"read_parquet({DUCKDB.text(str(parts / '*.parquet'))}, hive_partitioning = false)"
    return f"SELECT * FROM (SELECT {listed} FROM {source})"


def _streamed(frame: DataFrame, step: int) -> Iterator[pa.Table]:
    """Spark streams only Python rows, which is slow, so each row here holds a whole batch."""

    # Nested, so that it travels with the job and the executors need only PyArrow.
    def packed(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema) as stream:
                stream.write_batch(batch)
            yield pa.record_batch({"batch": [sink.getvalue().to_pybytes()]})

    packs = frame.repartition(frame.count() // step + 1).mapInArrow(packed, "batch BINARY")
    for row in packs.toLocalIterator():
        yield pa.ipc.open_stream(row.batch).read_all()
