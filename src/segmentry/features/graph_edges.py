"""Who is linked to whom: buyers, companions and an edge file, as SQL that is linear in them."""

from segmentry.errors import SegmentryError
from segmentry.features.graph_rules import SHARES, whole
from segmentry.features.ledger import Ledger
from segmentry.features.records import Bounds, own_records
from segmentry.reading import Records
from segmentry.sql.dialect import DECIMAL, Dialect, double, real
from segmentry.study import Study


def ties_sql(
    study: Study, ledger: Ledger, bounds: Bounds | None, edges: Records | None
) -> str | None:
    """One row for each tie, from `a` to `b` with a `weight`. None where nothing gives any."""
    graph = study.graph
    head, scope = own_records(study, ledger, bounds)
    for name in {*graph.together, *filter(None, [graph.link])} - study.roles.keys():
        if not scope.find(name):
            raise SegmentryError("graph_role_unknown", name=name, roles=list(study.roles))
    me, one = "CAST(__k0 AS STRING)", f"CAST(1 AS {DECIMAL})"
    sources = []
    if graph.link and (other := scope.find(graph.link)):
        sources.append(
            f"SELECT {me} AS a, CAST({other.sql} AS STRING) AS b, {one} AS weight"
            " FROM customer_records"
        )
    shared = [column.sql for name in graph.together if (column := scope.find(name))]
    if shared and len(shared) == len(graph.together):
        groups = [f"g{i}" for i in range(len(shared))]
        head += _members_sql(me, shared, groups, graph.hub)
        sources.append(
            f"SELECT x.who AS a, y.who AS b, {one} AS weight FROM members x JOIN members y"
            f" USING ({', '.join(groups)}) WHERE x.who < y.who"
        )
    if edges:
        weight = f"coalesce(weight, {one})" if "weight" in edges.columns else one
        sources.append(f"SELECT source AS a, target AS b, {weight} AS weight FROM {edges.table}")
    return f"{head}\n{' UNION ALL '.join(sources)}" if sources else None


def _members_sql(me: str, shared: list[str], groups: list[str], hub: int) -> str:
    """Further WITH clauses that end in `members`: each group's distinct customers.

    Lone records go first, being most. A group is measured before it is paired, so that a huge
    order never makes its pairs.
    """
    named = ", ".join(f"{sql} AS {g}" for sql, g in zip(shared, groups, strict=True))
    listed = ", ".join(groups)

    def larger_than(size: int, table: str) -> str:
        return f"(SELECT {listed} FROM {table} GROUP BY {listed} HAVING count(*) > {size})"

    tickets = f"(SELECT {me} AS who, {named} FROM customer_records) tickets"
    return (
        f",\nriders AS (SELECT DISTINCT who, {listed} FROM {tickets}"
        f" SEMI JOIN {larger_than(1, tickets)} several USING ({listed})),"
        "\nmembers AS (SELECT * FROM riders"
        f" ANTI JOIN {larger_than(hub + 1, 'riders')} huge USING ({listed}))"
    )


def pairs_sql(ties: str) -> str:
    """Each linked pair once, with its total `weight`."""
    return (
        "SELECT a, b, sum(weight) AS weight FROM (SELECT least(a, b) AS a, greatest(a, b) AS b,"
        f" weight FROM ({ties}) ties WHERE ties.a <> ties.b AND weight > 0) ordered GROUP BY a, b"
    )


def _both_ways(pairs: str) -> str:
    return f"(SELECT a, b, weight FROM {pairs} UNION ALL SELECT b, a, weight FROM {pairs})"


def hubs_sql(pairs: str, hub: int) -> str:
    """Those who have more than `hub` neighbours."""
    return f"SELECT a AS hub FROM {_both_ways(pairs)} ends GROUP BY a HAVING count(*) > {hub}"


def nodes_sql(dialect: Dialect, study: Study, customers: str) -> str:
    """The customer table with `__who`, `__where` for any further keys, and the unique `__node`."""
    who, *others = (f"CAST({dialect.name(key)} AS STRING)" for key in study.keys)
    where = " || ".join(f"md5({key})" for key in others) or "''"
    return (
        f"SELECT *, {who} AS __who, {where} AS __where, {where} || {who} AS __node FROM {customers}"
    )


def shares_sql(pairs: str, hubs: str, nodes: str) -> str:
    """The row-normalised matrix W between customers who are not hubs, in 1/SHARES.

    With a further key, such as a route, only rows that share it are neighbours.
    """
    share = f"{double('p.weight')} / {double('sum(p.weight) OVER (PARTITION BY x.__node)')}"
    return (
        "SELECT x.__node AS a, y.__node AS b,"
        f" greatest({whole(f'{share} * {real(SHARES)}')}, 1e0) AS share"
        f" FROM {_both_ways(pairs)} p"
        f" ANTI JOIN {hubs} g ON g.hub = p.a ANTI JOIN {hubs} h ON h.hub = p.b"
        f" JOIN {nodes} x ON x.__who = p.a"
        f" JOIN {nodes} y ON y.__who = p.b AND y.__where = x.__where"
    )
