"""A few odd lines in a long text are accounted for without a careful reading of the rest."""

import random

import pytest

from segmentry import SegmentryError
from segmentry.features.ledger import first_request
from segmentry.reading import ReadOptions, read, scanning
from segmentry.reading.copies import Copier
from segmentry.reading.text import TextFile
from segmentry.study import load_study

ROWS = 60_000
REQUEST = first_request(load_study("rfm"))


def long_text(odd, note="a plain note " * 6, ending="\n"):
    """`odd` has the lines to put before some rows. Each row's amount is 2."""
    lines = ["customer,date,amount,note"]
    for at in range(ROWS + 1):
        lines += [odd[at]] if at in odd else []
        lines += [f"C{at},2024-03-{at % 28 + 1:02},2.00,{note}"] if at < ROWS else []
    return (ending.join(lines) + ending).encode(errors="surrogateescape")


def sums(session, records):
    return session.local.rows(f"SELECT count(*), sum(amount) FROM {records.table}")[0]


@pytest.fixture
def quick_only(monkeypatch):
    monkeypatch.delattr(scanning, "scan_carefully")


@pytest.mark.parametrize(
    ("line", "at", "note", "ending"),
    [
        ("X,2024-03-01,1,000.00,x", 50, "plain " * 14, "\n"),
        ("X,2024-03-01", 9_000, '"one, ""two""' + " three" * 12 + '"', "\r\n"),
        ("X,2024-03-01", ROWS, "plain " * 14, "\n"),
        ("X,2024-03-01,ten,x", 30_000, "plain " * 14, "\r\n"),
        ("X,2024-13-45,2.00,x", ROWS, "plain " * 14, "\n"),
        ("X\udcff,2024-03-01,2.00,x", 55_000, "plain " * 14, "\n"),
    ],
)
def test_a_bad_line_is_named_or_left_out(session, write, quick_only, line, at, note, ending):
    path = write(long_text({at: line}, note, ending))
    with pytest.raises(SegmentryError, match=f"(?i)line {at + 2} of"):
        read(session, path, REQUEST, ReadOptions())
    records = read(session, path, REQUEST, ReadOptions(skip_bad_rows=True))
    assert (sums(session, records), records.unreadable) == ((ROWS, 2 * ROWS), 1)
    assert f",{at + 2}," in records.bad_rows.read_text("utf-8")


def test_stray_quotes_totals_and_remarks(session, write, quick_only):
    odd = {
        7_000: 'X,2024-03-01,5.00,"open',
        8_000: "customer,date,amount,note",
        9_000: ",,,",
        ROWS: "Total,,120005.00,\n\nExported by someone",
    }
    records = read(session, write(long_text(odd)), REQUEST, ReadOptions())
    assert sums(session, records) == (ROWS + 1, 2 * ROWS + 5)
    assert records.set_aside == {"total_row": 1, "remark_row": 2}


def test_the_bad_line_of_a_later_file(session, write, quick_only):
    paths = [write(long_text({}), "a.csv"), write(long_text({5: "X,soon,1,x"}), "b.csv")]
    with pytest.raises(SegmentryError, match=r"(?i)line 7 of \S*b\.csv"):
        read(session, paths, REQUEST, ReadOptions())


@pytest.mark.parametrize(
    "odd",
    [
        {30_000: "Sam Total,2024-03-01,5.00,x"},
        {30_000: "X, 2024-03-01,5.00,x"},
        {30_000: "X,25/03/2024,5.00,x"},
        {0: "X,2024-03-01,5.00,x"} | dict.fromkeys(range(100, 50000, 1000), "Subtotal,,9.00,"),
    ],
)
def test_a_row_that_only_looks_odd_is_kept(session, write, odd):
    records = read(session, write(long_text(odd)), REQUEST, ReadOptions())
    assert sums(session, records) == (ROWS + 1, 2 * ROWS + 5)


def test_a_block_is_plain_only_if_each_line_is(tmp_path):
    copier = Copier(TextFile("x", tmp_path, "utf-8"), ",", 3, tmp_path)
    chance, cells = random.Random(0), ["", "abc", "汉字" * 15, '"a,b"', '"a""b"', '""']
    for _ in range(2_000):
        lines = [",".join(chance.choices(cells, k=3)) + "\n" for _ in range(chance.randint(1, 9))]
        block = "".join(lines)
        assert copier._plain_lines(block) == len(lines)
        at = chance.randrange(len(block))
        block = block[:at] + chance.choice('",\nx') + block[at + chance.randint(0, 1) :]
        if copier._plain_lines(block):
            assert all(map(copier._is_regular, block.splitlines(keepends=True)))
