"""What the other columns show about rows whose status is an unknown word or a number."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from segmentry.meaning.candidates import Tier, named
from segmentry.meaning.cleaning import STATUS_RULES
from segmentry.meaning.decisions import NOT_SALES, Effect, StatusKind
from segmentry.meaning.vocabulary import value_says
from segmentry.reading.preview import Sampled

_FEWEST_ROWS = 5
_NEARLY_ALL = 0.95


def effect_of_word(value: str, kind: StatusKind) -> Effect | None:
    return next((e for topic, e in STATUS_RULES[kind] if value_says(value, topic)), None)


def is_unknown(value: str, kind: StatusKind) -> bool:
    """Whether no list has this state of an order or a payment, or this code for a refund's."""
    if kind == "refunds":
        return value.isdecimal() and not value_says(value, "refused")
    is_sale = any(value_says(value, topic) for topic in ("sale", "underway"))
    return kind in ("state", "payment") and not is_sale and not effect_of_word(value, kind)


def shown_effects(
    kinds: Mapping[Sampled, StatusKind], columns: Tier
) -> dict[str, dict[str, Effect]]:
    """By header, the unknown values that the rest of their rows explain."""
    undone, on_credit = _undone_rows(kinds), named(columns, "on_credit")
    payments, refunds = _payments(columns), [_present(c) for c in named(columns, "refund")]
    shown: dict[str, dict[str, Effect]] = defaultdict(dict)
    for column, kind in kinds.items():
        for value, rows in _rows_by_value(column).items():
            if not is_unknown(value, kind) and (on_credit or not _is_noncommittal(value, kind)):
                continue
            standing = [at for at in rows if at not in undone]
            is_kept = kind == "payment" or (refunds and not any(_share(r, rows) for r in refunds))
            if len(standing) <= (1 - _NEARLY_ALL) * len(rows):
                shown[column.header][value] = "sale"  # another column leaves them out
            elif len(standing) < _FEWEST_ROWS:
                continue
            elif payments and all(_share(p, standing) <= 1 - _NEARLY_ALL for p in payments):
                shown[column.header][value] = "unpaid"
            elif any(_share(refund, standing) >= _NEARLY_ALL for refund in refunds):
                shown[column.header][value] = "refunded"
            elif is_kept and any(_share(p, standing) >= _NEARLY_ALL for p in payments):
                shown[column.header][value] = "sale"
    return dict(shown)


def unpaid_rows(paid_on: Sampled, amount: Sampled, order: Sampled | None) -> list[int]:
    """The rows with an amount, in orders that have no date of payment on any line."""
    keys: Sequence[object] = order.texts if order else range(len(paid_on.texts))
    paid = {key for key, day in zip(keys, paid_on.days, strict=True) if day is not None}
    paid |= order.cut_values if order else set()  # the date may be on a line that is not here
    return [at for at, key in enumerate(keys) if key not in paid and amount.numbers[at]]


def _is_noncommittal(value: str, kind: StatusKind) -> bool:
    is_state = kind in ("state", "payment")
    return is_state and value_says(value, "noncommittal") and not effect_of_word(value, kind)


def _undone_rows(kinds: Mapping[Sampled, StatusKind]) -> set[int]:
    return {
        at
        for column, kind in kinds.items()
        for value, rows in _rows_by_value(column).items()
        if effect_of_word(value, kind) in NOT_SALES
        for at in rows
    }


def _payments(columns: Tier) -> list[list[bool]]:
    """For each column that tells paid rows from unpaid ones, whether each row was paid."""
    dates = [c for c in named(columns, "payment_date") if c.holds_dates]
    sums = [c for c in named(columns, "paid_sum", unless="not_amount") if c.holds_numbers]
    marks = [[day is not None for day in c.days] for c in dates] + list(map(_present, sums))
    return [paid for paid in marks if 0.3 < sum(paid) / len(paid) < 1]


def _present(column: Sampled) -> list[bool]:
    return list(map(bool, column.numbers))


def _rows_by_value(column: Sampled) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for at, value in enumerate(column.texts):
        if value is not None:
            rows[value].append(at)
    return rows


def _share(marks: Sequence[bool], rows: Sequence[int]) -> float:
    return sum(marks[at] for at in rows) / len(rows)
