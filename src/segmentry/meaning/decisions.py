"""What was decided about an input, as data. A model keeps it, so that later runs do the same."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, get_args

from pydantic import Field

from segmentry.errors import SegmentryError
from segmentry.study.settings import Settings

NOT_SALES = ("cancelled", "failed", "unpaid", "refunded", "dropped")
Effect = Literal["sale", "signed", "refund", "cancelled", "failed", "unpaid", "refunded", "dropped"]
"""What a status makes of a row. A refund gives money back, which a signed row's own amount does
already. The later ones leave the row out."""

StatusKind = Literal[
    "state", "payment", "type", "refunds", "confirmation", "cancelled_flag", "refunded_flag"
]
"""A column tells the state of an order, of its payment or of its refund; the type of a row; by a
no, that there was no sale; or, by a yes or a date, that the order was cancelled or refunded."""

Difference = Literal["email_case", "case", "zeros", "marks"]
"""How two spellings of an id may differ. Marks are spaces, and the punctuation of a number."""

DiscountUnit = Literal["share", "percent", "amount", "paid", "tenths"]

PURCHASE_ROLES = ("status", "refund", "currency", "discount")
"""The optional roles that say what an amount is worth."""
MONEY_ROLES = ("amount", "price", "refund", "cost")

_ANSWERS = {
    "amounts": ("negated", "signed"),
    "cents": ("divide", "keep"),
    "currency": (),
    "discount": get_args(DiscountUnit),
    "empty_cells": ("above", "empty"),
    "id.": ("nobody", "customer"),
    "id_case": ("same", "different"),
    "id_marks": ("same", "different"),
    "id_zeros": ("same", "different"),
    "missing.": (),
    "overlap": ("once", "keep"),
    "rate.": (),
    "read.": (),
    "refund_flag": ("refund", "refunded"),
    "rows": ("purchases",),
    "status.": ("sale", "refund", "dropped"),
    "stray_dates": ("drop", "keep"),
    "totals": ("per_order", "per_line"),
    "unpaid": ("keep",),
    "word.": (),
    **dict.fromkeys(["date_format", "decimal", "encoding", "sheet"], ()),
}
"""The values that each answer may have, where they are few. After a point comes a name."""


class Status(Settings):
    kind: StatusKind
    effects: dict[str, Effect] = {}
    """By value."""


class Meaning(Settings):
    """How rows become sales, and ids become customers. The defaults change nothing."""

    answers: dict[str, str] = {}
    """The user's, as given with `--answer`."""
    left_out: list[str] = []
    """Roles that are to have no column, even if one is found."""
    statuses: dict[str, Status] = {}
    """By the name under which the column is read."""
    nobody: dict[str, list[str]] = {}
    """For the customer and the order, the ids that stand for none."""
    same_ids: list[Difference] = []
    """The differences that don't tell two customers apart."""
    per_order: dict[str, Literal["repeated", "first_line"]] = {}
    """Where the amount or the refund is an order's and not a line's, how the lines show it."""
    discount: DiscountUnit | None = None
    in_cents: list[str] = []
    """The roles whose columns are in hundredths of the currency."""
    refund_is_quantity: bool = False
    """The refund column counts the items that came back."""
    negated: bool = False
    """Purchases are the negative amounts."""
    currency: str | None = None
    """Of all the money in the results."""
    rates: dict[str, Annotated[float, Field(gt=0, lt=1e9)]] = {}
    """What one unit of another currency is worth in `currency`."""
    missing: dict[str, list[float]] = {}
    """For a column of a table, the numbers that stand for no value."""


def checked_answers(given: Mapping[str, object]) -> dict[str, str]:
    answers = {str(key).strip(): str(value).strip() for key, value in given.items()}
    for key, value in answers.items():
        topic = "".join(key.partition(".")[:2])
        if key.endswith(".unit") and topic not in _ANSWERS:
            continue  # that of a fare's discount, which the reader checks
        if topic not in _ANSWERS:
            keys = [f"{name}NAME" if name.endswith(".") else name for name in _ANSWERS]
            raise SegmentryError("unknown_answer", key=key, keys=keys)
        if _ANSWERS[topic] and value not in _ANSWERS[topic]:
            raise SegmentryError("bad_answer", key=key, value=value, values=list(_ANSWERS[topic]))
        is_number = re.fullmatch(r"-?\d{1,9}(\.\d+)?", value)
        if topic == "rate." and (not is_number or value.startswith("-")):
            raise SegmentryError("bad_rate", key=key, value=value)
        if topic == "missing." and not is_number and value != "none":
            raise SegmentryError("bad_answer", key=key, value=value, values=["-999", "none"])
    return answers
