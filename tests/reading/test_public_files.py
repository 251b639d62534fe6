"""Real exports, against values that were worked out separately with pandas."""

import pandas as pd
import pytest

from segmentry.errors import SegmentryError


def rfm_sums(values, as_of):
    rows = pd.DataFrame(values).dropna(subset="customer")
    rows["date"] = pd.to_datetime(rows["date"])
    if "amount" not in rows:
        rows["amount"] = rows["quantity"] * rows["price"]
    as_of = pd.Timestamp(as_of or rows["date"].max() + pd.Timedelta(days=1))
    rows = rows[rows["date"] < as_of]
    purchases = rows[rows["amount"] > 0].groupby("customer")
    last = purchases["date"].max()
    return (
        len(last),
        (as_of - last).dt.days.sum(),
        purchases["order" if "order" in rows else "date"].nunique().sum(),
        round(rows.groupby("customer")["amount"].sum()[last.index].sum(), 2),
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("CDNOW_master.txt", (23_502, 8_644_450, 67_511, 2_500_315.63)),
        ("online_retail.parquet", (4_338, 403_692, 18_532, 8_310_477.05)),
        ("cn_retail_gbk.csv", (1_200, 40_825, 17_027, 3_582_646.70)),
        ("energy_payments.csv", (100, 27_903, 664, 70_524)),
        ("energy_payments.xlsx", (100, 27_903, 664, 70_524)),
        ("fr_tickets.csv", (59_611, 21_116_327, 66_514, 3_941_353.02)),
    ],
)
def test_ledgers_need_no_options(reads, data, name, expected):
    assert rfm_sums(reads(data / "ledgers" / name).values, None) == expected


def test_a_ledger_without_a_header(reads, data):
    columns = {"customer": "2", "date": "3", "amount": "5"}
    found = reads(data / "ledgers/CDNOW_sample.txt", columns=columns)
    assert rfm_sums(found.values, "1997-10-01") == (2_349, 427_240, 4_806, 173_115.55)


@pytest.mark.parametrize(
    ("name", "rows", "first_day"),
    [("online_retail_cut.csv", 39_529, "2010-12-01"), ("berka_cut.asc", 49_102, "1993-01-01")],
)
def test_files_that_are_cut_off(reads, data, name, rows, first_day):
    with pytest.raises(SegmentryError, match=f"line {rows + 2} of .*cut off"):
        reads(data / "ledgers" / name)
    found = reads(data / "ledgers" / name, skip_bad_rows=True)
    days = found.values["date"]
    assert (len(days), found.unreadable, min(days)) == (rows, 1, first_day)


@pytest.mark.parametrize(
    "name",
    [
        *("airline_members.csv", "wholesale.csv", "firm_credit.csv", "credit_cards.csv"),
        *("energy_clients.csv", "bank.csv"),
    ],
)
def test_tables_have_the_numbers_that_pandas_finds(reads, data, name):
    path = data / "tables" / name
    frame = pd.read_csv(path, sep=";" if name == "bank.csv" else ",")
    found = reads(path, "table")
    numbers = {name: found.values[name] for name, kind in found.kinds.items() if kind == "real"}
    expected = frame.select_dtypes("number").astype(float)
    pd.testing.assert_frame_equal(pd.DataFrame(numbers), expected, check_exact=True)


def test_an_old_excel_file(reads, data):
    found = reads(data / "tables/bankloan.xls", "table")
    assert (len(found.values["年龄"]), found.values["年龄"][:2]) == (700, [41, 27])
