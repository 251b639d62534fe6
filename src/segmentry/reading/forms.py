"""How to read one column, in SQL: a quick cast for ordinary cells, and a patient one for the rest."""

from collections.abc import Callable
from dataclasses import dataclass

from segmentry.reading.casts import is_date, is_number, text_of, value_of
from segmentry.reading.dates import any_date, day_of, in_range, quick_date
from segmentry.reading.numbers import (
    MOST_DISCOUNT,
    any_discount,
    any_flag,
    any_number,
    quick_number,
)
from segmentry.reading.shapes import DIGIT_CODE, is_gap, tidied, unwrapped
from segmentry.reading.source import Source, matches
from segmentry.sql.dialect import DECIMAL, DUCKDB, case

# R writes the id 300000 as 3e+05, and loses nothing. A spreadsheet's 1.23457E+17 has lost digits.
_ROUND_ID = r"\d(\.\d\d?)?e\+0[5-9]"
_DAMAGED_ID = r"\d([.,]\d+)?[eE]\+\d\d+|\d[.,]\d+E\d\d"


@dataclass(frozen=True)
class Form:
    """`quick` and `tidy` read the source's cell. The functions take the SQL of their results."""

    quick: str
    is_sound: Callable[[str], str]
    """Whether the quick value stands."""
    tidy: str
    """The cell's text, made ready for `patient`. NULL for an empty cell."""
    patient: Callable[[str], str]
    """NULL if the text can't be read."""
    is_gap: Callable[[str], str] = lambda text: "false"
    finish: str = "{}"


def text_form(source: Source, at: int, meaning: str) -> Form:
    """For an id, a code or any other text."""

    def is_sound(text: str) -> str:
        # Trimming copies every cell, while these tests cost next to nothing.
        odd = [f"{text} < '!'", f"prefix({text}, '=')"]
        odd += [f"suffix({text}, {DUCKDB.text(space)})" for space in " \t\r\n"]
        if meaning == "id":
            odd += [f"contains({text}, '.')", f"contains({text}, '+')", f"contains({text}, ',')"]
        return f"NOT ({' OR '.join(odd)} OR strlen({text}) <> length({text}))"

    def patient(text: str) -> str:
        if meaning != "id":
            return text
        whole = f"regexp_replace({text}, '^(-?[0-9]+)\\.0+$', '\\1')"
        spelled = f"CAST(CAST(TRY_CAST({text} AS DOUBLE) AS BIGINT) AS VARCHAR)"
        return case(
            [(matches(text, _ROUND_ID), spelled), (matches(text, _DAMAGED_ID), "NULL")], whole
        )

    cell = text_of(source, at)
    return Form(
        cell, is_sound, unwrapped(cell), patient, finish="upper({})" if meaning == "code" else "{}"
    )


def number_form(
    source: Source, at: int, meaning: str, mark: str | None, inferred: bool = False
) -> Form:
    """For a number, a real, a flag or a discount.

    In a column that is `inferred` to be numbers from its first rows, a later 007 can't be read:
    it calls for a second look at the whole column.
    """
    target = "DOUBLE" if meaning == "real" else DECIMAL
    cell = text_of(source, at)
    unit = discount_unit(source.headers[at]) if meaning == "discount" else ""
    if is_number(source.types[at]):
        quick = f"TRY_CAST({value_of(source, at)} AS {target})"
    else:
        quick = quick_number(cell, mark, target)
        if inferred:
            maybe = f"(prefix({cell}, '0') OR strlen({cell}) > 15) AND NOT contains({cell}, '.')"
            is_code = f"CASE WHEN {maybe} THEN {matches(cell, DIGIT_CODE)} ELSE false END"
            quick = case([(is_code, "NULL")], quick)

    def is_sound(number: str) -> str:
        if meaning == "discount":
            return "false" if unit else f"{number} BETWEEN 0 AND {MOST_DISCOUNT}"
        return f"isfinite({number})" if meaning == "real" else "true"

    def patient(text: str) -> str:
        if meaning == "discount":
            return any_discount(text, mark, target, unit)
        number = (any_flag if meaning == "flag" else any_number)(text, mark, target)
        return case([(matches(text, DIGIT_CODE), "NULL")], number) if inferred else number

    return Form(quick, is_sound, tidied(cell), patient, is_gap)


def discount_unit(header: str) -> str:
    bare = header.rstrip(")）] ").replace("％", "%")
    return "%" if bare.endswith("%") else "折" if bare.endswith(("(折", "（折", "[折")) else ""


def date_form(source: Source, at: int, example: str, order: str | None, given: str | None) -> Form:
    """`given` is the user's own format, which is tried first."""
    cell = text_of(source, at)

    def as_given(text: str) -> str:
        return day_of(f"try_strptime({text}, {DUCKDB.text(given or '')})")

    def patient(text: str) -> str:
        if not given:
            return any_date(text, order)
        # A format in an unusual order must not be mixed with the usual reading.
        usual = any_date(text, order) if order else "NULL"
        dated = as_given(f"split_part({text}, ' ', 1)")
        return case([(in_range(day), day) for day in (as_given(text), dated)], usual)

    if is_date(source.types[at]):
        quick = day_of(value_of(source, at))
    else:
        quick = as_given(cell) if given else quick_date(cell, example, order)
    return Form(quick, in_range, tidied(cell), patient, is_gap, "CAST({} AS INTEGER)")
