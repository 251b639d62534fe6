"""Whether grades from the earlier inspections foretell dangerous goods in the later ones."""

from dataclasses import asdict

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table
from segmentry.sql.dialect import calendar_date


def build(run: Findings) -> Section | None:
    if not (found := run.later_risk):
        return None
    names, members, predicts = found.model.names, found.segments, found.predicts
    best, *_, worst = members
    values = {
        "worst": names[worst],
        "best": names[best],
        "high": Figure(members[worst].dangerous_rate.value, "share"),
        "low": Figure(members[best].dangerous_rate.value, "share"),
    }
    if predicts:
        headline = t(
            "Earlier grades foretold later risk: dangerous goods in {high} of pieces for "
            "“{worst}”, against {low} for “{best}”.",
            **values,
        )
    else:
        headline = t(
            "Earlier grades did not clearly foretell later risk: dangerous goods in {high} of "
            "pieces for “{worst}”, and {low} for “{best}”.",
            **values,
        )
    if (
        not predicts
        and members[worst].dangerous_rate.value > 2 * members[best].dangerous_rate.value
    ):
        headline = t(" ").join([headline, t("With so few, that gap could be chance.")])
    first, last = calendar_date(found.cut.later.start), calendar_date(found.cut.later.end - 1)
    groups = [*((names[i], own) for i, own in members.items()), (t("Everyone"), found.everyone)]
    rates = [own.dangerous_rate for _, own in groups]
    paint = charts.colours(found.model)
    plot = charts.bars(
        [name for name, _ in groups],
        {t("Dangerous-goods rate"): [rate.value for rate in rates]},
        charts.axis(tickformat=".2~%"),
        [[*(paint[i] for i in members), charts.GREY]],
        intervals=[(rate.low, rate.high) for rate in rates],
    )
    blocks: list[Block] = [
        headline,
        t(
            "The {noun} were graded on their records before {first}, and followed until {last}. "
            "Those with a label are left out, since it may have been given with hindsight. More "
            "is found where more is opened, which can widen the gap.",
            noun=run.noun,
            first=first,
            last=last,
        ),
        Chart(t("Later dangerous-goods rate, with its likely range"), plot, 50 + 36 * len(groups)),
    ]
    method = [
        Table(
            t("Later dangerous-goods rate, with 95% intervals"),
            [t("Earlier grade"), run.noun_heading, t("Pieces"), t("Rate"), t("From"), t("To")],
            [
                [
                    name,
                    Figure(own.customers, "count"),
                    Figure(own.pieces, "count"),
                    *(Figure(value, "share") for value in asdict(own.dangerous_rate).values()),
                ]
                for name, own in groups
            ],
        ),
    ]
    figures = {
        "from": first,
        "to": last,
        "refitted": found.cut.held_out,
        "predicts": predicts,
        "everyone": asdict(found.everyone.dangerous_rate),
        "segments": [{"id": i, "name": names[i], **asdict(own)} for i, own in members.items()],
    }
    title = t("Do the grades foretell later risk?")
    return Section("backtest", title, blocks, figures, headline, method=method)
