"""What each value of a status makes of its rows: a sale, a refund, or no sale."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from segmentry.language import listing, t
from segmentry.meaning.cleaning import status_sql
from segmentry.meaning.decisions import NOT_SALES, Effect, Status, StatusKind
from segmentry.meaning.inquiry import Inquiry, answering, money
from segmentry.meaning.status_evidence import effect_of_word, is_unknown
from segmentry.meaning.vocabulary import header_says, value_says

_MOST_VALUES = 1_000
_MOST = 0.6
_REAL_SHARE = 0.01
"""An unknown status with fewer of the rows is a sale, and is only listed."""


@dataclass(frozen=True)
class _Value:
    text: str
    rows: int
    negative: int
    money: float
    has_customers: bool

    @property
    def is_negative(self) -> bool:
        return self.negative >= 0.9 * self.rows


def decide_statuses(
    inquiry: Inquiry, kinds: Mapping[str, StatusKind], shown: Mapping[str, Mapping[str, Effect]]
) -> dict[str, Status]:
    """`kinds` has the status columns of this input. A model's effects hold for the same values.

    `shown` has, by header, what the other columns say of values that no list has.
    """
    statuses = dict(inquiry.earlier.statuses)
    for name in {**statuses, **kinds}:
        if name in inquiry.records.columns:
            earlier = statuses.get(name) or Status(kind=kinds[name])
            statuses[name] = _decide(inquiry, name, earlier, shown.get(inquiry.header(name), {}))
        else:
            inquiry.notes.append(
                t(
                    "The model left out rows by their {column}, and these records have no such "
                    "column.",
                    column=name,
                )
            )
    return statuses


def _decide(inquiry: Inquiry, name: str, earlier: Status, shown: Mapping[str, Effect]) -> Status:
    value = status_sql(inquiry.engine.dialect, inquiry.engine.dialect.name(name), earlier.kind)
    customer = inquiry.column("customer") or "1"
    values = [
        _Value(text, rows, negative, money(total), named > 0)
        for text, rows, negative, total, named in inquiry.engine.rows(
            f"SELECT v, count(*) AS n, count(CASE WHEN a < 0 THEN 1 END), sum(a), count(c)"
            f" FROM (SELECT {value} AS v, {inquiry.at_stake} AS a, {customer} AS c"
            f" FROM {inquiry.records.table}) r"
            f" WHERE v IS NOT NULL GROUP BY v ORDER BY n DESC, v LIMIT {_MOST_VALUES}"
        )
    ]
    effects = {**shown, **earlier.effects}
    is_flag = earlier.kind == "refunded_flag" and not inquiry.column("refund")
    if is_flag and header_says(inquiry.header(name), "refund_row"):
        answer = cast(Effect | None, inquiry.answer("refund_flag"))
        if values and not (answer or effects or values[0].is_negative):
            _ask_if_unsold(inquiry, name, value, values[0])
        effects["yes"] = answer or effects.get("yes") or "refund"
    for each in values:
        answer = cast(Effect | None, inquiry.answer(f"status.{each.text}"))
        effects[each.text] = (
            answer or effects.get(each.text) or _effect(inquiry, value, each, earlier.kind)
        )
    fresh = [v for v in values if v.text not in earlier.effects]
    rows = sum(v.rows for v in values)
    _ask_sides(inquiry, name, fresh)
    if earlier.kind == "type":
        _ask_movements(inquiry, name, [v for v in fresh if effects[v.text] == "sale"])
    elif {"amount", "order"} <= inquiry.study.roles.keys():
        unknown = [v for v in fresh if is_unknown(v.text, earlier.kind) and v.text not in shown]
        can_undo = any(effect_of_word(v.text, earlier.kind) in NOT_SALES for v in values)
        if can_undo or header_says(inquiry.header(name), "own_status", "sure_status", "refunds"):
            _ask_unknown(inquiry, name, unknown, rows)
    # Where most things come back, they were probably hired.
    back = [v for v in fresh if effects[v.text] == "refunded" and v.rows >= max(20, _MOST * rows)]
    if earlier.kind == "state" and back and not inquiry.answer(f"status.{back[0].text}"):
        _ask_if_purchases(inquiry, name, back)
    inquiry.notes += _notes(inquiry.header(name), earlier.kind, values, effects)
    return Status(kind=earlier.kind, effects=effects)


def _effect(inquiry: Inquiry, column: str, value: _Value, kind: StatusKind) -> Effect:
    effect = effect_of_word(value.text, kind) or "sale"
    # Such a row stands beside the sale that it undoes, so leaving it out would leave the sale.
    if effect in ("refund", "refunded", "cancelled") and value.is_negative:
        return "signed"
    if effect == "refunded" and _follow_sales(inquiry, column, value.text):
        return "refund"
    return effect


def _follow_sales(inquiry: Inquiry, column: str, text: str) -> bool:
    """Whether most rows with this value come after a row of the same order with another."""
    order, customer = inquiry.column("order"), inquiry.column("customer")
    if not (order and customer and inquiry.amount):
        return False
    has, day = f"{column} = {inquiry.engine.dialect.text(text)}", inquiry.column("date")
    ((later, orders),) = inquiry.engine.rows(
        "SELECT count(CASE WHEN sold < undone THEN 1 END), count(undone) FROM ("
        f"SELECT max(CASE WHEN {has} THEN {day} END) AS undone,"
        f" min(CASE WHEN NOT {has} THEN {day} END) AS sold FROM {inquiry.records.table}"
        f" WHERE {order} IN (SELECT {order} FROM {inquiry.records.table} s"
        f" WHERE {inquiry.sampled} AND {has})"
        f" GROUP BY {customer}, {order}) o"
    )
    return bool(later > orders / 2)


def _ask_if_unsold(inquiry: Inquiry, name: str, flag: str, flagged: _Value) -> None:
    """A refund follows a sale. Flagged rows that follow none may be the sales themselves."""
    customer, day = inquiry.column("customer"), inquiry.column("date")
    ((unsold, customers),) = inquiry.engine.rows(
        "SELECT count(CASE WHEN sold IS NULL OR sold > back THEN back END), count(back) FROM ("
        f"SELECT min(CASE WHEN {flag} IS NOT NULL THEN {day} END) AS back,"
        f" min(CASE WHEN {flag} IS NULL THEN {day} END) AS sold"
        f" FROM {inquiry.records.table} GROUP BY {customer}) c"
    )
    if unsold > max(2, customers / 3):
        choices = [
            answering("they_were_refunded", {"refund_flag": "refunded"}),
            answering("they_are_refunds", {"refund_flag": "refund"}),
        ]
        header, rows = inquiry.header(name), flagged.rows
        inquiry.ask("refunds_or_refunded", choices, column=header, rows=rows, money=flagged.money)


def _ask_sides(inquiry: Inquiry, name: str, values: list[_Value]) -> None:
    """A sale is a debit in one set of books, and a credit in another."""
    debit, credit = ([v for v in values if value_says(v.text, s)] for s in ("debit", "credit"))
    if not debit or not credit or any(inquiry.answer(f"status.{v.text}") for v in debit + credit):
        return
    if debit[0].is_negative != credit[0].is_negative:
        return
    sides = sorted([debit, credit], key=lambda side: -side[0].rows)
    choices = [
        answering(
            code,
            {f"status.{v.text}": "sale" for v in sales} | {f"status.{v.text}": e for v in others},
            sale=sales[0].text,
            other=others[0].text,
        )
        for sales, others in (sides, sides[::-1])
        for code, e in (("others_are_refunds", "refund"), ("others_are_left_out", "dropped"))
    ]
    choices.append(answering("every_row_is_a_sale", {f"status.{v.text}": "sale" for v in values}))
    inquiry.ask(
        "debit_or_credit",
        choices,
        column=inquiry.header(name),
        examples=[side[0].text for side in sides],
        rows=sides[1][0].rows,
        money=sides[1][0].money,
    )


def _ask_movements(inquiry: Inquiry, name: str, values: list[_Value]) -> None:
    has_invoices = any(value_says(v.text, "invoice") for v in values)
    topics = ["movement", "settlement"] if has_invoices else ["movement"]
    moves = [v for v in values if v.has_customers and any(value_says(v.text, w) for w in topics)]
    if moves := [v for v in moves if not inquiry.answer(f"status.{v.text}")]:
        _ask_if_purchases(inquiry, name, moves)


def _ask_unknown(inquiry: Inquiry, name: str, values: list[_Value], rows: int) -> None:
    """The state of most orders is a sale, whatever it is called."""
    for value in values:
        is_side = value_says(value.text, "debit") or value_says(value.text, "credit")
        matters = value.money > 0 and value.has_customers and not value.is_negative
        is_open = not inquiry.answer(f"status.{value.text}") and not (is_side and inquiry.questions)
        if matters and is_open and max(3, _REAL_SHARE * rows) <= value.rows < _MOST * rows:
            _ask_if_purchases(inquiry, name, [value])


def _ask_if_purchases(inquiry: Inquiry, name: str, values: list[_Value]) -> None:
    choices = [
        answering(code, {f"status.{v.text}": effect for v in values})
        for code, effect in (("they_are_left_out", "dropped"), ("they_are_purchases", "sale"))
    ]
    inquiry.ask(
        "purchases_or_not",
        choices,
        column=inquiry.header(name),
        examples=[v.text for v in values],
        rows=sum(v.rows for v in values),
        money=money(sum(v.money for v in values)),
    )


def _notes(
    header: str, kind: StatusKind, values: list[_Value], effects: Mapping[str, Effect]
) -> list[str]:
    def counted(*wanted: str) -> str:
        chosen = [value for value in values if effects[value.text] in wanted]
        return listing((t("{value} ({rows:,})", value=v.text, rows=v.rows) for v in chosen), 12)

    notes = []
    if undone := counted(*NOT_SALES):
        notes.append(
            t("By {column}, these rows are no sales: {values}.", column=header, values=undone)
        )
    if refunds := counted("refund"):
        notes.append(
            t("By {column}, these rows give money back: {values}.", column=header, values=refunds)
        )
    if signed := counted("signed"):
        notes.append(
            t(
                "By {column}, these rows carry their own minus sign: {values}.",
                column=header,
                values=signed,
            )
        )
    is_plain = len(values) == 1 and value_says(values[0].text, "sale")
    if (sales := counted("sale")) and not is_plain and kind != "refunds":
        notes.append(
            t("By {column}, these rows count as sales: {values}.", column=header, values=sales)
        )
    return notes
