"""A history on the embedded engine, made for one range of customers at a time to bound memory."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from segmentry.engines.duckdb import DuckDB
from segmentry.features.ledger import Ledger
from segmentry.kmeans.threads import thread_count
from segmentry.language import t
from segmentry.progress import announce
from segmentry.reading.source import exact_path
from segmentry.sql.dialect import DUCKDB
from segmentry.study import Study

ROWS_AT_ONCE = 1_500_000
MOST_PARTS = 32
"""Each part scans all the rows for its own, so past this the parts grow instead."""
SAMPLED_KEYS = 10_000


def sorted_history(
    local: DuckDB,
    study: Study,
    ledger: Ledger,
    score: Callable[[Ledger], list[str]],
    periods: int,
    is_separable: bool,
) -> str:
    """A FROM clause for Parquet files that hold the history, sorted by the keys and `__period`.

    `score` makes a table for each period from some records. If `is_separable`, a customer's
    segment depends on their own records alone, and it is given a range of customers at a time.
    """
    files, order = [], f"{DUCKDB.names(study.keys)}, __period"
    for records in _split(local, study, ledger, periods) if is_separable else [ledger]:
        tables = score(records)
        files += _sorted_files(local, study, united(tables), order)
        for table in tables:
            local.drop(table)
    return _reading(files)


def sorted_in_parts(local: DuckDB, study: Study, sql: str, order: str) -> str:
    """A query for another's rows in an order that begins with the keys, sorted a part at a time."""
    return f"SELECT * FROM {_reading(_sorted_files(local, study, f'({sql})', order))}"


def save_in_order(local: DuckDB, sql: str, path: Path) -> None:
    """Write sorted rows as one Parquet file, on one thread: more would queue rows in memory."""
    local.connection.execute("SET threads = 1")
    try:
        local.execute(f"COPY ({sql}) TO {DUCKDB.text(str(path))} (FORMAT parquet)")
    finally:
        local.connection.execute(f"SET threads = {thread_count()}")


def _sorted_files(local: DuckDB, study: Study, source: str, order: str) -> list[Path]:
    files = []
    for condition in _key_ranges(local, source, DUCKDB.name(study.keys[0])):
        files.append(local.scratch / f"{local.fresh_name()}.parquet")
        local.save(f"SELECT * FROM {source} WHERE {condition}", order, files[-1])
    return files


def _reading(files: list[Path]) -> str:
    return f"read_parquet([{', '.join(map(exact_path, files))}], hive_partitioning = false)"


def united(tables: list[str]) -> str:
    """A FROM clause for the rows of all the tables."""
    return f"({' UNION ALL '.join(f'SELECT * FROM {table}' for table in tables)}) periods"


def _split(local: DuckDB, study: Study, ledger: Ledger, periods: int) -> Iterator[Ledger]:
    """The records of each range of customers in turn."""
    key = ledger.scope.value(f"`{study.keys[0]}`").sql
    conditions = _key_ranges(local, ledger.table, key, periods)
    if len(conditions) == 1:
        yield ledger
        return
    for number, condition in enumerate(conditions, 1):
        announce(
            t(
                "Scoring every period, part {number} of {count}",
                number=number,
                count=len(conditions),
            )
        )
        part = local.table(f"SELECT * FROM {ledger.table} WHERE {condition}")
        yield replace(ledger, table=part)
        local.drop(part)


def _key_ranges(local: DuckDB, source: str, key: str, periods: int = 1) -> list[str]:
    """Conditions for ascending ranges of a key, each with few enough rows and rows of history."""
    ((rows, customers),) = local.rows(
        f"SELECT count(*), approx_count_distinct({key}) FROM {source}"
    )
    parts = min(max(rows, customers * periods) // ROWS_AT_ONCE + 1, MOST_PARTS)
    if parts == 1:
        return ["TRUE"]
    ((edges,),) = local.rows(
        f"SELECT quantile_disc({key}, {[part / parts for part in range(1, parts)]}) FROM {source}"
        f" WHERE hash({key}) % {customers // SAMPLED_KEYS + 1} = 0"
    )
    below = ["FALSE", *(f"{key} < {DUCKDB.text(str(edge))}" for edge in edges), "TRUE"]
    return [f"{this} AND NOT {earlier}" for earlier, this in pairwise(below)]
