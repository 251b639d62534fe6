"""What the reader's checks cost, against one bare DuckDB query that makes the same typed table.

    python benchmarks/reading.py [--megabytes 1000] [--memory 4GB]

The records are simulated. The target for a clean file is at most 1.25 times the bare query.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb

from segmentry.engines.session import EngineOptions, open_session
from segmentry.features.ledger import first_request
from segmentry.reading import ReadOptions, read
from segmentry.study import load_study

LEDGER = """
    SELECT 'C' || (1000000 + hash(i) % 2000000) AS customer,
           DATE '2023-01-01' + CAST(hash(i, 1) % 730 AS INTEGER) AS date,
           CAST(hash(i, 2) % 50000 / 100 AS DECIMAL(9, 2)) AS amount,
           10000000 + i // 3 AS "order",
           ['web', 'shop', 'phone'][1 + i % 3] AS channel
    FROM range({rows}) r(i)"""
BARE_LEDGER = """
    SELECT customer, CAST(CAST(date AS DATE) - DATE '1970-01-01' AS INTEGER) AS date,
           CAST(amount AS DECIMAL(18, 6)) AS amount, "order"
    FROM read_csv('{path}', all_varchar = true)"""

MEASURES = [f"x{number}" for number in range(8)]
TABLE = f"""
    SELECT 'C' || i AS customer,
           {", ".join(f"hash(i, '{x}') % 100000 / 100 AS {x}" for x in MEASURES)}
    FROM range({{rows}}) r(i)"""
BARE_TABLE = f"""
    SELECT customer, {", ".join(f"CAST({x} AS DOUBLE) AS {x}" for x in MEASURES)},
           row_number() OVER () AS __row
    FROM read_csv('{{path}}', all_varchar = true)"""

CASES = {"rfm": (LEDGER, 41, BARE_LEDGER), "table": (TABLE, 64, BARE_TABLE)}


def seconds(work, memory, repeats):
    """The best time on the clock and on the processors, each run in a fresh session."""
    times = []
    for _ in range(repeats):
        with open_session(EngineOptions(memory=memory)) as session:
            began = time.perf_counter(), time.process_time()
            work(session)
            times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    return [min(column) for column in zip(*times, strict=True)]


def compare(study, path, bare_sql, memory, repeats):
    request = first_request(load_study(study))

    def reader(session):
        read(session, path, request, ReadOptions(skip_bad_rows=True))

    bare = seconds(lambda session: session.local.table(bare_sql), memory, repeats)
    clean = seconds(reader, memory, repeats)
    with path.open("a") as file:
        file.write("cut off")
    dirty = seconds(reader, memory, 1)
    for name, (clock, busy) in {"bare": bare, "clean": clean, "one bad line": dirty}.items():
        print(f"{study:6} {name:13} {clock:8.2f} {clock / bare[0]:6.2f} {busy:8.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--memory")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(f"{'study':6} {'file':13} {'seconds':>8} {'ratio':>6} {'CPU s':>8}")
    for study, (records, row_bytes, bare) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "records.csv"
            rows = int(given.megabytes * 1e6 / row_bytes)
            duckdb.execute(f"COPY ({records.format(rows=rows)}) TO '{path}'")
            compare(study, path, bare.format(path=path), given.memory, given.repeats)


if __name__ == "__main__":
    main()
