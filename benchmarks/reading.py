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
SHOP = f"""
    SELECT "order", customer, CAST(date AS TIMESTAMP) + to_minutes("order" % 1440) AS date,
           'ITEM NO. ' || hash(amount) % 4000 || ' IN A GIFT BOX' AS description, amount,
           'United Kingdom' AS country
    FROM ({LEDGER})"""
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

CASES = {
    "narrow ledger": ("rfm", LEDGER, 41, BARE_LEDGER),
    "shop export": ("rfm", SHOP, 88, BARE_LEDGER),
    "table": ("table", TABLE, 64, BARE_TABLE),
}


def seconds(work, memory):
    with open_session(EngineOptions(memory=memory)) as session:
        began = time.perf_counter()
        work(session)
        return time.perf_counter() - began


def compare(study, path, bare_sql, memory, repeats):
    """The best times of the bare query and the reader, which take turns, and then one bad line."""
    request = first_request(load_study(study))

    def reader(session):
        read(session, path, request, ReadOptions(skip_bad_rows=True))

    turns = [
        (seconds(lambda session: session.local.table(bare_sql), memory), seconds(reader, memory))
        for _ in range(repeats)
    ]
    with path.open("a") as file:
        file.write("cut off")
    return *map(min, zip(*turns, strict=True)), seconds(reader, memory)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--memory")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    print(f"{'file':14} {'bare':>6} {'clean':>6} {'ratio':>6} {'one bad line':>13}")
    for name, (study, records, row_bytes, query) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "records.csv"
            rows = int(given.megabytes * 1e6 / row_bytes)
            duckdb.execute(f"COPY ({records.format(rows=rows)}) TO '{path}'")
            bare, clean, dirty = compare(
                study, path, query.format(path=path), given.memory, given.repeats
            )
        print(f"{name:14} {bare:6.2f} {clean:6.2f} {clean / bare:6.2f} {dirty:13.1f}", flush=True)


if __name__ == "__main__":
    main()
