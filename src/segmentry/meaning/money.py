"""The currency of the amounts, their unit and sign, and the unit of a discount."""

from decimal import Decimal
from typing import cast

from segmentry.errors import SegmentryError
from segmentry.language import listing, t
from segmentry.meaning.cleaning import NO_CURRENCY, currency_sql, stored_scope
from segmentry.meaning.decisions import MONEY_ROLES, DiscountUnit
from segmentry.meaning.inquiry import Inquiry, answering, money
from segmentry.meaning.matching import Matching
from segmentry.meaning.vocabulary import currency_codes, currency_in, header_says, is_in_cents
from segmentry.questions import BLANK, Choice

_DISCOUNT_CHOICES = {
    "share": "discount_is_share",
    "percent": "discount_is_percent",
    "amount": "discount_is_amount",
    "paid": "discount_is_share_paid",
    "tenths": "discount_is_tenths",
}
_WITHOUT_CENTS = ("JPY", "KRW", "VND", "CLP", "ISK")


def decide_currency(inquiry: Inquiry) -> tuple[str | None, dict[str, float]]:
    """The one currency of the results, and the rates that lead to it."""
    answers = inquiry.earlier.answers
    chosen = _code(answers["currency"]) if "currency" in answers else None
    rates = {_code(k[5:]): float(v) for k, v in answers.items() if k.startswith("rate.")}
    if rates and not chosen:
        raise SegmentryError("rates_need_currency")
    found = _currencies(inquiry)
    priced = inquiry.header("amount" if inquiry.column("amount") else "price")
    main = chosen or inquiry.earlier.currency or next(iter(found), None) or currency_in(priced)
    others = {code: totals for code, totals in found.items() if code != main}
    if chosen and found and not rates and chosen not in found:
        raise SegmentryError("currency_not_found", currency=chosen, currencies=list(found))
    unsettled = [code for code in others if code not in rates] if rates or not chosen else []
    if unsettled:
        _ask_currency(inquiry, str(main), found, unsettled, has_rates=bool(rates))
    elif converted := [
        f"1 {code} = {Decimal(str(rates[code])):f}" for code in others if rates.get(code)
    ]:
        inquiry.notes.append(
            t("Amounts are in {currency}, at {rates}.", currency=main, rates=listing(converted))
        )
    if main in _WITHOUT_CENTS and inquiry.in_cents and not inquiry.answer("cents"):
        choices = [
            answering("they_are_whole_units", {"cents": "keep"}, currency=main),
            answering("they_are_hundredths", {"cents": "divide"}),
        ]
        inquiry.ask("cents_or_whole", choices, column=priced, currency=main)
    return main, {code: rate for code, rate in rates.items() if rate}


def _currencies(inquiry: Inquiry) -> dict[str, tuple[int, float]]:
    """The rows and money in each currency, the commonest first."""
    if not (column := inquiry.column("currency")):
        return {}
    study, dialect = inquiry.study, inquiry.engine.dialect
    scope = stored_scope(study, inquiry.records.columns, dialect)
    where = scope.condition(study.where) if study.where and scope.knows(study.where) else "TRUE"
    spelt = (
        f"SELECT {column} AS v, count(*) AS n, sum({inquiry.at_stake}) AS a"
        f" FROM {inquiry.records.table} WHERE {where} GROUP BY {column}"
    )
    found: dict[str, tuple[int, float]] = {}
    for spelling, rows, total in inquiry.engine.rows(
        f"SELECT c, sum(n) AS n, sum(a) FROM (SELECT *, {currency_sql(dialect, 'v')} AS c"
        f" FROM ({spelt}) s) spelt GROUP BY c ORDER BY n DESC, c LIMIT 200"
    ):
        if (code := _code(spelling or "")) not in NO_CURRENCY:
            before = found.get(code, (0, 0.0))
            found[code] = before[0] + int(rows), before[1] + money(total)
    return dict(sorted(found.items(), key=lambda item: (-item[1][0], item[0])))


def _ask_currency(
    inquiry: Inquiry,
    main: str,
    found: dict[str, tuple[int, float]],
    unsettled: list[str],
    has_rates: bool,
) -> None:
    blanks = {f"rate.{code}": BLANK for code in unsettled}
    only = dict.fromkeys(blanks, "0") if has_rates else {"currency": main}
    choices = [
        answering("leave_out_currencies", only, currency=main, others=unsettled),
        answering("convert_currencies", {"currency": main, **blanks}, currency=main),
        Choice("already_one_currency", {"columns": {"currency": ""}}),
    ]
    inquiry.ask(
        "several_currencies",
        choices if main in found else choices[1:],
        column=inquiry.header("currency"),
        currency=main,
        examples=unsettled,
        rows=sum(found[code][0] for code in unsettled),
        money=money(sum(found[code][1] for code in unsettled)),
    )


def _code(spelling: str) -> str:
    return currency_codes().get(spelling.upper(), spelling.upper())


def decide_cents(inquiry: Inquiry, matching: Matching) -> list[str]:
    """The roles whose headers say cents. A refund in whole numbers, with no unit, follows them."""
    if inquiry.answer("cents") == "keep":
        return []
    roles = [role for role in (*MONEY_ROLES, "discount") if is_in_cents(inquiry.header(role))]
    refund = matching.roles.get("refund")
    if roles and refund and "refund" not in roles and not inquiry.counts_returns:
        is_whole = all(n.is_integer() for n in refund.numbers if n)
        roles += ["refund"] if is_whole and not currency_in(refund.header) else []
    inquiry.notes += [
        t("{column} is in cents, so it is divided by 100.", column=inquiry.header(role))
        for role in roles
    ]
    return roles


def decide_sign(inquiry: Inquiry) -> bool:
    """Whether purchases are the negative amounts, as on a bank statement."""
    if (answer := inquiry.answer("amounts")) or not inquiry.amount:
        return answer == "negated"
    ((negative, rows),) = inquiry.engine.rows(
        f"SELECT count(CASE WHEN {inquiry.amount} < 0 THEN 1 END), count(*)"
        f" FROM {inquiry.records.table} s"
    )
    if rows >= 20 and 0.6 * rows < negative:
        choices = [
            answering("purchases_are_negative", {"amounts": "negated"}),
            answering("refunds_are_negative", {"amounts": "signed"}),
        ]
        inquiry.ask(
            "mostly_negative", choices, column=inquiry.header("amount"), share=negative / rows
        )
    return False


def decide_discount(inquiry: Inquiry, is_share_paid: bool) -> DiscountUnit | None:
    """How a discount beside a unit price is written. A given total is already net."""
    discount = inquiry.column("discount")
    if not discount or not inquiry.amount or inquiry.column("amount"):
        return None
    header = inquiry.header("discount")
    unit = inquiry.answer("discount") or inquiry.earlier.discount or ("paid" * is_share_paid)
    if not unit and is_in_cents(header):
        unit = "amount"
    if not unit:
        size = f"abs({discount})"
        ((least, most, usual, zeros, beyond),) = inquiry.engine.rows(
            f"SELECT min(nullif({size}, 0)), max({size}), avg(nullif({size}, 0)),"
            f" count(CASE WHEN {size} = 0 THEN 1 END),"
            f" count(CASE WHEN {size} > abs({inquiry.amount}) THEN 1 END)"
            f" FROM {inquiry.records.table}"
        )
        if not most:
            return None
        units = _fitting_units(header, float(least), float(most), float(usual), zeros, beyond)
        if len(units) > 1:
            choices = [answering(_DISCOUNT_CHOICES[u], {"discount": u}) for u in units]
            examples = sorted({f"{float(least):g}", f"{float(most):g}"}, key=float)
            inquiry.ask("discount_unit", choices, column=header, examples=examples)
        unit = units[0]
    if unit == "amount" and "price" in inquiry.in_cents and not currency_in(header):
        inquiry.in_cents = list(dict.fromkeys([*inquiry.in_cents, "discount"]))
    meaning = SegmentryError(_DISCOUNT_CHOICES[unit]).worded()
    inquiry.notes.append(
        t("{column} is applied to quantity × price. {meaning}.", column=header, meaning=meaning)
    )
    return cast(DiscountUnit, unit)


def _fitting_units(
    header: str, least: float, most: float, usual: float, zeros: int, beyond: int
) -> list[str]:
    """`beyond` counts the rows whose discount, as money, would be more than the line cost."""
    is_rate = "%" in header or header_says(header, "rate")
    if not is_rate and header_says(header, "amount") and (most > 1 or not beyond):
        return ["amount"] if most > 1 else ["share", "amount"]
    # In Chinese, a discount of 0.9 or of 9 usually means that nine tenths are paid.
    says_paid = header_says(header, "share_paid")
    if most <= 1:
        if usual <= 0.5:
            return ["share"]
        return ["paid"] if says_paid and not zeros else ["share", "paid"]
    units = ["tenths"] if says_paid and most <= 10 and least >= 1 else []
    units += ["percent"] if most <= 100 else []
    return units + (["amount"] if not units or not (is_rate or beyond) else [])
