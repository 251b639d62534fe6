"""Some rows of an input as text, by which its columns are chosen."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from math import isfinite

import numpy as np

from segmentry.engines.duckdb import DuckDB
from segmentry.reading.dates import any_date
from segmentry.reading.format_inference import MISSING, tidied
from segmentry.reading.numbers import any_number
from segmentry.sql.casts import SPACES

_MOST_ROWS, _MOST_CELLS = 5_000, 200_000
_MOSTLY = 0.8
_BLANK = frozenset(MISSING)

Rows = Sequence[Sequence[str | None]]


@dataclass(frozen=True, eq=False)
class Sampled:
    """A column's header and some cells. What they hold is worked out when it is asked for."""

    header: str
    raw: Sequence[str | None]
    local: DuckDB
    edges: Sequence[int] = ()
    """The rows next to others that were left out."""

    @cached_property
    def texts(self) -> list[str | None]:
        """Trimmed, with None for an empty cell or a word for one."""
        trimmed = ((cell or "").strip(SPACES) for cell in self.raw)
        return [None if text.lower() in _BLANK else text for text in trimmed]

    @cached_property
    def cut_values(self) -> frozenset[str | None]:
        """Those, such as an order's id, whose adjoining rows may have been left out."""
        return frozenset(self.texts[at] for at in self.edges)

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.texts))

    @cached_property
    def distinct(self) -> frozenset[str]:
        return frozenset(self.filled)

    @cached_property
    def numbers(self) -> list[float | None]:
        """Each cell as a number, with whichever decimal mark reads it."""
        with_digits = [text for text in self.distinct if re.search(r"\d", text)]
        values = {text: _plain_number(text) for text in with_digits}
        # Only a short run of letters can be a currency.
        unread = [t for t, v in values.items() if v is None and not re.search(r"[A-Za-z]{4}|:", t)]
        values |= self._parsed(unread, lambda mark: any_number("v", mark, "real"), "point", "comma")
        return [values.get(text or "") for text in self.texts]

    @cached_property
    def days(self) -> list[object]:
        """For each cell that is a date, a value that stands for its day."""
        iso = {text: text[:10] for text in self.distinct if re.match(r"\d{4}-\d\d-\d\d", text)}
        unread = [text for text in self.distinct if text not in iso and re.search(r"\d\d", text)]
        orders = ("day_first", "month_first", "year_first")
        values = {**iso, **self._parsed(unread, lambda order: any_date("v", order), *orders)}
        return [values.get(text or "") for text in self.texts]

    @cached_property
    def holds_numbers(self) -> bool:
        return self._mostly(self.numbers)

    @cached_property
    def holds_dates(self) -> bool:
        return self._mostly(self.days)

    def share(self, pattern: str) -> float:
        """Of the filled cells, those in which a regular expression finds something."""
        finds = re.compile(pattern).search
        return sum(1 for text in self.filled if finds(text)) / max(len(self.filled), 1)

    def _mostly(self, values: Sequence[object]) -> bool:
        return sum(value is not None for value in values) > _MOSTLY * len(self.filled)

    def _parsed(
        self, texts: list[str], parse: Callable[[str], str], *ways: str
    ) -> dict[str, float | None]:
        if not texts:
            return {}
        self.local.connection.register("previewed", {"raw": np.array(texts, dtype=object)})
        cells = f"SELECT raw, {tidied('CAST(raw AS STRING)')} AS v FROM previewed"
        found = self.local.rows(
            f"SELECT raw, coalesce({', '.join(map(parse, ways))}) FROM ({cells})"
        )
        self.local.connection.unregister("previewed")
        return dict(found)


@dataclass(frozen=True)
class Preview:
    columns: Sequence[Sampled]
    is_whole: bool
    """The input has no other rows."""

    @classmethod
    def of(
        cls, local: DuckDB, headers: Sequence[str], first_rows: Callable[[int], Rows]
    ) -> "Preview":
        return cls.of_runs(local, headers, [first_rows(preview_rows(headers))])

    @classmethod
    def of_runs(cls, local: DuckDB, headers: Sequence[str], runs: Sequence[Rows]) -> "Preview":
        """Each run is of rows that adjoin in the input."""
        rows = list(chain(*runs))
        cuts = [end for end in accumulate(map(len, runs)) if 0 < end < len(rows)]
        edges = [at for cut in cuts for at in (cut - 1, cut)]
        cells = list(zip(*rows, strict=True)) or [()] * len(headers)
        columns = [Sampled(h, raw, local, edges) for h, raw in zip(headers, cells, strict=True)]
        return cls(columns, len(runs) == 1 and len(rows) < preview_rows(headers))

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]


def preview_rows(headers: Sequence[str]) -> int:
    return min(_MOST_ROWS, _MOST_CELLS // len(headers))


def _plain_number(text: str) -> float | None:
    try:
        return value if "_" not in text and isfinite(value := float(text)) else None
    except ValueError:
        return None
