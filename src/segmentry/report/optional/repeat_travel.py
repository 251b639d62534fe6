"""Whether high-value passengers fly the route again, beside two simpler lists."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from segmentry.errors import SegmentryError
from segmentry.evaluation.findings import Findings
from segmentry.evaluation.intervals import Rate
from segmentry.figures import Figure
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.optional.routes import route_title
from segmentry.report.parts import Block, Chart, Section, Table
from segmentry.sql.dialect import calendar_date

if TYPE_CHECKING:
    from segmentry.evaluation.repeat_travel import RepeatTravel

NO_LEAD = 0.02
"""A lead of up to two points is none to speak of."""


def build(run: Findings) -> Section | None:
    title, trial = t("Do high-value passengers fly again?"), run.repeat_travel
    if isinstance(trial, SegmentryError):
        reason = trial.worded()
        return Section("backtest", title, [reason], {"checked": False, "reason": reason}, reason)
    if not trial:
        return None
    overall, routes, segments = trial.overall, trial.routes, trial.segments
    as_of, judged, periods = trial.cut.later.start, int(trial.is_complete), _periods(trial)
    blocks: list[Block] = [
        *_setting(trial),
        _chart(trial, overall),
        _against_frequency(overall[judged]),
        *(_by_route(period, overall[i], routes, i) for i, period in enumerate(periods)),
    ]
    method: list[str | Table] = [
        t("The ranges of repeat travel are 95% intervals."),
        _by_segment(trial, segments),
    ]
    figures = {
        "checked": True,
        "as_of": calendar_date(as_of),
        "held_out": trial.cut.held_out,
        "days": [deadline - as_of for deadline in trial.deadlines],
        "second_month_complete": trial.is_complete,
        "predicts": trial.predicts,
        **_by_month([_figures(rates) for rates in overall]),
        "routes": [
            {"route": name, **_by_month([_figures(rates) for rates in months])}
            for name, months in routes.items()
        ],
        "segments": [
            {"name": name, **_by_month([_figure(own) for own in rates])}
            for name, rates in segments.items()
        ],
    }
    headline = _headline(overall[judged], periods[judged], trial.predicts)
    return Section("backtest", title, [headline, *blocks], figures, headline, method=method)


def _periods(trial: RepeatTravel) -> list[str]:
    days = trial.deadlines[-1] - trial.cut.later.start
    second = t("two months") if trial.is_complete else t("{days} {days:day|days}", days=days)
    return [t("one month"), second][: len(trial.deadlines)]


def _by_month(values: list[Any]) -> dict[str, Any]:
    return dict(zip(("one_month", "two_months"), values, strict=False))


def _figures(rates: dict[str, Rate]) -> dict[str, Any]:
    return {name: _figure(own) for name, own in rates.items()}


def _figure(own: Rate) -> dict[str, Any]:
    return {"customers": own.size, "repeat_rate": own.share, "interval": own.interval}


def _headline(rates: dict[str, Rate], period: str, predicts: bool) -> str:
    shares = {name: Figure(own.share, "share") for name, own in rates.items()}
    if predicts:
        return t(
            "In a backtest, {high_value} of high-value passengers flew the route again within "
            "{period}, against {eligible} of all who pass the filters and {most_frequent} of as "
            "many chosen by flights alone.",
            period=period,
            **shares,
        )
    if rates["high_value"].share > rates["eligible"].share + NO_LEAD:
        return t(
            "In a backtest, {high_value} of high-value passengers flew the route again within "
            "{period}, against {eligible} of all who pass the filters and {most_frequent} of as "
            "many chosen by flights alone. With so few, that lead could be chance.",
            period=period,
            **shares,
        )
    return t(
        "In a backtest, high value predicts nothing about repeat travel: {high_value} of those "
        "passengers flew the route again within {period}, against {eligible} of all who pass the "
        "filters and {most_frequent} of as many chosen by flights alone.",
        period=period,
        **shares,
    )


def _setting(trial: RepeatTravel) -> list[str]:
    day = calendar_date(trial.cut.later.start)
    if trial.cut.held_out:
        return [
            t(
                "The segments were found afresh from the records before {day}, and {count:,} of "
                "their members were followed through the two months held out.",
                day=day,
                count=trial.followed,
            )
        ]
    followed = t(
        "The passengers were followed through the records from {day} on.",
        day=day,
    )
    short = t(
        "The second month is incomplete: the records end after {days} {days:day|days}.",
        days=trial.deadlines[-1] - trial.cut.later.start,
    )
    return [followed] if trial.is_complete else [followed, short]


def _against_frequency(rates: dict[str, Rate]) -> str:
    valued, frequent = rates["high_value"], rates["most_frequent"]
    if frequent.clearly_above(valued):
        return t(
            "To find who will fly again, ranking by flights alone does better. Value also weighs "
            "the fare paid, which this check gives no credit for."
        )
    if valued.clearly_above(frequent):
        return t("The high-value segments find repeat travellers better than flights alone do.")
    return t("For finding who will fly again, neither list is clearly the better.")


def _chart(trial: RepeatTravel, overall: list[dict[str, Rate]]) -> Chart:
    plot = charts.bars(
        [t("Within {period}", period=period) for period in _periods(trial)],
        {title: [round(r[name].share, 4) for r in overall] for name, title in _lists().items()},
        charts.axis(t("Flew the route again"), share=True, range=[0, 1]),
        [charts.INK, charts.GREY, charts.COLOURS[1]],
    )
    return Chart("", plot, 110 + 75 * len(overall))


def _range(own: Rate) -> str:
    low, high = (Figure(end, "share") for end in own.interval)
    return t("{low} to {high}", low=low, high=high) if own.size else ""


def _by_route(
    period: str, overall: dict[str, Rate], routes: dict[str | None, list[dict[str, Rate]]], i: int
) -> Table:
    def row(title: str, rates: dict[str, Rate]) -> list[str | Figure]:
        cells: list[str | Figure] = [title, Figure(rates["high_value"].size, "count")]
        for own in rates.values():
            cells += [Figure(own.share, "share"), _range(own)]
        return cells

    headers = [header for title in _lists().values() for header in (title, t("Likely range"))]
    return Table(
        t("Flew the route again within {period}", period=period),
        [t("Route"), t("High-value passengers"), *headers],
        [row(t("All routes"), overall), *(row(route_title(n), r[i]) for n, r in routes.items())],
        folded=True,
    )


def _by_segment(trial: RepeatTravel, segments: dict[str, list[Rate]]) -> Table:
    headers = [
        h for p in _periods(trial) for h in (t("Within {period}", period=p), t("Likely range"))
    ]
    rows: list[list[str | Figure]] = []
    for name, rates in segments.items():
        rows.append([name, Figure(rates[0].size, "count")])
        for own in rates:
            rows[-1] += [Figure(own.share, "share"), _range(own)]
    return Table(
        t("The segments as of {day}", day=calendar_date(trial.cut.later.start)),
        [t("Segment"), t("Passengers"), *headers],
        rows,
        folded=True,
    )


def _lists() -> dict[str, str]:
    return {
        "high_value": t("High-value"),
        "eligible": t("All who pass the filters"),
        "most_frequent": t("As many, by flights alone"),
    }
