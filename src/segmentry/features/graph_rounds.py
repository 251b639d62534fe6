"""The rounds that spread levels over the graph: sparse products in memory, or joins on a cluster.

Either finds the neighbours' mean of whole numbers, and the rule does the rest, so they agree to the
last digit. In memory a round costs about a tenth as much.
"""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.protocol import Engine
from segmentry.features.graph_rules import PropagationRule
from segmentry.kmeans.threads import spread
from segmentry.sql.arithmetic import Sql
from segmentry.sql.dialect import double

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ROUNDS_PER_TABLE = 5


def run_rounds(
    engine: Engine, rule: PropagationRule, shares: str, own: str, columns: Mapping[str, str]
) -> str:
    """A table of each `node` of `own`, with the levels of `columns` after the last round.

    Each of `columns` maps to one that has the same gaps. A gap takes the mean of the neighbours
    who have a value.
    """
    if isinstance(engine, DuckDB):
        return _in_memory(engine, rule, shares, own, list(columns))
    return _by_joins(engine, rule, shares, own, columns)


def _in_memory(
    engine: DuckDB, rule: PropagationRule, shares: str, own: str, columns: list[str]
) -> str:
    from scipy.sparse import csr_array  # slow to load, and most studies have no graph

    levels = engine.columns(f"SELECT alpha, {', '.join(columns)} FROM {own} ORDER BY rowid")
    alpha = levels.pop("alpha")
    share, a, b = engine.columns(
        f"SELECT share, CAST(x.rowid AS INTEGER) AS a, CAST(y.rowid AS INTEGER) AS b FROM {shares}"
        f" JOIN {own} x ON x.node = a JOIN {own} y ON y.node = b"
    ).values()
    matrix = csr_array((share, (a, b)), shape=(len(alpha), len(alpha)))
    last = spread(partial(_last_levels, engine, rule, matrix, alpha), list(levels.values()))
    arrays = {"place": np.arange(len(alpha)), **dict(zip(columns, last, strict=True))}
    listed = ", ".join(f"nullif(l.{c}, 'nan') AS {c}" for c in columns)
    engine.connection.register("levels", arrays)
    try:
        return engine.table(f"SELECT node, {listed} FROM {own} o JOIN levels l ON place = o.rowid")
    finally:
        engine.connection.unregister("levels")


def _last_levels(
    engine: DuckDB, rule: PropagationRule, matrix: "csr_array", alpha: ndarray, own: ndarray
) -> ndarray:
    """One column after the last round. NaN is a gap."""
    levels, gaps = own.copy(), None
    own_gaps = np.flatnonzero(np.isnan(own))
    for _ in range(rule.rounds):
        engine.check_cancelled()
        left = own_gaps[np.isnan(levels[own_gaps])]
        if gaps is None or len(left) < len(gaps):
            gaps, known_shares = left, matrix @ ~np.isnan(levels)
            known_shares[known_shares == 0] = np.nan
        levels[gaps] = 0
        levels = rule.updated(own, matrix @ levels / known_shares, alpha)
    return levels


def _by_joins(
    engine: Engine, rule: PropagationRule, shares: str, own: str, columns: Mapping[str, str]
) -> str:
    """Rounds are nested, to keep few tables."""
    latest = own
    for done in range(0, rule.rounds, ROUNDS_PER_TABLE):
        earlier = source = latest
        for _ in range(min(ROUNDS_PER_TABLE, rule.rounds - done)):
            query = _round_sql(rule, shares, own, source, columns)
            source = f"({query})"
        latest = engine.table(query)
        if earlier != own:
            engine.drop(earlier)
    return latest


def _round_sql(
    rule: PropagationRule, shares: str, own: str, latest: str, columns: Mapping[str, str]
) -> str:
    means, updated = [], []
    for c, alike in columns.items():
        means.append(f"sum(share * {c}) / sum(CASE WHEN {alike} IS NOT NULL THEN share END) AS {c}")
        level = rule.updated(Sql(f"o.{c}"), Sql(f"m.{c}"), Sql("alpha"))
        updated.append(f"{double(level.text)} AS {c}")
    return (
        f"SELECT o.node, {', '.join(updated)} FROM {own} o JOIN"
        f" (SELECT a, {', '.join(means)} FROM {shares} w JOIN {latest} x ON x.node = w.b"
        " GROUP BY a) m ON m.a = o.node"
    )
