"""The embedded engine: nothing to start, and nothing on the network."""

import os
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
from numpy import ndarray

from segmentry.engines.protocol import Columns, bad_memory
from segmentry.errors import Cancelled
from segmentry.kmeans.threads import thread_count
from segmentry.sql.dialect import DUCKDB

if TYPE_CHECKING:
    from segmentry.kmeans.points import Block, Points


class DuckDB:
    name = "duckdb"
    dialect = DUCKDB

    def __init__(self, scratch: Path, memory: str | None = None) -> None:
        """`scratch` is a private folder for whatever does not fit in memory."""
        self.scratch = scratch
        self.cancelled = threading.Event()
        self._numbers = count()
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": os.fspath(scratch / "spill"),
                "threads": thread_count(),
            }
        )
        # In a notebook without ipywidgets there is no bar, and DuckDB refuses even to turn it off.
        with suppress(duckdb.InvalidInputException):
            self.connection.execute("SET enable_progress_bar = false")
        # As a join of two groupings, which is the default, a distinct count takes a fifth longer.
        with suppress(duckdb.ParserException):
            self.connection.execute("SET disabled_optimizers = 'distinct_aggregate_rewrite'")
        if memory:
            try:
                self.connection.execute(f"SET memory_limit = {DUCKDB.text(memory)}")
            except duckdb.Error:
                raise bad_memory(memory) from None

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def execute(self, sql: str) -> duckdb.DuckDBPyConnection:
        self.check_cancelled()
        return self.connection.execute(sql)

    def fresh_name(self) -> str:
        return f"step{next(self._numbers)}"

    def table(self, sql: str, in_order: bool = False) -> str:
        """Keeping the rows `in_order` costs about a quarter more."""
        name = self.fresh_name()
        self.connection.execute(f"SET preserve_insertion_order = {in_order}")
        try:
            self.execute(f"CREATE TABLE {name} AS {sql}")
        finally:
            self.connection.execute("SET preserve_insertion_order = true")
        return name

    @property
    def local(self) -> "DuckDB":
        return self

    def fetch(self, sql: str) -> str:
        return self.table(sql)

    def grouping_hint(self, keys: str, rows: int) -> str:
        return ""

    def drop(self, table: str) -> None:
        self.connection.execute(f"DROP TABLE {table}")

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.execute(sql).fetchall()

    def columns(self, sql: str) -> Columns:
        fetched = self.execute(sql).fetchnumpy()
        return {name: _unmasked(np.asanyarray(values)) for name, values in fetched.items()}

    def points(self, sql: str, size: int, sample: "Block", collect_limit: int) -> "Points":
        from segmentry.engines.collecting import collected

        return collected(self, sql, size, sample)

    def save(self, sql: str, order: str, path: Path) -> None:
        target = DUCKDB.text(os.fspath(path))
        self.execute(f"COPY ({sql} ORDER BY {order}) TO {target} (FORMAT parquet)")

    def close(self) -> None:
        self.connection.close()


def _unmasked(values: ndarray) -> ndarray:
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if values.dtype == object:
        return np.where(values.mask, np.array(None), values.data)
    return np.where(values.mask, np.nan, values.data)
