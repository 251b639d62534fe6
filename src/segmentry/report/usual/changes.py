"""After a refit, or scoring with a run: what became of each segment, who moved, and why."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import listing, t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table

if TYPE_CHECKING:
    from segmentry.segments.identity import Event, Move

NEWCOMERS = -1


def build(run: Findings) -> Section | None:
    if not (lineage := run.lineage):
        return None
    names = lineage.previous.names | run.model.names | {NEWCOMERS: t("New since the earlier run")}
    causes: Counter[str] = Counter()
    flows: Counter[tuple[int, int]] = Counter()
    recognised = any(move.earlier is not None for move in lineage.moves)
    for move in lineage.moves:
        causes[_cause(move)] += move.customers
        unknown = NEWCOMERS if recognised else move.frozen
        flows[unknown if move.earlier is None else move.earlier, move.now] += move.customers
    total = causes.total()
    agreement = sum(m.customers for m in lineage.moves if m.frozen == m.now) / total
    events = [_announcement(event, names) for event in lineage.events]
    agrees = t(
        "{share} are in the segment that the earlier model would give them.",
        share=Figure(agreement, "share"),
    )
    kept = t("Features, scaling, weights and the length of history are those of the earlier run.")
    headline = [*events, agrees] if run.is_fit else [_who_moved(run, causes, lineage.gone)]
    blocks: list[Block] = [kept, *headline] if run.is_fit else [*headline]
    if not run.is_fit and not recognised:
        return None
    if recognised:
        titles = {
            "stayed": t("Stayed in their segment"),
            "customer_changed": t("Moved because they changed"),
            "model_changed": t("Moved because the model changed"),
            "both_changed": t("Moved because both changed"),
            "new": t("New since the earlier run"),
        }
        rows: list[list[str | Figure]] = [
            [title, Figure(causes[key], "count"), Figure(causes[key] / total, "share")]
            for key, title in titles.items()
            if run.is_fit or causes[key] or key in ("stayed", "customer_changed")
        ]
        rows.append(
            [t("No longer among the customers"), Figure(lineage.gone, "count"), Figure(None)]
        )
        blocks.append(Table("", ["", t("Customers"), t("Share")], rows))
        blocks.append(t("In the customer table, previous_segment says where each one was."))
    old, new = lineage.previous, run.model
    paint = charts.colours(old) | charts.colours(new) | {NEWCOMERS: charts.GREY}
    blocks += [
        Chart(
            t("From the earlier segments to today's"),
            charts.flow([flows], names, paint),
            90 + 45 * len(names),
        ),
        Table(
            t("From each earlier segment (rows) to each of today's"),
            ["", *new.names.values()],
            [
                [name, *(Figure(flows[a, b], "count") for b in new.names)]
                for a, name in old.names.items()
            ],
            folded=True,
        ),
    ]
    figures = {
        "events": [{k: v for k, v in asdict(e).items() if v != {}} for e in lineage.events],
        "same_as_frozen_model": agreement,
        "causes": {**causes, "gone": lineage.gone} if recognised else None,
        "moves": [asdict(move) for move in lineage.moves],
    }
    return Section("changes", t("Since the earlier run"), blocks, figures, t(" ").join(headline))


def _who_moved(run: Findings, causes: Counter[str], gone: int) -> str:
    known = causes.total() - causes["new"]
    moved = known - causes["stayed"]
    return t(
        "Since the earlier run, {moved} moved to another segment, or {share} of those in both "
        "runs. New: {new:,}. No longer included: {gone:,}.",
        moved=run.counted(moved),
        share=Figure(moved / max(known, 1), "share"),
        new=causes["new"],
        gone=gone,
    )


def _cause(move: Move) -> str:
    if move.earlier is None:
        return "new"
    if move.earlier == move.now:
        return "stayed"
    if move.frozen == move.now:
        return "customer_changed"
    return "model_changed" if move.frozen == move.earlier else "both_changed"


def _announcement(event: Event, names: dict[int, str]) -> str:
    name, other = names[event.segment], names[event.segment if event.other is None else event.other]
    parts = [
        t("{share} to “{name}”", share=Figure(share, "share"), name=names[i])
        for i, share in event.parts.items()
    ]
    return {
        "split": t("“{other}” has split, and “{name}” is its new part.", name=name, other=other),
        "new": t("“{name}” is a new segment.", name=name),
        "merged": t(
            "“{name}” has merged into “{other}”, and its id is retired.", name=name, other=other
        ),
        "dispersed": t(
            "“{name}” has been shared out ({parts}), and its id is retired.",
            name=name,
            parts=listing(parts),
        ),
        "retired": t("“{name}” has no customers left, and its id is retired.", name=name),
    }[event.kind]
