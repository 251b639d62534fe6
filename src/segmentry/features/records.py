"""Which records count, for whom, and for how much."""

from dataclasses import dataclass

from segmentry.errors import SegmentryError
from segmentry.features.ledger import Ledger
from segmentry.sql.dialect import Typed, exact
from segmentry.sql.expressions import Scope
from segmentry.sql.functions import Mismatch, alike
from segmentry.study import Study
from segmentry.window import Window


@dataclass(frozen=True)
class Bounds:
    """A window as SQL, so that an exported query can work out its own as-of date."""

    as_of: str
    days: int
    step: int | None = None
    """With it, the query also gives the columns of `activity`, in steps of so many days."""

    @classmethod
    def of(cls, window: Window | None, step: int | None = None) -> "Bounds | None":
        return cls(f"({window.end})", window.days, step) if window else None


def drop_reasons(study: Study, ledger: Ledger, bounds: Bounds | None) -> dict[str, str]:
    """Each reason to leave a record out, in order, with the SQL that is true when it applies."""
    required = [name for name, role in study.roles.items() if not role.optional]
    reasons = dict(ledger.set_aside) | {
        f"no_{name}": ledger.scope.columns[name].is_null
        for name in [*study.keys, *required]
        if ledger.has(name)
    }
    if study.where:
        reasons["where"] = f"NOT coalesce({ledger.scope.condition(study.where)}, FALSE)"
    if bounds:
        reasons["after_as_of"] = f"{ledger.sql('date')} >= {bounds.as_of}"
        reasons["before_window"] = f"{ledger.sql('date')} < {bounds.as_of} - {bounds.days}"
    return reasons


def usable_sql(study: Study, ledger: Ledger, bounds: Bounds | None) -> str:
    reasons = drop_reasons(study, ledger, bounds).values()
    return " AND ".join(f"NOT ({sql})" for sql in reasons) or "TRUE"


def revenue_sql(study: Study, scope: Scope) -> str:
    if not study.revenue:
        return "0"
    value = scope.value(study.revenue)
    if value.kind not in ("number", "real"):
        raise SegmentryError("revenue_not_number", source=study.revenue)
    return exact(value)


def spend_sql(study: Study, scope: Scope) -> str:
    """What a record counts for in a mix."""
    return revenue_sql(study, scope) if study.revenue else "1"


def own_records(study: Study, ledger: Ledger, bounds: Bounds | None) -> tuple[str, Scope]:
    """A WITH clause that ends in `customer_records`, which are keyed by `__k0`, `__k1`..."""
    scope = ledger.scope
    usable = f"SELECT * FROM {ledger.table} WHERE {usable_sql(study, ledger, bounds)}"
    if bounds:
        age = Typed(f"({bounds.as_of} - {ledger.sql('date')})", "number")
        scope = scope.plus({"age": age, "history": Typed(str(bounds.days), "number")})
    if study.sides:
        usable, scope = _by_side(study, scope, usable)
    keys = ", ".join(f"{_key(study, scope, key)} AS __k{i}" for i, key in enumerate(study.keys))
    members = f" WHERE {scope.condition(study.members)}" if study.members else ""
    own = f"SELECT *, {keys} FROM usable_records{members}"
    return f"WITH usable_records AS ({usable}),\ncustomer_records AS ({own})", scope


def _key(study: Study, scope: Scope, name: str) -> str:
    if column := scope.find(name):
        return column.sql
    if study.records == "table":
        return "__row"
    raise SegmentryError("key_unknown", name=name)


def _by_side(study: Study, scope: Scope, usable: str) -> tuple[str, Scope]:
    """Each record once for each of its parties, such as its seller and its buyer."""
    names = [n for n in study.sides[0] if all(n in s and scope.knows(s[n]) for s in study.sides)]
    try:
        values = [alike([scope.value(side[name]) for side in study.sides]) for name in names]
    except Mismatch:
        raise SegmentryError("sides_differ") from None
    selects = [
        f"SELECT *{''.join(f', {v[side]} AS __s{i}' for i, (v, _) in enumerate(values))}"
        f" FROM ({usable}) usable"
        for side in range(len(study.sides))
    ]
    added = {name: Typed(f"__s{i}", values[i][1]) for i, name in enumerate(names)}
    return " UNION ALL ".join(selects), scope.plus(added)
