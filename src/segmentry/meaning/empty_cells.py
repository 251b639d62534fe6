"""Whether an empty date or customer means the one above it."""

from itertools import pairwise
from statistics import fmean

from segmentry.language import t
from segmentry.meaning.inquiry import answering
from segmentry.meaning.matching import Matching
from segmentry.meaning.vocabulary import header_says
from segmentry.questions import Question
from segmentry.reading.filling_down import FillDown
from segmentry.reading.preview import Sampled

_FEWEST_ROWS = 5
_OF_THE_ORDER = ("date", "customer", "order", "currency")


def decide_fills(matching: Matching, answer: str | None) -> None:
    """An order's later lines are settled. A key that is written once for many rows is asked."""
    date, customer = matching.roles.get("date"), matching.roles.get("customer")
    amount = matching.roles.get("amount") or matching.roles.get("price")
    if not (date and customer and amount) or answer == "empty":
        return
    settled: set[int] = set()
    for key in (date, customer):
        rows = [at for at, text in enumerate(key.raw) if not text and at not in settled]
        rows = [at for at in rows if amount.numbers[at]]
        if len(rows) < max(_FEWEST_ROWS, 0.05 * len(key.raw)) or not key.texts[0]:
            continue
        # One of the rows may be a total.
        own = [c.header for c in matching.preview.columns if sum(not c.raw[i] for i in rows) <= 1]
        columns, share = [key.header], len(rows) / len(key.raw)
        is_written_once = len(key.distinct) == len(key.filled) >= _FEWEST_ROWS and share > 0.3
        if key is date and not any(customer.raw[at] for at in rows) and _names_items(matching, own):
            shared = filter(None, map(matching.roles.get, _OF_THE_ORDER))
            headers = dict.fromkeys([*(column.header for column in shared), *matching.statuses])
            columns, settled = [header for header in headers if header not in own], set(rows)
        elif not is_written_once:
            continue
        elif key is customer and not (matching.preview.is_whole or _restarts(date, customer)):
            continue  # among millions of customers, none need come twice in a sample
        elif not answer:
            matching.questions.append(_question(key, share))
            return
        matching.fills.append(FillDown(key.header, columns, own, date.header))
        note = t("Rows with no {column} take that of the row above.", column=key.header)
        matching.notes.append(note)


def _names_items(matching: Matching, headers: list[str]) -> bool:
    """Whether one of these columns tells products apart, as nothing in a row of subtotals does."""
    columns = [column for column in matching.preview.columns if column.header in headers]
    return any(not c.holds_numbers or header_says(c.header, "id", "price") for c in columns)


def _restarts(date: Sampled, key: Sampled) -> bool:
    """Whether the dates run one way under a key, and turn back at the next one."""
    rising: dict[bool, list[bool]] = {True: [], False: []}
    for (before, day), text in zip(pairwise(date.days), key.raw[1:], strict=True):
        if before and day and before != day:
            rising[bool(text)].append(str(before) < str(day))
    return all(rising.values()) and abs(fmean(rising[True]) - fmean(rising[False])) > 0.3


def _question(key: Sampled, share: float) -> Question:
    choices = (
        answering("empty_is_as_above", {"empty_cells": "above"}),
        answering("empty_is_unknown", {"empty_cells": "empty"}),
    )
    return Question("empty_or_as_above", {"column": key.header, "share": share}, choices)
