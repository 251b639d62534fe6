"""The `Engine` protocol on a Spark session."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.protocol import Columns
from segmentry.engines.spark import moving
from segmentry.engines.spark.failures import FAILURES, explained
from segmentry.engines.spark.storage import is_one_process, literal, storage_for
from segmentry.engines.spark.tables import Tables
from segmentry.errors import SegmentryError
from segmentry.sql.dialect import SPARK, from_spark_name, requoted

if TYPE_CHECKING:
    from segmentry.kmeans.points import Block, Points

PARTITION_ROWS = 1_000_000
"""The records that one task groups. They fit in an executor of 1 GB."""


class Spark:
    name = "spark"
    dialect = SPARK

    def __init__(self, spark: SparkSession, local: DuckDB) -> None:
        """`local` holds what goes to the cluster, and what comes back."""
        self.spark = spark
        self.local = local
        self._changed = ExitStack()
        self._tag = f"segmentry-{uuid4().hex}"
        self._add_tag, self._remove_tag, self._interrupt_tag = _tagging(spark)
        self._storage = storage_for(spark, local.scratch)
        self.tables = Tables(spark, self._storage)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Tag the jobs of this thread for `interrupt`, and turn Spark's failures into errors."""
        with explained():
            self._add_tag(self._tag)
            try:
                yield
            finally:
                with suppress(*FAILURES, ConnectionError):  # the first error is the one to show
                    self._remove_tag(self._tag)

    def configure(self, setting: str, value: str) -> None:
        """Change a setting of the session, which may be the caller's, until the engine closes."""
        self._changed.callback(self.spark.conf.set, setting, str(self.spark.conf.get(setting)))
        self.spark.conf.set(setting, value)

    def interrupt(self) -> None:
        with suppress(*FAILURES, ConnectionError):  # the caller tries again
            self._interrupt_tag(self._tag)

    def table(self, sql: str) -> str:
        self.local.check_cancelled()
        return self.tables.add(partial(self.spark.sql, sql))

    def view(self, sql: str) -> str:
        """A name for a query that is too light to be worth keeping the rows of."""
        return self.tables.add(partial(self.spark.sql, sql), computed=False)

    def grouping_hint(self, keys: str, rows: int) -> str:
        # Records of one customer lie far apart, so grouping them before the shuffle saves nothing.
        usual = self.spark.conf.get("spark.sql.shuffle.partitions", None) or ""
        partitions = max(int(usual) if usual.isdecimal() else 1, -(-rows // PARTITION_ROWS))
        return f"/*+ REPARTITION({partitions}, {keys}) */"

    def drop(self, table: str) -> None:
        self.tables.drop(table)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self.tables.surviving(lambda: self.spark.sql(sql).collect())]

    def columns(self, sql: str) -> Columns:
        fetched = self.tables.surviving(lambda: self.spark.sql(sql).toArrow())
        return {
            from_spark_name(name): np.array(column.to_numpy())
            for name, column in zip(fetched.column_names, fetched.columns, strict=True)
        }

    def adopt(self, table: str) -> str:
        """A copy of a table of the local engine."""
        if is_one_process(self.spark):
            recipe = moving.through_disk(self.local, table, self.spark)
            return self.tables.add(recipe, computed=False)
        parts = [self.tables.add(part) for part in moving.in_parts(self.local, table, self.spark)]
        return self.view(" UNION ALL ".join(f"SELECT * FROM {part}" for part in parts))

    def points(self, sql: str, size: int, sample: "Block", collect_limit: int) -> "Points":
        from segmentry.engines.collecting import collected
        from segmentry.engines.spark.points import SparkPoints

        if size > collect_limit:
            return SparkPoints.of(self.spark, self.tables, sql, size, sample)
        return collected(self, sql, size, sample)

    def save(self, sql: str, order: str, path: Path) -> None:
        with self._downloaded(sql) as query:
            self.local.save(query, requoted(order), path)

    def fetch(self, sql: str) -> str:
        with self._downloaded(sql) as query:
            return self.local.table(query)

    @contextmanager
    def _downloaded(self, sql: str) -> Iterator[str]:
        """A query by which the local engine reads the rows, until the block ends."""
        with TemporaryDirectory(dir=self.local.scratch) as folder:
            yield self.tables.surviving(
                lambda: moving.download(self.spark.sql(sql), self._storage, Path(folder))
            )

    def export(self, sql: str, url: str) -> str:
        """Write a query as a folder of Parquet files, straight from the executors.

        Returns a query for those files, which costs less than working the rows out again.
        """

        def write() -> DataFrame:
            self.refuse_occupied(url)
            frame = self.spark.sql(sql)
            named = frame.toDF(*map(from_spark_name, frame.columns))
            # Appending deletes nothing, and accepts the empty folder of an attempt that failed.
            named.write.mode("append").parquet(url)
            return self.spark.read.schema(named.schema).parquet(literal(url)).toDF(*frame.columns)

        written = self.tables.surviving(write)
        return f"SELECT * FROM {self.tables.add(lambda: written, computed=False)}"

    def files(self, *urls: str) -> list[str]:
        """The data files at these places."""
        listing: DataFrame = self.spark.read.load(
            list(urls), "binaryFile", recursiveFileLookup=True
        )
        return sorted(listing.inputFiles())

    def refuse_occupied(self, url: str) -> None:
        try:
            occupied = self.files(url)
        except AnalysisException as error:
            if error.getCondition() == "PATH_NOT_FOUND":
                return
            raise
        if occupied:
            raise SegmentryError("url_occupied", url=url)

    def close(self) -> None:
        self.tables.close()
        self._changed.close()


def _tagging(spark: Any) -> tuple[Callable[[str], object], ...]:
    """How to add, remove and interrupt a tag. A classic session knows only its own thread's."""
    if isinstance(spark, SparkSession):
        context = spark.sparkContext
        return context.addJobTag, context.removeJobTag, context.cancelJobsWithTag
    return spark.addTag, spark.removeTag, spark.interruptTag
