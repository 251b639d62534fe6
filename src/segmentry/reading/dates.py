"""Dates as people write them. The time of day and its zone are dropped: the date is as written."""

import re
import time
from contextlib import suppress
from itertools import product

from segmentry.reading.source import matches
from segmentry.sql.casts import to_day
from segmentry.sql.dialect import DUCKDB, case

ORDERS = {"day_first": "%d/%m/{year}", "month_first": "%m/%d/{year}", "year_first": "{year}/%m/%d"}

_CHINESE_WEEKDAY = r"(?: ?\(?(?:星期|周|週)[一二三四五六日天]\)?)?"
_TIME = _CHINESE_WEEKDAY + (
    r"(?:(?:[ T:,_]+| - )(?:[上下]午 ?|at )?"
    r"\d{1,2}(?:[:.h时時点點]\d.*|[时時点點]| ?[AaPp][Mm])|Z)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
MONTH_NAME = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MONTH = MONTH_NAME + r"\.?"
_YEAR = r"((?:19|20|21)\d\d)"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?(?: of)?"
_CUT = r"[-/.] ?"

# Each pattern has three groups, which its format reads once they are joined by slashes.
_PLAIN = {
    rf"{_YEAR}{_CUT}(\d\d?){_CUT}(\d\d?)\.?{_TIME}": "%Y/%m/%d",
    rf"{_YEAR} ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?(?:[日号號일].*)?": "%Y/%m/%d",
    r"(\d\d)年(\d\d?)月(\d\d?)[日号號].*": "%y/%m/%d",
    rf"(?i){_WEEKDAY}{_DAY}[-/. ]*{_MONTH}[-/, ]*{_YEAR}{_TIME}": "%d/%b/%Y",
    rf"(?i){_WEEKDAY}{_DAY}[-/. ]*{_MONTH}[-/,' ]*(\d\d){_TIME}": "%d/%b/%y",
    rf"(?i){_WEEKDAY}{_MONTH}[-/ ]*{_DAY}[-/, ]+{_YEAR}{_TIME}": "%b/%d/%Y",
    rf"(?i){_MONTH}-(\d\d)-(\d\d){_TIME}": "%b/%d/%y",  # eBay
    rf"(?i){_WEEKDAY}{_MONTH} +(\d\d?) \d\d:\d\d:\d\d(?: \S+)? {_YEAR}": "%b/%d/%Y",
    rf"(\d\d?)-(\d\d?)月 ?-(\d\d){_TIME}": "%d/%m/%y",  # Oracle, in Chinese
    rf"{_YEAR}_(\d\d)_(\d\d){_TIME}": "%Y/%m/%d",
    rf"(?i){_YEAR}[-/ ]{_MONTH}[-/ ](\d\d?){_TIME}": "%Y/%b/%d",
}
_COMPACT = rf"{_YEAR}(0[1-9]|1[0-2])(\d\d)(?:\.0+|[T ]?\d{{4}}(?:\d\d)?Z?|{_TIME})"
_LONG = rf"(\d\d?){_CUT}(\d\d?){_CUT}{_YEAR}{_TIME}"
_SHORT = rf"(\d\d?){_CUT}(\d\d?){_CUT}(\d\d){_TIME}"
_EXCEL = r"[3-5]\d{4}([.,]\d+)?"
_UNIX = r"1[0-8]\d{8}(\d{3}){0,3}(\.\d+)?"
_WORDED = (
    *("%Y年%m月%d日", "%d-%b-%y", "%d-%b-%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
"""The commonest formats with words, which one cast can read."""

PLAIN_DATE = "|".join(f"(?:{pattern})" for pattern in _PLAIN)
"""A date that can be read in only one way."""
OPEN_DATE = f"{_LONG}|{_SHORT}"
"""A date whose parts could be in several orders."""
NUMBER_DATE = f"{_COMPACT}|{_EXCEL}"
"""A date that is also a number."""


def punctuated(text: str) -> str:
    """930101 and 31032014 with slashes, so that their order is inferred like any other."""
    pattern = DUCKDB.text(r"^(\d\d)(\d\d)((?:19|20)?\d\d)$")
    return f"regexp_replace({text}, {pattern}, '\\1/\\2/\\3')"


def without_serials(text: str) -> str:
    """Excel's 41729 as 2014-03-31."""
    day = f"DATE '1899-12-30' + TRY_CAST(left({text}, 5) AS INTEGER)"
    return case([(matches(text, _EXCEL), f"CAST({day} AS VARCHAR)")], text)


def quick_date(text: str, example: str, order: str | None) -> str:
    """One cast, for dates that are written like the example."""
    date = example.split(" ")[0]
    if len(date) == 8 and date.isdecimal() and order is None:
        parsed = f"try_strptime({text}, '%Y%m%d')"
        return to_day(DUCKDB, f"CASE WHEN strlen({text}) = 8 THEN {parsed} END")
    if re.match(r"\d{4}-\d\d-\d\d \d", example):
        # So that no digit is cut off, the space after the date is kept, and none may precede it.
        return case([(f"{text} >= '0'", to_day(DUCKDB, f"left({text}, 11)"))], "NULL")
    if re.fullmatch(f"{_EXCEL}|{_UNIX}", example):
        return case(_counted_dates(text), "NULL")
    ordered = product(["%y", "%Y"] if order else [], "/.-")
    own = [ORDERS[str(order)].format(year=year).replace("/", cut) for year, cut in ordered]
    for form in [*own, *_WORDED] if not re.match(r"\d{4}[-/]", example) else []:
        has_spaces = " " in form
        with suppress(ValueError):
            time.strptime(example if has_spaces else date, form)
            written = text if has_spaces else f"split_part({text}, ' ', 1)"
            return to_day(DUCKDB, f"try_strptime({written}, '{form}')")
    return to_day(DUCKDB, text)


def any_date(text: str, order: str | None) -> str:
    """The day of a date in any known format, or NULL."""
    forms = [_by(text, pattern, form) for pattern, form in _PLAIN.items()]
    forms.append(_by(text, _COMPACT, "%Y/%m/%d"))
    if order:
        forms.append(_by(punctuated(text), _LONG, ORDERS[order].format(year="%Y")))
        forms.append(_by(punctuated(text), _SHORT, ORDERS[order].format(year="%y")))
    return case([*forms, *_counted_dates(text)], "NULL")


def _counted_dates(text: str) -> list[tuple[str, str]]:
    """The test and the day for Excel's count of days, and for Unix's of seconds."""
    return [
        (matches(text, _EXCEL), f"TRY_CAST(left({text}, 5) AS INTEGER) - 25569"),
        (matches(text, _UNIX), f"TRY_CAST(left({text}, 10) AS BIGINT) // 86400"),
    ]


def _by(text: str, pattern: str, form: str) -> tuple[str, str]:
    parts = f"regexp_replace({text}, {DUCKDB.text(f'^(?:{pattern})$')}, '\\1/\\2/\\3')"
    return matches(text, pattern), to_day(DUCKDB, f"try_strptime({parts}, '{form}')")


def strptime_format(given: str) -> str:
    """`--date-format` may also be written as in a spreadsheet: DD/MM/YYYY."""
    if "%" in given:
        return given
    form = given.upper().split(" H")[0]
    for word, code in {"YYYY": "%1", "YY": "%2", "MMM": "%3", "MM": "M", "DD": "D"}.items():
        form = form.replace(word, code)
    for word, code in {"M": "%m", "D": "%d", "%1": "%Y", "%2": "%y", "%3": "%b"}.items():
        form = form.replace(word, code)
    return form


def order_of(form: str) -> str | None:
    """What a format says of the order, so that it also covers other separators, and times."""
    day, month, year = form.find("%d"), form.find("%m"), form.lower().find("%y")
    if min(day, month, year) < 0:
        return None
    if year < month < day:
        return "year_first"
    return None if year < max(day, month) else "day_first" if day < month else "month_first"
