"""Points that stay on the executors. A pass sends out a function and gets back small results."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession

import segmentry
from segmentry.engines.spark import blocks
from segmentry.engines.spark.tables import Tables
from segmentry.kmeans.points import Block

Result = TypeVar("Result")


@dataclass
class SparkPoints:
    spark: SparkSession
    tables: Tables
    table: str
    """A table of packed blocks."""
    size: int
    drawn: Block
    changes: tuple[Callable[[Block], Block], ...] = ()
    """Applied to the blocks in each pass, which costs less than storing them again."""

    @classmethod
    def of(
        cls, spark: SparkSession, tables: Tables, sql: str, size: int, sample: Block
    ) -> "SparkPoints":
        table = tables.add(lambda: _on_executors(spark.sql(sql), blocks.pack))
        return cls(spark, tables, table, size, sample)

    def map(self, work: Callable[[Block], Result]) -> list[Result]:
        task = partial(blocks.apply, changes=self.changes, work=work)
        rows = self.tables.surviving(
            lambda: _on_executors(self.spark.table(self.table), task).collect()
        )
        return [pickle.loads(row.pickled) for row in rows]

    def sample(self) -> Block:
        return self.drawn

    def adjusted(self, change: Callable[[Block], Block]) -> "SparkPoints":
        return replace(self, drawn=change(self.drawn), changes=(*self.changes, change))


def _on_executors(frame: DataFrame, task: Callable[[Any], Iterator[Any]]) -> DataFrame:
    """The task stays pickled until the executor has shown that it has this very version."""
    pickled, version = cloudpickle.dumps(task), segmentry.__version__

    def checked(batches: Any) -> Iterator[Any]:
        import segmentry as theirs

        if (found := getattr(theirs, "__version__", None)) != version:
            raise ImportError(f"they have version {found}")
        return pickle.loads(pickled)(batches)

    return frame.mapInArrow(checked, "pickled BINARY")
