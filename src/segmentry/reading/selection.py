"""Which of the tables in a folder, an archive or a workbook hold the records."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from statistics import mode

from segmentry.engines.duckdb import DuckDB
from segmentry.language import t
from segmentry.questions import Choice, Question
from segmentry.reading.dates import MONTH_NAME
from segmentry.reading.inputs import InputFile
from segmentry.reading.layout import FIRST_ROWS, VALUE, mask
from segmentry.reading.request import ReadOptions, Request
from segmentry.reading.roles import recogniser
from segmentry.reading.sampling import first_rows
from segmentry.reading.source import Source
from segmentry.reading.workbooks import EVERY_SHEET
from segmentry.sql.parsing import parse, simplified

_PERIOD = rf"(?i)\d+|[一二三四五六七八九十上下]+|(?<![a-z]){MONTH_NAME}"
_WAYS = {"in_order": "read_in_order", "by_header": "read_by_header", "no": "read_no"}
_SMALL = 0.05
"""Of the rows of the largest table. One with fewer, and other columns, is a summary or a key."""


@dataclass(frozen=True)
class Candidate:
    source: Source
    file: InputFile


def select(
    local: DuckDB, candidates: Sequence[Candidate], request: Request, options: ReadOptions
) -> tuple[list[Source], list[Question]]:
    """The sources to read, and the questions about those that could go either way."""
    if len(candidates) == 1:
        return [candidates[0].source], []
    selection = _Selection(local, request, options)
    kept = []
    for file, group in groupby(candidates, lambda candidate: candidate.file):
        sources = [candidate.source for candidate in group]
        kept += [Candidate(source, file) for source in selection.sheets(file, sources)]
    return selection.related(kept), selection.questions


class _Selection:
    def __init__(self, local: DuckDB, request: Request, options: ReadOptions) -> None:
        self.local, self.request, self.options = local, request, options
        self.questions: list[Question] = []
        alone = replace(request, extras={}, optional_columns={}, hints={})
        self.recognisers = {
            name: recogniser(
                replace(alone, roles={name: role}),
                {name: options.columns.get(name) or request.hints.get(name, "")},
            )
            for name, role in request.roles.items()
        }

    def sheets(self, file: InputFile, sheets: list[Source]) -> list[Source]:
        """A workbook's sheets with records. Several are one table only if they are a series."""
        if len(sheets) == 1:
            return sheets
        kept = self.related([Candidate(s, replace(file, is_named=False)) for s in sheets])
        # A sheet that has taken the headers of another has been decided on already.
        own = [source for source in kept if source in sheets]
        names = [str(source.sheet) for source in own]
        is_series = len({re.sub(_PERIOD, "9", name) for name in names}) == 1
        chosen = self.options.sheet or self.options.answers.get("sheet")
        if len(own) < 2 or chosen == EVERY_SHEET:
            return kept
        if chosen in names:
            return [own[names.index(chosen)]]
        if is_series and not self.request.numbered:
            return kept
        own.sort(key=lambda source: -self._rows(source))
        choices = [
            Choice("one_sheet", {"sheet": s.sheet}, {"sheet": s.sheet, "rows": self._rows(s)})
            for s in own
        ]
        choices.append(Choice("every_sheet", {"sheet": EVERY_SHEET}))
        evidence = {"sheets": names, "file": file.name}
        self.questions.append(Question("ambiguous_sheet", evidence, tuple(choices)))
        return own[:1]

    def related(self, candidates: Sequence[Candidate]) -> list[Source]:
        """The likeliest table of records, and those that hold more of the same."""
        pool = [c.source for c in candidates if c.file.is_named] or [c.source for c in candidates]
        main = pool[0]
        if any(source.headers != main.headers for source in pool):
            main = max(pool, key=self._likelihood)
        kept = [self._beside(main, each.source, each.file.is_named) for each in candidates]
        return [source for source in kept if source]

    def _beside(self, main: Source, other: Source, is_named: bool) -> Source | None:
        """`other` as it is to be read, or None if it is no part of the records."""
        if other.headers == main.headers:
            return other
        is_as_wide = len(other.headers) == len(main.headers)
        in_order = replace(other, headers=main.headers)
        if _has_no_header(other) and is_as_wide and self._masks(main) == self._masks(other):
            note = t("{file} has the columns of {main}.", file=_short(other), main=_short(main))
            return replace(in_order, notes=(*other.notes, note))
        shared = len(_names(main) & _names(other)) / len(_names(main) | _names(other))
        needed = self._roles(main) & self.request.needed
        lacking = needed - self._roles(other)
        is_table = self.request.everything or not needed
        if is_named or (shared > 0.5 if is_table else not lacking and len(needed) > 2):
            return other
        is_small = self._rows(other) < _SMALL * self._rows(main)
        if is_table:
            is_doubtful = not is_small and self._has_numbers(other)
        else:
            has_dates = any(self.request.roles[r].kind == "date" for r in needed - lacking)
            is_doubtful = shared >= 0.5 or (has_dates and len(lacking) < 2 and not is_small)
        if not (is_doubtful or (_has_no_header(other) and is_as_wide)):
            return None
        if is_table and other.sheet:
            return other  # `sheets` asks which of them is the table
        return self._as_answered(main, other, in_order if is_as_wide else None)

    def _as_answered(self, main: Source, other: Source, in_order: Source | None) -> Source | None:
        key = f"read.{other.sheet or _short(other)}"
        ways = {"in_order": in_order, "by_header": other, "no": None}
        if not in_order:
            del ways["in_order"]
        if (answer := self.options.answers.get(key)) in ways:
            return ways[answer]
        evidence = {
            "other": other.name,
            "main": main.name,
            "rows": self._rows(other),
            "headers": [h for h in other.headers if simplified(h) not in _names(main)] or ["-"],
        }
        choices = tuple(Choice(_WAYS[way], {"answers": {key: way}}) for way in ways)
        self.questions.append(Question("other_table", evidence, choices))
        return None

    def _roles(self, source: Source) -> set[str]:
        """The roles that its headers name. Those that a formula can make count as well."""
        named = {r for r, knows in self.recognisers.items() if any(map(knows, source.headers))}
        for name, role in self.request.roles.items():
            if role.formula and named >= set(parts := parse(role.formula).names):
                named = named - set(parts) | {name}
        return named

    def _likelihood(self, source: Source) -> tuple[int, bool, bool, int]:
        roles = 0 if self.request.everything else len(self._roles(source) & self.request.needed)
        return roles, self._has_numbers(source), not _has_no_header(source), self._rows(source)

    def _rows(self, source: Source) -> int:
        """For a text file, an estimate from its size: a bad line would stop a count."""
        if source.file:
            lengths = [len(text.encode()) for _, text in islice(source.file.lines(), FIRST_ROWS)]
            return source.file.path.stat().st_size * len(lengths) // sum(lengths) - 1
        return int(self.local.rows(f"SELECT count(*) FROM {source.sql}")[0][0])

    def _masks(self, source: Source) -> list[str]:
        """The commonest pattern of each column's values, with a for a word and 9 for a number."""
        rows = first_rows(self.local, source, FIRST_ROWS)
        patterns = (
            [re.sub(r"[^\W\d]+", "a", mask(cell or "")).replace("9.9", "9") for cell in column]
            for column in zip(*rows, strict=True)
        )
        return [mode(column) for column in patterns]

    def _has_numbers(self, source: Source) -> bool:
        return len(source.headers) > 1 and any(map(VALUE.fullmatch, self._masks(source)))


def _has_no_header(source: Source) -> bool:
    return source.headers[0] == "column_1"


def _names(source: Source) -> set[str]:
    return set(map(simplified, source.headers))


def _short(source: Source) -> str:
    return Path(source.name).name
