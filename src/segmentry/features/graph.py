"""Filling in thin histories from the people that a customer is linked to.

After Hao, Shan and Wang, "铁路客运旅客群体划分算法的研究". Their x ← max(x, Wx) floods each
connected group with its maximum, so both rules here return to the customer's own value each round.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.customers import Customers
from segmentry.features.graph_edges import hubs_sql, nodes_sql, pairs_sql, shares_sql, ties_sql
from segmentry.features.graph_rounds import run_rounds
from segmentry.features.graph_rules import Range, rule_for
from segmentry.features.ledger import Ledger
from segmentry.features.network import Guess, Network
from segmentry.features.records import Bounds
from segmentry.features.sampling import draw_limit
from segmentry.features.skew import scale_of, wants_log
from segmentry.language import t
from segmentry.reading import Records
from segmentry.sql.dialect import double
from segmentry.study import Study
from segmentry.window import Window

HIDDEN_ONE_IN = 10
LEAST_HIDDEN = 20


def propagate(
    engine: Engine,
    study: Study,
    ledger: Ledger,
    window: Window | None,
    edges: Records | None,
    customers: Customers,
    validate: bool,
) -> Customers:
    """Add `<feature>_smoothed` columns, and have the space use them in place of the features.

    With `validate`, each travels twice: as `v`, and as `h` with some of its values hidden.
    """
    ties = ties_sql(study, ledger, Bounds.of(window), edges)
    if ties is None:
        note = t("No column says who is linked to whom, so each is measured on their own records.")
        return replace(customers, notes=[*customers.notes, note])
    name = engine.dialect.name
    inputs = _smoothed_names(study, customers)
    ranges = _ranges(engine, study, customers, list(inputs))
    evidence = study.graph.evidence
    rule = rule_for(study.graph.rule, evidence and name(evidence))
    nodes = f"({nodes_sql(engine.dialect, study, customers.table)})"
    if edges:
        _refuse_unusable(engine, edges, nodes)
    pairs = engine.table(pairs_sql(ties))
    hubs = engine.table(hubs_sql(pairs, study.graph.hub))
    shares = engine.table(shares_sql(pairs, hubs, nodes))

    levels = {f"v{i}": span.level(name(n)) for i, (n, span) in enumerate(ranges.items())}
    if validate:
        shown = f"__draw % {HIDDEN_ONE_IN} > 0"
        levels |= {
            f"h{i}": f"CASE WHEN {shown} THEN {v} END" for i, v in enumerate(levels.values())
        }
    own = engine.table(
        f"SELECT __node AS node, __draw, {rule.alpha} AS alpha,"
        f" {', '.join(f'{sql} AS {column}' for column, sql in levels.items())}"
        f" FROM {nodes} nodes WHERE __node IN (SELECT a FROM {shares})"
    )
    spread = run_rounds(engine, rule, shares, own, _same_gaps(ranges, "vh" if validate else "v"))
    smoothed = ", ".join(
        f"CASE WHEN s.v{i} IS NULL OR s.v{i} = {span.level(f'c.{name(n)}')}"
        f" THEN {double(f'c.{name(n)}')} ELSE {span.value(f's.v{i}')} END AS {name(inputs[n])}"
        for i, (n, span) in enumerate(ranges.items())
    )
    kept = ", ".join(f"c.{name(n)}" for n in [*study.keys, *customers.kinds])
    table = engine.table(
        f"SELECT {kept}, {smoothed}, c.__revenue, c.__draw"
        f" FROM {nodes} c LEFT JOIN {spread} s ON s.node = c.__node"
    )
    counts = (
        f"(SELECT count(*) FROM {step}) AS n{i}" for i, step in enumerate([own, shares, hubs])
    )
    ((linked, ends, hub_count),) = engine.rows(f"SELECT {', '.join(counts)}")
    guesses = _guesses(engine, own, spread, ranges, linked) if validate else {}
    logged = [n for n, span in ranges.items() if span.logged]
    network = Network(linked, ends // 2, hub_count, rule.rounds, logged, guesses)
    for step in (pairs, hubs, shares, own, spread):
        engine.drop(step)
    if not customers.activity:
        engine.drop(customers.stored)
    return replace(
        customers,
        table=table,
        stored=table,
        inputs=inputs,
        network=network,
        notes=[*customers.notes, *_warnings(network)],
    )


def with_graph_scales(study: Study, customers: Customers) -> Study:
    """The study with the graph's choice for each "auto" scale, so that scoring smooths alike."""
    logged = customers.network.logged if customers.network else ()
    chosen = {
        name: study.features[name].but(scale="log" if name in logged else "z-score")
        for name in customers.inputs
        if scale_of(study, name) == "auto"
    }
    return study.but(features=study.features | chosen)


def _smoothed_names(study: Study, customers: Customers) -> dict[str, str]:
    graph = study.graph
    numbers = [name for name, kind in customers.kinds.items() if kind != "text"]
    if unknown := [n for n in [*graph.features, graph.evidence] if n and n not in numbers]:
        raise SegmentryError("graph_feature_unknown", name=unknown[0], names=numbers)
    usual = [name for name in study.clustered if name in numbers and name != graph.evidence]
    inputs = {name: f"{name}_smoothed" for name in graph.features or usual}
    if not inputs:
        raise SegmentryError("graph_without_features", names=list(numbers))
    taken = {name.lower() for name in [*study.keys, *study.features, *study.scores, *study.tags]}
    if clashing := [name for name in inputs.values() if name.lower() in taken]:
        raise SegmentryError("name_used_twice", name=clashing[0])
    return inputs


def _ranges(
    engine: Engine, study: Study, customers: Customers, names: list[str]
) -> dict[str, Range]:
    columns = {name: double(engine.dialect.name(name)) for name in names}
    listed = ", ".join(f"min({c}), max({c}), count({c})" for c in columns.values())
    (found,) = engine.rows(f"SELECT {listed} FROM {customers.table}")
    ranges = {}
    for i, (name, column) in enumerate(columns.items()):
        low, high, filled = found[3 * i : 3 * i + 3]
        scale = scale_of(study, name)
        logged = scale == "log"
        if scale == "auto" and filled:
            known = f"SELECT {column} AS v FROM {customers.sample()} s WHERE {column} IS NOT NULL"
            logged = wants_log(np.sort(engine.columns(known)["v"]), low)
        resolution = study.features[name].resolution
        ranges[name] = Range(low or 0.0, high or 0.0, logged, resolution, filled < customers.size)
    return ranges


def _refuse_unusable(engine: Engine, edges: Records, nodes: str) -> None:
    if "weight" in edges.columns:
        ((least,),) = engine.rows(f"SELECT min(weight) FROM {edges.table}")
        if least is not None and least < 0:
            raise SegmentryError("negative_edge_weight", weight=float(least))
    known = f"IN (SELECT __who FROM {nodes} nodes)"
    if not engine.rows(
        f"SELECT 1 FROM {edges.table} WHERE source {known} AND target {known} LIMIT 1"
    ):
        raise SegmentryError("edges_match_nobody")


def _same_gaps(ranges: Mapping[str, Range], copies: str) -> dict[str, str]:
    """For each column of levels, the first one that has the same gaps."""
    full = next((i for i, span in enumerate(ranges.values()) if not span.has_gaps), None)
    return {
        f"{copy}{i}": f"{copy}{i if span.has_gaps else full}"
        for i, span in enumerate(ranges.values())
        for copy in copies
    }


def _guesses(
    engine: Engine, own: str, spread: str, ranges: Mapping[str, Range], linked: int
) -> dict[str, Guess]:
    listed = ", ".join(f"o.v{i}, s.h{i}" for i in range(len(ranges)))
    sample = engine.columns(
        f"SELECT {listed} FROM {own} o JOIN {spread} s ON s.node = o.node"
        f" WHERE __draw % {HIDDEN_ONE_IN} = 0 AND __draw < {draw_limit(linked // HIDDEN_ONE_IN)}"
        " ORDER BY o.node"
    )
    guesses = {}
    for i, (name, span) in enumerate(ranges.items()):
        known = ~np.isnan(sample[f"v{i}"])
        truth, guess = sample[f"v{i}"][known], sample[f"h{i}"][known]
        if len(truth) >= LEAST_HIDDEN and truth.min() < truth.max():
            misses = np.where(np.isnan(guess), truth.mean(), guess) - truth
            error = float(np.sqrt(np.mean(misses * misses)))
            guesses[name] = Guess(len(truth), error * span.step, float(truth.std()) * span.step)
    return guesses


def _warnings(network: Network) -> list[str]:
    if network.error_ratio is None or network.error_ratio < 1:
        return []
    return [
        t(
            "The graph did not help: neighbours guessed hidden values no better than the average "
            "did. Fit again with --set graph.rule=none."
        )
    ]
