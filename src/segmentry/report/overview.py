"""The first screen: how many segments, how far to trust them, and what to do about each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure, money
from segmentry.language import phrase, t
from segmentry.model import Segment
from segmentry.notes import Detail
from segmentry.report.charts import colours
from segmentry.report.parts import Section, Table
from segmentry.report.usual.claims import claim_line
from segmentry.report.usual.shares import typical_shares
from segmentry.segments.traits import traits
from segmentry.sql.dialect import calendar_date
from segmentry.study.wording import label_of, reason_text, unit_of

if TYPE_CHECKING:
    from segmentry.segments.profile import Profile

TYPICAL_VALUES = 3


@dataclass(frozen=True)
class Line:
    """One segment."""

    id: int
    name: str
    action: str
    colour: str
    customers: Figure
    share: Figure
    revenue_share: Figure
    amount: Figure
    revenue: str
    """The `amount`, with its currency."""
    typical: list[tuple[str, str]]
    """Labels and medians."""
    claim: str
    """What the name says of a member, and of what share it is true."""
    plan: str
    """Its rate in the inspection plan. Unlike the action, that changes with the records."""

    @property
    def advice(self) -> str:
        return t(" ").join(filter(None, [self.action, self.plan]))


@dataclass(frozen=True)
class Overview:
    title: str
    headline: str
    takeaway: str
    """The revenue in all, and how much of it the first segment brings."""
    period: str
    noun: str
    verdict: str
    verdict_title: str
    verdict_text: str
    has_revenue: bool
    lines: list[Line]
    findings: list[str]
    notes: list[str]
    dropped: list[str]
    simulated: bool

    @property
    def leading_notes(self) -> list[str]:
        """Those for the page's first screen. The rest are under Method."""
        return [note for note in self.notes if not isinstance(note, Detail)]

    def table(self) -> Table:
        revenue = [t("Revenue"), t("Share of revenue")] if self.has_revenue else []
        return Table(
            t("Segments"),
            [
                t("Segment"),
                t("Id"),
                self.noun,
                t("Share"),
                *revenue,
                t("Typical values"),
                t("What to do"),
            ],
            [
                [
                    line.name,
                    Figure(line.id, "count"),
                    line.customers,
                    line.share,
                    *([line.amount, line.revenue_share] if self.has_revenue else []),
                    t("; ").join(t("{label}: {value}", label=a, value=b) for a, b in line.typical),
                    line.advice,
                ]
                for line in self.lines
            ],
        )


def overview(run: Findings, sections: list[Section]) -> Overview:
    period, unranked = "", []
    if run.window and not run.model.is_ranked:
        unranked = [t("The study sets no order or revenue, so “top” and “better” mean larger.")]
    if window := run.window:
        period = t(
            "Records from {first} to {last}",
            first=calendar_date(window.start),
            last=calendar_date(window.end - 1),
        )
    return Overview(
        phrase(run.study.title),
        t(
            "{customers} in {k} {k:segment|segments}",
            customers=run.counted(run.size),
            k=len(run.model.segments),
        ),
        _takeaway(run),
        period,
        run.noun_heading,
        run.model.verdict,
        *_verdict(run),
        has_revenue=run.profiles.everyone.revenue > 0,
        lines=[_line(run, segment) for segment in run.model.segments],
        findings=[section.headline for section in sections if section.headline],
        notes=[*run.notes, *unranked],
        dropped=[
            t("{label}: {value}", label=reason_text(run.study, reason), value=Figure(tally.rows))
            for reason, tally in run.reconciliation.dropped.items()
        ],
        simulated=run.origin.simulated,
    )


def _takeaway(run: Findings) -> str:
    everyone, first = run.profiles.everyone, _line(run, run.model.segments[0])
    if everyone.revenue <= 0:
        return ""
    total = t("They brought {total} in all.", total=money(everyone.revenue, run.model.currency))
    if len(run.model.segments) == 1 or not first.customers.value or not first.amount.known:
        return total
    lead = t(
        "“{name}” make up {share} of them and brought {revenue} of it.",
        name=first.name,
        share=first.share,
        revenue=first.revenue_share,
    )
    return t(" ").join([total, lead])


def _verdict(run: Findings) -> tuple[str, str]:
    if len(run.model.segments) == 1 and run.model.verdict != "edited":
        return t("One segment"), t("Everyone is in the same segment, so there is nothing to judge.")
    title, text = {
        "natural": (
            t("Natural groups"),
            t("These groups really are apart in the data, with few cases between them."),
        ),
        "constructed": (
            t("A useful division, not natural groups"),
            t("The segments shade into one another, but come out much the same each time."),
        ),
        "edited": (
            t("Shaped by hand"),
            t("Segments were merged, split or set by a rule, so no verdict on the fit applies."),
        ),
    }.get(
        run.model.verdict,
        (
            t("Not natural groups, and not firm"),
            t("Some segments are tiny, or shift on resampling. Use them as a rough guide."),
        ),
    )
    return title, text if run.is_fit else t(
        "Scored with a saved model. At its fit: {text}", text=text
    )


def _line(run: Findings, segment: Segment) -> Line:
    own, everyone = run.profiles.segments[segment.id], run.profiles.everyone
    has_share = everyone.revenue > 0 and not own.is_small
    return Line(
        segment.id,
        segment.name,
        segment.action,
        colours(run.model)[segment.id],
        Figure(own.customers, "count"),
        Figure(own.customers / everyone.customers, "share"),
        Figure(float(own.revenue / everyone.revenue) if has_share else None, "share"),
        Figure(own.revenue, "exact"),
        money(own.revenue, run.model.currency),
        typical_shares(run, segment.id) if run.study.mix_by else _typical(run, own),
        claim_line(run, segment),
        _plan(run, segment) if own.customers else "",
    )


def _plan(run: Findings, segment: Segment) -> str:
    if not run.inspection_plan:
        return ""
    rate = run.inspection_plan.rates[run.model.segments.index(segment)]
    return t("The plan opens {share} of their pieces.", share=Figure(float(rate), "share"))


def _typical(run: Findings, own: Profile) -> list[tuple[str, str]]:
    """Every feature where there are few, else those that set this segment apart."""
    names = run.study.clustered
    if len(names) > TYPICAL_VALUES + 1:
        found = traits(run.study, own, run.profiles.everyone)
        names = [trait.feature for trait in found[:TYPICAL_VALUES]]
    values = []
    for name in names if own.customers and not own.is_small else []:
        levels = own.categories.get(name)
        if name in own.numbers:
            values.append((name, str(Figure(own.numbers[name].median, unit_of(run.study, name)))))
        elif levels:
            values.append((name, max(levels, key=levels.__getitem__)))
    return [(label_of(run.study, name), value) for name, value in values]
