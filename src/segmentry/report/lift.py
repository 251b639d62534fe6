"""The page that says whether a campaign worked, and its summary."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from segmentry.evaluation.intervals import Estimate
from segmentry.evaluation.lift import ArmLift, Comparison, LiftFindings
from segmentry.figures import LEAST_LEVEL, Figure
from segmentry.forecasting.units import spend_word
from segmentry.language import listing, t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table

_MEASURES = ("buy_rate", "spend")


@dataclass(frozen=True)
class LiftPage:
    title: str
    period: str
    verdict: str
    headline: str
    findings: list[str]
    arms: Table
    notes: list[str]
    sections: list[Section]


def lift_summary(found: LiftFindings) -> dict[str, Any]:
    """What `summary.json` holds. Its keys are the same in every language."""

    def lifts(compared: Comparison, **about: object) -> Iterator[dict[str, Any]]:
        for measure in _MEASURES:
            figures = {k: float(f"{v:.10g}") for k, v in asdict(getattr(compared, measure)).items()}
            yield {**about, "measure": measure, **figures}

    control = {
        "arm": found.control,
        "customers": found.control_customers,
        "buyers": found.control_buyers,
        "spend": round(found.control_revenue, 6),
    }
    return {
        "campaign": found.campaign,
        "from": found.first_day.isoformat(),
        "to": found.last_day.isoformat(),
        "verdict": _verdict(found),
        "control": control,
        "arms": [
            {
                "arm": arm.name,
                "customers": arm.overall.customers,
                "buyers": arm.buyers,
                "spend": round(arm.revenue, 6),
                "verdict": arm.verdict,
                "design": arm.design,
                "differed_before": arm.name in found.differed_before,
                "extra_buyers": asdict(_total(arm.overall.buy_rate, arm)),
                "extra_spend": asdict(_total(arm.overall.spend, arm)),
            }
            for arm in found.arms
        ],
        "lifts": [entry for arm in found.arms for entry in lifts(arm.overall, arm=arm.name)],
        "segment_confidence": found.segment_confidence,
        "segment_lifts": [
            entry
            for arm in found.arms
            for segment, compared in arm.segments.items()
            for entry in lifts(compared, arm=arm.name, segment=segment)
        ],
        "notes": _notes(found),
    }


def lift_page(found: LiftFindings) -> LiftPage:
    name = found.campaign
    table, verdict = _arms_table(found), _verdict(found)
    overall = {arm.name: arm.overall for arm in found.arms}
    sections = [
        Section("", t("Against the control group"), [table, *_blocks(found, overall)], None)
    ]
    sections += [_by_segment(found, arm) for arm in found.arms if arm.segments]
    return LiftPage(
        t("Results of the campaign “{name}”", name=name) if name else t("Campaign results"),
        t("Records from {first} to {last}", first=found.first_day, last=found.last_day),
        verdict,
        _headline(found, verdict),
        [sentence for arm in found.arms for sentence in _sentences(found, arm)],
        table,
        _notes(found),
        [*sections, _method(found)],
    )


def _verdict(found: LiftFindings) -> str:
    clear = {arm.verdict for arm in found.arms} - {"unclear"}
    return "mixed" if len(clear) > 1 else next(iter(clear), "unclear")


def _headline(found: LiftFindings, verdict: str) -> str:
    clear = [arm for arm in found.arms if arm.verdict != "unclear"]
    names = listing(arm.name for arm in clear)
    if any(arm.name in found.differed_before for arm in clear):
        return t("The arms differ, but they also differed before the campaign")
    if verdict == "worked" and len(clear) < len(found.arms):
        return t("The campaign worked for: {arms}", arms=names)
    if verdict == "harmed" and len(clear) < len(found.arms):
        return t("The campaign did harm in: {arms}", arms=names)
    if verdict == "worked" and all(arm.among_arms.spend.low <= 0 for arm in clear):
        return t("The campaign worked: it brought more buyers")
    return {
        "worked": t("The campaign worked"),
        "harmed": t("The campaign did harm"),
        "mixed": t("The campaign had mixed results"),
        "unclear": t("There is no clear evidence that the campaign worked"),
    }[verdict]


def _total(each: Estimate, arm: ArmLift) -> Estimate:
    return Estimate(*(round(v * arm.overall.customers, 4) for v in asdict(each).values()))


def _sentences(found: LiftFindings, arm: ArmLift) -> Iterator[str]:
    spend = t("Extra {what}", what=spend_word(found.unit))
    money = "money" if found.unit == "money" else "count"
    for what, each, widened, unit in [
        (t("Extra buyers"), arm.overall.buy_rate, arm.among_arms.buy_rate, "count"),
        (spend, arm.overall.spend, arm.among_arms.spend, money),
    ]:
        total = _total(each, arm)
        value, low, high = (
            _signed(round(v) if unit == "count" else v, unit) for v in asdict(total).values()
        )
        if each.includes_zero:
            reading = t("The range includes zero, so this could be chance.")
        elif widened.includes_zero:
            reading = t("With several arms tested, a result this narrow could be chance.")
        else:
            reading = t("That is a clear rise.") if each.low > 0 else t("That is a clear fall.")
        yield t(
            "{what}: {value} (95% range {low} to {high}). {reading}",
            what=f"{arm.name} · {what}" if len(found.arms) > 1 else what,
            value=value,
            low=low,
            high=high,
            reading=reading,
        )


def _signed(value: float, unit: str) -> str:
    if unit == "points":
        return f"{100 * value:+.2f}".replace("-", "−")
    return f"{'−' if value < 0 else '+' if value else ''}{Figure(abs(value), unit)}"


def _spend_label(found: LiftFindings) -> str:
    return t("Mean {what}", what=spend_word(found.unit))


def _arms_table(found: LiftFindings) -> Table:
    def row(name: str, customers: int, rate: float, spend: float) -> list[str | Figure]:
        if customers < LEAST_LEVEL:  # the figures could be one person's
            return [name, Figure(customers, "count"), Figure(None), Figure(None)]
        return [name, Figure(customers, "count"), Figure(rate, "share"), Figure(spend, "money")]

    held = found.control_customers
    rows = [
        row(a.name, a.overall.customers, a.overall.buy_rates[0], a.overall.spends[0])
        for a in found.arms
    ]
    rows.append(row(found.control, held, found.control_buyers / held, found.control_revenue / held))
    return Table("", [t("Arm"), t("Customers"), t("Bought"), _spend_label(found)], rows)


def _blocks(found: LiftFindings, compared: dict[str, Comparison]) -> list[Block]:
    """A chart for each measure, and their figures."""
    titles = (
        t("Extra buyers per 100 customers"),
        t("Extra {what} per customer", what=spend_word(found.unit)),
    )

    def chart(title: str, pick: Callable[[Comparison], Estimate], scale: int) -> Chart:
        lifts = [pick(one) for one in compared.values()]
        paints = [
            charts.COLOURS[2] if e.low > 0 else charts.COLOURS[3] if e.high < 0 else charts.GREY
            for e in lifts
        ]
        plot = charts.bars(
            list(compared),
            {title: [round(scale * e.value, 4) for e in lifts]},
            charts.axis(zeroline=True, zerolinecolor=charts.INK),
            [paints],
            intervals=[(round(scale * e.low, 4), round(scale * e.high, 4)) for e in lifts],
        )
        return Chart(title, plot, 60 + 38 * len(lifts), half=True)

    def cell(lift: Estimate, unit: str) -> str:
        value, low, high = (_signed(v, unit) for v in asdict(lift).values())
        return t("{value} ({low} to {high})", value=value, low=low, high=high)

    rows: list[list[str | Figure]] = [
        [
            name,
            Figure(one.customers, "count"),
            Figure(one.control_customers, "count"),
            cell(one.buy_rate, "points"),
            cell(one.spend, "money"),
        ]
        for name, one in compared.items()
    ]
    return [
        chart(titles[0], lambda one: one.buy_rate, 100),
        chart(titles[1], lambda one: one.spend, 1),
        Table(t("In figures"), ["", t("Contacted"), t("Held out"), *titles], rows, folded=True),
    ]


def _by_segment(found: LiftFindings, arm: ArmLift) -> Section:
    names = found.segment_names
    compared = {
        f"{key} {names[key]}" if key in names else key or "–": one
        for key, one in arm.segments.items()
    }
    clear = [name for name, one in compared.items() if one.verdict != "unclear"]
    text = t(
        "Looking at many segments gives chance more openings, so these ranges are widened: for "
        "either measure, all of them hold together 95% of the time. A segment with fewer than "
        "{least} customers on either side is not shown.",
        least=LEAST_LEVEL,
    )
    reading = t("No single segment shows a clear difference.")
    if clear:
        reading = t("These show a clear difference: {segments}.", segments=listing(clear))
    title = t("By segment: {arm}", arm=arm.name) if len(found.arms) > 1 else t("By segment")
    return Section("", title, [reading, text, *_blocks(found, compared)], None)


def _notes(found: LiftFindings) -> list[str]:
    notes = []
    if found.differed_before:
        notes.append(
            t(
                "These arms already differed from the control group before the campaign: {arms}. "
                "Part of their lift may be that difference. Check that they were drawn at random.",
                arms=listing(found.differed_before),
            )
        )
    if any(arm.design == "unequal" for arm in found.arms):
        notes.append(
            t(
                "Segments had different shares held out, so each is compared with its own control "
                "group, and one that has none is left out."
            )
        )
    return notes + found.notes


def _method(found: LiftFindings) -> Section:
    blocks: list[Block] = [
        t(
            "Lift is an arm's mean less the control group's, over everyone who was assigned, "
            "whether or not they bought. It is the campaign's effect if the arms were drawn at "
            "random. Spend is net of refunds, and takes no account of what the campaign cost."
        ),
        t(
            "Lines show ranges. A grey bar's range includes zero: the campaign may have done "
            "nothing, or too little for groups of this size to show. The range for buyers is "
            "a score interval; that for spend comes from redrawing the arms 10,000 times."
        ),
    ]
    if len(found.arms) > 1:
        blocks.append(
            t(
                "Each arm is compared with the control group on its own. Testing several gives "
                "chance more openings, so a result is called clear only if it holds in a range "
                "that is widened for their number."
            )
        )
    return Section("", t("Method"), blocks, None)
