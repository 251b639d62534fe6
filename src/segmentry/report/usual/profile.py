"""How the segments differ, feature by feature and level by level."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import LEAST_LEVEL, Figure
from segmentry.language import listing, phrase, t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table
from segmentry.segments.traits import NOTABLE
from segmentry.study.wording import label_of, unit_of

if TYPE_CHECKING:
    from segmentry.segments.profile import Profile

CHARTED_FEATURES = 40


def build(run: Findings) -> Section:
    profiles = run.profiles
    columns = {s.name: profiles.segments[s.id] for s in run.model.segments}
    everyone = profiles.everyone
    used = {*run.study.clustered, *run.study.cluster_on}
    clustered = [name for name in everyone.numbers if name in used]
    described = [name for name in everyone.numbers if name not in used]
    blocks: list[Block] = []
    if clustered:
        text = t(
            "Each cell is a typical member's value, the median. Blue is clearly higher than the "
            "rest, orange is clearly lower, and plain is not clearly different."
        )
        if lesser := [_label(run, name) for name in clustered if _is_better_low(run, name)]:
            text += t(" ") + t(
                "For {features}, less is better, so blue is lower.", features=listing(lesser)
            )
        blocks += [
            text,
            _chart(run, clustered[:CHARTED_FEATURES], columns),
        ]
    if described:
        blocks.append(
            _table(run, t("Other measures: the average in each segment"), described, "mean")
        )
    if everyone.numbers:
        blocks.append(_table(run, t("Medians"), list(everyone.numbers), "median", folded=True))
    if clustered:
        blocks.append(_table(run, t("Averages"), clustered, "mean", folded=True))
    blocks += [_levels(run, name, i >= 3) for i, name in enumerate(everyone.categories)]
    return Section("", t("How the segments differ"), blocks, {})


def _is_better_low(run: Findings, name: str) -> bool:
    return name in run.study.features and run.study.features[name].better == "low"


def _label(run: Findings, name: str) -> str:
    heading = run.study.features[name].heading if name in run.study.features else ""
    label = label_of(run.study, name)
    return t("{label}: {value}", label=phrase(heading), value=label) if heading else label


def _chart(run: Findings, names: list[str], columns: dict[str, Profile]) -> Chart:
    profiles = [*columns.values(), run.profiles.everyone]

    def shade(name: str, own: Profile) -> float:
        lean = own.numbers[name].lean
        if math.isnan(lean) or abs(lean - 0.5) < NOTABLE:
            return 0
        return round(2 * lean - 1, 2) * (-1 if _is_better_low(run, name) else 1)

    plot = charts.heatmap(
        [_label(run, name) for name in names],
        [*columns, t("Everyone")],
        [[shade(name, p) for p in profiles] for name in names],
        [
            [str(Figure(p.numbers[n].median, unit_of(run.study, n))) for p in profiles]
            for n in names
        ],
    )
    return Chart("", plot, 100 + 38 * len(names), least_width=220 + 100 * len(profiles))


def _table(
    run: Findings, title: str, names: list[str], statistic: str, folded: bool = False
) -> Table:
    profiles = [*run.profiles.segments.values(), run.profiles.everyone]
    return Table(
        title,
        [t("Feature"), *run.model.names.values(), t("Everyone")],
        [
            [
                _label(run, n),
                *(
                    Figure(getattr(p.numbers[n], statistic), unit_of(run.study, n))
                    for p in profiles
                ),
            ]
            for n in names
        ],
        folded,
    )


def _levels(run: Findings, name: str, folded: bool) -> Table:
    profiles = [*run.profiles.segments.values(), run.profiles.everyone]
    generalised = name in run.study.generalise
    counts = [
        (phrase(level) if generalised else level, [p.categories[name][level] for p in profiles])
        for level in profiles[-1].categories[name]
    ]
    rest = [p.customers - sum(p.categories[name].values()) for p in profiles]
    if rest[-1]:
        counts.append((t("Other, empty, or under {least} each", least=LEAST_LEVEL), rest))
    return Table(
        t("Share of each segment by {feature}", feature=label_of(run.study, name)),
        [label_of(run.study, name), *run.model.names.values(), t("Everyone")],
        [
            [
                level,
                *(
                    Figure(n / p.customers if p.customers >= LEAST_LEVEL else None, "share")
                    for n, p in zip(row, profiles, strict=True)
                ),
            ]
            for level, row in counts
        ],
        folded,
    )
