"""Rows and columns whose numbers are not money that was spent, as they stand."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import segmentry

KEYS = ["customer", "date"]


@pytest.fixture(scope="module")
def sales():
    chance = np.random.default_rng(0)
    quantity, price = chance.integers(1, 5, 300), chance.integers(300, 5_000, 300) / 100
    return pd.DataFrame(
        {
            "customer": chance.integers(10_000, 10_040, 300),
            "date": pd.date_range("2024-01-01", periods=300).strftime("%F"),
            "quantity": quantity,
            "price": price,
            "amount": (quantity * price).round(2),
            "back": (np.arange(300) % 7 == 3) * chance.integers(1, quantity + 1),
        }
    )


def spent(data, **options):
    with segmentry.Workspace("rfm", data, **options) as workspace:
        total = f"SELECT sum(monetary) FROM {workspace.features().table}"
        return pytest.approx(float(workspace.session.engine.rows(total)[0][0]))


def asked(data, code):
    """The keywords of each choice of the one question."""
    with pytest.raises(segmentry.SegmentryError) as caught:
        spent(data)
    (question,) = caught.value.questions
    assert question.code == code
    return [choice.keywords for choice in question.choices]


def cents(money):
    return (money * 100).round().astype(int)


@pytest.mark.parametrize(("header", "times"), [("is_refund", 1), ("IsReturn", 1), ("returned", 0)])
def test_a_flagged_refund_is_taken_off_and_a_refunded_sale_is_left_out(sales, csv, header, times):
    rows = sales[[*KEYS, "amount"]]
    refunds = rows[sales.back > 0].assign(amount=2.5, **{header: 1})
    path = csv(pd.concat([rows.assign(**{header: 0}), refunds]))
    assert spent(path) == sales.amount.sum() - times * 2.5 * len(refunds)


def test_flagged_refunds_that_follow_no_sale_ask(sales, csv):
    is_first = ~sales.customer.duplicated()
    path = csv(sales[[*KEYS, "amount"]].assign(is_refund=is_first))
    refunded, _ = asked(path, "refunds_or_refunded")
    assert spent(path, **refunded) == sales.amount[~is_first].sum()


@pytest.mark.parametrize(
    ("amount", "refund"),
    [("amount_cents", "refund_cents"), ("金额（分）", "退款金额"), ("TotalInCents", "Refund")],
)
def test_amounts_in_cents(sales, csv, amount, refund):
    path = csv(sales[KEYS].assign(**{amount: cents(sales.amount), refund: sales.back * 50}))
    net = sales.amount.sum() - sales.back.sum() / 2
    assert spent(path) == net
    assert spent(path, answers={"cents": "keep"}) == 100 * net


def test_cents_of_a_currency_that_has_none_ask(sales, csv):
    path = csv(sales[KEYS].assign(amount_cents=cents(sales.amount), currency="JPY"))
    whole, divided = asked(path, "cents_or_whole")
    assert spent(path, **whole) == 100 * sales.amount.sum()
    assert spent(path, **divided) == sales.amount.sum()


def test_returned_items_are_taken_off_once(sales, csv):
    rows = sales[[*KEYS, "quantity", "price"]].assign(**{"Qty Returned": sales.back})
    kept = ((sales.quantity - sales.back) * sales.price).round(2)
    assert spent(csv(rows)) == kept.sum()
    assert spent(csv(rows.assign(discount=0.1))) == 0.9 * kept.sum()
    assert spent(csv(rows.assign(total=sales.amount))) == kept.sum()
    assert spent(csv(rows.assign(total=kept))) == kept.sum()


@pytest.mark.parametrize("money", ["price", "amount"])
def test_cents_and_returned_items_hold_in_scoring_and_sql(sales, csv, money):
    orders = sales[[*KEYS, "quantity"]].assign(退货数量=sales.back)
    orders[f"{money}_cents"] = cents(sales[money])
    result = segmentry.fit("rfm", csv(orders), k=2, settings={"forecast": False, "backtest": False})
    kept = ((sales.quantity - sales.back) * sales.price).sum()
    assert segmentry.score(result, csv(orders)).customers.monetary.sum() == pytest.approx(kept)
    records = orders.rename(columns={f"{money}_cents": money, "退货数量": "refund"})
    query = segmentry.to_sql(result.model)
    assert f"In cents: {money}. The column refund counts returned items." in query.splitlines()[0]
    scored = duckdb.from_df(records).query("records", query).df()
    assert dict(scored[["customer", "segment"]].astype(int).values) == dict(
        result.customers[["customer", "segment"]].astype(int).values
    )


@pytest.mark.parametrize("words", ["Opening balance", "Balance b/f", "期初余额"])
def test_a_balance_brought_forward_is_no_purchase(sales, csv, words):
    rows, is_first = sales[[*KEYS, "amount"]], ~sales.customer.duplicated()
    bought = sales.amount[~is_first].sum()
    assert spent(csv(rows.assign(type=np.where(is_first, words, "Goods")))) == bought
    path = csv(rows.assign(memo=np.where(is_first, words, np.where(sales.back, "", "Tea"))))
    left_out, counted = asked(path, "balance_rows")
    assert spent(path, **left_out) == bought
    assert spent(path, **counted) == sales.amount.sum()


def test_a_total_that_may_count_items_asks(sales, csv):
    path = csv(sales[KEYS].assign(Total=sales.quantity, Net=sales.amount))
    assert spent(path, **asked(path, "ambiguous_role")[0]) == sales.amount.sum()
    path = csv(sales[[*KEYS, "quantity", "price"]].assign(Total=sales.quantity))
    assert spent(path, **asked(path, "amount_or_product")[1]) == sales.amount.sum()
    small = sales[KEYS].assign(Total=sales.quantity * 4, Net=sales.quantity * 3.33)
    assert spent(csv(small)) == 4 * sales.quantity.sum()


def test_seconds_under_created_are_dates(sales, csv):
    seconds = 1_704_100_000 + 86_400 * sales.index
    path = csv(sales[["customer", "amount"]].assign(created=seconds))
    assert spent(path) == sales.amount.sum()
