"""A short rule for each segment, in real units, with how well it matches the segment."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy import ndarray

from segmentry.evaluation.subject import Subject
from segmentry.features.sampling import draw_limit
from segmentry.segments.assignment import drawn_by_segment
from segmentry.sql.dialect import Dialect, double, lowered, real

MOST_SEGMENTS = 50
ROWS_PER_SEGMENT = 2_000
MOST_CONDITIONS = 4
LEAST_GAIN = 0.02
"""What a further condition must add to the F score to be worth reading."""


@dataclass(frozen=True)
class Condition:
    feature: str
    test: Literal["<=", ">=", "="]
    value: float | str

    def sql(self, dialect: Dialect) -> str:
        column = dialect.name(self.feature)
        if isinstance(self.value, str):
            return f"{dialect.lower(column)} = {dialect.text(lowered(self.value))}"
        return f"{double(column)} {self.test} {real(self.value)}"


@dataclass(frozen=True)
class Rule:
    conditions: list[Condition]
    precision: float
    """Of the customers who meet the rule, the share in the segment."""
    coverage: float
    """Of the segment, the share who meet the rule."""


@dataclass(frozen=True)
class _Column:
    """A feature's rows as codes, and the conditions that can be put on it."""

    codes: ndarray
    width: int
    """The number of codes."""
    options: list[Condition]
    ranges: list[tuple[int, int]]
    """For each option, the first code that meets it and the one after the last."""


class _Options:
    """The conditions on all features, whose codes are laid end to end to be counted at once."""

    def __init__(self, columns: list[_Column]) -> None:
        starts = np.cumsum([0, *(column.width for column in columns)])
        self.width = int(starts[-1])
        self.codes = np.stack([column.codes for column in columns], axis=1) + starts[:-1]
        self.conditions = [option for column in columns for option in column.options]
        self.column = np.repeat(np.arange(len(columns)), [len(c.options) for c in columns])
        ranges = np.array([ends for column in columns for ends in column.ranges], int)
        self.first, self.stop = ranges.reshape(-1, 2).T + starts[self.column]

    def met(self, option: int) -> ndarray:
        """Whether each row meets an option."""
        codes = self.codes[:, self.column[option]]
        return (codes >= self.first[option]) & (codes < self.stop[option])

    def weights(self, rows: ndarray, mass: ndarray) -> ndarray:
        """For each option, the weight of those among the `rows` that meet it."""
        codes = self.codes[rows]
        by_code = np.bincount(codes.ravel(), np.repeat(mass[rows], codes.shape[1]), self.width)
        below = np.append(0, by_code.cumsum())
        return below[self.stop] - below[self.first]


def find_rules(subject: Subject) -> dict[int, Rule]:
    """Rules are searched on a sample of each segment, then measured on every customer."""
    if not 1 < len(subject.model.segments) <= MOST_SEGMENTS:
        return {}
    engine, weights = subject.engine, subject.model.space.weights
    features = subject.study.cluster_on or [name for name, weight in weights.items() if weight]
    sizes = {i: own.customers for i, own in subject.profiles.segments.items() if own.customers}
    kinds, table, name = subject.kinds, subject.table, engine.dialect.name
    drawn = drawn_by_segment({i: draw_limit(n, ROWS_PER_SEGMENT) for i, n in sizes.items()})
    listed = "".join(
        f", {name(n) if kinds[n] == 'text' else double(name(n))} AS __v{i}"
        for i, n in enumerate(features)
    )
    segments, *values = engine.columns(
        f"SELECT __segment{listed} FROM {table} placed WHERE {drawn}"
        f" ORDER BY {subject.customers.order}"
    ).values()
    mass = np.zeros(len(segments))
    for i, size in sizes.items():
        mass[segments == i] = size / max(int(np.sum(segments == i)), 1)
    levels = subject.profiles.everyone.categories
    columns = [
        _levels(feature, column, list(levels[feature]))
        if feature in levels
        else _thresholds(feature, column)
        for feature, column in zip(features, values, strict=True)
    ]
    options = _Options(columns) if any(column.options for column in columns) else None
    found = {i: _search(options, segments == i, mass) if options else [] for i in sizes}
    tests = {i: " AND ".join(c.sql(engine.dialect) for c in found[i]) or "TRUE" for i in found}
    counts = ", ".join(
        f"count(CASE WHEN {test} THEN 1 END),"
        f" count(CASE WHEN __segment = {i} AND {test} THEN 1 END)"
        for i, test in tests.items()
    )
    (measured,) = engine.rows(f"SELECT {counts} FROM {table} placed")
    return {
        i: Rule(found[i], right / max(met, 1), right / sizes[i])
        for i, met, right in zip(found, measured[::2], measured[1::2], strict=True)
    }


def _thresholds(feature: str, values: ndarray) -> _Column:
    """Round values at even percentiles. An odd code lies on one, and an even code between two."""
    known = np.sort(values[~np.isnan(values)])
    spots = (
        known[np.rint(np.linspace(0, 1, 81) * (len(known) - 1)).astype(int)]
        if len(known)
        else known
    )
    digits = 3 if len(known) and np.ptp(spots[2:-2]) < np.abs(spots[40]) else 2
    edges = np.unique([float(f"{value:.{digits}g}") for value in spots])
    below = np.searchsorted(edges, values)
    codes = 2 * below + (np.append(edges, np.nan)[below] == values)
    missing = 2 * len(edges) + 1
    codes[np.isnan(values)] = missing
    options = [Condition(feature, "<=", edge) for edge in edges.tolist()]
    options += [Condition(feature, ">=", edge) for edge in edges.tolist()]
    on_edges = range(1, missing, 2)
    ranges = [(0, code + 1) for code in on_edges] + [(code, missing) for code in on_edges]
    return _Column(codes, missing + 1, options, ranges)


def _levels(feature: str, values: ndarray, levels: list[str]) -> _Column:
    index = {level.lower(): i for i, level in enumerate(levels)}
    codes = np.array([index.get(value and value.lower(), len(levels)) for value in values])
    options = [Condition(feature, "=", level) for level in levels]
    return _Column(codes, len(levels) + 1, options, [(i, i + 1) for i in range(len(levels))])


def _search(options: _Options, inside: ndarray, mass: ndarray) -> list[Condition]:
    """Add the condition that raises the F score most, and then choose each earlier one again."""
    size = mass[inside].sum()

    @cache
    def best(given: frozenset[int]) -> tuple[float, int]:
        """The F score of the best option to add to those given, and that option."""
        met = np.all([np.ones(len(mass), bool), *map(options.met, given)], axis=0)
        right, wrong = (options.weights(met & side, mass) for side in (inside, ~inside))
        scores = (2 * right / np.maximum(right + wrong + size, 1e-9)).round(9)
        tied = np.flatnonzero(scores == scores.max())
        return float(scores.max()), int(tied[options.column[tied].argmax()])

    chosen, score = list[int](), 0.0
    while len(chosen) < MOST_CONDITIONS:
        better, added = best(frozenset(chosen))
        trial = [*chosen, added]
        for at in range(len(chosen)):
            better, trial[at] = best(frozenset(trial[:at] + trial[at + 1 :]))
        if better < score + LEAST_GAIN:
            break
        chosen, score = trial, better
    return [options.conditions[i] for i in sorted(chosen, key=lambda i: (options.column[i], -i))]
