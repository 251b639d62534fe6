"""The functions that an expression may call, and how kinds combine."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from segmentry.errors import SegmentryError
from segmentry.sql.dialect import Dialect, Kind, Typed, case, day_number, double, lowered

HOLIDAY_YEARS = range(1995, 2051)


class Mismatch(Exception):
    """An operand is of the wrong kind. The renderer words the message."""


def as_number(value: Typed) -> Typed:
    if value.kind == "flag":
        return Typed(f"CAST({value.sql} AS INTEGER)", "number")
    if value.kind not in ("number", "real"):
        raise Mismatch
    return value


def as_flag(value: Typed) -> str:
    return value.sql if value.kind == "flag" else f"({as_number(value).sql} <> 0)"


def alike(values: Sequence[Typed]) -> tuple[list[str], Kind]:
    """The values in one common kind."""
    if len({value.kind for value in values}) > 1:
        values = [as_number(value) for value in values]
    if len({value.kind for value in values}) > 1:
        return [double(value.sql) for value in values], "real"
    return [value.sql for value in values], values[0].kind


def _only(kind: Kind, values: Sequence[Typed]) -> list[str]:
    if any(value.kind != kind for value in values):
        raise Mismatch
    return [value.sql for value in values]


@dataclass(frozen=True)
class Function:
    render: Callable[[Dialect, list[Typed], Sequence[str]], Typed]
    arguments: range = range(1, 2)
    ends_with_list: bool = False
    """Its last argument is quoted text, a list in brackets, or a list named in the study."""


def _numeric(template: str) -> Function:
    return Function(lambda _, v, __: Typed(template.format(double(as_number(v[0]).sql)), "real"))


def _across(name: str) -> Function:
    def render(_: Dialect, values: list[Typed], __: Sequence[str]) -> Typed:
        items, kind = alike(values)
        return Typed(f"{name}({', '.join(items)})", kind)

    return Function(render, range(2, 20))


def _matching(anchor: str) -> Function:
    def render(dialect: Dialect, values: list[Typed], wanted: Sequence[str]) -> Typed:
        text = dialect.lower(_only("text", values)[0])
        items = "|".join(re.escape(lowered(item)) for item in wanted)
        pattern = dialect.text(f"{anchor}(?:{items})")
        return Typed(dialect.finds.format(text, pattern) if wanted else "FALSE", "flag")

    return Function(render, ends_with_list=True)


def _paired(a: str, b: str) -> str:
    return f"CASE WHEN {a} <= {b} THEN {a} || '-' || {b} ELSE {b} || '-' || {a} END"


def _pair(_: Dialect, values: list[Typed], __: Sequence[str]) -> Typed:
    either = " OR ".join(value.is_null for value in values)
    return Typed(_paired(*_only("text", values)), "text", f"({either})", both_ways=True)


def _both_ways(dialect: Dialect, values: list[Typed], __: Sequence[str]) -> Typed:
    """SHA-PEK, PEK/SHA and SHAPEK are all PEK-SHA. What has no two ends stays as it is."""
    (route,) = _only("text", values)
    ends = dialect.text("^([^-–—－/>→~至_]+?) *[-–—－/>→~至_]+ *([^-–—－/>→~至_]+)$")
    first, last = (f"regexp_extract({route}, {ends}, {group})" for group in (1, 2))
    are_codes = dialect.finds.format(route, dialect.text("^[A-Z]{3} ?[A-Z]{3}$"))
    branches = [
        (are_codes, _paired(f"left({route}, 3)", f"right({route}, 3)")),
        (f"{first} <> ''", _paired(first, last)),
    ]
    return Typed(case(branches, route), "text", values[0].is_null, both_ways=True)


def _stem(dialect: Dialect, values: list[Typed], __: Sequence[str]) -> Typed:
    """What an id says of its kind: A for A01 or AG01, PAX for PAX-7, and 0-9 for a number."""
    (text,) = _only("text", values)
    # Testing for a match costs a third of extracting it, and most ids are of the first kind.
    is_initial = dialect.finds.format(text, dialect.text("^[A-Za-z]{1,2}(?:[^A-Za-z]|$)"))
    word = f"nullif(regexp_extract({text}, {dialect.text('^([^0-9]*[^0-9 _#-])')}, 1), '')"
    branches = [
        (is_initial, f"left({text}, 1)"),
        (f"{text} IS NOT NULL", f"coalesce({word}, '0-9')"),
    ]
    return Typed(case(branches, "NULL"), "text")


def _holiday(dialect: Dialect, values: list[Typed], countries: Sequence[str]) -> Typed:
    days = sorted({day for country in countries for day in _days_off(country.upper())})
    listed = ", ".join(map(str, days))
    return Typed(dialect.among.format(_only("date", values)[0], listed or "NULL"), "flag")


def last_announced_year(country: str) -> int:
    """Some countries swap working days with weekends, and announce that a year at a time."""
    import holidays

    calendar = holidays.country_holidays(country)
    swaps = getattr(calendar, "has_substituted_holidays", False)
    announced = getattr(calendar, "special_public_holidays", ()) if swaps else ()
    return max(announced, default=HOLIDAY_YEARS[-1])


@cache
def _days_off(country: str) -> frozenset[int]:
    """Public holidays, with the weekend days that join them into one break."""
    import holidays

    if country not in holidays.list_supported_countries():
        raise SegmentryError("unknown_country", country=country)
    calendar = holidays.country_holidays(country, years=HOLIDAY_YEARS)
    days = set()
    for holiday in list(calendar):
        for step in (timedelta(1), timedelta(-1)):
            day = holiday
            while not calendar.is_working_day(day):
                days.add(day_number(day))
                day += step
    return frozenset(days)


FUNCTIONS = {
    "abs": _numeric("abs({})"),
    "log": _numeric("ln(CASE WHEN {0} > 0 THEN {0} END)"),
    "sqrt": _numeric("sqrt(CASE WHEN {0} >= 0 THEN {0} END)"),
    "least": _across("least"),
    "greatest": _across("greatest"),
    "coalesce": _across("coalesce"),
    "starts_with": _matching("^"),
    "contains": _matching(""),
    "pair": Function(_pair, range(2, 3)),
    "both_ways": Function(_both_ways),
    "stem": Function(_stem),
    "holiday": Function(_holiday, ends_with_list=True),
}
