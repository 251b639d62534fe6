"""Bringing a sample of the records from a cluster to the embedded engine.

The backtest and the forecast ask some thirty queries of it, each of which would be several jobs.
"""

from dataclasses import replace

from segmentry.engines.protocol import Engine
from segmentry.features.ledger import Ledger
from segmentry.study import Study


def fetched(engine: Engine, study: Study, ledger: Ledger) -> Ledger:
    """The ledger on `engine.local`. Its formulas are in the cluster's SQL, so their values come."""
    scope, records = ledger.scope, ledger.records
    formulas = [*(column.sql for column in scope.columns.values()), *ledger.set_aside.values()]
    stored = {sql: f"__fetched{i}" for i, sql in enumerate(dict.fromkeys(formulas))}
    listed = ", ".join(f"{sql} AS {name}" for sql, name in stored.items())
    copies = ", __copies" if study.deduplicate else ""
    columns = {n: replace(c, sql=stored[c.sql], quick_null=None) for n, c in scope.columns.items()}
    excluded = records.excluded and engine.fetch(f"SELECT * FROM {records.excluded}")
    return replace(
        ledger,
        records=replace(records, excluded=excluded),
        table=engine.fetch(f"SELECT {listed}{copies} FROM {ledger.table}"),
        scope=replace(scope, dialect=engine.local.dialect, columns=columns),
        set_aside={reason: stored[sql] for reason, sql in ledger.set_aside.items()},
    )
