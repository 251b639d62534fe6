"""From what the user named to the sources that hold the records, and an account of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import sep
from pathlib import Path
from typing import Any

import duckdb

from segmentry.databases.address import address_of
from segmentry.engines.duckdb import DuckDB
from segmentry.engines.session import Session
from segmentry.errors import SegmentryError
from segmentry.language import listing
from segmentry.questions import Question
from segmentry.reading.conventions import MARK_NAMES
from segmentry.reading.database import database_source
from segmentry.reading.dates import strptime_format
from segmentry.reading.delimited import delimited_source
from segmentry.reading.frames import frame_source, parquet_source
from segmentry.reading.inputs import (
    InputFile,
    account,
    files_of,
    format_of,
    opening,
    rereadable,
    unzipped,
)
from segmentry.reading.layout import no_records
from segmentry.reading.request import ReadOptions, Request
from segmentry.reading.roles import recogniser
from segmentry.reading.selection import Candidate, select
from segmentry.reading.source import Source
from segmentry.reading.text import TextFile
from segmentry.reading.workbooks import Workbook, sheet_sources
from segmentry.sql.dialect import DUCKDB

_NO_TABLE = ("not_a_table", "no_records")


@dataclass(frozen=True)
class Opened:
    """Local input whose headers are known, and whose values are not yet read."""

    sources: list[Source]
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    """What was read, and what was not."""
    questions: tuple[Question, ...] = ()
    """About files and sheets that may hold records too. `sources` has the likeliest answers."""


def open_sources(session: Session, data: Any, request: Request, options: ReadOptions) -> Opened:
    local = session.local
    options = checked_options(local, options)
    if address := address_of(data):
        source = database_source(local, address, options)
        return Opened([source], (address.file,) if address.file else ())
    if options.table or options.query:
        raise SegmentryError("table_without_database")
    files = files_of(data)
    if files is None:
        return Opened([frame_source(local, data)])
    found = [each for file in files for each in _open(local, file, request, options)]
    candidates = [each for each in found if isinstance(each, Candidate)]
    if not candidates:
        raise no_records(listing((file.name for file in files), 3))
    sources, questions = select(local, candidates, request, options)
    read = [source.name for source in sources]
    names = [each if isinstance(each, str) else each.source.name for each in found]
    passed_over = set(names) - set(read)
    unread = [name for name in names if name in passed_over]
    paths = tuple(file.path for file in files if file.is_table)
    return Opened(sources, paths, _account(files, read, unread), tuple(questions))


def _account(files: Sequence[InputFile], read: list[str], unread: list[str]) -> tuple[str, ...]:
    """One file that was named and read whole needs no account."""
    if len(read) == 1 and files[0].is_named and not unread:
        return ()
    # A report is passed on, so it shows no more of the paths than tells the files apart.
    parents = (f"{parent}{sep}" for parent in files[0].path.parents)
    shared = next((p for p in parents if all(f.name.startswith(p) for f in files)), "")
    return account(*([name.removeprefix(shared) for name in names] for names in (read, unread)))


def _open(
    local: DuckDB, file: InputFile, request: Request, options: ReadOptions
) -> Sequence[Candidate | str]:
    """Each table in a file, and the name of each part of it that is no table."""
    if not file.is_table:
        return [file.name]
    name, known = file.name, recogniser(request, options.columns)
    with opening(name):
        file = replace(file, path=rereadable(file.path, local.scratch))
        match format_of(file.path):
            case "archive":
                members = unzipped(file, local.scratch)
                return [each for m in members for each in _open(local, m, request, options)]
            case "parquet":
                return [Candidate(parquet_source(local, name, file.path), file)]
            case "workbook":
                book = Workbook(name, file.path)
                sheets = {s.sheet: s for s in sheet_sources(local, book, options.sheet, known)}
                if file.is_named and not sheets:
                    raise no_records(name)
                return [
                    Candidate(sheets[sheet], file) if sheet in sheets else f"{name} [{sheet}]"
                    for sheet in book.sheet_names
                ]
        earlier = options.answers.get("encoding")
        try:
            text = TextFile.at(name, file.path, options.encoding, local.scratch, earlier)
            return [Candidate(delimited_source(text, known, local.scratch), file)]
        except SegmentryError as error:
            if file.is_named or error.code not in _NO_TABLE:
                raise
            return [name]


def checked_options(local: DuckDB, options: ReadOptions) -> ReadOptions:
    if options.decimal and options.decimal not in MARK_NAMES:
        raise SegmentryError("bad_decimal", value=options.decimal)
    if options.date_format:
        form = strptime_format(options.date_format)
        try:
            local.rows(f"SELECT try_strptime('', {DUCKDB.text(form)})")
            has_year = "%y" in form.lower()
        except duckdb.Error:
            has_year = False
        if not has_year:
            raise SegmentryError("bad_date_format", value=options.date_format)
    return replace(options, decimal=MARK_NAMES.get(options.decimal or ""))
