"""What each segment looks like, always in the features' own units."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy import ndarray

from segmentry.engines.protocol import Engine
from segmentry.features.customers import Customers
from segmentry.features.sampling import draw_limit
from segmentry.figures import LEAST_LEVEL
from segmentry.segments.assignment import drawn_by_segment
from segmentry.sql.dialect import Kind, double, fixed_point
from segmentry.study import Study

MOST_LEVELS_SHOWN = 15
LEAN_ROWS = 4_000


@dataclass(frozen=True)
class Spread:
    """A feature within one segment. It is all NaN where the segment has no value of it."""

    mean: float
    q1: float
    median: float
    q3: float
    rank: float
    """The share of all customers below the median, with ties counted as half."""
    z: float
    """The mean's distance from everyone's mean, in standard deviations."""
    lean: float
    """The chance that a member lies above a random customer: 0.5 is no different."""


UNKNOWN = Spread(*[math.nan] * 7)


@dataclass(frozen=True)
class Profile:
    customers: int
    revenue: Decimal
    outliers: int
    numbers: dict[str, Spread]
    categories: dict[str, dict[str, int]]
    """Customers at each level that is shown. The rest are pooled or empty."""

    @property
    def is_small(self) -> bool:
        """Whether its values could point to a person. Findings have NaN in their place."""
        return 0 < self.customers < LEAST_LEVEL


@dataclass(frozen=True)
class Profiles:
    segments: dict[int, Profile]
    everyone: Profile
    missing: dict[str, int]
    """The customers who have no value of each feature."""
    days: int | None = None
    """The length of the window that the features were measured over."""

    def compared(self, study: Study) -> list[str]:
        """The clustered numbers, and the scores."""
        return [name for name in [*study.clustered, *study.scores] if name in self.everyone.numbers]

    def above_average(self, name: str) -> list[int]:
        """The segments whose mean of a feature or score is above everyone's."""
        overall = self.everyone.numbers[name].mean
        return [i for i, own in self.segments.items() if own.numbers[name].mean > overall]


def profile(
    engine: Engine, customers: Customers, table: str, kinds: Mapping[str, Kind], ids: Sequence[int]
) -> Profiles:
    """Counts and means are exact. Quartiles come from a bounded sample of each segment."""
    name = engine.dialect.name
    numbers = {n: double(name(n)) for n, kind in kinds.items() if kind != "text"}
    totals, scales = _totals(engine, table, kinds, numbers)
    sizes = {i: totals[i].customers if i in totals else 0 for i in ids}
    drawn = drawn_by_segment({i: draw_limit(size) for i, size in sizes.items()})
    listed = "".join(f", {sql} AS __v{i}" for i, sql in enumerate(numbers.values()))
    segments, draws, *values = engine.columns(
        f"SELECT __segment, __draw{listed} FROM {table} WHERE {drawn}"
    ).values()
    sample = dict(zip(numbers, values, strict=True))
    levels = _levels(engine, table, [n for n, kind in kinds.items() if kind == "text"])

    def mean(feature: str, among: Iterable[int]) -> float:
        own = [totals[i] for i in among if i in totals]
        count, total = sum(x.counts[feature] for x in own), sum(x.sums[feature] for x in own)
        return total / count / scales[feature] if count else math.nan

    overall = np.flatnonzero(draws < draw_limit(customers.size))
    pools = {n: _Pool(_known(sample[n][overall]), mean(n, totals)) for n in numbers}

    def of(among: Sequence[int], known: Mapping[str, ndarray]) -> Profile:
        own = [totals[i] for i in among if i in totals]
        return Profile(
            sum(x.customers for x in own),
            Decimal(sum(x.revenue for x in own)),
            sum(x.outliers for x in own),
            {n: pools[n].spread(known[n], mean(n, among)) for n in numbers},
            {
                n: {level: sum(by_id.get(i, 0) for i in among) for level, by_id in found.items()}
                for n, found in levels.items()
            },
        )

    members = {i: np.flatnonzero(segments == i) for i in ids}
    return Profiles(
        {i: of([i], {n: _known(sample[n][members[i]]) for n in numbers}) for i in ids},
        of(list(totals), {n: pool.values for n, pool in pools.items()}),
        {n: customers.size - sum(x.counts[n] for x in totals.values()) for n in kinds},
    )


@dataclass(frozen=True)
class _Totals:
    """Of one segment."""

    customers: int
    revenue: Decimal
    outliers: int
    counts: dict[str, int]
    """The members who have a value of each feature."""
    sums: dict[str, int]
    """Of each number, in fixed point."""


def _totals(
    engine: Engine, table: str, kinds: Mapping[str, Kind], numbers: Mapping[str, str]
) -> tuple[dict[int, _Totals], dict[str, float]]:
    """The totals of each segment that has members, and the scale of each number's sum."""
    reach = ", ".join(f"max(abs({sql}))" for sql in numbers.values())
    largest = engine.rows(f"SELECT {reach} FROM {table}")[0] if numbers else ()
    scales = {
        name: 2.0 ** min(52 - math.frexp(value or 1)[1], 1000)
        for name, value in zip(numbers, largest, strict=True)
    }
    measures = [f"count({engine.dialect.name(name)})" for name in kinds]
    measures += [
        f"sum(CAST({fixed_point(sql, scales[name])} AS DECIMAL(18, 0)))"
        for name, sql in numbers.items()
    ]
    totals = {}
    for i, size, revenue, outliers, *rest in engine.rows(
        "SELECT __segment, count(*), sum(__revenue), count(CASE WHEN __outlier THEN 1 END),"
        f" {', '.join(measures)} FROM {table} GROUP BY __segment"
    ):
        figures = (int(figure or 0) for figure in rest)
        counts = {name: next(figures) for name in kinds}
        sums = {name: next(figures) for name in numbers}
        totals[i] = _Totals(size, Decimal(revenue or 0), outliers, counts, sums)
    return totals, scales


def _known(values: ndarray) -> ndarray:
    return np.sort(values[~np.isnan(values)])


@dataclass(frozen=True)
class _Pool:
    """Everyone's sample of a feature, sorted, and their exact mean."""

    values: ndarray
    mean: float

    @cached_property
    def sd(self) -> float:
        return float(self.values.std())

    def spread(self, own: ndarray, mean: float) -> Spread:
        """Of a group with this sorted sample and this mean."""
        if not len(own) or not len(self.values):
            return UNKNOWN
        q1, median, q3 = np.percentile(own, [25, 50, 75]).tolist()
        z = (mean - self.mean) / self.sd if self.sd else 0.0
        lean = self._rank(own[:: len(own) // LEAN_ROWS + 1])
        return Spread(mean, q1, median, q3, self._rank(np.array([median])), z, lean)

    def _rank(self, values: ndarray) -> float:
        """The mean share of everyone below each value, with ties counted as half."""
        below, through = (self.values.searchsorted(values, side) for side in ("left", "right"))
        return int((below + through).sum()) / len(values) / 2 / len(self.values)


def _levels(
    engine: Engine, table: str, names: Sequence[str]
) -> dict[str, dict[str, dict[int, int]]]:
    """Each column's commonest levels, with their customers by segment. Case makes no level."""
    found: dict[str, dict[str, dict[int, int]]] = {name: {} for name in names}
    if not names:
        return found
    aliases = {f"__v{i}": name for i, name in enumerate(names)}
    listed = ", ".join(f"{engine.dialect.name(name)} AS {alias}" for alias, name in aliases.items())
    counts = (
        "SELECT __column, lower(__value) AS __level, __segment, min(__value) AS __own_spelling,"
        f" count(*) AS __members FROM (SELECT __segment, {listed} FROM {table} placed) texts"
        f" UNPIVOT (__value FOR __column IN ({', '.join(aliases)}))"
        " GROUP BY __column, lower(__value), __segment"
    )
    per_level = "OVER (PARTITION BY __column, __level)"
    levels = (
        f"SELECT *, min(__own_spelling) {per_level} AS __spelling,"
        f" sum(__members) {per_level} AS __size FROM ({counts}) counts"
    )
    ranked = (
        "SELECT *, dense_rank() OVER (PARTITION BY __column ORDER BY __size DESC, __level)"
        f" AS __rank FROM ({levels}) levels WHERE __size >= {LEAST_LEVEL}"
    )
    for alias, level, segment, count in engine.rows(
        f"SELECT __column, __spelling, __segment, __members FROM ({ranked}) ranked"
        f" WHERE __rank <= {MOST_LEVELS_SHOWN} ORDER BY __size DESC, __spelling"
    ):
        found[aliases[alias]].setdefault(level, {})[segment] = count
    return found
