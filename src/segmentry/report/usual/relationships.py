"""The graph that filled in thin histories, and whether it helped."""

from dataclasses import asdict

from segmentry.evaluation.findings import Findings
from segmentry.features.network import Network
from segmentry.figures import Figure
from segmentry.language import t
from segmentry.report.parts import Block, Section, Table
from segmentry.study.settings import Graph
from segmentry.study.wording import label_of, unit_of


def build(run: Findings) -> Section | None:
    study = run.study
    if not (network := run.network):
        return None
    blocks: list[Block] = [
        t(
            "Of the {customers}, {linked:,} are linked to another, through {edges:,} "
            "{edges:link|links}. Their segments also go by the records of those they are linked "
            "to, while the figures shown are their own.",
            linked=network.linked,
            customers=run.counted(run.size),
            edges=network.edges,
        ),
        _verdict(network.error_ratio),
    ]
    method = [_rule(run.study.graph), *_check(run, network)]
    if network.hubs:
        method.append(
            t(
                "Accounts with over {limit} neighbours, such as agencies, link nobody. There are "
                "{hubs:,} of them; the setting graph.hub moves that limit.",
                limit=study.graph.hub,
                hubs=network.hubs,
            )
        )
    ratio = network.error_ratio
    figures = {
        **asdict(network),
        "rule": study.graph.rule,
        "smoothed": list(run.model.inputs),
        "error_ratio": ratio,
        "helped": None if ratio is None else ratio < 1,
    }
    return Section("graph", t("Relationships"), blocks, figures, method=method)


def _rule(graph: Graph) -> str:
    if graph.rule != "blend":
        return t("A value below the neighbours' mean rises towards it, and no value falls.")
    if graph.evidence:
        return t("Each value moves towards the neighbours' mean, and a short history moves most.")
    return t("Each value moves halfway towards the neighbours' mean.")


def _verdict(ratio: float | None) -> str:
    if ratio is None:
        return t("Too few are linked to check whether the graph helps.")
    if ratio < 1:
        return t(
            "The links helped: in a test, they guessed hidden values with {gain:.0%} less error.",
            gain=1 - ratio,
        )
    return t(
        "The links did not help: in a test, they guessed hidden values with {loss:.0%} more error.",
        loss=ratio - 1,
    )


def _check(run: Findings, network: Network) -> list[str | Table]:
    if network.error_ratio is None:
        return []
    rows: list[list[str | Figure]] = []
    for name, guess in network.guesses.items():
        label, unit = label_of(run.study, name), unit_of(run.study, name)
        if name in network.logged:
            label, unit = t("{feature}, as a logarithm", feature=label), "number"
        errors = (Figure(error, unit) for error in (guess.without, guess.with_graph))
        rows.append([label, Figure(guess.hidden, "count"), *errors])
    headers = [t("Feature"), t("Values hidden"), t("Error without the graph"), t("Error with it")]
    how = t(
        "As a check, one linked customer in ten had their values hidden. These were then guessed "
        "twice: as their average, and from the graph. Where neighbours share records, as "
        "companions do, the second guess has an easier task."
    )
    return [how, Table(t("Root mean square error of the guesses"), headers, rows)]
