"""The weights of the value score, and the expert panel that gave them."""

from typing import Any

from segmentry.ahp.weights import RATIO_LIMIT, Panel
from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import listing, t
from segmentry.report.parts import Block, Section, Table
from segmentry.study.wording import label_of


def build(run: Findings) -> Section | None:
    score = run.study.scores.get("value")
    if not score or not score.weights:
        return None
    weights = {name: w for name, w in score.weights.items() if name in run.study.features}
    blocks: list[Block] = [
        t(
            "Value adds up the features with these weights, after each is put on one scale on "
            "which higher is better."
        ),
        Table(
            "",
            [t("Feature"), t("Weight")],
            [[label_of(run.study, name), Figure(w, "weight")] for name, w in weights.items()],
        ),
    ]
    figures: dict[str, Any] = {"weights": weights}
    if panel := run.origin.panel:
        table, lines = panel_blocks(panel)
        blocks += [table, *lines]
        if not panel.labelled:
            blocks.append(
                t(
                    "The panel's file names no items, so they were taken in this order: {names}.",
                    names=listing(label_of(run.study, name) for name in weights),
                )
            )
        figures["experts"] = {
            name: {
                "weights": dict(zip(score.weights, expert.weights.tolist(), strict=True)),
                "consistency_ratio": expert.consistency_ratio,
                "counted": expert.consistent,
            }
            for name, expert in panel.experts.items()
        }
    elif run.is_fit:
        blocks.append(t("These are the study's weights. For your own panel's, pass --panel FILE."))
    return Section("value", t("How value is weighed"), blocks, figures)


def panel_blocks(panel: Panel) -> tuple[Table, list[str]]:
    """Each expert's weights, who counts, and what to ask the others again."""
    rows: list[list[str | Figure]] = [
        [
            name,
            *(Figure(weight, "weight") for weight in expert.weights.tolist()),
            Figure(expert.consistency_ratio, "weight"),
            t("counted") if expert.consistent else t("rejected"),
        ]
        for name, expert in panel.experts.items()
    ]
    if panel.counted:
        means = [Figure(weight, "weight") for weight in panel.weights.values()]
        rows.append([t("Panel"), *means, Figure(None), ""])
    rejected = [name for name, expert in panel.experts.items() if not expert.consistent]
    table = Table(t("The panel"), [t("Expert"), *panel.items, t("Consistency ratio"), ""], rows)
    lines = [
        t(
            "Experts who count: {counted} of {experts}. An expert counts when the consistency "
            "ratio is under {limit:g}, and the panel's weights are the mean of theirs.",
            counted=len(panel.counted),
            experts=len(panel.experts),
            limit=RATIO_LIMIT,
        ),
        *(t("{label}: {value}", label=name, value=panel.advice(name)) for name in rejected),
    ]
    if rejected and len(panel.items) == 3:
        lines.append(t("With three items, a contradiction lies in all three answers alike."))
    if not panel.counted:
        lines.append(t("No expert counts, so the panel gives no weights."))
    return table, [*lines, *panel.notes]
