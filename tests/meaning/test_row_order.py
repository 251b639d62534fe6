"""A sorted input is read as a shuffled one is."""

import numpy as np
import pandas as pd
import pytest

import segmentry

ROWS = 24_000


@pytest.fixture(scope="module")
def sales():
    chance = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(chance.integers(0, 360, ROWS), "D")
    return pd.DataFrame(
        {
            "customer_id": [f"C{n}" for n in chance.integers(0, 900, ROWS)],
            "date": days.strftime("%Y-%m-%d"),
            "amount": chance.integers(500, 9_000, ROWS) / 100,
            "result": chance.choice(["approved", "declined", "paid"], ROWS, p=[0.6, 0.03, 0.37]),
        }
    ).sort_values("result")


def spent(data):
    with segmentry.Workspace("rfm", data) as workspace:
        table = workspace.features().table
        return float(workspace.session.engine.rows(f"SELECT sum(monetary) FROM {table}")[0][0])


@pytest.mark.parametrize("form", ["csv", "parquet", "frame", "files"])
def test_a_status_that_shows_only_in_the_middle(sales, tmp_path, form):
    data = sales
    if form == "files":
        for result, rows in sales.groupby("result"):
            rows.to_csv(tmp_path / f"{result}.csv", index=False)
        data = tmp_path
    elif form != "frame":
        getattr(sales, f"to_{form}")(data := tmp_path / f"sales.{form}", index=False)
    assert spent(data) == pytest.approx(sales.amount[sales.result != "declined"].sum())


def test_customers_who_come_after_all_the_guests(sales, csv):
    sales = sales.drop(columns="result").assign(customer_name=lambda s: s.customer_id.str[:3] + "x")
    sales.iloc[:6_000, 0] = None
    assert segmentry.inspect(csv(sales)).columns["customer"] == "customer_id"


@pytest.mark.parametrize("is_rising", [True, False])
def test_dates_that_a_spreadsheet_swapped_far_down(csv, is_rising):
    days = pd.date_range("2024-01-13", "2024-03-31").repeat(130)[:: 1 if is_rising else -1]
    written = np.where(days.day > 12, days.strftime("%d/%m/%Y"), days.strftime("%Y-%d-%m"))
    path = csv({"customer": np.arange(len(days)) % 997, "date": written, "amount": 5.5})
    with segmentry.Workspace("rfm", path) as workspace:
        assert str(workspace.window.as_of) == "2024-04-01"


def test_a_long_pivot_table_is_told_from_many_guests(sales, csv):
    def codes(export):
        return [question.code for question in segmentry.inspect(csv(export), "rfm").questions]

    pivot = sales.drop(columns="result").sort_values(["customer_id", "date"])
    pivot.loc[pivot.customer_id.duplicated(), "customer_id"] = None
    assert codes(pivot) == ["empty_or_as_above"]
    ids = [None if at % 2 else f"C{at}" for at in range(ROWS)]
    assert codes(pivot.sort_values("date").assign(customer_id=ids)) == []
