"""What the segments predict: who comes back and what they spend, beside simple baselines."""

from __future__ import annotations

from dataclasses import asdict, astuple
from typing import TYPE_CHECKING

import numpy as np

from segmentry.errors import SegmentryError
from segmentry.evaluation.findings import Findings
from segmentry.evaluation.intervals import Estimate
from segmentry.figures import LEAST_LEVEL, Figure
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table
from segmentry.sql.dialect import calendar_date

if TYPE_CHECKING:
    from segmentry.evaluation.backtest import Backtest, Group
    from segmentry.features.holdout import Cut

SUGGESTIVE_R2 = 0.1
"""An R² this large that chance could still have given is a want of customers, not of an effect."""


def build(run: Findings) -> Section | None:
    title, found = t("What the segments predict"), run.backtest
    if isinstance(found, SegmentryError):
        why = t(
            "The segments could not be found again on earlier records. {why}", why=found.worded()
        )
        return Section("backtest", title, [why], None)
    if not found:
        text = t(
            "There are too few customers or too little history to test what the segments predict."
        )
        is_due = run.is_fit and run.study.backtest and run.window
        return Section("backtest", title, [text], None) if is_due else None
    cut, names, baselines = found.cut, found.names, found.baselines
    segments = list(found.segments.values())
    top = t("As many top spenders") if run.study.revenue else t("As many of the most active")
    titles = [*names.values(), t("Everyone"), top, t("As many top RFM scores")]
    groups = [*segments, *baselines.values()]
    # Refitted segments are not those above, so they must not wear their colours.
    own = [charts.SKY] * len(names) if cut.held_out else charts.colours(run.model).values()
    paints = [*own, *[charts.GREY] * len(baselines)]
    blocks: list[Block] = [
        _setting(cut, baselines["everyone"].customers),
        *_against_top(segments[0], baselines["top_spenders"], bool(run.study.revenue)),
        _chart(t("Came back"), titles, [g.repeat_rate for g in groups], paints, share=True),
        _chart(_value_label(run), titles, [g.later_value for g in groups], paints),
        _table(run, titles, groups),
    ]
    explained = t(
        "The segments explain {ours} of the differences in what came after (R² of its "
        "logarithm). The usual RFM quintile rules explain {theirs}. Lines in the charts show 95% "
        "intervals.",
        ours=Figure(round(found.r2, 3), "share"),
        theirs=Figure(round(found.r2_rfm_rules, 3), "share"),
    )
    figures = {
        "first_day": calendar_date(cut.later.start),
        "last_day": calendar_date(cut.later.end - 1),
        "refitted": cut.held_out,
        "predicts": found.predicts,
        "r2": found.r2,
        "r2_rfm_rules": found.r2_rfm_rules,
        "segments": [{"id": i, "name": names[i], **asdict(g)} for i, g in found.segments.items()],
        "baselines": {key: asdict(group) for key, group in baselines.items()},
    }
    headline = "" if run.study.mix_by else _headline(found)  # a mix is judged on the later mix
    return Section("backtest", title, blocks, figures, headline, method=[explained])


def _value_label(run: Findings) -> str:
    return t("Later spend each") if run.study.revenue else t("Later records each")


def _headline(found: Backtest) -> str:
    first, everyone = next(iter(found.segments.values())), found.baselines["everyone"]
    days = found.cut.later.days
    if not found.predicts and found.r2 >= SUGGESTIVE_R2:
        return t(
            "Tested on past records, the customers are too few to tell whether the segments "
            "predict the next {days} {days:day|days}.",
            days=days,
        )
    if not found.predicts:
        return t(
            "Tested on past records, the segments predict nothing about the next {days} "
            "{days:day|days}: they only describe the past.",
            days=days,
        )
    if first.customers < LEAST_LEVEL:
        return t(
            "Tested on past records, the segments differed in what they brought over the next "
            "{days} {days:day|days}.",
            days=days,
        )
    if (
        abs(first.repeat_rate.value - everyone.repeat_rate.value) < 0.1
        and everyone.later_value.value > 0
    ):
        return t(
            "Tested on past records, the top segment brought {times:.1f} times the average over "
            "the next {days} {days:day|days}.",
            times=first.later_value.value / everyone.later_value.value,
            days=days,
        )
    return t(
        "Tested on past records, {top} of the top segment came back within {days} {days:day|days}, "
        "against {all} of everyone.",
        top=Figure(first.repeat_rate.value, "share"),
        all=Figure(everyone.repeat_rate.value, "share"),
        days=days,
    )


def _setting(cut: Cut, customers: int) -> str:
    days = {"first": calendar_date(cut.later.start), "last": calendar_date(cut.later.end - 1)}
    if cut.held_out:
        return t(
            "The records from {first} to {last} were held out, and as many segments were found "
            "again on the rest, so their names may differ from those above. This is what "
            "{customers:,} {customers:customer|customers} then went on to do. Thin lines show the "
            "likely range.",
            customers=customers,
            **days,
        )
    return t(
        "Customers were placed without their records from {first} to {last}. This is what "
        "{customers:,} {customers:customer|customers} went on to do in that time. Thin lines show "
        "the likely range.",
        customers=customers,
        **days,
    )


def _against_top(first: Group, top: Group, money: bool) -> list[str]:
    """A sentence, unless the top segment is so small that its values are withheld."""
    if first.customers < LEAST_LEVEL:
        return []
    ours, theirs = (
        Figure(group.later_value.value, "money" if money else "number") for group in (first, top)
    )
    if top.later_value.value > first.later_value.high:
        text = t(
            "To pick the most valuable alone, a plain list does better: as many of those who had "
            "brought the most then brought {theirs} each, against {ours} for the top segment.",
            ours=ours,
            theirs=theirs,
        )
    else:
        text = t(
            "The top segment then brought {ours} each, against {theirs} for as many of those who "
            "had brought the most before.",
            ours=ours,
            theirs=theirs,
        )
    return [text]


def _chart(
    title: str,
    names: list[str],
    estimates: list[Estimate],
    paints: list[str],
    share: bool = False,
) -> Chart:
    values, lows, highs = (
        np.nan_to_num([(e.value, e.low, e.high) for e in estimates]).round(4).T.tolist()
    )
    plot = charts.bars(
        names,
        {title: values},
        charts.axis(share=share),
        [paints],
        intervals=[(min(a, v), max(b, v)) for v, a, b in zip(values, lows, highs, strict=True)],
    )
    return Chart(title, plot, 50 + 34 * len(names), half=True)


def _table(run: Findings, names: list[str], groups: list[Group]) -> Table:
    unit = "money" if run.study.revenue else "number"
    ends = [t("From"), t("To")]
    return Table(
        t("The backtest in figures"),
        ["", t("Customers"), t("Came back"), *ends, _value_label(run), *ends],
        [
            [
                name,
                Figure(group.customers, "count"),
                *(Figure(value, "share") for value in astuple(group.repeat_rate)),
                *(Figure(value, unit) for value in astuple(group.later_value)),
            ]
            for name, group in zip(names, groups, strict=True)
        ],
        folded=True,
    )
