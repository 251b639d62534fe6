"""Why this many segments, and how firm each one is."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table

if TYPE_CHECKING:
    from segmentry.segments.clustering import Evidence

LARGEST_KINK = 999.0
"""Where the next centre gains nothing, the bend has no bound."""


def build(run: Findings) -> Section | None:
    if not (evidence := run.evidence):
        return None
    choice, k = evidence.choice, len(run.model.segments)
    blocks: list[Block] = [_reason(run, k), *_stability(run)]
    method: list[Block] = [
        *([_separation(evidence)] if k > 1 else []),
        *_curves(run, evidence, k),
        _resampling(),
        *_method_notes(evidence),
        *([_starts(run, evidence.sse)] if evidence.sse else []),
    ]
    particular = {
        "canopy": evidence.canopy and asdict(evidence.canopy),
        "withheld": evidence.withheld,
        "skipped": evidence.skipped,
    }
    figures: dict[str, Any] = {
        "kink": min(choice.kink, LARGEST_KINK),
        "valley": choice.valley.level,
        "valley_certainty": choice.valley.certainty,
        "range_too_short": run.study.k == "auto" and choice.beyond is not None,
        "sse_by_k": {j: found.sse for j, found in choice.curve.items()},
        "silhouette": evidence.silhouette.mean,
        "silhouette_error": evidence.silhouette.error,
        **{f"{rule.replace('-', '_')}_by_k": by_k for rule, by_k in evidence.scores.items()},
        "sse": evidence.sse,
        **{name: value for name, value in particular.items() if value is not None},
    }
    return Section(
        "evidence",
        t("Why {k} {k:segment|segments}, and how firm they are", k=k),
        blocks,
        figures,
        method=method,
    )


def _reason(run: Findings, k: int) -> str:
    if run.study.k != "auto":
        return t("The number of segments was set to {k}.", k=k)
    if run.evidence and run.evidence.grading:
        return t("There is one segment for each of the {k} grades.", k=k)
    if run.study.start == "canopy":
        return t(
            "A first rough pass found {k} {k:group|groups}, and that set the number of segments.",
            k=k,
        )
    if run.study.choose_k != "verdict":
        return t(
            "The measure “{rule}” chose {k} {k:segment|segments}, out of at most {most}.",
            most=run.study.max_k,
            k=k,
            rule=_rule_titles()[run.study.choose_k],
        )
    return {
        "natural": t(
            "At {k} {k:segment|segments} the groups are clearly apart, and more add little.", k=k
        ),
        "constructed": t(
            "No number of segments that was tried gives separate groups, so this is the finest "
            "division, up to six, in which every segment is firm and large enough to act on."
        ),
    }.get(
        run.model.verdict,
        t(
            "No division that was tried had every segment firm and large enough to act on, so "
            "this is the simplest useful one."
        ),
    )


def _separation(evidence: Evidence) -> str:
    from segmentry.kmeans.choosing import DEEP_VALLEY, SHARP_BEND

    return t(
        "Natural groups show a bend in the curve of differences (here {kink}) and few customers "
        "between any two segments (here {valley} for each one at a centre). It takes a bend of "
        "{sharp:g} with at most {shallow:g} between, or of {mild:g} with at most {deep:g}, and "
        "enough customers to rule out chance. The silhouette, from 0 for blurred to 1 for "
        "distinct, is {width:.2f} (sampling error {error:.3f}).",
        kink=Figure(min(evidence.choice.kink, LARGEST_KINK)),
        valley=Figure(evidence.choice.valley.level),
        sharp=SHARP_BEND.least_kink,
        shallow=SHARP_BEND.highest_valley,
        mild=DEEP_VALLEY.least_kink,
        deep=DEEP_VALLEY.highest_valley,
        width=evidence.silhouette.mean,
        error=evidence.silhouette.error,
    )


def _rule_titles() -> dict[str, str]:
    return {
        "silhouette": t("Silhouette"),
        "elbow": t("Depth of the elbow"),
        "calinski-harabasz": t("Calinski-Harabasz index"),
    }


def _curves(run: Findings, evidence: Evidence, k: int) -> list[Chart]:
    """The SSE, the silhouette, and the rule that chose k if that was another."""
    curve = evidence.choice.curve
    left = {j: found.sse / (curve[1].sse or 1) for j, found in curve.items()}
    shown = [(t("Differences left within segments"), left, True)] + [
        (title, evidence.scores[rule], False)
        for rule, title in _rule_titles().items()
        if rule in ("silhouette", run.study.choose_k) and evidence.scores[rule]
    ]
    return [
        Chart(
            title,
            charts.curve(
                values, k, t("Number of segments"), charts.axis(share=share, rangemode="tozero")
            ),
            260,
            half=True,
        )
        for title, values, share in shown
    ]


def _stability(run: Findings) -> list[str | Chart]:
    stability = run.stability
    bars = charts.bars(
        list(run.model.names.values()),
        {t("Stability"): [round(stability[i], 3) for i in run.model.names]},
        charts.axis(share=True, range=[0, 1.04], dtick=0.25),  # room for the label 100%
        [list(charts.colours(run.model).values())],
    )
    lead = t("The longer its bar, the surer it is that a segment is no accident of these records.")
    return [lead, Chart(t("Stability"), bars, 50 + 34 * len(stability))]


def _resampling() -> str:
    from segmentry.kmeans.choosing import LEAST_STABILITY
    from segmentry.kmeans.stability import REFITS

    return t(
        "Stability is how much of a segment comes back when the fit is repeated on {refits} "
        "resamples of the data. From {least:.0%} up, a segment is firm.",
        refits=REFITS,
        least=LEAST_STABILITY,
    )


def _method_notes(evidence: Evidence) -> list[str]:
    notes = []
    if canopy := evidence.canopy:
        notes.append(
            t(
                "Canopy placed the starts at least {t2:.3g} apart (t2). Each canopy reaches "
                "{t1:.3g} from its start (t1), and {overlap:.0%} of the customers lie under more "
                "than one.",
                t1=canopy.t1,
                t2=canopy.t2,
                overlap=canopy.overlap,
            )
        )
    if evidence.withheld:
        notes.append(
            t(
                "The fit left out the {count:,} {count:customer|customers} farthest from all the "
                "others, to keep the centres in place. Each then joined the nearest segment, and "
                "counts in every profile.",
                count=evidence.withheld,
            )
        )
    if evidence.skipped is not None:
        notes.append(
            t(
                "At the final centres, the norm bound skips {share:.0%} of the distances. It "
                "never changes a segment.",
                share=evidence.skipped,
            )
        )
    return notes


def _starts(run: Findings, sse: dict[str, float]) -> Table:
    titles = {
        "random": t("Random starts, on average"),
        "start": t("This study's start ({start})", start=run.study.start),
        "refined": t("After refining"),
    }
    best = min(sse.values())
    return Table(
        t("How close the fit is (lower is better)"),
        [t("Search"), t("Sum of squared distances"), t("Above the best")],
        [
            [titles[key], Figure(v), Figure(round(v / best - 1, 4) if best else 0, "share")]
            for key, v in sse.items()
        ],
        folded=True,
    )
