"""Habits of systems and people that once changed the result without a word."""

import numpy as np
import pandas as pd
import pytest

import segmentry


@pytest.fixture(scope="module")
def lines():
    """Three lines for each of 200 orders. One order in ten is `odd`."""
    chance, order = np.random.default_rng(0), np.arange(200).repeat(3)
    quantity, price = chance.integers(1, 5, 600), chance.integers(300, 5_000, 600) / 100
    return pd.DataFrame(
        {
            "order": order + 1_000,
            "customer": chance.integers(10_000, 10_040, 200).repeat(3).astype(str),
            "date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(order, "D")).strftime("%F"),
            "product": chance.choice(["tea", "cup", "pot"], 600),
            "quantity": quantity,
            "price": price,
            "amount": (quantity * price).round(2),
            "odd": order % 10 == 5,
        }
    )


def totals(data, **options):
    with segmentry.Workspace("rfm", data, **options) as workspace:
        sums = f"SELECT count(*), sum(frequency), sum(monetary) FROM {workspace.features().table}"
        return tuple(map(float, workspace.session.engine.rows(sums)[0]))


def expected(lines):
    sales = lines[lines.amount > 0]
    return pytest.approx((sales.customer.nunique(), sales.order.nunique(), lines.amount.sum()))


def answered(data, code):
    """The totals after the first choice of the one question."""
    with pytest.raises(segmentry.SegmentryError) as caught:
        totals(data)
    (question,) = caught.value.questions
    assert question.code == code
    return totals(data, **question.choices[0].keywords)


@pytest.mark.parametrize("as_file", [True, False])
def test_later_lines_belong_to_the_order_above(lines, csv, as_file):
    export = lines.drop(columns="odd").astype({"order": str})
    export.loc[lines.odd, "customer"] = None  # a guest's lines are not the last customer's
    export.loc[lines.order.duplicated(), ["order", "customer", "date"]] = None
    export.loc[600, "amount"] = lines.amount.sum()
    assert totals(csv(export) if as_file else export) == expected(lines[~lines.odd])


def test_a_pivot_table_names_each_customer_once(lines, csv):
    export = lines.drop(columns="odd").sort_values(["customer", "date"])
    export.loc[export.customer.duplicated(), "customer"] = None
    assert answered(csv(export), "empty_or_as_above") == expected(lines)


@pytest.mark.parametrize(
    ("header", "odd", "usual"),
    [
        ("is_deleted", 1, 0),
        ("deleted_at", "2024-12-01 10:00:00", ""),
        ("Cancelled", "X", ""),
        ("作废", "√", ""),
        ("退费标志", 1, 0),
        ("success", False, True),
    ],
)
def test_flags_that_undo_a_sale(lines, csv, header, odd, usual):
    export = lines.drop(columns="odd").assign(**{header: np.where(lines.odd, odd, usual)})
    assert totals(csv(export)) == expected(lines[~lines.odd])


@pytest.mark.parametrize("shown_by", ["quantity", "type", "Sale/Return"])
def test_returns_with_positive_totals(lines, csv, shown_by):
    sign = np.where(lines.odd, -1, 1)
    shown = {"quantity": lines.quantity * sign, "type": np.where(lines.odd, "CRN", "INV")}
    shown["Sale/Return"] = np.where(lines.odd, "R", "S")
    export = lines.drop(columns="odd").assign(**{shown_by: shown[shown_by]})
    assert totals(csv(export)) == expected(lines.assign(amount=lines.amount * sign))


def test_receipt_numbers_that_start_again(lines, csv):
    export = lines.drop(columns="odd").assign(order=lines.order % 4 + 1)
    assert totals(csv(export)) == expected(lines)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("{}", "'{}"),
        ("Ann {}", "Ann  {}"),
        ("甲(沪){}", "甲 （沪）{}"),
        ("138000{}", "+86 138-000-{}"),
    ],
)
def test_two_spellings_of_an_id(lines, csv, usual, odd):
    ids = np.where(lines.odd, lines.customer.map(odd.format), lines.customer.map(usual.format))
    export = lines.drop(columns="odd").assign(customer=ids)
    assert answered(csv(export), "ids_differ_in_marks") == expected(lines)


def test_a_user_id_of_three_cashiers(lines, csv):
    export = lines.drop(columns="odd").rename(columns={"customer": "Client Name"})
    assert answered(csv(export.assign(UserID=lines.order % 3)), "ambiguous_role") == expected(lines)


def test_the_day_of_the_export_and_a_running_total_are_passed_over(lines, csv):
    export = lines[["customer", "date", "amount"]].set_axis(["客户", "开单", "本次金额"], axis=1)
    export = export.assign(日期="2025-01-01", 累计金额=lines.groupby("customer").amount.cumsum())
    assert totals(csv(export)) == expected(lines)


def test_a_lone_price_beside_tickets(lines, csv):
    path = csv(lines[["customer", "date", "price"]].assign(tickets=lines.quantity))
    (question,) = segmentry.inspect(path, "rfm").questions
    assert totals(path, **question.choices[1].keywords) == expected(lines)


def test_numbers_that_name_staff_or_categories_are_not_clustered_on(csv):
    chance = np.random.default_rng(0)
    measures = {"spend": range(5, 900), "visits": range(9), "plan fee": [199, 299, 499]}
    codes = {
        "SalesRep": range(1, 20),
        "导购": range(300),
        "KST": [111, 112, 213, 321],
        "状态": range(4),
    }
    table = {name: chance.choice(values, 300) for name, values in (measures | codes).items()}
    result = segmentry.fit("table", csv(table), k=2)
    assert set(result.model.study.clustered) == set(measures)
