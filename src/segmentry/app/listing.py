"""A run's customer table, searched, filtered, sorted and cut into pages where it lies."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import duckdb

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.model import customer_table, load_model
from segmentry.outputs.tables import parquet_source, write_csv
from segmentry.sql.dialect import DUCKDB, Kind, Typed
from segmentry.sql.expressions import Scope

PAGE = 50
_KINDS: dict[str, Kind] = {"VARCHAR": "text", "BOOLEAN": "flag", "DOUBLE": "real"}


@dataclass(frozen=True)
class Selection:
    search: str = ""
    """Part of an id."""
    segment: int | None = None
    where: str = ""
    moved: bool = False
    sort: str = ""
    """A column; with a minus before it, from the largest."""


class Listing:
    def __init__(self, local: DuckDB, run: str | PathLike[str]) -> None:
        self.run, self.model, self._local = run, load_model(run), local
        self._source = parquet_source(customer_table(run))
        described = local.rows(f"DESCRIBE SELECT * FROM {self._source}")
        self.kinds = {name: _KINDS.get(kind, "number") for name, kind, *_ in described}

    def count(self, selection: Selection) -> int:
        return self._local.rows(f"SELECT count(*) FROM {self._filtered(selection)}")[0][0]

    def page(self, selection: Selection, number: int) -> list[dict[str, Any]]:
        """Pages count from 1."""
        return self._rows(f"{self._sorted(selection)} LIMIT {PAGE} OFFSET {PAGE * (number - 1)}")

    def rows_of(self, customer: str) -> list[dict[str, Any]]:
        """One row, or one for each of their routes."""
        is_them = f"{self._id} = {DUCKDB.text(customer)}"
        return self._rows(f"SELECT * FROM {self._source} WHERE {is_them}")

    def sizes(self) -> dict[int, int]:
        """The rows in each segment."""
        return dict(self._local.rows(f"SELECT segment, count(*) FROM {self._source} GROUP BY 1"))

    def labels(self) -> dict[str, str]:
        """Each labelled customer's label."""
        if "label" not in self.kinds:
            return {}
        labelled = f"{self._source} WHERE label IS NOT NULL ORDER BY 1"
        return dict(self._local.rows(f"SELECT {self._id}, CAST(label AS STRING) FROM {labelled}"))

    def write(self, selection: Selection, path: Path) -> None:
        write_csv(self._local, f"({self._sorted(selection)})", path)

    @property
    def _id(self) -> str:
        return f"CAST({DUCKDB.name(self.model.study.keys[0])} AS STRING)"

    def _filtered(self, selection: Selection) -> str:
        tests = ["true"]
        if selection.search:
            tests.append(f"contains(lower({self._id}), lower({DUCKDB.text(selection.search)}))")
        if selection.segment is not None:
            tests.append(f"segment = {selection.segment:d}")
        if selection.moved and "previous_segment" in self.kinds:
            tests.append("segment <> previous_segment")
        if selection.where:
            columns = {name: Typed(DUCKDB.name(name), kind) for name, kind in self.kinds.items()}
            tests.append(Scope(DUCKDB, columns, self.model.study.lists).condition(selection.where))
        return f"{self._source} WHERE {' AND '.join(f'({test})' for test in tests)}"

    def _sorted(self, selection: Selection) -> str:
        """The table is in the order of its keys already. An exact match of a search leads."""
        column, order = selection.sort.removeprefix("-"), []
        if column in self.kinds:
            direction = "DESC" if selection.sort.startswith("-") else "ASC"
            order = [f"{DUCKDB.name(column)} {direction} NULLS LAST"]
        elif selection.search:
            order = [f"length({self._id})"]
        keys = DUCKDB.names(self.model.study.keys)
        ordered = f" ORDER BY {order[0]}, {keys}" if order else ""
        return f"SELECT * FROM {self._filtered(selection)}{ordered}"

    def _rows(self, sql: str) -> list[dict[str, Any]]:
        return [dict(zip(self.kinds, row, strict=True)) for row in self._local.rows(sql)]


@contextmanager
def opened(run: str | PathLike[str]) -> Iterator[Listing]:
    scratch = Scratch()
    with closing(DuckDB(scratch.path)) as local:
        try:
            yield Listing(local, run)
        except duckdb.IOException:
            raise SegmentryError("no_customer_table", path=customer_table(run)) from None
        except (duckdb.ConversionException, duckdb.OutOfRangeException):
            raise SegmentryError("condition_out_of_range") from None
