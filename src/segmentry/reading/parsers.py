"""How to read one column in SQL: a quick cast for ordinary cells, a full parse for the rest."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from segmentry.reading.dates import any_date, quick_date, without_serials
from segmentry.reading.format_inference import DIGIT_CODE, Formats, is_missing, tidied
from segmentry.reading.numbers import MOST_DISCOUNT, any_discount, any_number, quick_number
from segmentry.reading.source import Source, matches
from segmentry.reading.stored import text_of, value_of
from segmentry.sql.casts import (
    in_range,
    is_date,
    is_number,
    to_day,
    to_flag,
    to_id,
    to_number,
    unwrapped,
)
from segmentry.sql.dialect import DUCKDB, Kind, case

_COMMON_FLAGS = dict.fromkeys(["是", "Y", "yes", "true"], "1") | dict.fromkeys(
    ["否", "N", "no", "false"], "0"
)


@dataclass(frozen=True)
class Parser:
    """`quick` and `tidy` read the source's cell. The functions take the SQL of their results."""

    quick: str
    trusted: Callable[[str], list[str]]
    """Conditions, the commonest first, any of which lets the quick value stand."""
    tidy: str
    """The cell's text, made ready for `parse`. NULL for an empty cell."""
    parse: Callable[[str], str]
    """NULL if the text can't be read."""
    is_missing: Callable[[str], str] = lambda text: "false"
    finish: str = "{}"


def text_parser(source: Source, at: int, meaning: str) -> Parser:
    """For an id, a code or any other text."""
    has_comma = meaning == "id" and source.likely_mark != "point"

    def trusted(text: str) -> list[str]:
        # With no point in it, a rounded id is 1E+17, or else has a decimal comma.
        whole = f"{text} NOT LIKE '%.%' AND {text} NOT LIKE '%+__'" if meaning == "id" else "true"
        if has_comma:
            whole += f" AND {text} NOT LIKE '%,%'"
        # Trimming copies every cell; a look at both ends costs far less.
        last = f"reverse({text}) BETWEEN '!' AND '~'"
        either = " AND ".join(
            f"({end} BETWEEN '一' AND '鿿' OR {end} BETWEEN '!' AND '~')"
            for end in (text, f"reverse({text})")
        )
        tests = [
            f"{text} BETWEEN 'A' AND '~' AND {last}",
            f"{text} BETWEEN '0' AND ':' AND {last} AND {whole}",
            f"{either} AND NOT prefix({text}, '=') AND {whole}",
        ]
        # An accent may be a character of its own, which `parse` joins to its letter.
        unaccented = f"(strlen({text}) = length({text}) OR {text} >= '一')"
        return [f"{test} AND {unaccented}" for test in tests] if meaning != "id" else tests

    def parse(text: str) -> str:
        return to_id(DUCKDB, text, has_comma) if meaning == "id" else DUCKDB.composed(text)

    cell = text_of(source, at)
    # Whole columns come as 17850.0 from pandas, or padded from a database. The full tidying
    # would take four times as long.
    common = [(matches(cell, "[0-9]+[.]0"), f"left({cell}, -2)")] if meaning == "id" else []
    common.append((matches(cell, " *[0-9A-Za-z一-鿿](.*[!-~一-鿿])? *"), f"trim({cell})"))
    return Parser(
        cell,
        trusted,
        case(common, unwrapped(DUCKDB, cell)),
        parse,
        finish="upper({})" if meaning == "code" else "{}",
    )


def number_parser(
    source: Source,
    at: int,
    meaning: str,
    mark: str | None,
    formats: Formats,
    sampled: bool,
    tentative: bool,
    unit: str = "",
) -> Parser:
    """For a number, a real, a flag or a discount.

    The `formats` of a `sampled` column are those of its first rows.
    If only the first rows have said that the column is numbers, it is `tentative`: a later 007
    can't be read, which calls for a look at the whole column. Bare discounts are in `unit`.
    """
    kind: Kind = "real" if meaning == "real" else "number"
    cell = text_of(source, at)
    # Under "Discount (%)", a spreadsheet's 85% arrives as 0.85, which needs no unit.
    is_scaled = meaning == "discount" and any(found.large for found in formats.values())
    unit = unit if is_scaled else ""
    refuses_codes = tentative and not formats.keys() & {"point", "comma"}
    if is_number(source.types[at]):
        quick = to_number(DUCKDB, value_of(source, at), kind)
    else:
        # DuckDB's cast would take 18_25 for 1825.
        unsafe = [f"contains({cell}, '_')"]
        if refuses_codes:
            maybe = f"({cell} BETWEEN '00' AND '0:' OR strlen({cell}) > 15)"
            unsafe.append(case([(maybe, matches(cell, DIGIT_CODE))], "false"))
        known = [(test, "NULL") for test in unsafe]
        if meaning == "flag" and "word" in formats:
            known += [(f"{cell} = '{word}'", value) for word, value in _COMMON_FLAGS.items()]
        examples = "".join(f.example for n, f in formats.items() if f.decorated and n != "word")
        quick = case(known, quick_number(cell, mark, kind, examples))

    def trusted(number: str) -> list[str]:
        if meaning == "discount":
            return [] if unit else [f"{number} BETWEEN 0 AND {MOST_DISCOUNT}"]
        return [f"isfinite({number})" if meaning == "real" else f"{number} IS NOT NULL"]

    if sampled and meaning == "real" and not any(each.decorated for each in formats.values()):
        # Planning the full parse for hundreds of columns takes seconds.
        return Parser(quick, trusted, f"trim({cell})", lambda text: "NULL", is_missing)

    def parse(text: str) -> str:
        if meaning == "discount":
            return any_discount(text, mark, kind, unit)
        number = any_number(text, mark, kind)
        if meaning == "flag":
            return to_flag(DUCKDB, text, number)
        return case([(matches(text, DIGIT_CODE), "NULL")], number) if refuses_codes else number

    return Parser(quick, trusted, tidied(cell), parse, is_missing)


def discount_unit(header: str) -> str:
    unit = re.search(r"(%|(?<=[(\[])折)[)\] ]*$", unicodedata.normalize("NFKC", header))
    return unit[1] if unit else ""


def date_parser(
    source: Source, at: int, example: str, order: str | None, given: str | None, swapped: bool
) -> Parser:
    """`given` is the user's own format, which is tried first.

    If the column is `swapped`, its dates in ISO form have their day and month exchanged.
    """
    cell = text_of(source, at)

    def as_given(text: str) -> str:
        return to_day(DUCKDB, f"try_strptime({text}, {DUCKDB.text(given or '')})")

    def parse(text: str) -> str:
        if swapped:
            turned = DUCKDB.text(r"^(\d{4})[-/](\d\d?)[-/](\d\d?)")
            return any_date(
                f"regexp_replace({without_serials(text)}, {turned}, '\\1-\\3-\\2')", order
            )
        if not given:
            return any_date(text, order)
        # A format in an unusual order must not be mixed with the usual reading.
        usual = any_date(text, order) if order else "NULL"
        dated = as_given(f"split_part({text}, ' ', 1)")
        return case([(in_range(day), day) for day in (as_given(text), dated)], usual)

    if swapped:
        quick = "CAST(NULL AS INTEGER)"
    elif is_date(source.types[at]):
        quick = to_day(DUCKDB, value_of(source, at))
    else:
        quick = as_given(cell) if given else quick_date(cell, example, order)
    return Parser(quick, lambda day: [in_range(day)], tidied(cell), parse, is_missing)
