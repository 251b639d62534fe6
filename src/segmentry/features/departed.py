"""The customers whose purchases all lie before the window: the win-back list."""

from segmentry.engines.protocol import Engine
from segmentry.features.customers import Customers
from segmentry.features.keys import as_customer_keys, as_record_keys, record_keys
from segmentry.features.ledger import Ledger
from segmentry.features.records import Bounds, own_records, revenue_sql
from segmentry.sql.dialect import double
from segmentry.study import Study
from segmentry.window import Window


def find_departed(
    engine: Engine, study: Study, ledger: Ledger, span: Window, window: Window, present: Customers
) -> str | None:
    """A table of their keys, `last_date`, `days_silent`, and `revenue` where the study has one.

    A purchase is a record that brought revenue, or any record in a study without it.
    """
    if "before_window" not in present.reconciliation.dropped:
        return None
    head, scope = own_records(study, ledger, Bounds.of(Window(span.start, window.end)))
    day, value, dialect = ledger.sql("date"), revenue_sql(study, scope), engine.dialect
    last = f"max(CASE WHEN {value} > 0 THEN {day} END)" if study.revenue else f"max({day})"
    selected = [
        as_customer_keys(dialect, study),
        f"DATE '1970-01-01' + CAST({last} AS INTEGER) AS last_date",
        f"CAST({window.end} - {last} AS INTEGER) AS days_silent",
        *([f"{double(f'sum({value})')} AS revenue"] if study.revenue else []),
    ]
    keys = record_keys(study)
    return engine.table(
        f"{head} SELECT {', '.join(selected)} FROM customer_records ANTI JOIN"
        f" (SELECT {as_record_keys(dialect, study)} FROM {present.table} present) present"
        f" USING ({keys}) GROUP BY {keys} HAVING {last} < {window.start}"
    )
