"""A column's kind, decimal mark and date order, from the counts of its formats."""

import re
from collections.abc import Iterable, Mapping, Sequence

from segmentry.questions import Choice, Question
from segmentry.reading.dates import ORDERS
from segmentry.reading.format_inference import DATES, NUMBERS, UNDECIDED_MARKS, WORDS, Formats

MARKS = ("point", "comma")
MARK_NAMES = {"point": "point", ".": "point", "comma": "comma", ",": "comma"}
DISCOUNT_UNITS = {"percent": "%", "tenths": "折"}

_MOST_STRAY_WORDS = 5
_UNTOUCHED = ("day_first", "month_first", "day_or_year")
_LONG_YEARS = {"day_first": "DD/MM/YYYY", "month_first": "MM/DD/YYYY", "year_first": "YY/MM/DD"}
_SHORT_YEARS = {"day_first": "DD/MM/YY", "year_first": "YY/MM/DD"}

Finding = tuple[str | None, Question | None]
"""A convention. Where the values leave it open, the likeliest one and the question to ask."""


def total(counted: Iterable[Formats], *forms: str) -> int:
    return sum(formats[form].count for formats in counted for form in forms if form in formats)


def names_date(header: str) -> bool:
    return bool(re.search(r"(?i:(^|[\W_])date($|[\W_])|datum$)|[a-z]Date$|日期|生日", header))


def infer_kind(header: str, counted: Sequence[Formats]) -> str:
    """One of "numbers", "dates", "text" and "mixed", which is text that is mostly numbers."""
    numbers, dates = total(counted, *NUMBERS), total(counted, *DATES)
    codes, words = total(counted, "digit_code"), total(counted, *WORDS)
    if names_date(header):
        dated = sum(c[form].dated for c in counted for form in NUMBERS if form in c)
        numbers, dates = (0, dates + dated) if dated == numbers else (numbers, dates)
    if dates and not numbers + codes + words:
        return "dates"
    # Leading zeros make a code of 007, but not of an amount padded to 0012.50.
    if codes and not total(counted, *MARKS):
        return "text"
    strays = dates + words
    kinds = sum(c[form].distinct for c in counted for form in (*WORDS, *DATES) if form in c)
    if total(counted, "band") > 1:
        return "mixed" if numbers >= strays else "text"
    # A few words among numbers are faults, to be named; many are a way of coding, as in 85123A.
    if kinds <= _MOST_STRAY_WORDS and (9 * strays <= numbers or (strays == 1 and numbers >= 3)):
        return "numbers"
    return "mixed" if numbers >= strays else "text"


def decimal_mark(
    where: str, own: Formats, others: Sequence[Sequence[Formats]], likely: str | None
) -> Finding:
    """The mark that a column's numbers show, or else the first group of `others` that agrees."""
    mark, conflict = _prevailing(where, own, {mark: [mark] for mark in MARKS})
    if conflict:
        return mark, Question("conflicting_formats", conflict, _mark_choices(mark))
    for group in others:
        shown = [mark for mark in MARKS if total(group, mark)]
        mark = mark or (shown[0] if len(shown) == 1 else None)
    undecided = [form for form in UNDECIDED_MARKS if form in own]
    if mark or not undecided:
        return mark, None
    marked, small = own[undecided[0]], UNDECIDED_MARKS[undecided[0]]
    # Among whole numbers, and with never one or two decimals, 1.035 looks like a thousand.
    if len(undecided) == 1 and "whole" in own and own["whole"].distinct > 1:
        large = "comma" if small == "point" else "point"
        if large == likely or (own["whole"].decorated and marked.distinct >= 10):
            return large, None
        small = large
    elif likely and "€" not in marked.example:
        return likely, None
    evidence = {"where": where, "value": marked.example, "rows": total([own], *undecided)}
    return small, Question("ambiguous_decimal_mark", evidence, _mark_choices(small))


def date_order(where: str, own: Formats, others: Sequence[Sequence[Formats]]) -> Finding:
    """The order of day, month and year, found like `decimal_mark`. None if no date needs one."""
    order, conflict = _own_order(where, own)
    if conflict:
        shown = [way for way in ORDERS if way in own or way == order]
        choices = _order_choices(
            {way: _LONG_YEARS[way] for way in sorted(shown, key=lambda w: w != order)}
        )
        return order, Question("conflicting_formats", conflict, choices)
    undecided = [form for form in ("day_or_year", "any_order") if form in own]
    if order or not undecided:
        return order, None
    for group in others:
        orders = {_own_order(where, formats)[0] for formats in group} - {None}
        if len(orders) == 1:
            return orders.pop(), None
    evidence = {
        "where": where,
        "value": own[undecided[0]].example,
        "rows": total([own], *undecided),
    }
    if undecided[0] == "day_or_year":
        return "day_first", Question(
            "ambiguous_day_or_year", evidence, _order_choices(_SHORT_YEARS)
        )
    choices = _order_choices(_LONG_YEARS)[:2]
    return "day_first", Question("ambiguous_day_or_month", evidence, choices)


def is_swapped(own: Formats) -> bool:
    """Whether a spreadsheet of another country has turned every date that it could, 10/01 to 1 Oct.

    It leaves just the dates that it can't read, whose day is above 12, as they were written.
    """
    untouched = sum(own[form].distinct for form in _UNTOUCHED if form in own)
    turned = own["early_date"].distinct if "early_date" in own else 0
    return could_be_swapped(own) and min(turned, untouched) >= 4


def could_be_swapped(own: Formats) -> bool:
    """Whether these dates may be some of a swapped column's, as the first of a sorted file are."""
    return any(form in own for form in _UNTOUCHED) and not own.keys() & {"date", "any_order"}


def _mark_choices(likeliest: str | None) -> tuple[Choice, ...]:
    point, comma = (
        Choice("decimal_point", {"decimal": "point"}),
        Choice("decimal_comma", {"decimal": "comma"}),
    )
    return (comma, point) if likeliest == "comma" else (point, comma)


def _order_choices(formats: Mapping[str, str]) -> tuple[Choice, ...]:
    return tuple(Choice(order, {"date_format": form}) for order, form in formats.items())


def _own_order(where: str, formats: Formats) -> tuple[str | None, dict[str, str]]:
    forms = {order: [order] for order in ORDERS}
    if short := formats.get("day_or_year"):
        # 31/03/14 is also 14 March 2031. The days of a real column vary more than its years.
        if "year_first" in formats and "day_first" not in formats:
            forms["year_first"].append("day_or_year")
        elif short.heads > short.tails or formats.keys() & {"day_first", "month_first"}:
            forms["day_first"].append("day_or_year")
    return _prevailing(where, formats, forms)


def _prevailing(
    where: str, formats: Formats, forms: dict[str, list[str]]
) -> tuple[str | None, dict[str, str]]:
    """The commonest way of writing, and evidence if another is too common to be a few bad rows."""
    counts = {way: total([formats], *forms[way]) for way in forms}
    first, second = sorted(counts, key=lambda way: -counts[way])[:2]
    most, odd = counts[first], counts[second]
    if odd and (odd > max(1, most // 100) or most < 3):
        one, other = (next(formats[s] for s in forms[w] if s in formats) for w in (first, second))
        return first, {"where": where, "one": one.example, "other": other.example}
    return first if most else None, {}


def discount_question(where: str, role: str, formats: Formats) -> Question | None:
    """The question about bare numbers that are too large to be a share of the price."""
    large = sum(found.large for found in formats.values())
    if large <= max(1, total([formats], *NUMBERS) // 100):
        return None
    choices = (
        Choice("discount_in_percent", {"answers": {f"{role}.unit": "percent"}}),
        Choice("discount_in_tenths", {"answers": {f"{role}.unit": "tenths"}}),
    )
    return Question("ambiguous_discount", {"where": where, "role": role, "rows": large}, choices)
