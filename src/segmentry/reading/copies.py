"""Regular UTF-8 copies of an irregular text file, which DuckDB can scan."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from segmentry.engines.scratch import temporary_file
from segmentry.reading.inputs import opening
from segmentry.reading.limits import LONGEST_LINE
from segmentry.reading.non_data_rows import is_footer, is_non_data
from segmentry.reading.splitting import SEPARATORS, Line, Record, Splitter
from segmentry.reading.text import LINE_END, UNDECODABLE, TextFile


class Copier:
    """A numbered row has its line's number, the line's text if it is broken, and then the cells."""

    def __init__(self, file: TextFile, separator: str, width: int, scratch: Path) -> None:
        self.file, self.separator, self.width, self.scratch = file, separator, width, scratch
        self.mark = separator if separator in SEPARATORS else ","
        self.has_breaks = False
        """Whether a cell has several lines."""
        self._is_regular = _regular_line(self.mark, width).fullmatch
        self._in_record = False

    def numbered(self, first_line: int) -> Path:
        """Every row from this line on, numbered."""
        with self._new_file() as (path, copy), closing(self.file.blocks(first_line - 1)) as blocks:
            self._write(self._irregular(blocks, first_line, copy, None), copy, None)
        return path

    def numbered_lines(self, lines: Iterable[Line]) -> Path:
        with self._new_file() as (path, copy):
            self._write(lines, copy, None)
        return path

    def sifted(self, first_line: int) -> tuple[Path, Path]:
        """The rows that have their cells, without numbers, and the other rows, numbered."""
        with (
            self._new_file() as (path, proper),
            self._new_file() as (rest, copy),
            closing(self.file.blocks(first_line - 1)) as blocks,
        ):
            self._write(self._irregular(blocks, first_line, copy, proper), copy, proper)
        return path, rest

    @contextmanager
    def _new_file(self) -> Iterator[tuple[Path, IO[str]]]:
        with (
            opening(self.file.name),
            temporary_file(self.scratch) as target,
            io.TextIOWrapper(target, "utf-8", newline="") as text,
        ):
            yield Path(target.name), text

    def _irregular(
        self, blocks: Iterable[str], number: int, copy: IO[str], proper: IO[str] | None
    ) -> Iterator[Line]:
        """The lines of blocks that need a closer look. The others are written at once."""
        start = f"%d{self.mark * 2}"
        for block in blocks:
            lines = 0 if self._in_record else self._plain_lines(block)
            if not lines:
                yield from self.file.numbered(block, number)
            elif proper:
                proper.write(block)
            else:
                numbering = start + block.replace("%", "%%").replace("\n", f"\n{start}", lines - 1)
                copy.write(numbering % tuple(range(number, number + lines)))
            number += lines or block.count("\n")

    def _plain_lines(self, block: str) -> int:
        """How many lines a block has if each is a regular row, and otherwise 0."""
        if self.mark != self.separator or UNDECODABLE in block or block[-1] != "\n":
            return 0
        if len(block) > LONGEST_LINE:
            return 0
        text = np.frombuffer(block.encode(), np.uint8)
        ends, marks = _bits(text == ord("\n")), _bits(text == ord(self.mark))
        if '"' in block:
            quotes = _bits(text == ord('"'))
            inside, borders = _between(quotes), quotes | ends | marks
            opened_late = quotes & inside & ~_shifted(borders, first=1)
            closed_early = _shifted(quotes & ~inside, first=0) & ~borders
            if (opened_late | closed_early | ends & inside).any():
                return 0
            marks &= ~inside
        return int(np.bitwise_count(ends).sum()) if _are_even(marks, ends, self.width - 1) else 0

    def _write(self, lines: Iterable[Line], copy: IO[str], proper: IO[str] | None) -> None:
        splitter, mark, last_remark = Splitter(lines, self.separator), self.mark, 0
        for number, text in splitter:
            if mark == self.separator and UNDECODABLE not in text and self._is_regular(text):
                (proper or copy).write(text if proper else f"{number}{mark}{mark}{text}")
            elif text == "\n":
                last_remark = number
            else:
                self._in_record = True
                record = splitter.record(number, text)
                self._in_record = False
                own = record.fitted(self.width)
                broken, *cells = (
                    ["", *own] if own else self._stand_in(record, last_remark == number - 1)
                )
                if not any([broken, *cells[1:]]):
                    last_remark = number
                self.has_breaks = self.has_breaks or any("\n" in cell for cell in cells)
                target, row = (proper, own) if proper and own else (copy, [number, broken, *cells])
                csv.writer(target, delimiter=mark, lineterminator="\n").writerow(row)

    def _stand_in(self, record: Record, follows_remark: bool) -> list[str]:
        """A broken line's text before empty cells, or else a total or remark in the first cell."""
        width, row = self.width, record.row
        if UNDECODABLE not in record.text:
            if is_non_data(row):
                return ["", next(filter(None, row), ""), *[""] * (width - 1)]
            if record.text.endswith("\n") and is_footer(row, width, follows_remark):
                return ["", f"# {row[0]}", *[""] * (width - 1)]
        return [record.text.replace("\n", LINE_END), *[""] * width]


def _regular_line(separator: str, width: int) -> re.Pattern[str]:
    mark = re.escape(separator)
    cell = f'(?:"(?:[^"]++|"")*+"|[^"{mark}\n]*+)'
    return re.compile(f"{cell}(?:{mark}{cell}){{{width - 1}}}\n")


# A block is checked as masks with one bit for each byte, after Langdale and Lemire, "Parsing
# Gigabytes of JSON per Second". A pattern on each line would take longer than DuckDB's whole scan.


def _bits(flags: np.ndarray) -> np.ndarray:
    packed = np.packbits(flags, bitorder="little").tobytes()
    return np.frombuffer(packed + bytes(-len(packed) % 8), "<u8").copy()


def _shifted(bits: np.ndarray, first: int) -> np.ndarray:
    """For each byte, the bit of the byte before it."""
    return bits << 1 | np.concatenate([[np.uint64(first)], bits[:-1] >> 63])


def _between(quotes: np.ndarray) -> np.ndarray:
    """The bytes from each opening quote up to its closing one."""
    inside = quotes.copy()
    for step in (1, 2, 4, 8, 16, 32):
        inside ^= inside << step
    is_open = np.bitwise_xor.accumulate(inside >> 63)[:-1]
    inside[1:] ^= -is_open
    return inside


def _are_even(marks: np.ndarray, ends: np.ndarray, each: int) -> bool:
    """Whether every line has so many marks."""
    places = np.flatnonzero(np.unpackbits(ends.view(np.uint8), bitorder="little").view(bool))
    words, later = places >> 6, ~np.uint64(0) << (places & 63).astype(np.uint64)
    so_far = np.cumsum(np.bitwise_count(marks))[words] - np.bitwise_count(marks[words] & later)
    return bool((np.diff(so_far, prepend=np.uint64(0)) == each).all())
