"""A study's keys go by their own names in customer tables, and by `__k0`, `__k1`... in records.

In records, a key's name may be taken by the column that it is worked out from.
"""

from segmentry.sql.dialect import Dialect, Typed
from segmentry.sql.expressions import Scope
from segmentry.study import Study


def record_keys(study: Study) -> str:
    """The SQL list `__k0, __k1`..."""
    return ", ".join(f"__k{i}" for i in range(len(study.keys)))


def as_record_keys(dialect: Dialect, study: Study) -> str:
    """A select list that renames a customer table's keys, for a join with records."""
    return ", ".join(f"{dialect.name(key)} AS __k{i}" for i, key in enumerate(study.keys))


def as_customer_keys(dialect: Dialect, study: Study) -> str:
    """A select list that gives the keys their own names."""
    return ", ".join(f"__k{i} AS {dialect.name(key)}" for i, key in enumerate(study.keys))


def is_id(study: Study, scope: Scope, column: Typed) -> bool:
    """Whether a column of the records names customers, orders or the like."""
    return any(scope.find(n) == column for n, role in study.roles.items() if role.kind == "id")
