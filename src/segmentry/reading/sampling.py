"""Runs of rows from all through an input, so that a sorted file shows what a shuffled one does.

They are runs and not single rows, since the lines of an order stand together.
"""

import io
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

from segmentry.engines.duckdb import DuckDB
from segmentry.reading.non_data_rows import is_non_data
from segmentry.reading.source import Source
from segmentry.reading.splitting import Line, Splitter
from segmentry.reading.stored import text_of
from segmentry.reading.text import TextFile

_RUNS = 50
_SHORTEST_RUN = 25
_MOST_SOURCES = 10

Run = list[tuple[str | None, ...]]


def sample_runs(local: DuckDB, sources: Sequence[Source], rows: int) -> list[Run]:
    """About so many rows of the sources that have the first one's headers, or else all."""
    alike = [source for source in sources if source.headers == sources[0].headers]
    chosen = [alike[at] for at in _spread(len(alike), 1, _MOST_SOURCES)]
    runs = max(min(_RUNS, rows // _SHORTEST_RUN) // len(chosen), 2)
    rows //= len(chosen)
    found: list[Run] = []
    for source in chosen:
        earlier = {row for run in found for row in run}  # files may overlap
        if source.file:
            own = [_rows(source, lines) for lines in _line_runs(source.file, source, rows, runs)]
        else:
            own = _stored_runs(local, source, rows, runs)
        found += [[row for row in run if row not in earlier] for run in own]
    return found


def first_rows(local: DuckDB, source: Source, rows: int) -> Run:
    if not source.file:
        return local.rows(f"SELECT {_texts(source)} FROM {source.sql} LIMIT {rows}")
    return _rows(source, _first_lines(source.file, source, rows))


def _spread(size: int, length: int, count: int) -> list[int]:
    """Where at most `count` pieces of this length start, from the very start to the very end."""
    count = min(count, size // length)
    return [at * (size - length) // max(count - 1, 1) for at in range(count)]


def _stored_runs(local: DuckDB, source: Source, rows: int, runs: int) -> list[Run]:
    ((size,),) = local.rows(f"SELECT count(*) FROM {source.sql}")
    if size <= rows:
        return [first_rows(local, source, rows)]
    length = max(rows // runs, 1)
    starts = _spread(size, length, runs)
    numbers = f"(SELECT a + b FROM unnest({starts}) starts(a), range({length}) steps(b))"
    if source.picking:
        picked = replace(source, scan=source.picking.replace("{numbers}", numbers)).sql
    else:
        numbered = f"SELECT *, row_number() OVER () - 1 AS n FROM {source.sql}"
        picked = f"(FROM ({numbered}) WHERE n IN {numbers} ORDER BY n)"
    found = local.rows(f"SELECT {_texts(source)} FROM {picked}")
    return [found[at : at + length] for at in range(0, len(found), length)]


def _texts(source: Source) -> str:
    return ", ".join(text_of(source, at) for at in range(len(source.headers)))


def _first_lines(file: TextFile, source: Source, count: int) -> list[Line]:
    with closing(file.lines()) as lines:
        return list(islice(lines, source.first_line - 1, source.first_line - 1 + count))


def _line_runs(file: TextFile, source: Source, rows: int, runs: int) -> list[list[Line]]:
    first = _first_lines(file, source, rows + 1)
    if len(first) <= rows:
        return [first]
    # A piece of the file loses a part of a line at each end.
    length = sum(len(text.encode()) for _, text in first) * (rows + runs) // len(first) // runs
    found, size = [], file.path.stat().st_size
    with file.path.open("rb") as stream:
        for start in _spread(size, min(length, size), runs):
            stream.seek(start)
            text = stream.read(length).decode("utf-8-sig", errors="replace")
            lines = list(enumerate(io.StringIO(text, newline=None)))
            skipped = 1 if start else source.first_line - 1
            found.append(lines[skipped : -1 if start + length < size else None])
    return found


def _rows(source: Source, lines: Iterable[Line]) -> Run:
    """Those that have their cells, without totals, remarks and repeated headers."""
    headers, records = list(source.headers), Splitter(lines, source.separator).records()
    rows = (record.fitted(len(headers)) for record in records)
    return [tuple(row) for row in rows if row != headers and not is_non_data(row)]
