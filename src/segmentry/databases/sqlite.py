"""SQLite files, in which any cell may have any type."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from segmentry.databases.address import Address
from segmentry.databases.connection import (
    BATCH_ROWS,
    Connection,
    Stream,
    Table,
    as_rows,
    as_text,
    file_identity,
    limited,
)

_TYPES = {"int32": "INTEGER", "int64": "INTEGER", "double": "REAL", "bool": "BOOLEAN"}


class SQLite(Connection):
    failures = (sqlite3.Error,)

    def __init__(self, address: Address, writable: bool) -> None:
        self._path = Path(address.database).expanduser().resolve()
        uri = f"{self._path.as_uri()}?mode={'rwc' if writable else 'ro'}"
        self.driver = sqlite3.connect(uri, uri=True, isolation_level=None)

    def tables(self) -> list[Table]:
        found = self.rows(
            "SELECT name, type = 'view' FROM sqlite_master"
            " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name"
        )
        return [Table("main", name, bool(is_view)) for name, is_view in found]

    def stream(self, query: str, limit: int | None) -> Stream:
        """All cells are sent as text. A column holds numbers if none of its cells was text."""
        cursor = self.driver.execute(limited(query, limit))
        headers = [column[0] for column in cursor.description]

        def batches() -> Iterator[pa.RecordBatch]:
            seen: list[set[pa.DataType]] = [set() for _ in headers]
            while rows := cursor.fetchmany(BATCH_ROWS):
                columns = list(map(_column, zip(*rows, strict=True)))
                for types, column in zip(seen, columns, strict=True):
                    types |= {column.type} - {pa.null()}
                yield pa.record_batch([column.cast(pa.string()) for column in columns], headers)
            for at, types in enumerate(seen):
                if types and pa.string() not in types:
                    stream.numbers[at] = "float" if pa.float64() in types else "exact"

        stream = Stream(headers, batches())
        return stream

    def identity(self) -> object:
        return file_identity(self._path)

    def reads(self, query: str, table: Table) -> bool:
        """SQLite calls the authorizer for each table as it compiles a query."""
        read = set()

        def note(action: int, name: str | None, *_: object) -> int:
            if action == sqlite3.SQLITE_READ and name:
                read.add(name.casefold())
            return sqlite3.SQLITE_OK

        self.driver.set_authorizer(note)
        self.rows(f"EXPLAIN {limited(query, None)}")
        return table.name.casefold() in read

    def check_writable(self, table: Table, exists: bool) -> None:
        self.rows("BEGIN IMMEDIATE")
        self.rows(f"CREATE TABLE {self.name(table.schema, '_segmentry')} (x)")
        self.rows("ROLLBACK")

    def write(self, table: Table, rows: pa.RecordBatchReader, exists: bool) -> None:
        name = self.sql_name(table)
        columns = self.column_list(rows.schema, _TYPES)
        self.rows("BEGIN IMMEDIATE")
        if exists:
            self.rows(f"DROP TABLE {name}")
        self.rows(f"CREATE TABLE {name} ({columns})")
        insert = f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows.schema))})"
        for batch in rows:
            self.driver.executemany(insert, as_rows(batch))
        self.rows("COMMIT")


def _column(values: tuple[Any, ...]) -> pa.Array:
    try:
        if (column := pa.array(values)).type != pa.binary():
            return column
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        pass
    return pa.array(map(as_text, values), pa.string())


CONNECTION = SQLite
