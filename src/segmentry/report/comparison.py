"""`compare.html`: several numbers of segments side by side."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import cycle
from typing import TYPE_CHECKING

from segmentry.errors import SegmentryError
from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import listing, t
from segmentry.report import charts
from segmentry.report.overview import Overview, overview
from segmentry.report.parts import Block, Chart, Section, Table
from segmentry.report.usual import backtest, profile, shares

if TYPE_CHECKING:
    from segmentry.evaluation.comparison import Compared, Flow

CLEAR_GAIN = 0.01
"""The R² that a finer division must add to be worth its further segments."""


@dataclass(frozen=True)
class Candidate:
    """One k, in the figures that decide between them."""

    k: int
    verdict: str
    smallest_share: float
    least_stability: float
    silhouette: float
    backtest_r2: float | None


@dataclass(frozen=True)
class ComparisonPage:
    seen: Overview
    """Of the first run: the title, period and notes are those of all."""
    headline: str
    advice: list[str]
    candidates: list[Candidate]
    table: Table
    sections: list[Section]


def comparison_page(found: Compared) -> ComparisonPage:
    seen = {k: overview(run, []) for k, run in found.runs.items()}
    candidates = [_candidate(k, run) for k, run in found.runs.items()]
    first, (*fewer, most) = next(iter(found.runs.values())), found.runs
    headline = t(
        "{customers} in {fewer} or {most} segments",
        customers=first.counted(first.size),
        fewer=listing(fewer),
        most=most,
    )
    sections = [_flows(found), *(_one(k, run, seen[k]) for k, run in found.runs.items())]
    advice = _advice(candidates)
    return ComparisonPage(
        seen[fewer[0]], headline, advice, candidates, _table(candidates, seen), sections
    )


def _candidate(k: int, run: Findings) -> Candidate:
    assert run.evidence
    tested = run.shares.later if run.shares and run.study.mix_by else run.backtest
    return Candidate(
        k,
        run.model.verdict,
        min(own.customers for own in run.profiles.segments.values()) / run.size,
        min(run.stability.values()),
        run.evidence.silhouette.mean,
        None if not tested or isinstance(tested, SegmentryError) else tested.r2,
    )


def _advice(candidates: list[Candidate]) -> list[str]:
    natural = [c.k for c in candidates if c.verdict == "natural"]
    firm = [c.k for c in candidates if c.verdict != "unstable"]
    if natural:
        advice = [t("At {k} segments, the groups really are apart in the data.", k=natural[-1])]
    elif firm:
        advice = [
            t(
                "The finest of these divisions in which every segment is firm and large enough to "
                "act on has {k} segments.",
                k=firm[-1],
            )
        ]
    else:
        advice = [t("In each of these divisions, some segment is tiny or shifts on resampling.")]
    tested = {c.k: c.backtest_r2 for c in candidates if c.backtest_r2 is not None}
    if len(tested) == len(candidates):
        enough = min(k for k, r2 in tested.items() if r2 >= max(tested.values()) - CLEAR_GAIN)
        if max(tested.values()) < 2 * CLEAR_GAIN:
            advice.append(t("In the backtest, none of them predicts anything."))
        elif enough == max(tested):
            advice.append(t("In the backtest, {k} segments predict best.", k=enough))
        else:
            advice.append(t("In the backtest, more than {k} add little or nothing.", k=enough))
    return advice


def _table(candidates: list[Candidate], seen: dict[int, Overview]) -> Table:
    tested = any(c.backtest_r2 is not None for c in candidates)
    headers = [t("Division"), t("Verdict"), t("Smallest segment"), t("Lowest stability")]
    return Table(
        "",
        [*headers, *([t("Explained in the backtest")] if tested else [])],
        [
            [
                _title(c.k),
                seen[c.k].verdict_title,
                Figure(c.smallest_share, "share"),
                Figure(c.least_stability, "share"),
                *([Figure(c.backtest_r2, "share")] if tested else []),
            ]
            for c in candidates
        ],
    )


def _title(k: int) -> str:
    return t("{k} {k:segment|segments}", k=k)


def _flows(found: Compared) -> Section:
    """Each run numbers its segments from 1, so the chart's own numbers tell them apart."""
    runs = list(found.runs.items())
    nodes = [(k, i) for k, run in runs for i, own in run.profiles.segments.items() if own.customers]
    number = {node: n for n, node in enumerate(nodes)}
    steps = [
        {(number[k, a], number[after, b]): size for (a, b), size in flow.items()}
        for (k, _), (after, _), flow in zip(runs, runs[1:], found.flows, strict=False)
    ]
    names = {n: found.runs[k].model.names[i] for (k, i), n in number.items()}
    plot = charts.flow(steps, names, _inherited_colours(list(names), steps))
    plot["data"][0]["node"]["label"] = [charts.plain(name, 20, 3) for name in names.values()]
    plot["layout"]["margin"]["t"] = 40
    plot["layout"]["annotations"] = [
        {
            "text": f"<b>{_title(k)}</b>",
            "x": at / len(steps),
            "y": 1,
            "xref": "paper",
            "yref": "paper",
            "yanchor": "bottom",
            "yshift": 12,
            "showarrow": False,
        }
        for at, (k, _) in enumerate(runs)
    ]
    blocks: list[Block] = [
        t("Each band is a group of customers, and leads to their segment in the next division."),
        Chart("", plot, 140 + 55 * len(runs[-1][1].model.segments), least_width=290 * len(steps)),
    ]
    for (k, run), (after, finer), flow in zip(runs, runs[1:], found.flows, strict=False):
        rows: list[list[str | Figure]] = [
            [name, *(Figure(flow.get((a, b), 0), "count") for b in finer.model.names)]
            for a, name in run.model.names.items()
        ]
        title = t("From {k} segments (rows) to {after}", k=k, after=after)
        blocks.append(Table(title, ["", *finer.model.names.values()], rows, folded=True))
    return Section("flows", t("How the segments divide"), blocks, {})


def _inherited_colours(nodes: list[int], steps: list[Flow]) -> dict[int, str]:
    """A segment's largest part keeps its colour, so that a new colour marks a new group."""
    parents: dict[int, int] = {}
    for step in steps:
        for parent, child in sorted(step, key=lambda link: -step[link]):
            if child not in parents and parent not in parents.values():
                parents[child] = parent
    fresh, paint = cycle(charts.COLOURS), dict[int, str]()
    for node in nodes:
        paint[node] = paint[parents[node]] if node in parents else next(fresh)
    return paint


def _one(k: int, run: Findings, seen: Overview) -> Section:
    table = Table(
        "",
        [
            t("Segment"),
            seen.noun,
            t("Share"),
            *([t("Share of revenue")] if seen.has_revenue else []),
            t("Stability"),
            t("What to do"),
        ],
        [
            [
                line.name,
                line.customers,
                line.share,
                *([line.revenue_share] if seen.has_revenue else []),
                Figure(run.stability[line.id], "share"),
                line.action,
            ]
            for line in seen.lines
        ],
    )
    described = (run.study.mix_by and shares.build(run)) or profile.build(run)
    chart = next((block for block in described.blocks if isinstance(block, Chart)), None)
    title = t("Share of spend") if run.study.mix_by else t("Typical values")
    charted = [replace(chart, title=title)] if chart else []
    tested = None if run.study.mix_by else backtest.build(run)
    later = [block for block in (tested.blocks if tested else []) if isinstance(block, Chart)]
    blocks: list[Block] = [table, *charted]
    if later and tested and tested.figures["refitted"]:
        blocks.append(
            t("Backtest. These segments were found on earlier records, so their names may differ.")
        )
    return Section(f"k{k}", _title(k), [*blocks, *later], {})
