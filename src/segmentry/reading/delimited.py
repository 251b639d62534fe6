"""CSV and its relatives. DuckDB scans a regular file where it lies; any other is copied."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.notes import Detail
from segmentry.questions import ask
from segmentry.reading.copies import Copier
from segmentry.reading.faults import garbled_text
from segmentry.reading.layout import FIRST_ROWS, VALUE, Recogniser, find_layout
from segmentry.reading.limits import LONGEST_LINE
from segmentry.reading.source import Source, cell_names
from segmentry.reading.splitting import (
    ALIGNED,
    SEPARATORS,
    Line,
    Record,
    Splitter,
    declared_separator,
    find_separator,
)
from segmentry.reading.text import UNDECODABLE, TextFile
from segmentry.sql.dialect import DUCKDB

_SHARE = 2 * LONGEST_LINE
"""The bytes that one thread scans at a time, which is a quarter of DuckDB's buffer."""

_GARBLED = re.compile(f"[{UNDECODABLE}\ue000-\ue765]")
"""No header has bytes that are not text, or characters that stand for nothing."""
_NOT_A_TABLE = re.compile(r'(?i)\s*(<(\?xml|!doctype|html|table)|%PDF|\[?\s*\{\s*"|\[\s*$|\{\s*$)')


def first_records(file: TextFile, known: Recogniser) -> tuple[str, list[Record]]:
    """The separator, and enough records to infer the layout."""
    lines: list[Line] = []
    length = 0
    with closing(file.lines()) as all_lines:
        for line in all_lines:
            lines.append(line)
            length += len(line[1])
            if len(lines) >= FIRST_ROWS or length > LONGEST_LINE:
                break
    first = lines[0][1] if lines else ""
    if _NOT_A_TABLE.match(first) or re.search(r"[\0\x02-\x08]", first):
        raise SegmentryError("not_a_table", file=file.name)
    if separator := declared_separator(first):
        lines[0] = (1, "\n")
    separator = separator or find_separator(lines, known)
    return separator, list(Splitter(lines, separator).records())


def delimited_source(file: TextFile, known: Recogniser, scratch: Path) -> Source:
    separator, records = first_records(file, known)
    layout = find_layout(file.name, [record.row for record in records], known)
    above, body = records[: layout.start], [r.row for r in records[layout.start :]]
    if _GARBLED.search("".join(layout.headers)):
        ask([garbled_text(file, next(r.text for r in records if not r.text.isascii()))])
    first_line = above[-1].line + max(above[-1].text.count("\n"), 1) if above else 1
    width = len(layout.headers)
    cells = dict.fromkeys(cell_names(width), "VARCHAR")
    name = Path(file.name).name
    notes = layout.notes(name)
    if not file.is_utf8:
        notes += (
            Detail(t("{file} was read as {encoding} text.", file=name, encoding=file.encoding)),
        )
    source = Source(
        file.name,
        layout.headers,
        ["VARCHAR"] * width,
        _scan(cells, separator, layout.start, _SHARE),
        [file.path],
        file=file,
        first_line=first_line,
        separator=separator,
        free_text=[
            at
            for at, cells in enumerate(islice(zip_longest(*body, fillvalue=""), width))
            if not all(map(VALUE.fullmatch, cells))
        ],
        likely_mark="point" if separator in (",", *ALIGNED) else None,
        notes=notes,
    )

    def numbered() -> Source:
        copier = Copier(file, separator, width, scratch)
        return _numbered(source, copier, [copier.numbered(first_line)])

    def sifted() -> Source:
        copier = Copier(file, separator, width, scratch)
        proper, rest = copier.sifted(first_line)
        scan = _scan(cells, copier.mark, 0, _SHARE, copier.has_breaks)
        return replace(source, scan=scan, files=[proper], numbered=numbered, sifted_out=rest)

    is_regular = (
        separator in SEPARATORS
        and not file.has_undecodable
        # DuckDB counts the rows above the table, and spaces before a quote, in its own way.
        and len(file.endings(first_line - 1)) <= 1
        and all(r.cells is not None and (r is above[-1] or '"' not in r.text) for r in above)
        and not any(f'{separator} "' in r.text or '  "' in r.text for r in records)
    )
    if file.path.stat().st_size < _SHARE:
        return replace(source, numbered=numbered) if is_regular else numbered()
    if is_regular and _ends_regularly(file.path, separator, width):
        return replace(source, numbered=numbered, sifted=sifted)
    return sifted()


def odd_source(source: Source, lines: Sequence[Line], scratch: Path) -> Source:
    """These lines of a text and those that were sifted out of it, numbered."""
    assert source.file
    copier = Copier(source.file, source.separator, len(source.headers), scratch)
    files = [copier.numbered_lines(lines), *filter(None, [source.sifted_out])]
    return _numbered(source, copier, files)


def _numbered(source: Source, copier: Copier, files: list[Path]) -> Source:
    columns = {"line": "BIGINT", **dict.fromkeys(["broken", *cell_names(copier.width)], "VARCHAR")}
    scan = _scan(columns, copier.mark, 0, 5 * _SHARE, copier.has_breaks)
    return replace(source, scan=scan, files=files, numbered=None, sifted=None, sifted_out=None)


def _ends_regularly(path: Path, separator: str, width: int) -> bool:
    """DuckDB loses its last share of a file, with no error, if an odd line starts that share."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - _SHARE - LONGEST_LINE, _SHARE // 2))
        file.readline()
        tail = file.read()
    if len(tail) < LONGEST_LINE // 2 or tail.count(b"\r") not in (0, tail.count(b"\n")):
        return False
    try:
        text = tail.decode()
        if '"' not in text:
            lines = filter(None, text.replace("\r", "").split("\n"))
            return {line.count(separator) for line in lines} <= {width - 1}
        rows = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
        return set(map(len, rows)) <= {0, width}
    except (UnicodeError, csv.Error):
        return False


def _scan(
    columns: dict[str, str], separator: str, skip: int, share: int, has_breaks: bool = False
) -> str:
    """The sniffer is off: it would fit the file to its odd rows without a word.

    A thread that starts inside a cell of several lines could take it for records.
    """
    typed = ", ".join(f"'{name}': '{kind}'" for name, kind in columns.items())
    return (
        f"SELECT * FROM read_csv({{files}}, columns = {{{typed}}}, skip = {skip},"
        f" delim = {DUCKDB.text(separator)}, quote = '\"', escape = '\"', header = false,"
        " compression = 'none', auto_detect = false, strict_mode = true,"
        f" hive_partitioning = false, parallel = {not has_breaks},"
        f" buffer_size = {4 * share}, max_line_size = {share // 2})"
    )
