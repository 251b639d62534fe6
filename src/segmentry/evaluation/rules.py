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
    options: list[Condition]
    passes: ndarray
    """(options, codes): whether a row with that code meets that condition."""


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
    found = {i: _search(columns, mass * (segments == i), mass) for i in sizes}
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
    gap = 2 * len(edges) + 1
    codes[np.isnan(values)] = gap
    every, on = np.arange(gap + 1), 2 * np.arange(len(edges))[:, None] + 1
    options = [Condition(feature, "<=", edge) for edge in edges.tolist()]
    options += [Condition(feature, ">=", edge) for edge in edges.tolist()]
    return _Column(codes, options, np.vstack([every <= on, (every >= on) & (every < gap)]))


def _levels(feature: str, values: ndarray, levels: list[str]) -> _Column:
    index = {level.lower(): i for i, level in enumerate(levels)}
    codes = np.array([index.get(value and value.lower(), len(levels)) for value in values])
    options = [Condition(feature, "=", level) for level in levels]
    return _Column(codes, options, np.eye(len(levels), len(levels) + 1, dtype=bool))


def _search(columns: list[_Column], inside: ndarray, mass: ndarray) -> list[Condition]:
    """Add the condition that raises the F score most, and then choose each earlier one again."""
    chosen: list[tuple[int, int]] = []

    size = inside.sum()

    @cache
    def best(given: frozenset[tuple[int, int]]) -> tuple[float, int, int]:
        """The F score, column and option of the best condition to add to those given."""
        met = np.ones(len(mass), bool)
        for index, option in given:
            met &= columns[index].passes[option][columns[index].codes]
        groups = [(np.flatnonzero(met & (w > 0)), w) for w in (inside, mass)]
        groups, found = [(rows, w[rows]) for rows, w in groups], []
        for index, column in enumerate(columns):
            if column.options:
                passes = column.passes.astype(float)
                right, every = (
                    passes @ np.bincount(column.codes[rows], w, passes.shape[1])
                    for rows, w in groups
                )
                scores = (2 * right / np.maximum(every + size, 1e-9)).round(9)
                found.append((float(scores.max()), index, int(scores.argmax())))
        return max(found, default=(0.0, 0, 0))

    score = 0.0
    while len(chosen) < MOST_CONDITIONS:
        better, *pick = best(frozenset(chosen))
        trial = [*chosen, (pick[0], pick[1])]
        for at in range(len(chosen)):
            better, *pick = best(frozenset(trial[:at] + trial[at + 1 :]))
            trial[at] = pick[0], pick[1]
        if better < score + LEAST_GAIN:
            break
        chosen, score = trial, better
    return [
        columns[column].options[option]
        for column, option in sorted(chosen, key=lambda c: (c[0], -c[1]))
    ]
