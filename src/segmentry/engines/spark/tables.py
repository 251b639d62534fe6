"""Computed tables, kept on the executors under temporary names."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from uuid import uuid4

from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession

from segmentry.engines.spark.failures import FAILURES, is_lost_table

Result = TypeVar("Result")
Recipe = Callable[[], DataFrame]

REBUILDS = 2


class Tables:
    """Each table is a checkpoint, not a cache, so a query's plan never holds those before it.

    Spark can't recompute a checkpoint. So each has two copies, and if both are lost with their
    executors, the recipes run again.
    """

    def __init__(self, spark: SparkSession, copies: int) -> None:
        self._spark = spark
        self._level = StorageLevel(True, True, False, False, copies)
        self._prefix = f"segmentry_{uuid4().hex[:8]}"
        self._recipes: dict[str, tuple[Recipe, bool]] = {}
        self._live: dict[str, DataFrame] = {}

    def add(self, recipe: Recipe, computed: bool = True) -> str:
        """Unless `computed`, the name only stands for the recipe's plan."""
        name = f"{self._prefix}_{len(self._recipes)}"
        self.surviving(lambda: self._build(name, recipe, computed))
        self._recipes[name] = recipe, computed
        return name

    def surviving(self, action: Callable[[], Result]) -> Result:
        """`action` must look its tables up by name, since they may be new ones."""
        for attempt in range(REBUILDS):
            try:
                return self._afresh(action) if attempt else action()
            except FAILURES as error:
                if not is_lost_table(error):
                    raise
        return self._afresh(action)

    def _afresh(self, action: Callable[[], Result]) -> Result:
        wanted = set(self._live)
        try:
            for name, (recipe, computed) in self._recipes.items():
                self._build(name, recipe, computed)
        finally:
            for name in self._live.keys() - wanted:
                self.drop(name)
        return action()

    def _build(self, name: str, recipe: Recipe, computed: bool) -> None:
        frame = self._checkpoint(recipe()) if computed else recipe()
        if name in self._live:
            self.drop(name)
        frame.createTempView(name)
        self._live[name] = frame

    def _checkpoint(self, frame: DataFrame) -> DataFrame:
        if isinstance(self._spark, SparkSession):
            return frame.localCheckpoint(storageLevel=self._level)
        # Connect hands a checkpoint to the thread's active session, which may be another or none.
        thread = self._spark._active_session
        before, thread.session = getattr(thread, "session", None), self._spark
        try:
            return frame.localCheckpoint(storageLevel=self._level)
        finally:
            thread.session = before

    def drop(self, name: str) -> None:
        frame = self._live.pop(name)
        self._spark.catalog.dropTempView(name)
        # Connect frees a checkpoint with its frame. Here it would wait for Java's collector.
        if self._recipes[name][1] and isinstance(self._spark, SparkSession):
            stored = frame._jdf.queryExecution().logical().rdd()
            stored.context().unpersistRDD(stored.id(), False)

    def close(self) -> None:
        # If the cluster has gone, so have its tables, and the first error is the one to show.
        with suppress(*FAILURES, ConnectionError):
            for name in list(self._live):
                self.drop(name)
