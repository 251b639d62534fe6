"""A sample of each segment's members, on which candidates for its name are tried."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.engines.protocol import Engine
from segmentry.features.sampling import draw_limit
from segmentry.segments.assignment import Assignment, drawn_by_segment
from segmentry.segments.profile import Profiles
from segmentry.sql.dialect import double
from segmentry.study.settings import LEAST_TRUE

ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Piece:
    """A part of a name, with what it claims."""

    words: str
    condition: str = ""
    says: str = ""
    met: ndarray | None = None
    """Whether each sampled member meets the condition."""
    always: bool = False
    feature: str | None = None
    """What it describes, unless it comes from a naming rule."""


@dataclass(frozen=True, eq=False)
class Members:
    size: int
    """Of the whole segment, of which the columns may hold a part."""
    rows: int
    columns: dict[str, ndarray]
    tests: dict[str, ndarray]
    """Whether each member meets each of the conditions that were sampled."""

    def meeting(self, pieces: Iterable[Piece]) -> ndarray:
        met = [piece.met for piece in pieces if piece.met is not None]
        return np.all([np.ones(self.rows, bool), *met], axis=0)

    def share(self, pieces: Iterable[Piece]) -> float:
        """Of those who meet every piece."""
        return int(self.meeting(pieces).sum()) / max(self.rows, 1)

    def bear_out(self, pieces: Iterable[Piece]) -> bool:
        """Whether enough meet every piece. A sample must clear the limit by 4 standard errors."""
        error = math.sqrt(LEAST_TRUE * (1 - LEAST_TRUE) / max(self.rows, 1))
        return self.share(pieces) >= LEAST_TRUE + (4 * error if self.rows < self.size else 0)

    def known(self, feature: str) -> ndarray:
        values = self.columns[feature]
        return values[~np.isnan(values)]

    def spread(self, feature: str) -> float:
        """The width of the middle 80%."""
        known = self.known(feature)
        return float(np.ptp(np.percentile(known, [10, 90]))) if len(known) else 0.0


def sample_everyone(
    engine: Engine, assignment: Assignment, profiles: Profiles, numbers: Sequence[str]
) -> Members:
    """The same customers as `sample_members` takes for everyone, with numeric features only."""
    if not numbers:
        return Members(profiles.everyone.customers, 0, {}, {})
    size = profiles.everyone.customers
    listed = ", ".join(f"{double(engine.dialect.name(n))} AS __v{i}" for i, n in enumerate(numbers))
    columns = engine.columns(
        f"SELECT {listed} FROM {assignment.table} placed WHERE __draw < {draw_limit(size, ROWS)}"
    )
    return Members(
        size, len(columns["__v0"]), dict(zip(numbers, columns.values(), strict=True)), {}
    )


def sample_members(
    engine: Engine,
    assignment: Assignment,
    profiles: Profiles,
    features: Sequence[str],
    tests: dict[str, str] | None = None,
) -> tuple[dict[int, Members], Members]:
    """Each segment's members, and everyone. `tests` are further columns, as SQL conditions."""
    name, size = engine.dialect.name, profiles.everyone.customers
    tests = tests or {}
    columns = [name(n) if assignment.kinds[n] == "text" else double(name(n)) for n in features]
    columns += [f"coalesce({sql}, FALSE)" for sql in tests.values()]
    listed = "".join(f", {sql} AS __v{i}" for i, sql in enumerate(columns))
    drawn = drawn_by_segment(
        {i: draw_limit(own.customers, ROWS) for i, own in profiles.segments.items()}
    )
    segments, draws, *values = engine.columns(
        f"SELECT __segment, __draw{listed} FROM {assignment.table} placed WHERE {drawn}"
    ).values()

    def members(chosen: ndarray, size: int) -> Members:
        rows = np.flatnonzero(chosen)
        own = iter([column[rows] for column in values])
        return Members(
            size, len(rows), {n: next(own) for n in features}, {n: next(own) for n in tests}
        )

    by_segment = {i: members(segments == i, own.customers) for i, own in profiles.segments.items()}
    return by_segment, members(draws < draw_limit(size, ROWS), size)
