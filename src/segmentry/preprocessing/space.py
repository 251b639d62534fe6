"""The preparation that a model stores, and the one place where it is applied: as SQL."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from numpy import ndarray
from pydantic import Field, model_validator

from segmentry.errors import SegmentryError
from segmentry.sql.dialect import Dialect, Kind, added_up, case, double, lowered, real
from segmentry.sql.expressions import Scope
from segmentry.study.settings import Expression, Name, Settings

GRID = 2.0**-20
"""Points are rounded to this, so that sums of them are exact in any order."""


Pair = tuple[float, float]
PLAIN_PRIOR = (0.5, 1.0)


class Axis(Settings):
    """One number from one feature: fill if missing, clip, log or root, map, centre and divide."""

    feature: Name
    method: str
    fill: float | str
    level: str | None = None
    """For a category, the level that this axis marks with 1."""
    per: Name | None = None
    """For a rate, the feature that it is a share of. All that follows applies to `measured`."""
    prior: Pair = PLAIN_PRIOR
    """The events, and the amount of `per`, that are added to each customer's own."""
    clip: Pair | None = None
    log: bool = False
    root: bool = False
    resolution: Annotated[float, Field(gt=0)] = 1.0
    knots: list[Pair] = []
    steps: bool = False
    centre: float = 0.0
    spread: float = 1.0
    fence: Pair | None = None
    """Values outside it are outliers."""

    def sql(self, dialect: Dialect, column: str) -> str:
        if self.level is not None:
            filled = dialect.lower(f"coalesce({column}, {dialect.text(str(self.fill))})")
            return f"CASE WHEN {filled} = {dialect.text(lowered(self.level))} THEN 1e0 ELSE 0e0 END"
        curve = "sqrt" if self.method == "share" else "ln"
        value = measured(dialect, column, self.per, self.prior, curve)
        value = f"coalesce({value}, {real(float(self.fill))})"
        if self.clip:
            value = f"least(greatest({value}, {real(self.clip[0])}), {real(self.clip[1])})"
        if self.log:
            value = f"ln(1e0 + {value} / {real(self.resolution)})"
        if self.root:
            value = f"sqrt({value})"
        if self.knots:
            value = self._mapped(value)
        return f"({value} - {real(self.centre)}) / {real(self.spread)}"

    def _mapped(self, value: str) -> str:
        (first, start), (_, end) = self.knots[0], self.knots[-1]
        branches = [(f"{value} < {real(first)}", real(start))]
        for (a, low), (b, high) in pairwise(self.knots):
            rise = (
                "" if self.steps else f" + ({value} - {real(a)}) * {real((high - low) / (b - a))}"
            )
            branches.append((f"{value} < {real(b)}", real(low) + rise))
        return case(branches, real(end))

    @model_validator(mode="after")
    def _computable(self) -> Self:
        rising = all(a[0] < b[0] for a, b in pairwise(self.knots))
        loggable = not (self.log or self.root) or (self.clip is not None and min(self.clip) >= 0)
        sound = self.spread and rising and loggable and min(self.prior) > 0
        if not sound or (self.level is None) == isinstance(self.fill, str):
            raise SegmentryError("damaged_scaling")
        return self


class LinearCombination(Settings):
    """A weighted sum of axes, each given by its index."""

    name: str
    terms: Annotated[list[tuple[int, float]], Field(min_length=1)]
    offset: float = 0.0

    def sql(self) -> str:
        terms = [
            f"__a{axis}" if weight == 1 else f"__a{axis} * {real(weight)}"
            for axis, weight in self.terms
        ]
        return f"({added_up([*terms, real(self.offset)] if self.offset else terms)})"


def combination_matrix(combinations: list[LinearCombination], axes: int) -> ndarray:
    """The weights, as (axes, combinations)."""
    matrix = np.zeros((axes, len(combinations)))
    for column, combination in enumerate(combinations):
        for axis, weight in combination.terms:
            matrix[axis, column] = weight
    return matrix


class Boundary(Settings):
    """A condition on a customer. No cluster has members on both sides of it."""

    when: Expression
    kinds: dict[Name, Kind]
    """Of the features and scores that it reads."""
    lists: dict[Name, list[str]] = {}

    def sql(self, dialect: Dialect) -> str:
        return Scope.of(dialect, self.kinds, self.lists).condition(self.when)


class Space(Settings):
    axes: Annotated[list[Axis], Field(min_length=1, max_length=2_000)]
    weights: dict[str, float]
    """Each feature's w in d² = Σ w(x − y)²."""
    coordinates: Annotated[list[LinearCombination], Field(min_length=1, max_length=2_000)]
    scores: list[LinearCombination] = []
    grid: Annotated[float, Field(gt=0)] = GRID
    boundaries: Annotated[list[Boundary], Field(max_length=3)] = []

    @model_validator(mode="after")
    def _linked(self) -> Self:
        combinations = [*self.coordinates, *self.scores]
        if any(
            not 0 <= axis < len(self.axes)
            for combination in combinations
            for axis, _ in combination.terms
        ):
            raise SegmentryError("damaged_scaling")
        return self

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(axis.feature for axis in self.axes))

    @property
    def needs(self) -> list[str]:
        """The features that `sql` reads."""
        scores = {score.name for score in self.scores}
        tested = [name for b in self.boundaries for name in b.kinds if name not in scores]
        bases = [axis.per for axis in self.axes if axis.per]
        return list(dict.fromkeys([*self.features, *bases, *tested]))

    def side(self, dialect: Dialect) -> str:
        """SQL over the rows of `sql`: a number with a bit for each condition that holds."""
        bits = [case([(b.sql(dialect), str(2**i))], "0") for i, b in enumerate(self.boundaries)]
        return f"({' + '.join(bits) or '0'})"

    def matrix(self) -> ndarray:
        return combination_matrix(self.coordinates, len(self.axes))

    @property
    def point(self) -> list[str]:
        """The columns that `sql` adds for the coordinates."""
        return [f"__x{i}" for i in range(len(self.coordinates))]

    def sql(self, dialect: Dialect, source: str, inputs: Mapping[str, str]) -> str:
        """The rows of `source`, with their coordinates and scores added."""
        step = real(self.grid)
        added = [
            f"{double(f'floor({combination.sql()} / {step} + 0.5e0)')} * {step} AS {column}"
            for combination, column in zip(self.coordinates, self.point, strict=True)
        ]
        added += [f"{score.sql()} AS {dialect.name(score.name)}" for score in self.scores]
        listed = ",\n  ".join(added)
        return (
            f"SELECT *,\n  {listed}\nFROM ({axes_sql(dialect, self.axes, source, inputs)}) scaled"
        )

    def beyond(self, dialect: Dialect, limits: str) -> str:
        """SQL that is true where a feature lies outside its `clip`, or its `fence`."""
        tests = [
            f"{measured(dialect, dialect.name(axis.feature), axis.per, axis.prior)}"
            f" NOT BETWEEN {real(pair[0])} AND {real(pair[1])}"
            for axis in self.axes
            if (pair := getattr(axis, limits))
        ]
        return f"coalesce({' OR '.join(tests)}, FALSE)" if tests else "FALSE"


def measured(dialect: Dialect, column: str, per: str | None, prior: Pair, curve: str = "ln") -> str:
    """A feature as a double. A rate gets its `prior` added, so that zero has a logarithm."""
    if per is None:
        return double(column)
    rate, whole = double(column), double(dialect.name(per))
    smoothed = f"({rate} * {whole} + {real(prior[0])}) / ({whole} + {real(prior[1])})"
    return f"CASE WHEN {rate} >= 0 AND {whole} >= 0 THEN {curve}({smoothed}) END"


def axes_sql(dialect: Dialect, axes: list[Axis], source: str, inputs: Mapping[str, str]) -> str:
    """The rows of `source`, with the axes added as `__a0`, `__a1`..."""
    added = ",\n  ".join(
        f"{axis.sql(dialect, dialect.name(inputs.get(axis.feature, axis.feature)))} AS __a{i}"
        for i, axis in enumerate(axes)
    )
    return f"SELECT *,\n  {added}\nFROM {source} customers"
