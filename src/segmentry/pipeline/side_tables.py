"""Opening a table that comes beside the records, before deciding which columns to read of it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from segmentry.databases.address import address_of
from segmentry.engines.places import is_remote
from segmentry.engines.session import Session
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.passwords import redact
from segmentry.questions import ask
from segmentry.reading import ReadOptions, Records, Request, adopted, read
from segmentry.reading.opening import Opened, open_sources
from segmentry.reading.reader import read_opened
from segmentry.reading.roles import match, place_named
from segmentry.study import Role


@dataclass(frozen=True)
class SideTable:
    name: str
    """What the report calls it. A report is passed on, so this is no whole path."""
    headers: Sequence[str]
    session: Session
    data: Any
    options: ReadOptions
    opened: Opened | None
    """None if only Spark can read it."""

    def header(self, name: str) -> str | None:
        """A header as the table spells it."""
        at = place_named(self.headers, name)
        return None if at is None else self.headers[at]

    def header_of_role(self, name: str, role: Role, hint: str | None) -> str | None:
        request = Request({name: role.but(formula=None)}, frozenset(), {name: hint} if hint else {})
        at = match(self.headers, request, {}).get(name)
        return None if at is None else self.headers[at]

    def read(self, request: Request, columns: Mapping[str, str]) -> Records:
        """`columns` has the header of each role."""
        options = replace(self.options, columns=columns)
        with own_faults():
            if not self.opened:
                return read(self.session, self.data, request, options)
            records = read_opened(self.session, self.opened, request, options)
            ask(records.questions)
        return adopted(self.session, records)


def open_side_table(
    session: Session, data: Any, main: Any, sought: Request, options: ReadOptions
) -> SideTable:
    """The headers that `sought` asks for tell the header row from titles above it."""
    data, part = located(data, main)
    options = replace(
        narrowed(options, data, part), columns={}, skip_bad_rows=False, answers={}, most_rows=None
    )
    with own_faults():
        headers, opened = headers_of(session, data, sought, options)
    if opened and options.table is None and address_of(data):
        part = opened.sources[0].name
    is_path = isinstance(data, str | PathLike)
    name = part or (Path(redact(fspath(data))).name if is_path else t("the data frame"))
    return SideTable(name, headers, session, data, options, opened)


def headers_of(
    session: Session, data: Any, sought: Request, options: ReadOptions
) -> tuple[Sequence[str], Opened | None]:
    if not is_remote(data):
        opened = open_sources(session, data, sought, options)
        return opened.sources[0].headers, opened
    if not session.cluster:
        raise SegmentryError("only_spark_reads", path=data)
    from segmentry.reading.remote.sources import open_cells

    return open_cells(session.cluster, data).headers, None


def located(data: Any, main: Any = None) -> tuple[Any, str | None]:
    """`PLACE#NAME` is one sheet or table of a place, and `#NAME` one of the `main` input."""
    if not isinstance(data, str | PathLike) or os.path.lexists(data):
        return data, None
    place, mark, part = fspath(data).rpartition("#")
    return (place or main, part) if mark and part and "@" not in part else (data, None)


def narrowed(options: ReadOptions, data: Any, part: str | None) -> ReadOptions:
    """The options that read one sheet of a workbook, or one table of a database."""
    sheet, table = (None, part) if address_of(data) else (part, None)
    return replace(options, sheet=sheet, table=table, query=None)


@contextmanager
def own_faults() -> Iterator[None]:
    """Don't let a side table's error recommend an option that only the records obey."""
    try:
        yield
    except SegmentryError as error:
        if error.code == "table_needed":
            raise SegmentryError("side_table_needed", **error.values) from None
        if not error.options & {"--sheet", "--skip-bad-rows", "--answer"}:
            raise
        raise SegmentryError("side_table_unreadable", why=error) from None
