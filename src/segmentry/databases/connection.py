"""What reading and writing ask of a database, and the part that is the same in all of them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Literal

import pyarrow as pa

from segmentry.databases.address import Address
from segmentry.errors import SegmentryError

BATCH_ROWS = 50_000
CONNECT_SECONDS = 15

_IDENTIFIER = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|\[[^\]]+\]|[^."`\[]+'
_QUERY = re.compile(r"(?is)(?:\s|--[^\n]*|/\*.*?\*/|\()*+(select|with|table|values|from)\b")


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    is_view: bool = False
    is_visible: bool = True
    """Whether it is found without its schema."""

    def __str__(self) -> str:
        return self.name if self.is_visible else f"{self.schema}.{self.name}"


@dataclass(frozen=True)
class Stream:
    headers: Sequence[str]
    batches: Iterator[pa.RecordBatch]
    """They all have the same types."""
    numbers: dict[int, Literal["exact", "float"]] = field(default_factory=dict)
    """The places of the text columns that hold numbers. It is complete once `batches` end."""


class Connection(ABC):
    """One connection, which can change nothing unless it was opened as `writable`."""

    failures: ClassVar[tuple[type[Exception], ...]]
    """What the driver raises."""
    quote = '"'
    driver: Any

    @abstractmethod
    def __init__(self, address: Address, writable: bool) -> None: ...

    @abstractmethod
    def tables(self) -> list[Table]:
        """All tables and views, those that a bare name would find first."""

    @abstractmethod
    def stream(self, query: str, limit: int | None) -> Stream: ...

    @abstractmethod
    def identity(self) -> object:
        """A value that is the same for any two connections to the same data."""

    @abstractmethod
    def reads(self, query: str, table: Table) -> bool:
        """Whether a query's rows come from a table, directly or through views and functions."""

    @abstractmethod
    def check_writable(self, table: Table, exists: bool) -> None:
        """Fail as `write` would for want of rights, and change nothing."""

    @abstractmethod
    def write(self, table: Table, rows: pa.RecordBatchReader, exists: bool) -> None:
        """Create or replace a table, whole or not at all."""

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        cursor = self.driver.cursor()
        cursor.execute(sql, *([parameters] if parameters else []))
        found = list(cursor.fetchall()) if cursor.description else []
        cursor.close()
        return found

    def close(self) -> None:
        self.driver.close()

    def name(self, *parts: str) -> str:
        mark = self.quote
        return ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts if part)

    def sql_name(self, table: Table) -> str:
        return self.name(table.schema, table.name)

    def column_list(self, schema: pa.Schema, types: Mapping[str, str]) -> str:
        """For CREATE TABLE. `types` has the SQL for each Arrow type that is not to be TEXT."""
        return ", ".join(f"{self.name(c.name)} {types.get(str(c.type), 'TEXT')}" for c in schema)

    def find(self, spelling: str) -> Table | None:
        """A table by NAME or SCHEMA.NAME, quoted or not. Letter case decides only a tie."""
        tables = self.tables()
        for fold in (str, str.casefold):
            for wanted in (Table("", spelling), named(spelling)):
                for table in tables:
                    is_there = fold(table.schema) == fold(wanted.schema) or (
                        table.is_visible and not wanted.schema
                    )
                    if is_there and fold(table.name) == fold(wanted.name):
                        return table
        return None

    def query_for(self, address: Address, table: str | None, query: str | None) -> tuple[str, str]:
        """The SQL for the user's table or query, and the table's name if there is one."""
        if table and query:
            raise SegmentryError("table_and_query")
        if query:
            if not _QUERY.match(query):
                raise SegmentryError("not_a_query")
            return query.rstrip("; \t\r\n"), ""
        tables = self.tables()
        visible = [each for each in tables if each.is_visible]
        found = self.find(table) if table else visible[0] if len(visible) == 1 else None
        if found:
            return f"SELECT * FROM {self.sql_name(found)}", str(found)
        if not tables:
            raise SegmentryError("database_empty", database=str(address))
        names = list(map(str, tables))
        if table:
            raise SegmentryError("no_table", database=str(address), name=table, tables=names)
        raise SegmentryError("table_needed", database=str(address), tables=names)


def named(spelling: str) -> Table:
    """The table that NAME or SCHEMA.NAME spells."""
    found = re.fullmatch(rf"(?:({_IDENTIFIER})\.)?({_IDENTIFIER})", spelling.strip())
    if not found:
        return Table("", spelling)
    schema, name = map(unquoted, found.groups(""))
    return Table(schema, name, is_visible=not schema)


def unquoted(name: str) -> str:
    return name[1:-1].replace(name[0] * 2, name[0]) if name[:1] in ('"', "`", "[") else name


def file_identity(path: Path) -> tuple[int, int]:
    """The same for all paths and links to one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def limited(query: str, limit: int | None) -> str:
    """The line break ends any comment at the end of the query."""
    return f"SELECT * FROM (\n{query}\n) AS q" + ("" if limit is None else f" LIMIT {limit}")


def as_rows(batch: pa.RecordBatch) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in batch.columns), strict=True))


def as_text(value: Any) -> str | None:
    """Bytes that are no text, such as a binary UUID, are shown in hexadecimal."""
    if not isinstance(value, bytes):
        return None if value is None else str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex().upper()


@contextmanager
def connected(address: Address, writable: bool = False) -> Iterator[Connection]:
    """A connection whose failures are errors for users, with no password in them."""
    try:
        kind = import_module(f"segmentry.databases.{address.system}").CONNECTION
    except ImportError as error:
        raise SegmentryError("database_driver_missing", why=error) from None
    if address.file and not writable and not address.file.is_file():
        raise SegmentryError("no_file", path=address.database)
    connection = None
    try:
        connection = kind(address, writable)
        yield connection
    except kind.failures as error:
        values = {"database": str(address), "why": _gist(error, address)}
        if connection is None:
            raise SegmentryError("database_unreachable", **values) from None
        if writable:
            raise SegmentryError("database_write_failed", **values) from None
        raise SegmentryError("database_read_failed", **values) from None
    finally:
        if connection is not None:
            with suppress(*kind.failures):
                connection.close()


def _gist(error: Exception, address: Address) -> str:
    """The server's own words, without the driver's codes or its copy of our SQL."""
    text = str(error.args[-1] if error.args and error.args[-1] else error)
    text = re.split(r"\n(?:LINE \d|Query was|\n)|\. SQLSTATE|\. Query was", text)[0]
    text = re.sub(r"(?s)^.*?(?:ERROR|FATAL): +|^[A-Z_]+: (?:\[libpq\] )?", "", text)
    if address.password:
        text = re.sub(rf"(?<!\w){re.escape(address.password)}(?!\w)", "***", text)
    return " ".join(text.split()).rstrip(".")
