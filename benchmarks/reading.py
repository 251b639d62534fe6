"""What the reader costs on a simulated file: beside a bare DuckDB query, and with one bad line.

    python benchmarks/reading.py [--megabytes 1000] [--quoted] [--every-place] [--cpu]

The bare query makes the same typed table with no checks. Each kind of bad line is tried in one
place, or with --every-place early, in the middle, late and last.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb

from segmentry.engines.session import EngineOptions, open_session
from segmentry.features.ledger import first_request
from segmentry.reading import ReadOptions
from segmentry.reading.previewed_input import open_input
from segmentry.study import load_study

RECORDS = """
    SELECT 'C' || (1000000 + hash(i) % 2000000) AS customer,
           DATE '2023-01-01' + CAST(hash(i, 1) % 730 AS INTEGER) AS date,
           CAST(100 + hash(i, 2) % 50000 / 100 AS DECIMAL(9, 2)) AS amount,
           10000000 + i // 3 AS "order",
           'ITEM NO. ' || hash(i, 3) % 4000 || '{comma} IN A GIFT BOX' AS description
    FROM range({rows}) r(i)"""
ROW_BYTES = 63
BARE = """
    SELECT customer, CAST(CAST(date AS DATE) - DATE '1970-01-01' AS INTEGER) AS date,
           CAST(amount AS DECIMAL(18, 6)) AS amount, "order"
    FROM read_csv('{path}', all_varchar = true)"""

PLACES = {"early": 0.0001, "middle": 0.5, "late": 0.9, "last": 1}
BAD_LINES = [
    ("too many cells", b"C1,2024-01-01,1,000.00,7,box", "early"),
    ("too few cells", b"C1,2024-01-01,box", "middle"),
    ("too few cells", b"C1,2024-01-01,box", "last"),
    ("a stray quote", b'C1,2024-01-01,10.00,7,"box', "middle"),
    ("a bad value", b"C1,2024-01-01,ten,7,box", "middle"),
    ("a bad value", b"C1,2024-13-45,10.00,7,box", "last"),
    ("a total row", b"Total,,123456.00,,", "last"),
    ("bad bytes", b"C\xff1,2024-01-01,10.00,7,box", "middle"),
]


def seconds(work, given):
    clock = time.process_time if given.cpu else time.perf_counter
    with open_session(EngineOptions(memory=given.memory)) as session:
        began = clock()
        work(session)
        return clock() - began


def replace_line(path, share, line):
    """Write over the line at this share of the file, and return its bytes."""
    with path.open("r+b") as file:
        file.seek(int(share * (path.stat().st_size - 400)))
        lines = file.readlines(1 << 10)
        old = lines[-1]
        file.seek(-len(old), 1)
        file.write(line.rstrip(b"\n").ljust(len(old) - 1) + b"\n")
    return old


def measure(path, given):
    request, options = first_request(load_study("rfm")), ReadOptions(skip_bad_rows=True)

    def reader(session):
        open_input(session, path, request, options).read(request, options)

    bare = seconds(lambda session: session.local.table(BARE.format(path=path)), given)
    clean = min(seconds(reader, given) for _ in range(2))
    print(f"bare query {bare:.2f} s, reader {clean:.2f} s: {clean / bare:.2f}x")
    for name, line, usual in BAD_LINES:
        for place in PLACES if given.every_place else [usual]:
            old = replace_line(path, PLACES[place], line)
            dirty = seconds(reader, given)
            replace_line(path, PLACES[place], old)
            print(f"{name:15} {place:7} {dirty:5.2f} s  {dirty / clean:.2f}x", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--memory")
    parser.add_argument("--quoted", action="store_true", help="put a comma in each description")
    parser.add_argument("--every-place", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="report CPU time, not wall time")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "records.csv"
        rows = int(given.megabytes * 1e6 / ROW_BYTES)
        records = RECORDS.format(rows=rows, comma="," * given.quoted)
        duckdb.execute(f"COPY ({records}) TO '{path}'")
        measure(path, given)


if __name__ == "__main__":
    main()
