"""The columns that say whether a row is a sale, by their headers and their words."""

from segmentry.meaning.candidates import Tier, named
from segmentry.meaning.decisions import StatusKind
from segmentry.meaning.vocabulary import header_says, value_says
from segmentry.questions import Choice, Question
from segmentry.reading.preview import Sampled
from segmentry.sql.casts import NO, YES

_MOST_VALUES = 40
_FEW_VALUES = 8
_FLAG = f"(?i)^({YES[4:]}|{NO[4:]}|[01]([.]0)?|x|(not )?(returned|refunded|cancell?ed))$"
_SOLD = ("sale", "underway")
_UNDONE = ("refunded", "refund", "cancelled", "failed", "unpaid")


def status_columns(
    chosen: Sampled | None, free: Tier, has_amount: bool, customer: Sampled | None
) -> tuple[dict[Sampled, StatusKind], list[Question]]:
    """Each such column, the surest first, and a question for any that may not be one."""
    found = {chosen: _kind(chosen)} if chosen else {}
    doubts = []
    for column in sorted(free, key=lambda c: not header_says(c.header, "sure_status")):
        is_status = _is_status(column) and (has_amount or _kind(column) != "type")
        if _is_doubtful(column):
            doubts.append(column)
        elif is_status or (customer and _is_state_of_row(column, customer)):
            found[column] = _kind(column)
    if not found:
        # A status is surer, since it may say that only a part was refunded.
        found = {c: _kind(c) for c in named(free, "refund_date") if c.holds_dates}
    doubts += filter(_names_cancellations, free)
    return found, [] if found else [_question(column) for column in doubts[:1]]


def cancellations(column: Sampled) -> list[str]:
    """Those of a status's values that say "cancelled"."""
    values = column.distinct if len(column.distinct) <= _MOST_VALUES else ()
    return sorted(v for v in values if value_says(v, "cancelled") and not value_says(v, "stands"))


def _kind(column: Sampled) -> StatusKind:
    header = column.header
    is_flag = column.share(_FLAG) > 0.9 or not column.filled
    if header_says(header, "cancelled_flag") and (is_flag or column.holds_dates):
        return "cancelled_flag"
    if header_says(header, "refunded_flag", "doubtful_flag") and is_flag:
        return "refunded_flag"
    if column.filled and is_flag and not header_says(header, "not_flag", "status"):
        if header_says(header, "cancel_stem"):
            return "cancelled_flag"
        if header_says(header, "refund_stem"):
            return "refunded_flag"
    if header_says(header, "refund_date") and column.holds_dates:
        return "refunded_flag"
    if header_says(header, "confirmed_flag") and is_flag:
        return "confirmation"
    if _marks_returns(column):
        return "type"
    if header_says(header, "refunds"):
        return "refunds"
    if header_says(header, "status"):
        return "payment" if header_says(header, "payment") else "state"
    return "type" if header_says(header, "type") or _has(column, "refund", "credit") else "state"


def _is_status(column: Sampled) -> bool:
    header = column.header
    is_named = header_says(header, "cancelled_flag", "refunded_flag", "cancel_stem", "refund_stem")
    if is_named and _kind(column).endswith("flag"):
        return True
    if header_says(header, "sure_status") or (column.filled and _kind(column) == "confirmation"):
        return True
    is_few = len(column.distinct) <= _FEW_VALUES
    has_both = is_few and _has(column, "just_sale") and _has(column, "just_return")
    if has_both or _marks_returns(column):
        return True
    if len(column.distinct) > _MOST_VALUES or header_says(header, "not_status"):
        return False
    if _has(column, "personal"):
        return False
    if header_says(header, "status"):
        # The rows of the sample may all be sales.
        is_named = header_says(header, "refunds") or header.lower() in ("status", "状态")
        return (is_named and _is_code(column)) or _has(column, "sale", *_UNDONE)
    if _is_two_sided(column):
        return True
    # A return may also be a kind of ticket, so there must be a word for a sale beside it.
    if header_says(header, "type"):
        if _has(column, "balance"):
            return True
        if _has(column, "invoice") and _has(column, "credit_note", "settlement"):
            return True
        return _has(column, "sale") and (_has(column, *_UNDONE) or not _has(column, "tender"))
    words = [v for v in column.distinct if any(value_says(v, w) for w in (*_SOLD, *_UNDONE))]
    is_mostly_words = len(words) > max(1, 0.6 * len(column.distinct))
    is_sold = _has(column, "sale") or (_has(column, "underway") and not _has(column, "membership"))
    return is_mostly_words and is_sold and _has(column, *_UNDONE)


def _marks_returns(column: Sampled) -> bool:
    """Such as an S or an R under "Sale/Return"."""
    return header_says(column.header, "sale_or_return") and _has(column, "credit_note")


def _is_state_of_row(column: Sampled, customer: Sampled) -> bool:
    """A status of unknown words or numbers, which changes between one customer's rows."""
    if not header_says(column.header, "own_status") or not 1 < len(column.distinct) <= _FEW_VALUES:
        return False
    pairs = {pair for pair in zip(customer.texts, column.texts, strict=True) if all(pair)}
    return len(pairs) > 1.05 * len(customer.distinct) and not _has(column, "personal", "membership")


def _is_doubtful(column: Sampled) -> bool:
    """A count of returns, or the state of a subscription, doesn't say that this sale was undone."""
    if header_says(column.header, "doubtful_flag"):
        return column.share(_FLAG) > 0.9 and len(column.distinct) > 1
    is_bare = header_says(column.header, "status") and not header_says(
        column.header, "sure_status", "not_status"
    )
    is_few = len(column.distinct) <= _MOST_VALUES
    return is_bare and is_few and _has(column, "membership") and _has(column, *_UNDONE)


def _names_cancellations(column: Sampled) -> bool:
    """Among a few unknown words, under an unknown header, one says "cancelled" or the like."""
    if not 1 < len(set(column.texts)) <= _FEW_VALUES or header_says(column.header, "not_status"):
        return False
    is_cancelled = any(" " not in value for value in cancellations(column))
    return (is_cancelled or _has(column, "remarked")) and not _has(column, "personal")


def _question(column: Sampled) -> Question:
    choices = (
        Choice("it_undoes_sales", {"columns": {"status": column.header}}),
        Choice("every_row_is_a_sale", {"columns": {"status": ""}}),
    )
    evidence = {"column": column.header, "examples": sorted(column.distinct)[:8]}
    return Question("status_or_not", evidence, choices)


def _is_two_sided(column: Sampled) -> bool:
    """Debits and credits, and little else. C and D may also be grades."""
    sides = [v for v in column.distinct if value_says(v, "debit") or value_says(v, "credit")]
    has_both = _has(column, "debit") and _has(column, "credit")
    is_named = header_says(column.header, "type") and not header_says(column.header, "payment")
    return (
        is_named
        and has_both
        and len(column.distinct) - len(sides) <= (len(min(sides, key=len)) > 1)
    )


def _is_code(column: Sampled) -> bool:
    return not column.filled or column.holds_numbers


def _has(column: Sampled, *topics: str) -> bool:
    return any(value_says(value, topic) for value in column.distinct for topic in topics)
