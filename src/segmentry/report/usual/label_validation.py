"""How well the grades come back on labels that were hidden, and which labels to look at next."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from segmentry.evaluation.findings import Findings
from segmentry.evaluation.intervals import rate
from segmentry.figures import Figure
from segmentry.language import listing, phrase, t
from segmentry.report.parts import Block, Section, Table
from segmentry.study.wording import label_of, unit_of

if TYPE_CHECKING:
    from segmentry.evaluation.labels import Listed
    from segmentry.kmeans.label_validation import LabelValidation

FEW_TESTED = 10


def build(run: Findings) -> Section | None:
    if not (review := run.labels) or not run.evidence:
        return None
    if not (grading := run.evidence.grading):
        return _unconfirmed(run, _listed(run, t("Label next"), review.label_next))
    validation, names = grading.validation, list(run.model.names.values())
    labels = [grade.labels for grade in grading.grades]
    centres = [sum(c.segment == i for c in run.model.centres) for i in run.model.names]
    contested = [review.doubtful_counts.get(i, 0) for i in run.model.names]
    closest = _listed(run, t("Label next"), review.label_next)
    blocks: list[Block] = [
        t(
            "Of the {customers}, {labels:,} carry a grade and stay in it. The others join the "
            "grade that they most resemble.",
            labels=sum(labels),
            customers=run.counted(run.size),
        ),
        _headline(validation),
        Table(
            t("The labels"),
            [_grade_heading(run), t("Labels"), t("Doubtful labels")],
            [
                [name, *(Figure(count, "count") for count in counts)]
                for name, *counts in zip(names, labels, contested, strict=True)
            ],
        ),
        t(
            "A label is doubtful when the record is more like another grade's than its own. The "
            "customer table marks these, and the workbook lists them."
        ),
    ]
    method = [
        *(_comparison(validation, names) if validation else []),
        _weighting(grading.plan.share),
        t(
            "A grade has several centres when its labels are of different kinds. {centres}.",
            centres=t("; ").join(
                t("{label}: {value}", label=name, value=count)
                for name, count in zip(names, centres, strict=True)
            ),
        ),
    ]
    if closest.rows:
        blocks.append(
            t(
                "The workbook also lists the {customers} without a label that are closest to a "
                "border between grades. Labelling those next settles the least certain cases.",
                customers=run.counted(len(closest.rows)),
            )
        )
    lists = [_listed(run, t("Doubtful labels"), review.doubtful), closest]
    figures: dict[str, Any] = {
        "grades": [grade.name for grade in grading.grades],
        "labels": labels,
        "centres": centres,
        "label_share": grading.plan.share,
        "doubtful": contested,
        "label_next": len(closest.rows),
        "held_out": validation and asdict(validation),
    }
    return Section(
        "grading",
        t("How well the labels are recovered"),
        blocks,
        figures,
        _headline(validation),
        [table for table in lists if table.rows],
        method,
    )


def _grade_heading(run: Findings) -> str:
    return t("Credit grade") if run.inspection_plan else t("Grade")


def _unconfirmed(run: Findings, listed: Table) -> Section:
    headline = t(
        "None of the {noun} carries a grade, so these segments are unconfirmed.",
        noun=run.noun,
    )
    advice = t(
        "They come from the data alone. Grade about eight clear cases of each kind, in a label "
        "column or with --labels, and fit again. The workbook lists the most typical members of "
        "each segment to start from."
    )
    figures: dict[str, Any] = {"grades": [], "held_out": None}
    return Section(
        "grading", t("Unconfirmed grades"), [headline, advice], figures, headline, [listed]
    )


def _weighting(share: float) -> str:
    if share == 1:
        return t(
            "The centres are the means of the labels alone: in cross-validation, letting the "
            "others pull on them was no surer."
        )
    if share == 0:
        return t("Everyone pulls equally on the centres, which did best in cross-validation.")
    return t("The labels carry at least {share:.0%} of the pull on the centres.", share=share)


def _headline(validation: LabelValidation | None) -> str:
    if not validation:
        return t("With one label for each grade, the grades can't be tested. Label a few more.")
    own, majority = validation.methods["seeded"], validation.methods["majority"]
    values = {"count": validation.tested, "own": own.accuracy, "majority": majority.accuracy}
    if validation.tested < FEW_TESTED:
        return t(
            "Only {count} {count:label|labels} could be tested, too few to judge the grades by; "
            "{own:.0%} came back. Label a few more.",
            **values,
        )
    if not own.recovers:
        return t(
            "The grades are barely recoverable from these features: {own:.0%} of {count:,} hidden "
            "{count:label|labels} came back, against {majority:.0%} by always guessing the "
            "commonest grade. Don't act on a grade that wasn't given.",
            **values,
        )
    return t(
        "As a test, {count:,} known grades were hidden in turn, and {own:.0%} came back right, "
        "against {majority:.0%} by always guessing the commonest grade.",
        **values,
    )


def _comparison(validation: LabelValidation, names: list[str]) -> list[str | Table]:
    titles = {
        "seeded": t("K-means from the labels (used here)"),
        "nearest_mean": t("Nearest labelled mean"),
        "kmeans": t("Plain K-means"),
        "majority": t("Always the commonest grade"),
    }
    rows: list[list[str | Figure]] = [
        [
            title,
            Figure(validation.methods[key].accuracy, "share"),
            Figure(round(validation.methods[key].ari, 2)),
            *(Figure(recall, "share") for recall in validation.methods[key].recall.tolist()),
        ]
        for key, title in titles.items()
    ]
    recalls = [t("Recall of {grade}", grade=name) for name in names]
    hits = round(validation.methods["seeded"].accuracy * validation.tested)
    likely = rate(hits, validation.tested)
    return [
        Table(t("On hidden labels"), [t("Method"), t("Accuracy"), t("ARI"), *recalls], rows),
        t(
            "The labels were hidden a few at a time, and the whole fit was repeated without them. "
            "Recall is the share of a grade that came back. ARI, the adjusted Rand index, is 0 for "
            "chance and 1 for full agreement. If only clear cases were labelled, expect less on "
            "the rest. The accuracy's 95% interval is {low:.0%} to {high:.0%}.",
            low=likely.low,
            high=likely.high,
        ),
    ]


def _listed(run: Findings, title: str, found: list[Listed]) -> Table:
    study = run.study
    features = [label_of(study, name) for name in study.clustered]
    return Table(
        title,
        [listing(map(phrase, study.keys)), t("Segment"), t("Margin"), *features],
        [
            [
                row.customer,
                run.model.names[row.segment],
                Figure(round(row.margin, 4)),
                *(
                    value if isinstance(value, str) else Figure(value, unit_of(study, name))
                    for name, value in zip(study.clustered, row.values, strict=True)
                ),
            ]
            for row in found
        ],
    )
