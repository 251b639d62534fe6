"""Each segment's means, marked as above or below everyone's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import listing, t
from segmentry.report.parts import Block, Section, Table
from segmentry.study.wording import label_of, unit_of

if TYPE_CHECKING:
    from segmentry.segments.profile import Profile


def build(run: Findings) -> Section | None:
    profiles, everyone = run.profiles.segments, run.profiles.everyone
    names = run.profiles.compared(run.study)
    if not names:
        return None

    def arrows(own: Profile) -> dict[str, str]:
        return {
            name: "↑" if own.numbers[name].mean >= everyone.numbers[name].mean else "↓"
            for name in (names if own.customers and not own.is_small else [])
        }

    def row(title: str, own: Profile, pattern: str) -> list[str | Figure]:
        means = (Figure(own.numbers[name].mean, unit_of(run.study, name)) for name in names)
        return [title, pattern, Figure(own.customers, "count"), *means]

    short = _initials(names)
    patterns = {
        i: " ".join(short[name] + arrow for name, arrow in arrows(own).items())
        for i, own in profiles.items()
    }
    labels = [t("{label} ({short})", label=label_of(run.study, n), short=short[n]) for n in names]
    blocks: list[Block] = [
        t("↑ marks a segment's mean at or above everyone's mean, and ↓ one below it."),
        Table(
            "",
            [t("Segment"), t("Pattern"), run.noun_heading, *labels],
            [
                *(row(name, profiles[i], patterns[i]) for i, name in run.model.names.items()),
                row(t("Everyone"), everyone, ""),
            ],
        ),
    ]
    figures: dict[str, object] = {"patterns": {i: arrows(own) for i, own in profiles.items()}}
    if "value" in everyone.numbers:
        figures["high_value"] = high = run.profiles.above_average("value")
        blocks.append(
            t(
                "The high-value segments are those whose mean value is above everyone's: {names}.",
                names=listing(run.model.names[i] for i in high) or t("none"),
            )
        )
    return Section("high_and_low", t("Above or below the average"), blocks, figures)


def _initials(names: list[str]) -> dict[str, str]:
    """R, F and D; or the whole names, where two begin alike."""
    initials = {name: name[0].upper() for name in names}
    return initials if len(set(initials.values())) == len(names) else {n: n for n in names}
