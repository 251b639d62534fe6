"""Ways to turn a customer's records into one value. A new measure is one function here.

Sums are decimal, so they are exact in any order, and division comes last, in doubles: the
engines' own decimal averages differ.
"""

from collections.abc import Callable
from dataclasses import dataclass

from segmentry.features.activity import BITS
from segmentry.sql.dialect import WIDE_DECIMAL, Dialect, Typed, double, exact, fixed_point
from segmentry.sql.functions import as_number

MICROS = 1_000_000
ONE_TRIP = 7
"""Records within so many days of the first may be the legs of one trip."""
SHORT_WINDOW = 6 * BITS
"""Up to so many days, a bit for each costs less than a distinct count."""


@dataclass(frozen=True)
class Measuring:
    """What a measure has to work with.

    It may also select from `customer_records`, and from `usable_records`, which are everybody's.
    """

    of: list[Typed]
    """The feature's `of` entries that these records have."""
    where: str
    day: str
    as_of: str
    days: int
    """The length of the window."""
    keys: str
    """The SQL list of the columns that identify a customer."""
    dialect: Dialect

    def only(self, sql: str) -> str:
        return sql if self.where == "TRUE" else f"CASE WHEN {self.where} THEN {sql} END"

    @property
    def number(self) -> str:
        """The first `of`, as an exact number."""
        return self.only(exact(as_number(self.of[0])))


@dataclass(frozen=True)
class Lookup:
    """A measure that needs a query of its own. Measures that have the same one share it."""

    sql: str
    column: str = "__value"
    """The DOUBLE that the query gives beside the keys."""


@dataclass(frozen=True)
class Distinct:
    """A count of the distinct values of some SQL. How best to count depends on the engine."""

    sql: str


Measured = Typed | Lookup | Distinct
Measure = Callable[[Measuring], Measured]
MEASURES: dict[str, Measure] = {}
NEEDS_NOTHING = {"count", "days_since_last", "days_since_first"}
RELATIVE = {"daily_share_mean", "daily_share_sd", "companions"}
"""Measures that depend on other customers' records too."""


def measure(function: Measure) -> Measure:
    MEASURES[function.__name__.rstrip("_")] = function
    return function


@measure
def count(m: Measuring) -> Typed:
    return Typed(_count(m), "number")


def _count(m: Measuring) -> str:
    return "count(*)" if m.where == "TRUE" else f"count({m.only('1')})"


@measure
def net_count(m: Measuring) -> Typed:
    """Records less refunds: each record whose `of` is negative takes another back."""
    sign = f"CASE WHEN {m.number} < 0 THEN -1 WHEN {m.number} >= 0 THEN 1 END"
    return Typed(f"greatest(coalesce(sum({sign}), 0), 0)", "number")


@measure
def distinct(m: Measuring) -> Typed | Distinct:
    """Distinct values of the first `of` that a record has, such as its order or else its day."""
    if m.of[0].is_unique:
        return Typed(_count(m), "number")
    if m.of[0].sql == m.day and m.days <= SHORT_WINDOW:
        return Typed(_distinct_days(m), "number")
    # Values are trimmed, so leading spaces keep an order 19800 apart from the day 19800.
    first, *others = (f"CAST({value.sql} AS STRING)" for value in m.of)
    spaced = "".join(f", '{' ' * i}' || {other}" for i, other in enumerate(others, 1))
    value = f"coalesce({first}{spaced})" if others else m.of[0].sql
    return Distinct(m.only(value))


def _distinct_days(m: Measuring) -> str:
    """Each day of the window is a bit in one of a few whole numbers."""
    age = f"CAST(({m.as_of} - 1) - {m.day} AS INTEGER)"
    word, place = m.dialect.quotient.format(age, BITS), f"({age} % {BITS})"

    def days_in(i: int) -> str:
        is_set = f"CAST(CAST({m.only(word)} = {i} AS INTEGER) AS BIGINT)"
        bits = f"coalesce(bit_or({m.dialect.shift.format(is_set, place)}), 0)"
        return m.dialect.bit_count.format(bits)

    return f"({' + '.join(map(days_in, range(-(-m.days // BITS))))})"


@measure
def sum_(m: Measuring) -> Typed:
    return Typed(double(f"coalesce(sum({m.number}), 0)"), "real")


@measure
def mean(m: Measuring) -> Typed:
    return Typed(_mean(m), "real")


def _mean(m: Measuring) -> str:
    """Both sides are whole numbers, so 2.8 over 7 is the very double that 0.4 is."""
    total = double(f"CAST(sum({m.number}) AS {WIDE_DECIMAL}) * {MICROS}")
    return f"({total} / nullif(count({m.number}) * {MICROS}e0, 0e0))"


@measure
def sd(m: Measuring) -> Typed:
    """The population standard deviation."""
    wide = f"CAST({m.number} AS DECIMAL(19, 6))"
    squares = double(f"sum(CAST({wide} * CAST({m.number} AS DECIMAL(18, 6)) AS DECIMAL(36, 12)))")
    spread = _spread(f"{squares} / nullif(count({m.number}), 0)", _mean(m))
    varies = f"min({m.number}) < max({m.number})"
    return Typed(
        f"CASE WHEN {varies} THEN {spread} WHEN count({m.number}) > 0 THEN 0e0 END", "real"
    )


def _spread(mean_square: str, average: str) -> str:
    return f"sqrt(greatest({mean_square} - {average} * {average}, 0e0))"


@measure
def min_(m: Measuring) -> Typed:
    return Typed(double(f"min({m.number})"), "real")


@measure
def max_(m: Measuring) -> Typed:
    return Typed(double(f"max({m.number})"), "real")


@measure
def days_since_last(m: Measuring) -> Typed:
    return Typed(f"({m.as_of} - max({m.only(m.day)}))", "number")


@measure
def days_since_first(m: Measuring) -> Typed:
    return Typed(f"({m.as_of} - min({m.only(m.day)}))", "number")


@measure
def last(m: Measuring) -> Typed:
    """The latest text. Within a day the greatest wins, so the order of rows cannot matter."""
    value = m.of[0].sql if m.of[0].kind == "text" else level_of(m.of[0])
    stamped = f"CAST({m.day} + 5000000 AS STRING) || {value}"
    return Typed(f"substr(max({m.only(stamped)}), 8)", "text")


def level_of(value: Typed) -> str:
    """A number as the name of a level: 1 and 1.0 are both `1`."""
    digits = f"CAST(CAST({as_number(value).sql} AS {WIDE_DECIMAL}) AS STRING)"
    return f"regexp_extract({digits}, '^(.*?)[.]?0{{0,6}}$', 1)"


def _daily_shares(m: Measuring) -> str:
    """Of each day's total over all parties; a day without a record of one's own counts as 0."""
    scale = 2.0**48
    share = f"{double('mine.__total')} / {double('market.__total')}"
    market = (
        f"SELECT {m.day} AS __day, sum({m.number}) AS __total FROM usable_records"
        f" GROUP BY {m.day} HAVING sum({m.number}) > 0"
    )
    first, second = (
        f"({double(f'sum({fixed_point(value, scale)})')} / {scale:.0f}e0 / max(market.__days))"
        for value in (share, f"({share}) * ({share})")
    )
    return (
        f"SELECT {m.keys}, {first} AS __mean, {_spread(second, first)} AS __sd FROM"
        f" (SELECT {m.keys}, {m.day} AS __day, coalesce(sum({m.number}), 0) AS __total"
        " FROM customer_records"
        f" GROUP BY {m.keys}, {m.day}) mine"
        f" JOIN (SELECT *, count(*) OVER () AS __days FROM ({market}) days) market"
        f" ON mine.__day = market.__day GROUP BY {m.keys}"
    )


@measure
def daily_share_mean(m: Measuring) -> Lookup:
    return Lookup(_daily_shares(m), "__mean")


@measure
def daily_share_sd(m: Measuring) -> Lookup:
    return Lookup(_daily_shares(m), "__sd")


@measure
def returning(m: Measuring) -> Lookup:
    """The share of the distinct values of `of`, such as buyers, that came back on a later trip."""
    values = (
        f"SELECT {m.keys}, max({m.day}) - min({m.day}) AS __days FROM customer_records"
        f" WHERE {m.where} AND {m.of[0].sql} IS NOT NULL GROUP BY {m.keys}, {m.of[0].sql}"
    )
    back = double(f"count(CASE WHEN __days > {ONE_TRIP} THEN 1 END)")
    return Lookup(
        f"SELECT {m.keys}, {back} / count(*) AS __value FROM ({values}) seen GROUP BY {m.keys}"
    )


@measure
def companions(m: Measuring) -> Lookup:
    """The mean number of other customers whose records share every `of`, such as an order."""
    shared = "".join(f", {value.sql} AS __g{i}" for i, value in enumerate(m.of))
    group = ", ".join(f"__g{i}" for i in range(len(m.of)))
    trips = f"(SELECT {m.keys}{shared} FROM customer_records WHERE {m.where}) trips"
    parties = (
        f"SELECT {group}, count(*) - 1 AS __others FROM (SELECT DISTINCT * FROM {trips}) members"
        f" GROUP BY {group} HAVING count(*) > 1"
    )
    return Lookup(
        f"SELECT {m.keys}, {double('coalesce(sum(__others), 0)')} / count(*) AS __value"
        f" FROM {trips} LEFT JOIN ({parties}) shared USING ({group}) GROUP BY {m.keys}"
    )
