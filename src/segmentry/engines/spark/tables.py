"""Computed tables, kept under temporary names."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession

from segmentry.engines.spark.failures import FAILURES, is_lost_table
from segmentry.engines.spark.storage import Storage, Stored

Result = TypeVar("Result")
Recipe = Callable[[], DataFrame]

REBUILDS = 2


class Tables:
    """Each table is stored, not cached, so a query's plan never holds those before it.

    Spark can't recompute such a table. If one is lost with its executors, the recipes run again.
    """

    def __init__(self, spark: SparkSession, storage: Storage) -> None:
        self._spark = spark
        self._storage = storage
        self._prefix = f"segmentry_{uuid4().hex[:8]}"
        self._recipes: dict[str, tuple[Recipe, bool]] = {}
        self._live: dict[str, Stored] = {}

    def add(self, recipe: Recipe, *, computed: bool = True) -> str:
        """Unless `computed`, the name only stands for the recipe's plan."""
        name = f"{self._prefix}_{len(self._recipes)}"
        self.surviving(lambda: self._build(name, recipe, computed))
        self._recipes[name] = recipe, computed
        return name

    def surviving(self, action: Callable[[], Result]) -> Result:
        """Run an action, and if a table was lost, build the tables anew and run it again.

        `action` must look its tables up by name, since they may be new ones.
        """
        for attempt in range(REBUILDS):
            try:
                return self._after_rebuilding(action) if attempt else action()
            except FAILURES as error:
                if not is_lost_table(error):
                    raise
        return self._after_rebuilding(action)

    def _after_rebuilding(self, action: Callable[[], Result]) -> Result:
        wanted = set(self._live)
        try:
            for name, (recipe, computed) in self._recipes.items():
                self._build(name, recipe, computed)
        finally:
            for name in self._live.keys() - wanted:
                self.drop(name)
        return action()

    def _build(self, name: str, recipe: Recipe, computed: bool) -> None:
        stored = self._storage(recipe()) if computed else Stored(recipe())
        if name in self._live:
            self.drop(name)
        stored.frame.createTempView(name)
        self._live[name] = stored

    def drop(self, name: str) -> None:
        stored = self._live.pop(name)
        self._spark.catalog.dropTempView(name)
        stored.free()

    def close(self) -> None:
        # If the cluster has gone, so have its tables, and the first error is the one to show.
        with suppress(*FAILURES, ConnectionError):
            for name in list(self._live):
                self.drop(name)
