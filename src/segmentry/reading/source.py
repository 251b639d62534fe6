"""A file, a sheet or a frame, once its header is known and before its values are read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import fspath
from pathlib import Path

from segmentry.reading.text import TextFile
from segmentry.sql import casts
from segmentry.sql.dialect import DUCKDB

matches = DUCKDB.matches
trimmed = partial(casts.trimmed, DUCKDB)


@dataclass(frozen=True)
class Source:
    name: str
    """What messages call it."""
    headers: Sequence[str]
    types: Sequence[str]
    """As DuckDB names them."""
    scan: str
    """A query for the columns c0, c1, ..., with {files} standing for the list of `files`."""
    files: Sequence[Path] = ()
    numbered: "Callable[[], Source] | None" = None
    """The same rows, with `line`, and `broken` for the text of a line that has no proper cells.

    It may cost a copy of the file. None if this source has those columns already.
    """
    sifted: "Callable[[], Source] | None" = None
    """For a long text that is not sifted yet, a copy of just the rows that have their cells."""
    sifted_out: Path | None = None
    """In such a copy, the file of the other rows, which are numbered."""
    picking: str | None = None
    """Like `scan`, for just the rows with some {numbers}, where that is quicker than counting."""
    is_document: bool = True
    """Laid out for people, so it may hold blank rows, totals and remarks."""
    file: TextFile | None = None
    """Only for text, whose places are lines and not rows."""
    first_line: int = 1
    """In a text, the line after the header."""
    sheet: str | None = None
    separator: str = ","
    free_text: Sequence[int] = ()
    """The columns in which two stray quotes could hide lines from a quick scan."""
    likely_mark: str | None = "point"
    """The decimal mark to assume where no number shows it."""
    zones: Mapping[int, str] = field(default_factory=dict)
    """The time zone of each column that has one."""
    notes: tuple[str, ...] = ()
    where: str = "true"
    """Which of its rows are records."""

    @property
    def sql(self) -> str:
        listed = ", ".join(map(exact_path, self.files))
        return f"(FROM ({self.scan.replace('{files}', f'[{listed}]')}) WHERE {self.where})"

    def with_file_numbers(self) -> "Source":
        """Where it scans several files, with `file_index` as well."""
        numbered = self.scan.replace("SELECT ", "SELECT file_index, ", 1)
        return replace(self, scan=numbered) if len(self.files) > 1 else self


def exact_path(path: Path) -> str:
    """A literal for just this file: DuckDB takes every path as a pattern."""
    return DUCKDB.text("".join(f"[{c}]" if c in "[*?" else c for c in fspath(path.absolute())))


def cell_names(count: int) -> list[str]:
    return [f"c{at}" for at in range(count)]
