"""Two ways to make the embedded engine's grouping of many records smaller.

Neither changes a result, so each is chosen from a quick look that need not be the same on every
run. A cluster takes neither: there, a second pass costs more than a wide one.
"""

from dataclasses import replace

from segmentry.engines.protocol import Engine
from segmentry.features.ledger import Ledger
from segmentry.features.query import feature_query
from segmentry.features.records import Bounds
from segmentry.sql.parsing import parse, simplified
from segmentry.study import Study
from segmentry.window import Window

MANY_RECORDS = 1_000_000
_FIRST_ROWS = 100_000
_HASHES_AT_ONCE = 32_000_000
_PROBED_RECORDS = 20_000
_FEW_PASS = 0.2


def with_unique_ids(engine: Engine, study: Study, ledger: Ledger) -> Ledger:
    """Mark the ids that no two records share. Counting those needs no distinct count."""
    if study.sides or not _may_pay(engine, ledger):
        return ledger
    counted = {f.of[0] for f in study.features.values() if f.measure == "distinct" and f.of}
    ids = [n for n, role in study.roles.items() if role.kind == "id" and n in counted]
    unique = {
        name: replace(ledger.scope.columns[name], is_unique=True)
        for name in ids
        if ledger.has(name) and _is_unique(engine, ledger, ledger.sql(name))
    }
    return replace(ledger, scope=ledger.scope.plus(unique))


def _is_unique(engine: Engine, ledger: Ledger, column: str) -> bool:
    """Different hashes prove different ids, and sorting them is quicker than a hash table."""
    if engine.rows(f"SELECT 1 FROM {ledger.table} WHERE {column} IS NULL LIMIT 1"):
        return False
    parts = ledger.size // _HASHES_AT_ONCE + 1
    for rows in [f"LIMIT {_FIRST_ROWS}", *(f"WHERE h % {parts} = {i}" for i in range(parts))]:
        sql = f"SELECT h FROM (SELECT hash({column}) AS h FROM {ledger.table}) {rows}"
        hashes = engine.columns(sql)["h"]
        hashes.sort()
        if (hashes[1:] == hashes[:-1]).any():
            return False
    return True


def few_pass(engine: Engine, study: Study, ledger: Ledger, window: Window) -> bool:
    """Whether the filters leave out so many that only the rest are worth measuring in full."""
    if not (study.filters and ledger.has(study.keys[0]) and _may_pay(engine, ledger)):
        return False
    chosen = f"hash({ledger.sql(study.keys[0])}) % {ledger.size // _PROBED_RECORDS} = 0"
    some = replace(ledger, table=f"(SELECT * FROM {ledger.table} WHERE {chosen})")
    query = feature_query(only_filters(study), some, Bounds.of(window))
    ((everyone, left_out),) = engine.rows(f"SELECT count(*), count(__left_out) FROM ({query.sql})")
    return bool(everyone - left_out < _FEW_PASS * everyone)


def screening_sql(study: Study, ledger: Ledger, window: Window) -> str:
    """The keys of each customer who passes the filters, and one row for all whom each leaves out.

    A row has `__left_out`, and its number of `__customers`, `__records` and `__revenue`.
    """
    keys = map(ledger.scope.dialect.name, study.keys)
    passing = ", ".join(f"CASE WHEN __left_out IS NULL THEN {key} END AS {key}" for key in keys)
    query = feature_query(only_filters(study), ledger, Bounds.of(window))
    return (
        f"SELECT {passing}, __left_out, count(*) AS __customers, sum(__records) AS __records,"
        f" sum(__revenue) AS __revenue FROM ({query.sql}) GROUP BY ALL"
    )


def only_filters(study: Study) -> Study:
    """The study with just the features that its filters read, and those that count refunds."""
    read = {simplified(name) for rule in study.filters.values() for name in parse(rule.keep).names}
    read |= {simplified(name) for name, f in study.features.items() if f.measure == "net_count"}
    for name, feature in reversed(study.features.items()):
        if simplified(name) in read and feature.formula:
            read |= set(map(simplified, parse(feature.formula).names))
    return study.but(features={n: f for n, f in study.features.items() if simplified(n) in read})


def _may_pay(engine: Engine, ledger: Ledger) -> bool:
    return engine.name == "duckdb" and ledger.size >= MANY_RECORDS
