"""Whether an amount is that of its line, or of the whole order."""

from typing import Literal

from segmentry.language import t
from segmentry.meaning.inquiry import Inquiry, answering, money
from segmentry.meaning.vocabulary import header_says

Shown = Literal["repeated", "first_line"]

_FEWEST_ORDERS = 5
_NEARLY_ALL = 0.95


def decide_totals(inquiry: Inquiry, sample: Inquiry, no_orders: list[str]) -> dict[str, Shown]:
    """For the amount and the refund, how the lines show a value of the order's."""
    amount, answer = inquiry.column("amount"), inquiry.answer("totals")
    if not amount or "order" not in inquiry.study.roles or answer == "per_line":
        return {}
    header, order = inquiry.header("amount"), inquiry.column("order")
    says_so = answer == "per_order" or header_says(header, "order_total")
    says_so |= bool(inquiry.export and inquiry.export.totals_per_order)
    if not order and not says_so:
        return {}
    counts = _count_orders(sample, no_orders)
    several, alike = counts["several"], counts["alike"]
    shown: Shown | None = None
    if order and several and counts["first_line"] >= _NEARLY_ALL * several:
        shown = "first_line" if says_so or several >= _FEWEST_ORDERS else None
    elif answer or (inquiry.earlier.per_order.get("amount") == "repeated" and 2 * alike >= several):
        shown = "repeated"
    elif alike and alike >= (0.6 if says_so else _NEARLY_ALL) * several:
        shown = _if_repeated(inquiry, counts, says_so and bool(order), no_orders)
    elif not several:
        shown = inquiry.earlier.per_order.get("amount")
    per_order = {"amount": shown} if shown else {}
    if shown and several:
        inquiry.notes.append(
            t("{column} is the total of an order, so it counts once for each.", column=header)
        )
    if inquiry.counts_returns:
        return per_order
    is_refund_repeated = counts["refunded"] and counts["refund_alike"] == counts["refunded"]
    if shown == "first_line":
        per_order["refund"] = shown
    elif is_refund_repeated and (shown or counts["refunded"] >= 3):
        per_order["refund"] = "repeated"
    return per_order


def _if_repeated(
    inquiry: Inquiry, counts: dict[str, float], says_so: bool, no_orders: list[str]
) -> Shown | None:
    """The lines of nearly every order have one amount. So do tickets that were bought together."""
    alike = counts["alike"]
    if counts["priced_lines"] >= _NEARLY_ALL * alike:
        return None
    is_all = alike >= _NEARLY_ALL * counts["several"]
    if is_all and (says_so or counts["priced_orders"] >= max(3, 0.2 * alike)):
        return "repeated"
    has_orders = inquiry.column("order")
    if alike >= _FEWEST_ORDERS and (has_orders or alike >= 0.1 * counts["orders"]):
        counts = _count_orders(inquiry, no_orders)
        choices = [
            answering("total_counts_once", {"totals": "per_order"}),
            answering("every_line_counts", {"totals": "per_line"}),
        ]
        inquiry.ask(
            "repeated_amounts",
            choices,
            column=inquiry.header("amount"),
            orders=int(counts["alike"]),
            rows=int(counts["repeats"]),
            money=money(counts["repeated_money"] / (100 if "amount" in inquiry.in_cents else 1)),
        )
    return None


def _count_orders(inquiry: Inquiry, no_orders: list[str]) -> dict[str, float]:
    """Counts of the records' orders. Without an order column, a customer's day is one."""
    amount, order = inquiry.column("amount"), inquiry.column("order")
    quantity, price = inquiry.column("quantity"), inquiry.column("price")
    cost = f"CAST({quantity or 1} AS DOUBLE) * CAST({price or 0} AS DOUBLE)"
    refund = inquiry.column("refund") or "0"
    keys = ", ".join(filter(None, [inquiry.column("customer"), inquiry.column("date"), order]))
    where = f"{order} IS NOT NULL" if order else "TRUE"
    if order and no_orders:
        where += f" AND {order} NOT IN ({', '.join(map(inquiry.engine.dialect.text, no_orders))})"
    orders = (
        f"SELECT count(*) AS n, count({amount}) AS filled, min({amount}) AS low,"
        f" max({amount}) AS high, sum({cost}) AS cost, min({cost}) AS cheapest,"
        f" max({cost}) AS dearest,"
        f" min(coalesce({refund}, 0)) AS least_back, max(abs({refund})) AS most_back"
        f" FROM {inquiry.records.table} s"
        f" WHERE {where} AND coalesce({amount}, 0) >= 0 GROUP BY {keys}"
    )
    alike = "n > 1 AND filled = n AND low = high AND high > 0"
    tests = {
        "orders": "TRUE",
        "several": "n > 1 AND high > 0",
        "alike": alike,
        "first_line": "n > 1 AND filled = 1 AND high > 0",
        "priced_lines": f"{alike} AND dearest = cheapest AND high <= 1.3 * cheapest",
        "priced_orders": f"{alike} AND (abs(high - cost) <= 0.01 * cost OR dearest > cheapest)",
        "refunded": "n > 1 AND most_back > 0",
        "refund_alike": "n > 1 AND most_back > 0 AND abs(least_back) = most_back",
    }
    sums = {name: f"count(CASE WHEN {test} THEN 1 END)" for name, test in tests.items()}
    sums["repeats"] = f"sum(CASE WHEN {alike} THEN n - 1 END)"
    sums["repeated_money"] = f"sum(CASE WHEN {alike} THEN (n - 1) * CAST(high AS DOUBLE) END)"
    (found,) = inquiry.engine.rows(f"SELECT {', '.join(sums.values())} FROM ({orders}) o")
    return {name: float(value or 0) for name, value in zip(sums, found, strict=True)}
