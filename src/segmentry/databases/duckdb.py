"""DuckDB files, each in an instance of its own."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from segmentry.databases.address import Address
from segmentry.databases.connection import (
    BATCH_ROWS,
    Connection,
    Stream,
    Table,
    file_identity,
    limited,
)


class DuckDBFile(Connection):
    # A stream that breaks raises through Arrow.
    failures = (duckdb.Error, pa.ArrowException, OSError)

    def __init__(self, address: Address, writable: bool) -> None:
        self._path = Path(address.database).expanduser().resolve()
        offline: dict[str, Any] = {"autoinstall_known_extensions": False}
        offline["enable_external_access"] = address.reads_files
        self.driver = duckdb.connect(self._path, read_only=not writable, config=offline)
        self.rows("SET TimeZone = 'UTC'")  # a record's day must not depend on this machine

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        """A cursor would be another connection, outside this one's transaction."""
        return list(self.driver.execute(sql, parameters).fetchall())

    def tables(self) -> list[Table]:
        found = self.rows(
            "SELECT table_schema, table_name, table_type = 'VIEW', table_schema = 'main'"
            " FROM information_schema.tables ORDER BY 4 DESC, 1, 2"
        )
        return [Table(*row) for row in found]

    def stream(self, query: str, limit: int | None) -> Stream:
        reader = self.driver.sql(limited(query, limit)).to_arrow_reader(BATCH_ROWS)
        return Stream(reader.schema.names, reader)

    def identity(self) -> object:
        return file_identity(self._path)

    def reads(self, query: str, table: Table) -> bool:
        """Before it is optimised, a query's plan has a scan of each table."""
        self.rows("PRAGMA disable_optimizer")
        ((_, plan),) = self.rows(f"EXPLAIN (FORMAT json) {limited(query, None)}")
        scanned = {name.replace('"', "").casefold() for name in _scanned(json.loads(plan))}
        wanted = f".{table.schema}.{table.name}".replace('"', "").casefold()
        return any(name.endswith(wanted) for name in scanned)

    def check_writable(self, table: Table, exists: bool) -> None:
        self.rows("BEGIN")
        self.rows(f"CREATE OR REPLACE TABLE {self.sql_name(table)} (x INTEGER)")
        self.rows("ROLLBACK")

    def write(self, table: Table, rows: pa.RecordBatchReader, exists: bool) -> None:
        self.driver.register("__customers", rows)
        self.rows(
            f"CREATE {'OR REPLACE ' * exists}TABLE {self.sql_name(table)} AS FROM __customers"
        )


def _scanned(steps: list[dict[str, Any]]) -> Iterator[str]:
    for step in steps:
        yield step.get("extra_info", {}).get("Table", "")
        yield from _scanned(step["children"])


CONNECTION = DuckDBFile
