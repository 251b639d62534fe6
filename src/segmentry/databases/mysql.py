"""MySQL and MariaDB through PyMySQL. Values are left as the text in which the server sends them."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, Literal

import pyarrow as pa
import pymysql
from pymysql.constants import FIELD_TYPE as TYPE
from pymysql.converters import encoders
from pymysql.cursors import SSCursor

from segmentry.databases.address import Address
from segmentry.databases.connection import (
    BATCH_ROWS,
    CONNECT_SECONDS,
    Connection,
    Stream,
    Table,
    as_rows,
    as_text,
    unquoted,
)
from segmentry.errors import SegmentryError

_WHOLE = (TYPE.TINY, TYPE.SHORT, TYPE.INT24, TYPE.LONG, TYPE.LONGLONG, TYPE.BIT)
_NUMBERS: dict[int, Literal["exact", "float"]] = {
    **dict.fromkeys([*_WHOLE, TYPE.DECIMAL, TYPE.NEWDECIMAL], "exact"),
    **dict.fromkeys([TYPE.FLOAT, TYPE.DOUBLE], "float"),
}
_CONVERSIONS: Any = {TYPE.BIT: lambda bits: str(int.from_bytes(bits))} | dict[Any, Any](encoders)
_TYPES = {"int32": "INT", "int64": "BIGINT", "double": "DOUBLE", "bool": "BOOLEAN"}
_PARAMETERS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_identity", "charset")
_OWN = "NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')"
_WORD = r'`(?:[^`]|``)+`|"(?:[^"]|"")+"|[\w$]+'
_GAP = r"(?:\s|/\*.*?\*/)*"


class MySQL(Connection):
    failures = (pymysql.MySQLError,)
    quote = "`"

    def __init__(self, address: Address, writable: bool) -> None:
        if unknown := address.parameters.keys() - set(_PARAMETERS):
            raise SegmentryError("bad_url_parameter", name=min(unknown), known=list(_PARAMETERS))
        settings: dict[str, Any] = {**address.parameters, "charset": "utf8mb4"}
        if "ssl_ca" in settings:
            is_named = settings.get("ssl_verify_identity", "true").lower() not in ("false", "0")
            settings |= {"ssl_verify_cert": True, "ssl_verify_identity": is_named}
        self._address = address
        self.driver = pymysql.connect(
            host=address.host or None,
            port=address.port or 3306,
            user=address.user or None,
            password=(address.password or os.environ.get("MYSQL_PWD", "")).encode(),
            database=address.database or None,
            connect_timeout=CONNECT_SECONDS,
            conv=_CONVERSIONS,
            **settings,
        )
        # Without strictness, the server would cut short what doesn't fit.
        strict, safe = "SET sql_mode = 'STRICT_ALL_TABLES'", "SET SESSION TRANSACTION READ ONLY"
        self.rows(strict if writable else safe)

    def tables(self) -> list[Table]:
        found = self.rows(
            "SELECT table_schema, table_name, table_type, table_schema <=> database()"
            f" FROM information_schema.tables WHERE table_schema {_OWN} ORDER BY 4 DESC, 1, 2"
        )
        return [Table(schema, n, kind == "VIEW", near == "1") for schema, n, kind, near in found]

    def stream(self, query: str, limit: int | None) -> Stream:
        if limit is not None:
            self.rows(f"SET sql_select_limit = {limit}")
        cursor = self.driver.cursor(SSCursor)
        cursor.execute(query)
        if not cursor.description:
            raise SegmentryError("not_a_query")
        headers = [column[0] for column in cursor.description]
        types = [column[1] for column in cursor.description]

        def batches() -> Iterator[pa.RecordBatch]:
            while rows := cursor.fetchmany(BATCH_ROWS):
                yield pa.record_batch(list(map(_texts, zip(*rows, strict=True))), headers)

        numbers = {at: _NUMBERS[kind] for at, kind in enumerate(types) if kind in _NUMBERS}
        return Stream(headers, batches(), numbers)

    def close(self) -> None:
        # PyMySQL would go on reading a result that was cut short, and print a traceback.
        if result := self.driver._result:
            result.unbuffered_active = False
        super().close()

    def identity(self) -> object:
        return self.rows("SELECT @@hostname, @@port, @@datadir")

    def reads(self, query: str, table: Table) -> bool:
        """The server doesn't say, so names are followed through views and functions.

        One whose definition is hidden from this user may read any table of its database.
        """
        definitions = {
            (schema.lower(), name.lower()): sql
            for schema, name, sql in self.rows(
                "SELECT table_schema, table_name, view_definition FROM information_schema.views"
            )
            + self.rows(
                "SELECT routine_schema, routine_name, routine_definition"
                " FROM information_schema.routines"
            )
        }
        wanted = table.schema.lower(), table.name.lower()
        waiting, seen = _names_in(query, self._address.database), set()
        while waiting:
            seen.add(name := waiting.pop())
            is_hidden = name in definitions and not definitions[name]
            if name == wanted or (
                is_hidden and name[0] == wanted[0] and not self._is_customer_table(table)
            ):
                return True
            waiting |= _names_in(definitions.get(name) or "", name[0]) - seen
        return False

    def _is_customer_table(self, table: Table) -> bool:
        """Whether an earlier run wrote it."""
        columns = self.rows(
            "SELECT column_name FROM information_schema.columns"
            " WHERE table_schema = %s AND table_name = %s",
            table.schema,
            table.name,
        )
        return {("segment",), ("segment_name",), ("margin",)} <= set(columns)

    def check_writable(self, table: Table, exists: bool) -> None:
        spare = self._spare(table)
        self.rows(f"CREATE TABLE {spare} (x INT)")
        self.rows(f"DROP TABLE {spare}")

    def write(self, table: Table, rows: pa.RecordBatchReader, exists: bool) -> None:
        """CREATE and DROP commit at once, so a spare table is filled, then swapped in."""
        name, fresh, earlier = self.sql_name(table), self._spare(table), self._spare(table)
        columns = self.column_list(rows.schema, _TYPES)
        insert = f"INSERT INTO {fresh} VALUES ".replace("%", "%%")
        insert += f"({', '.join(['%s'] * len(rows.schema))})"
        try:
            self.rows(f"CREATE TABLE {fresh} ({columns}) COLLATE utf8mb4_bin")
            cursor = self.driver.cursor()
            for batch in rows:
                cursor.executemany(insert, as_rows(batch))
            self.driver.commit()
            aside = f"{name} TO {earlier}, " if exists else ""
            self.rows(f"RENAME TABLE {aside}{fresh} TO {name}")
        finally:
            # On a new connection, as this one may be lost, or hold a lock on the spare table.
            with suppress(*self.failures):
                self.close()
            with suppress(*self.failures), closing(MySQL(self._address, True)) as other:
                other.rows(f"SET lock_wait_timeout = {CONNECT_SECONDS}")
                other.rows(f"DROP TABLE IF EXISTS {fresh}, {earlier}")

    def _spare(self, table: Table) -> str:
        return self.name(table.schema, f"_segmentry_{secrets.token_hex(6)}")


def _texts(values: tuple[Any, ...]) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except pa.ArrowInvalid:
        return pa.array(map(as_text, values), pa.string())


def _names_in(sql: str, database: str) -> set[tuple[str, str]]:
    """Every word of some SQL as a table's name, with the database before its dot."""
    found = re.findall(rf"(?s)(?:({_WORD}){_GAP}\.{_GAP})?({_WORD})", sql.lower())
    return {(unquoted(schema) or database.lower(), unquoted(name)) for schema, name in found}


CONNECTION = MySQL
