"""Random tables, saved in random ordinary forms, read back as the same values."""

import csv
import gzip
import io
import random
from datetime import date, timedelta

import pytest

from segmentry.errors import SegmentryError

HEADERS = {
    "customer": ["customer", "CustomerID", " Customer ID ", "用户编号"],
    "date": ["date", "ORDER_DATE", "交易日期"],
    "amount": ["amount", "Total", "金额（元）"],
    "remark": ["remark", "备注"],
}
IDS = ["007", "7", "NA", "C-1", "a'b\"c", "x,y;z", "12345678901234567890", "张三丰", "Total"]
REMARKS = ["", "ok", 'a "big" one', "two\nlines", "a,b", "a;b|c", "已经付款"]
DATES = [
    "%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y", "%m/%d/%y", "%d/%m/%Y %H:%M:%S",
    "%d%b%y", "%Y-%m-%dT%H:%M:%S+08:00", "%d %B %Y",
]  # fmt: skip
NUMBERS = [
    lambda x: f"{x:.2f}",
    lambda x: f"{x:,.2f}",
    lambda x: f"{x:.2f}".replace(".", ","),
    lambda x: f"{x:,.2f}".replace(",", " ").replace(".", ","),
    lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
    lambda x: f"${x:,.2f}" if x >= 0 else f"(${-x:,.2f})",
]


def random_records(rng):
    days = [date(2019, 1, 25)] + [
        date(2018, 1, 1) + timedelta(rng.randrange(900)) for _ in range(rng.randrange(3, 300))
    ]
    return [(rng.choice(IDS), day, rng.randrange(-(10**5), 10**8) / 100) for day in days]


def saved(records, rng):
    names = rng.sample(list(HEADERS), 4)
    dates, number = rng.choice(DATES), rng.choice(NUMBERS)
    pad = rng.choice(["{}", "{}", " {} "]).format
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows(rng.choice([[], [["销售报表"], []], [["Report", "", "", ""], ["By:", "Li"]]]))
    writer.writerow(rng.choice(HEADERS[name]) for name in names)
    blank_rate = rng.choice([0, 0, 0.1])
    for customer, day, amount in records:
        cells = {"customer": customer, "date": day.strftime(dates), "amount": number(amount)}
        writer.writerow(pad(cells.get(name, rng.choice(REMARKS))) for name in names)
        if rng.random() < blank_rate:
            writer.writerow(rng.choice([[], [""] * 4]))
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"]))
    return gzip.compress(content) if rng.random() < 0.2 else content


@pytest.mark.parametrize("seed", range(40))
def test_any_ordinary_form_gives_the_same_values(reads, write, seed):
    rng = random.Random(seed)
    records = random_records(rng)
    found = reads(write(saved(records, rng))).values
    rows = list(zip(found["customer"], found["date"], found["amount"], strict=True))
    assert rows == [(customer, str(day), amount) for customer, day, amount in records]


@pytest.mark.parametrize("seed", range(25))
def test_a_damaged_file_is_refused_or_has_every_line_accounted_for(reads, write, seed):
    rng = random.Random(seed)
    lines = [f"C{n},2024-01-{n % 28 + 1:02},{n}.5".encode() for n in range(60)]
    for at in rng.sample(range(60), 3):
        cut = rng.randrange(1, len(lines[at]))
        junk = rng.choice([b",", b'"', b"\0", b"x", b"\xff", b"'", b"\\", b";", b"e999"])
        lines[at] = lines[at][:cut] + junk + lines[at][cut + rng.randrange(3) :]
    path = write(b"\n".join([b"customer,date,amount", *lines, b""]))
    try:
        found = reads(path, rng.choice(["rfm", "table"]), skip_bad_rows=True)
    except SegmentryError as refusal:
        assert "records.csv" in str(refusal)
    else:
        assert len(found.values["customer"]) + found.unreadable == 60
