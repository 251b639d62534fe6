"""Who will buy and what they will spend, and how well that was foreseen on held-out records."""

from __future__ import annotations

from datetime import timedelta
from itertools import compress
from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import LEAST_LEVEL, Figure, money
from segmentry.forecasting.formula import Accuracy, NoForecast, Trial
from segmentry.forecasting.scoring import OVERDUE, REGULAR
from segmentry.forecasting.units import spend_unit, spend_word
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table

if TYPE_CHECKING:
    from segmentry.evaluation.forecast import Outlook


def build(run: Findings) -> Section | None:
    forecast, outlooks = run.model.forecast, run.outlooks
    if not (forecast and outlooks and run.window):
        if not run.model.no_forecast:
            return None
        why = why_no_forecast(run.model.no_forecast)
        if not run.is_fit:
            return Section(
                "forecast",
                t("Forecast"),
                [t("Scored with a saved model. At its fit: {text}", text=why)],
                None,
            )
        return Section("forecast", t("Forecast"), [why], None, why)
    days, trial, first = forecast.formula.horizon, forecast.trial, run.window.as_of
    total = outlooks.everyone
    # A tiny segment's figures could be one person's.
    shown = {i: own for i, own in outlooks.segments.items() if own.customers >= LEAST_LEVEL}
    headline = _headline(run, total, days, trial)
    blocks: list[Block] = [
        headline,
        *_at_risk(run, total, trial),
        _segments_table(run, shown, total, trial),
        *([_segments_chart(run, shown)] if trial.spend_holds else []),
        _calibration_chart(trial),
        _trial_text(run, trial),
        _trial_table(run, trial),
    ]
    figures = {
        "horizon": days,
        "first_day": first,
        "last_day": first + timedelta(days - 1),
        "unit": spend_unit(run.study),
        "spend_holds": trial.spend_holds,
        "buyers_hold": trial.buyers_hold,
        **_figures(total),
        "segments": [
            {"id": i, "name": run.model.names[i], **_figures(own)} for i, own in shown.items()
        ],
        "held_out": trial.model_dump(mode="json"),
    }
    method = t(
        "The forecast blends two regressions on each customer's history with a model of how often "
        "customers buy and when they stop (modified BG/NBD). It learns from what customers did in "
        "the latest periods, so it can't foresee a season or a promotion. It counts no new "
        "customers. A regular has come on at least {regular} separate occasions, and is overdue "
        "after {gaps} times their usual gap, unless they have been gone for over {days:,} days.",
        regular=REGULAR,
        gaps=OVERDUE,
        days=OVERDUE * days,
    )
    title = t("The next {days:,} {days:day|days}", days=days)
    return Section("forecast", title, blocks, figures, headline, method=[method])


def why_no_forecast(reason: NoForecast) -> str:
    return {
        "short_history": t(
            "There is no forecast: the history is too short to learn and test one that looks so "
            "far ahead."
        ),
        "few_customers": t(
            "There is no forecast: too few customers have enough history, and came back, to learn "
            "and test one."
        ),
        "no_skill": t(
            "There is no forecast: on held-out records, it was not clearly better than one guess "
            "for everyone."
        ),
    }[reason]


def _figures(own: Outlook) -> dict[str, float | None]:
    return {
        "customers": own.customers,
        "expected_buyers": own.buyers,
        "expected_spend": own.spend,
        "overdue_regulars": own.overdue,
        "at_risk": own.at_risk if _may_show(own) else None,
    }


def _may_show(own: Outlook) -> bool:
    return not 0 < own.overdue < LEAST_LEVEL


def _roughly(value: float) -> float:
    return float(f"{value:.3g}") if value >= 100 else round(value)


def _what(run: Findings) -> str:
    return spend_word(spend_unit(run.study))


def _amount(run: Findings, value: float) -> str:
    if run.study.revenue:
        return money(_roughly(value), run.model.currency)
    count = round(_roughly(value))
    return (
        t("{trips:,} {trips:trip|trips}", trips=count)
        if spend_unit(run.study) == "trips"
        else t("{count:,} {count:record|records}", count=count)
    )


def _headline(run: Findings, total: Outlook, days: int, trial: Trial) -> str:
    share = Figure(min(total.buyers / total.customers, 0.999), "share")
    values = {"days": days, "noun": run.noun, "share": share, "amount": _amount(run, total.spend)}
    if not trial.buyers_hold:
        text = t(
            "In the next {days:,} {days:day|days}, expect about {amount} from these {noun}.",
            **values,
        )
    elif not trial.spend_holds:
        text = t(
            "In the next {days:,} {days:day|days}, about {share} of these {noun} are expected to "
            "come back.",
            **values,
        )
    elif run.study.revenue:
        text = t(
            "In the next {days:,} {days:day|days}, about {share} of these {noun} are expected to "
            "buy, and to spend about {amount}.",
            **values,
        )
    else:
        text = t(
            "In the next {days:,} {days:day|days}, about {share} of these {noun} are expected to "
            "come back, for about {amount}.",
            **values,
        )
    stated = [text] if trial.buyers_hold or trial.spend_holds else []
    return t(" ").join([*stated, _caveat(run, trial)])


def _caveat(run: Findings, trial: Trial) -> str:
    if not trial.spend_holds:
        return t(
            "No total is forecast for {what}: in a test on past records, it was far off. Use the "
            "forecast only to rank {noun}.",
            what=_what(run),
            noun=run.noun,
        )
    error = trial.forecast.total_error or 0
    size = Figure(round(abs(error), 3), "share")
    if error > 0:
        return t("That allows for no season, and in a test it was {size} too high.", size=size)
    return t("That allows for no season, and in a test it was {size} too low.", size=size)


def _at_risk(run: Findings, total: Outlook, trial: Trial) -> list[str]:
    if total.overdue < LEAST_LEVEL or not trial.spend_holds:
        return []
    return [
        t(
            "{count:,} regulars are overdue. That puts about {amount} at risk: what they would "
            "bring at their former pace, less what is now expected of them.",
            count=total.overdue,
            amount=_amount(run, total.at_risk),
        )
    ]


def _spend_title(run: Findings) -> str:
    return t("Expected {what}", what=_what(run))


def _segments_table(
    run: Findings, shown: dict[int, Outlook], total: Outlook, trial: Trial
) -> Table:
    unit = "money" if run.study.revenue else "number"
    named = [*((run.model.names[i], own) for i, own in shown.items()), (t("Everyone"), total)]
    headers, stated = zip(
        (t("Segment"), True),
        (run.noun_heading, True),
        (t("Expected to come back"), trial.buyers_hold),
        (_spend_title(run), trial.spend_holds),
        (t("Expected of each"), trial.spend_holds),
        (t("Overdue regulars"), True),
        (t("At risk"), trial.spend_holds),
        strict=True,
    )
    rows: list[list[str | Figure]] = [
        [
            name,
            Figure(own.customers, "count"),
            Figure(min(own.buyers / own.customers, 0.999), "share"),
            Figure(_roughly(own.spend), unit),
            Figure(own.spend / own.customers, unit),
            Figure(own.overdue, "count"),
            Figure(_roughly(own.at_risk) if _may_show(own) else None, unit),
        ]
        for name, own in named
    ]
    return Table(
        "",
        list(compress(headers, stated)),
        [list(compress(row, stated)) for row in rows],
    )


def _segments_chart(run: Findings, shown: dict[int, Outlook]) -> Chart:
    title, paints = _spend_title(run), charts.colours(run.model)
    plot = charts.bars(
        [run.model.names[i] for i in shown],
        {title: [round(own.spend) for own in shown.values()]},
        charts.axis(),
        [[paints[i] for i in shown]],
    )
    return Chart(title, plot, max(300, 50 + 34 * len(shown)), half=True)


def _calibration_chart(trial: Trial) -> Chart:
    said, seen = ([getattr(b, n) for b in trial.calibration] for n in ("predicted", "bought"))
    ends = [0, min(1.1 * max(*said, *seen), 1)]
    line = {"type": "scatter", "hoverinfo": "x+y"}
    traces = [
        {
            **line,
            "name": t("A perfect forecast"),
            "mode": "lines",
            "x": ends,
            "y": ends,
            "line": {"color": charts.GREY, "dash": "dot"},
        },
        {
            **line,
            "name": t("Groups of customers"),
            "mode": "lines+markers",
            "x": said,
            "y": seen,
            "line": {"color": charts.INK},
        },
    ]
    x, y = charts.axis(t("Chance given"), share=True), charts.axis(t("Came back"), share=True)
    return Chart(
        t("In the test, did the chances come true?"), charts.figure(traces, x, y), 300, half=True
    )


def _trial_text(run: Findings, trial: Trial) -> str:
    text = t(
        "For the test, the records from {first} to {last} were held out, and the forecast was "
        "learnt on those before them. It is compared with simple rules on {customers}.",
        first=trial.first_day,
        last=trial.first_day + timedelta(trial.days - 1),
        customers=run.counted(trial.customers),
    )
    return text if run.is_fit else t("Scored with a saved model. At its fit: {text}", text=text)


def _trial_table(run: Findings, trial: Trial) -> Table:
    has_money = bool(run.study.revenue)
    names = {
        "past_spend": t("Past {what}, at the same pace", what=_what(run)),
        "frequency": t("How often they came"),
        "recency": t("How recently they came"),
        "constant": t("The same for everyone"),
    }
    rules = [(names[n], own) for n, own in trial.baselines.items() if has_money or n != "frequency"]

    def row(name: str, own: Accuracy) -> list[str | Figure]:
        shares = (own.auc, own.top_tenth, own.total_error)
        return [name, *(Figure(None if v is None else round(v, 3), "share") for v in shares)]

    return Table(
        "",
        [
            t("Going by"),
            t("Ranks one who came back above one who didn't"),
            t("Later {what} from its top tenth", what=_what(run)),
            t("Error of its total"),
        ],
        [row(name, own) for name, own in [(t("The forecast"), trial.forecast), *rules]],
    )
