"""Precision, recall and F of the quadrants, against labels that played no part in the fit."""

from __future__ import annotations

from dataclasses import asdict, astuple
from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import t
from segmentry.report.parts import Block, Section, Table

if TYPE_CHECKING:
    from segmentry.evaluation.prospect_accuracy import Accuracy


def build(run: Findings) -> Section | None:
    if not (found := run.prospect_accuracy):
        return None
    labelled, unread = found.labelled, found.unreadable
    blocks: list[Block] = []
    method: list[str | Table] = []
    figures: dict[str, object] = {"labelled": labelled, "unreadable": unread}
    headline = ""
    if labelled:
        measured, baseline = found.measured, found.baseline
        own = measured["segment"]["prospect"]
        headline = t(
            "The segments find {recall:.0%} of the labelled prospects. Of the labelled {noun} whom "
            "they call prospects, {precision:.0%} are, against {usual:.0%} of all with a label.",
            recall=own.recall,
            precision=own.precision,
            usual=baseline.precision,
            noun=run.noun,
        )
        about = t(
            "There are labels for {customers}. Precision is the share of those found who belong, "
            "recall is the share of those who belong that were found, and F joins the two. Calling "
            "everyone a prospect has an F of {baseline:.0%}.",
            customers=run.counted(labelled),
            baseline=baseline.f,
        )
        blocks.append(headline)
        method += [
            about,
            _table(t("By the quadrant of each segment's centre"), measured["segment"], False),
            _table(t("By each customer's own quadrant"), measured["own_quadrant"], True),
        ]
        figures["everyone_a_prospect_f"] = baseline.f
        figures |= {w: {n: asdict(a) for n, a in rows.items()} for w, rows in measured.items()}
    if unread:
        blocks.append(
            t(
                "The labels of {customers} could not be read. Use I to IV, 1 to 4, or yes "
                "and no, and only one of these kinds.",
                customers=run.counted(unread),
            )
        )
    title = t("Agreement with the labels")
    return Section("accuracy", title, blocks, figures, headline, method=method) if blocks else None


def _table(title: str, measures: dict[str, Accuracy], folded: bool) -> Table:
    names = {
        "prospect": t("Prospect or not"),
        "micro": t("All classes, pooled (micro)"),
        "macro": t("Mean of the classes (macro)"),
    }
    rows: list[list[str | Figure]] = [
        [names.get(key, key), *(Figure(value, "share") for value in astuple(found))]
        for key, found in measures.items()
    ]
    return Table(title, [t("Class"), t("Precision"), t("Recall"), "F"], rows, folded)
