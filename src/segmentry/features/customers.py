"""The customer table: one row of features for each customer who passes the study's filters."""

from dataclasses import dataclass, field, replace
from decimal import Decimal

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.activity import step_of
from segmentry.features.comeback import Comeback
from segmentry.features.ledger import Ledger
from segmentry.features.network import Network
from segmentry.features.query import feature_query
from segmentry.features.reconciliation import (
    Reconciliation,
    Totals,
    count_records,
    with_customers,
)
from segmentry.features.records import Bounds
from segmentry.features.sampling import SAMPLE_ROWS, draw_limit, key_draw, row_draw
from segmentry.features.shortcuts import screening_sql
from segmentry.language import listing, phrase, t
from segmentry.reading import Records
from segmentry.sql.dialect import Dialect, Kind
from segmentry.study import Study
from segmentry.study.wording import reason_text
from segmentry.window import Window


@dataclass(frozen=True)
class Customers:
    table: str
    """The keys, the features, `__revenue`, and `__draw`, the hash that orders samples."""
    kinds: dict[str, Kind]
    reconciliation: Reconciliation
    order: str
    """An SQL list that sorts by draw, and breaks its ties alike whatever the order of rows."""
    inputs: dict[str, str] = field(default_factory=dict)
    """For a feature that is clustered on another column than its own, that column."""
    network: Network | None = None
    """The graph that smoothed the `inputs`."""
    labels: Records | None = None
    """The table that `label` was taken from, if it came beside the records."""
    notes: list[str] = field(default_factory=list)
    comeback: Comeback | None = None
    """Measured only where a naming rule asks for it."""
    stored: str = ""
    """The engine's table behind `table`, which may be a subquery."""
    activity: str | None = None
    """For a forecast: a subquery for the keys, `__draw` and the columns of `features.activity`."""
    seen: str | None = None
    """A table with the keys of all who have a record in the window, if one was kept."""
    saved_predictions: str | None = None
    """In a saved run, which has no `activity`: a table of the keys and the `predictions`."""
    is_predicted: bool = False

    @property
    def predictions(self) -> list[str]:
        """The columns that a forecast has added to the table, if any."""
        return ["__buy_chance", "__expected_spend", "__at_risk"] if self.is_predicted else []

    @property
    def size(self) -> int:
        return self.reconciliation.used.customers

    def sample(self, rows: int = SAMPLE_ROWS, table: str | None = None) -> str:
        """A FROM clause for about `rows` rows of this table, or of one that was made from it."""
        return f"(SELECT * FROM {table or self.table} WHERE __draw < {draw_limit(self.size, rows)})"


class NoCustomers(SegmentryError):
    """Nobody is left after the filters."""


def build_features(
    engine: Engine, study: Study, ledger: Ledger, window: Window | None, screen: bool = False
) -> Customers:
    """Measure each customer over a window, and account for every record.

    With `screen`, a narrow pass applies the filters, and only those who pass are measured in full.
    """
    step = step_of(window.days) if window and study.forecasts else None
    bounds = Bounds.of(window, step)
    reconciliation = count_records(engine, study, ledger, bounds)
    records = reconciliation.used.rows
    screened = passing = ""
    if screen and window:
        screened = engine.table(screening_sql(study, ledger, window))
        passing = f"{screened} WHERE __left_out IS NULL"
    query = feature_query(study, ledger, bounds, engine.grouping_hint("__k0", records), passing)
    draw, order = draw_sql(engine.dialect, study, query.kinds, ledger.has("customer"), "__left_out")
    stored = engine.table(f"SELECT *, {draw} AS __draw FROM ({query.sql}) measured")
    counted = screened or f"(SELECT *, 1 AS __customers FROM {stored})"
    reconciliation = with_customers(study, reconciliation, _by_filter(engine, counted))
    if screened:
        engine.drop(screened)
    if not reconciliation.used.customers:
        raise _nobody_left(study, reconciliation)
    kept = f"FROM {stored} WHERE __left_out IS NULL"
    table = (
        f"(SELECT {engine.dialect.names([*study.keys, *query.kinds])}, __revenue, __draw {kept})"
    )
    if study.records == "table" and ledger.has("customer"):
        _refuse_repeats(engine, study, table)
    return Customers(
        table,
        query.kinds,
        reconciliation,
        order,
        stored=stored,
        activity=f"(SELECT * {kept})" if step else None,
        seen=stored if step and not screened else None,
    )


def _by_filter(engine: Engine, counted: str) -> dict[str | None, Totals]:
    found = engine.rows(
        f"SELECT __left_out, sum(__records), sum(__revenue), sum(__customers) FROM {counted}"
        " GROUP BY __left_out"
    )
    return {why: Totals(int(rows), Decimal(money or 0), int(n)) for why, rows, money, n in found}


def draw_sql(
    dialect: Dialect, study: Study, kinds: dict[str, Kind], has_ids: bool, *apart: str
) -> tuple[str, str]:
    """SQL for `__draw`, and for `Customers.order`. `apart` is as in `row_draw`."""
    if has_ids or study.records != "table":
        return key_draw(dialect, study.keys), f"__draw, {dialect.names(study.keys)}"
    values = {name: kinds[name] for name in study.clustered}
    ties = ", ".join(f"{dialect.name(name)} NULLS FIRST" for name in sorted(values))
    return row_draw(dialect, values, apart), f"__draw, {ties}"


def _nobody_left(study: Study, reconciliation: Reconciliation) -> SegmentryError:
    filtered = any(tally.customers for tally in reconciliation.dropped.values())
    if study.members and reconciliation.used.rows and not filtered:
        return NoCustomers(
            "no_members",
            rows=reconciliation.used.rows,
            noun=phrase(study.noun),
            members=study.members,
            study=study.name,
        )
    causes = [
        t("{reason} ({rows:,} {rows:row|rows})", reason=reason_text(study, reason), rows=tally.rows)
        for reason, tally in reconciliation.dropped.items()
    ]
    return NoCustomers(
        "no_customers", rows=reconciliation.read.rows, causes=listing(causes) or t("nothing")
    )


def _refuse_repeats(engine: Engine, study: Study, table: str) -> None:
    keys = engine.dialect.names(study.keys)
    repeated = engine.rows(
        f"SELECT count(*), {keys} FROM {table} GROUP BY {keys} HAVING count(*) > 1"
        f" ORDER BY {keys} LIMIT 1"
    )
    if repeated:
        raise SegmentryError("repeated_customer", customer=repeated[0][1], rows=repeated[0][0])


def with_labels(engine: Engine, study: Study, customers: Customers, labels: Records) -> Customers:
    """Take `label` from its own table, in place of any in the records."""
    given = (
        "SELECT customer, min(label) AS label, max(label) AS other"
        f" FROM {labels.table} WHERE label IS NOT NULL AND customer IS NOT NULL GROUP BY customer"
    )
    for customer, first, second in engine.rows(
        f"SELECT * FROM ({given}) g WHERE lower(label) <> lower(other) ORDER BY customer LIMIT 1"
    ):
        raise SegmentryError("conflicting_labels", customer=customer, first=first, second=second)
    kinds = {name: kind for name, kind in customers.kinds.items() if name != "label"}
    kept = ", ".join(
        f"c.{engine.dialect.name(name)}"
        for name in [*study.keys, *kinds, *customers.inputs.values()]
    )
    table = engine.table(
        f"SELECT {kept}, g.label, __revenue, __draw FROM {customers.table} c"
        f" LEFT JOIN ({given}) g ON CAST(c.customer AS STRING) = g.customer"
    )
    if not engine.rows(f"SELECT count(label) FROM {table}")[0][0]:
        raise SegmentryError("labels_match_nobody")
    return replace(customers, table=table, kinds={**kinds, "label": "text"}, labels=labels)
