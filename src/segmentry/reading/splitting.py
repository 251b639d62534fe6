"""From lines to cells: which separator a file uses, and where each record ends."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from operator import eq
from typing import NamedTuple

from segmentry.reading.layout import Recogniser, mask, names_roles
from segmentry.reading.limits import LONGEST_LINE
from segmentry.reading.text import UNDECODABLE
from segmentry.sql.casts import SPACES

# Where two fit as well, the comma is the likelier to be part of a value.
SEPARATORS = ("\t", ";", "|", ",")
_RARE = ("^", "~", "\x01", "，")
ALIGNED = ("  ", " ")
"""Runs of at least so many spaces."""

Line = tuple[int, str]

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


class Record(NamedTuple):
    line: int
    text: str
    cells: list[str] | None
    """None if it ends inside quotes."""

    @property
    def row(self) -> list[str]:
        return [cell.strip(SPACES) for cell in self.cells or [self.text]]

    def fitted(self, width: int) -> list[str]:
        """One cell for each column, or none if the record doesn't have them."""
        row, is_whole = self.row, self.cells is not None and UNDECODABLE not in self.text
        return row[:width] if is_whole and len(row) >= width and not any(row[width:]) else []


class Splitter:
    """Gives lines, and the record that starts at any of them, which may use up further lines."""

    def __init__(self, lines: Iterable[Line], separator: str) -> None:
        self._lines = iter(lines)
        self._returned: deque[Line] = deque()
        self._separator = separator

    def __iter__(self) -> Iterator[Line]:
        returned, lines = self._returned, self._lines
        while line := returned.popleft() if returned else next(lines, None):
            yield line

    def records(self) -> Iterator[Record]:
        return (self.record(*line) for line in self)

    def record(self, number: int, text: str) -> Record:
        if '"' not in text:
            return Record(number, text, self._unquoted(text))
        further: list[Line] = []
        with suppress(csv.Error):
            cells = self._quoted(self._continuing(text, further))
            if len(cells) == 1 and not further and self._is_wrapped(cells[0]):
                return Record(number, text, self._despite_quotes(cells[0]))
            if not (further and self._are_records(text, [line for _, line in further])):
                return Record(number, text + "".join(line for _, line in further), cells)
        # A stray quote affects its own line, and not the records after it.
        self._returned.extendleft(reversed(further))
        padding = f'(?<=") +(?={re.escape(self._separator)}|$)'
        with suppress(csv.Error):
            return Record(
                number, text, self._quoted([re.sub(padding, "", text).replace('\\"', '""')])
            )
        # A last line with no ending may have been cut off inside its quotes.
        is_whole = text.endswith("\n") and self._separator not in ALIGNED
        return Record(number, text, self._despite_quotes(text) if is_whole else None)

    def _is_wrapped(self, cell: str) -> bool:
        """Whether a line's only cell is a whole record, which a spreadsheet did not split."""
        is_split = self._separator in SEPARATORS and cell.count(self._separator) > 1
        return is_split and not re.fullmatch(r"\D?[\d,.]+", cell) and ", " not in cell

    def _are_records(self, first: str, further: Sequence[str]) -> bool:
        """Whether lines that two stray quotes would join are records: alike in cells and digits."""
        own, *others = (self._despite_quotes(line) for line in [first, *further[:20]])
        masks = [mask(cell) if re.search(r"\d", cell) else None for cell in own]
        alike = [
            len(other) == len(own) and sum(map(eq, masks, map(mask, other))) >= min(2, len(own) - 1)
            for other in others
        ]
        return len(own) > 1 and 2 * sum(alike) > len(alike)

    def _despite_quotes(self, text: str) -> list[str]:
        """A line's cells, where only quotes that pair up around a cell hold it together."""
        mark = re.escape(self._separator)
        pattern = f'(?:"((?:[^"]|"")*+)"|([^{mark}]*+)){mark}'
        cells = re.findall(pattern, text.rstrip("\n") + self._separator)
        return [
            quoted.replace('""', '"') or (bare.removeprefix('"') if bare.count('"') == 1 else bare)
            for quoted, bare in cells
        ]

    def _unquoted(self, text: str) -> list[str]:
        if self._separator in ALIGNED:
            return re.split(f"{self._separator}+", text.replace("\t", "  ").strip(" \n"))
        return text.rstrip("\n").split(self._separator)

    def _quoted(self, lines: Iterable[str]) -> list[str]:
        if self._separator in ALIGNED:
            lines = (line.strip(" \n") for line in lines)
        return next(
            csv.reader(lines, delimiter=self._separator[0], skipinitialspace=True, strict=True)
        )

    def _continuing(self, text: str, further: list[Line]) -> Iterator[str]:
        yield text
        length = len(text)
        for line in self:
            further.append(line)
            if (length := length + len(line[1])) > LONGEST_LINE:
                return
            yield line[1]


def declared_separator(first_line: str) -> str | None:
    """Excel's `sep=;`."""
    found = re.fullmatch(r'(?i)"?sep=([^"\n])"?\W*', first_line)
    return found[1] if found else None


def find_separator(lines: Sequence[Line], known: Recogniser) -> str:
    """The one that gives a known header, or else the same number of cells most often."""
    lines = [line for line in lines if line[1].strip()]

    def fit(separator: str) -> tuple[bool, int]:
        rows = [record.row for record in Splitter(lines, separator).records()]
        rows = [row for row in rows if len(row) > 1]
        widths = Counter(map(len, rows))
        has_header = any(names_roles(row, known) for row in rows[:20])
        return has_header and len(rows) > 1, max(widths.values(), default=0)

    text = "".join(text for _, text in lines)
    fits = {mark: fit(mark) if mark in text else (False, 0) for mark in SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best][0] or 2 * fits[best][1] >= len(lines):
        return best
    fits |= {separator: fit(separator) for separator in (*_RARE, *ALIGNED)}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][1] > (0 if best in SEPARATORS else len(lines) / 2) else ","
