"""What to say about a line or a value that can't be read."""

import re

from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.reading.limits import LARGEST_EXACT
from segmentry.reading.source import Source


def broken_line(source: Source, line: int, text: str, cells: int | None) -> SegmentryError:
    """`cells` is None if its quotes don't pair up."""
    if cells is None:
        why = t("a quote is not closed where its cell ends")
    else:
        why = t(
            "it has {count} cells where {width} are expected",
            count=cells,
            width=len(source.headers),
        )
    if not text.endswith("\n") and (cells or 0) < len(source.headers):
        why = t("{why}, and the file ends there, as if cut off", why=why)
    return SegmentryError(
        t(
            "Can't read {place}: {why}. The line is: {text}\nMend it, or pass --skip-bad-rows to "
            "go on without such lines.",
            place=_place(source, line),
            why=why,
            text=_short(text.rstrip("\n")),
        )
    )


def bad_value(source: Source, line: int, at: int, meaning: str, text: str) -> SegmentryError:
    facts = {"place": _place(source, line), "column": source.headers[at], "value": _short(text)}
    if meaning == "id":
        message = t(
            "In {place}, the {column} {value!r} is a long id that a spreadsheet or a float has "
            "rounded, so its last digits are lost. Export the column again as text.",
            **facts,
        )
    elif meaning == "date":
        message = t(
            "In {place}, the {column} {value!r} can't be read as a date. Mend it, give its form "
            "with --date-format, or pass --skip-bad-rows to go on without such rows.",
            **facts,
        )
    elif meaning == "number" and re.fullmatch(
        r"-?(\d{13,}(\.\d*)?|[\d.]+[eE]\+?\d+)", text.strip()
    ):
        message = t(
            "In {place}, the {column} {value!r} is too large to add up exactly: the limit is "
            "{limit:,}. Use a larger unit, or pass --skip-bad-rows to go on without such rows.",
            limit=LARGEST_EXACT,
            **facts,
        )
    else:
        wanted = {
            "flag": t("yes, no or a number"),
            "discount": t("a discount such as 0.85, 85% or 8.5折"),
        }.get(meaning, t("a number"))
        message = t(
            "In {place}, the {column} {value!r} can't be read as {wanted}. Mend or empty the cell, "
            "or pass --skip-bad-rows to go on without such rows.",
            wanted=wanted,
            **facts,
        )
    return SegmentryError(message)


def _place(source: Source, line: int) -> str:
    if source.is_text:
        return t("line {line} of {file}", line=line, file=source.name)
    return t("row {row} of {file}", row=line, file=source.name)


def _short(text: str) -> str:
    return text if len(text) <= 200 else text[:200] + "…"
