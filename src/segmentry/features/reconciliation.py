"""The reconciliation: every row and every unit of money is used, or dropped for a named reason."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from segmentry.engines.protocol import Engine
from segmentry.features.ledger import Ledger
from segmentry.features.records import Bounds, drop_reasons, revenue_sql
from segmentry.language import listing
from segmentry.meaning.conditions import keeping
from segmentry.questions import Choice, Question, ask
from segmentry.sql.dialect import case
from segmentry.study import Study


@dataclass(frozen=True)
class Totals:
    rows: int = 0
    money: Decimal = Decimal(0)
    customers: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.rows + other.rows, self.money + other.money, self.customers + other.customers
        )


@dataclass(frozen=True)
class Reconciliation:
    used: Totals
    dropped: dict[str, Totals]

    @property
    def read(self) -> Totals:
        return sum(self.dropped.values(), self.used)


def count_records(
    engine: Engine, study: Study, ledger: Ledger, bounds: Bounds | None
) -> Reconciliation:
    """What happens to records before they are gathered by customer."""
    reasons = drop_reasons(study, ledger, bounds)
    reason = case(((sql, str(i)) for i, sql in enumerate(reasons.values())), "-1")
    money = revenue_sql(study, ledger.scope)
    spare = "(__copies - 1)" if study.deduplicate else "0"
    spare_money = f"sum({money} * CAST({spare} AS INTEGER))" if study.deduplicate else "0"
    counted = engine.rows(
        f"SELECT __reason, count(*), sum({money}), sum({spare}), {spare_money}"
        f" FROM (SELECT *, {reason} AS __reason FROM {ledger.table}) r GROUP BY __reason"
    )
    by_reason = {row[0]: Totals(row[1], Decimal(row[2] or 0)) for row in counted}
    dropped = {
        "unreadable": Totals(ledger.records.unreadable),
        **{reason: Totals(rows) for reason, rows in ledger.records.set_aside.items()},
        "duplicate": sum((Totals(int(row[3]), Decimal(row[4] or 0)) for row in counted), Totals()),
        **{name: by_reason.get(i, Totals()) for i, name in enumerate(reasons)},
    }
    for name, deducted in ledger.deductions.items() if study.revenue else ():
        dropped[name] = dropped.get(name, Totals()) + Totals(money=deducted)
    _refuse_mixtures(engine, study, ledger, reason)
    dropped = {name: totals for name, totals in dropped.items() if totals != Totals()}
    return Reconciliation(by_reason.get(-1, Totals()), dropped)


def with_customers(
    study: Study, records: Reconciliation, by_filter: Mapping[str | None, Totals]
) -> Reconciliation:
    """Add the customers that each filter left out; None stands for those who were kept."""
    reasons = ["excluded", *study.filters, "mostly_empty"]
    left_out = {n: by_filter[n] for n in reasons if n in by_filter}
    kept = by_filter.get(None, Totals())
    if study.sides:
        # A record between two parties also counts towards the market, whoever is segmented.
        left_out = {name: Totals(customers=totals.customers) for name, totals in left_out.items()}
        kept = records.used + Totals(customers=kept.customers)
    dropped = dict(records.dropped)
    for name, totals in left_out.items():
        dropped[name] = dropped.get(name, Totals()) + totals
    return Reconciliation(kept, dropped)


def _refuse_mixtures(engine: Engine, study: Study, ledger: Ledger, reason: str) -> None:
    for name in (n for n, role in study.roles.items() if role.single and ledger.has(n)):
        value = ledger.sql(name)
        found = engine.rows(
            f"SELECT {value} AS v, count(*) AS n FROM {ledger.table}"
            f" WHERE {reason} = -1 AND {value} IS NOT NULL GROUP BY 1 ORDER BY n DESC, v LIMIT 11"
        )
        if len(found) > 1:
            values = [row[0] for row in found]
            choices = [
                Choice("only_this", keeping(study.where, name, "=", v), {"value": v})
                for v in values[:10]
            ]
            choices.append(Choice("pool_them", {"columns": {name: ""}}))
            evidence = {"role": name, "values": listing(values, 10)}
            ask([Question("several_values", evidence, tuple(choices))])
