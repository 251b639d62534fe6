"""What was read, how it was prepared, and how it was clustered."""

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import phrase, t
from segmentry.notes import Detail
from segmentry.report.parts import Block, Section, Table
from segmentry.study.wording import label_of, usage_text


def build(run: Findings) -> Section:
    study, space = run.study, run.model.space
    missing = {name: run.profiles.missing[name] for name in space.features}
    methods = {axis.feature: axis.method for axis in space.axes}
    roles, usage = run.origin.roles, run.origin.column_usage
    outliers = run.profiles.everyone.outliers
    blocks: list[Block] = [phrase(study.method)] if study.method else []
    blocks += [
        t(
            "The features are put on one scale, and K-means then puts each of the {noun} with the "
            "nearest of the segments' centres. The customer table marks {outliers:,} as outliers, "
            "far beyond the rest on some feature.",
            noun=run.noun,
            outliers=outliers,
        ),
        *_exceptions(run),
        *(note for note in run.notes if isinstance(note, Detail)),
        Table(
            t("Preparation"),
            [t("Feature"), t("Scaling"), t("Weight"), t("Gaps filled")],
            [
                [
                    label_of(study, name),
                    _scaling(methods[name]),
                    Figure(weight),
                    Figure(missing[name], "count"),
                ]
                for name, weight in space.weights.items()
            ],
            folded=len(space.weights) > 8,
        ),
    ]
    if study.pca:
        blocks.append(
            t(
                "Distances use the first {count} principal {count:component|components}.",
                count=len(space.coordinates),
            )
        )
    if study.where:
        blocks.append(t("Only rows that meet the chosen condition are used; model.json holds it."))
    if roles:
        rows: list[list[str | Figure]] = [[phrase(role), header] for role, header in roles.items()]
        blocks.append(Table(t("Columns read"), [t("Role"), t("Column")], rows, folded=True))
    if usage:
        rows = [[name, usage_text(use)] for name, use in usage.items()]
        blocks.append(
            Table(t("What became of each column"), [t("Column"), t("Use")], rows, folded=True)
        )
    figures = {
        "roles": roles,
        "columns": usage,
        "scaling": methods,
        "weights": space.weights,
        "gaps_filled": missing,
    }
    return Section("method", t("Method"), blocks, figures)


def _exceptions(run: Findings) -> list[str]:
    """What comes before the nearest centre in placing a customer."""
    found = []
    if len({centre.side for centre in run.model.centres}) > 1:
        found.append(
            t(
                "Nobody joins a centre on the other side of a boundary, however near it is: "
                "{conditions}.",
                conditions=t("; ").join(boundary.when for boundary in run.model.space.boundaries),
            )
        )
    if run.model.rules:
        found.append(t("Whoever meets a segment's rule is in it, whichever centre is nearest."))
    if any(segment.grade for segment in run.model.segments) and run.is_fit:
        found.append(t("Whoever carries a grade stays in it, whichever centre is nearest."))
    return found


def _scaling(method: str) -> str:
    return {
        "log": t("Logarithm, clipped at 1% and 99%, then z-score"),
        "sqrt": t("Square root, clipped at 1% and 99%, then z-score"),
        "log-rate": t("Logarithm of the smoothed rate, then z-score"),
        "share": t("Square root of the share, with one average purchase added"),
        "z-score": t("z-score"),
        "min-max": t("From 0 to 1 over its range"),
        "rank": t("Rank"),
        "bins": t("Bins"),
        "mapping": t("Mapping table"),
        "category": t("Levels, weighing one column in all"),
    }.get(method, t("None"))
