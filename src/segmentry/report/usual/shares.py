"""Where each segment's spend goes, against everyone's, and whether that lasted."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from segmentry.evaluation.findings import Findings
from segmentry.figures import LEAST_LEVEL, Figure
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table
from segmentry.sql.dialect import calendar_date

if TYPE_CHECKING:
    from segmentry.evaluation.shares import LaterMix
    from segmentry.segments.mix import Mix


def build(run: Findings) -> Section | None:
    if not (found := run.shares):
        return None
    blocks: list[Block] = [
        t(
            "Each cell is a value's share of the segment's total spend, with its index against "
            "everyone: ×2 is twice the usual share. Blue is clearly more, and orange clearly less."
        )
        if run.study.revenue
        else t(
            "Each cell is a value's share of a member's records, on average, with its index "
            "against everyone: ×2 is twice the usual share. Blue is clearly more, and orange "
            "clearly less."
        )
    ]
    figures: dict[str, Any] = {"by": run.study.mix_by, "columns": {}}
    for column, mix in found.columns.items():
        blocks += [_chart(run, column, mix), _table(run, column, mix)]
        if found.later and column == run.study.mix_by:
            rows = _lasting(found.later)
            blocks += [_later_table(run, found.later, rows)] if rows else []
        figures["columns"][column] = {
            "everyone": mix.everyone,
            "segments": [
                {"id": i, "shares": own, "indices": {n: mix.index(i, n) for n in own}}
                for i, own in _shown(run, mix).items()
            ],
        }
    headline, method = "", []
    if later := found.later:
        headline, method = _headline(later), [_method(later)]
        figures["backtest"] = {
            "r2": later.r2,
            "predicts": later.predicts,
            "everyone": later.later.everyone,
            "segments": [
                {"id": i, "name": later.names[i], "customers": n, "shares": later.later.segments[i]}
                for i, n in later.customers.items()
                if n >= LEAST_LEVEL
            ],
        }
    title = t("What each segment buys") if run.study.revenue else t("Each segment's mix")
    return Section("mix", title, blocks, figures, headline, method=method)


def typical_shares(run: Findings, segment: int) -> list[tuple[str, str]]:
    """For the first screen: the values that a segment over-buys, and then its largest."""
    assert run.shares and run.study.mix_by
    mix = run.shares.columns[run.study.mix_by]
    own = _shown(run, mix).get(segment, {})
    largest = sorted((name for name in own if own[name] > 0), key=lambda name: -own[name])
    names = dict.fromkeys([*mix.over_bought(segment)[:2], *largest] if largest else [])
    return [(_value(run, name), str(Figure(own[name], "share"))) for name in list(names)[:3]]


def _shown(run: Findings, mix: Mix) -> dict[int, dict[str, float]]:
    """The mix of a very small segment would be somebody's own."""
    least = LEAST_LEVEL if run.size >= 10 * LEAST_LEVEL else 1
    sizes = run.profiles.segments
    return {i: own for i, own in mix.segments.items() if sizes[i].customers >= least}


def _value(run: Findings, name: str) -> str:
    return run.study.features[name].level or t("Other values")


def _chart(run: Findings, column: str, mix: Mix) -> Chart:
    names, shown = [name for name, share in mix.everyone.items() if share >= 5e-4], _shown(run, mix)

    def shade(i: int, name: str) -> float:
        """A doubling of a tiny share matters less than one of a large share."""
        gap = math.sqrt(shown[i][name]) - math.sqrt(mix.everyone[name])
        is_clear = abs(gap) >= 0.03 and abs(mix.index(i, name) - 1) >= 0.15
        return round(max(-1, min(1, 5 * gap)), 2) if is_clear else 0

    def text(i: int, name: str) -> str:
        share = str(Figure(round(shown[i][name], 3), "share"))
        index = round(mix.index(i, name), 1)
        return f"{share}  ×{index:.1f}" if shade(i, name) and index else share

    plot = charts.heatmap(
        [_value(run, name) for name in names],
        [*(run.model.names[i] for i in shown), t("Everyone")],
        [[*(shade(i, name) for i in shown), 0] for name in names],
        [
            [*(text(i, name) for i in shown), str(Figure(round(mix.everyone[name], 3), "share"))]
            for name in names
        ],
    )
    return Chart(column, plot, 110 + 32 * len(names), least_width=320 + 110 * len(shown))


def _table(run: Findings, column: str, mix: Mix) -> Table:
    shown = _shown(run, mix)
    return Table(
        t("Shares by {column}, in figures", column=column),
        [column, *(run.model.names[i] for i in shown), t("Everyone")],
        [
            [_value(run, n), *(Figure(own[n], "share") for own in [*shown.values(), mix.everyone])]
            for n in mix.everyone
        ],
        folded=True,
    )


def _lasting(later: LaterMix) -> dict[int, str]:
    """The value that each segment over-bought most before the cut."""
    leading = {
        i: later.before.over_bought(i) for i, n in later.customers.items() if n >= LEAST_LEVEL
    }
    return {i: names[0] for i, names in leading.items() if names}


def _headline(later: LaterMix) -> str:
    days, rows = later.cut.later.days, _lasting(later)
    if later.predicts and not rows:
        return ""
    if not later.predicts:
        return t(
            "In a backtest, the segments say nothing about the mix of the next {days} "
            "{days:day|days}: they only describe the past.",
            days=days,
        )
    kept = sum(later.later.index(i, name) > 1 for i, name in rows.items())
    if kept == len(rows):
        return t(
            "In a backtest, every segment with a favourite still bought more than the usual share "
            "of it over the next {days} {days:day|days}.",
            days=days,
        )
    return t(
        "In a backtest, {kept} of {count} {count:segment|segments} with a favourite still bought "
        "more than the usual share of it over the next {days} {days:day|days}.",
        kept=kept,
        count=len(rows),
        days=days,
    )


def _later_table(run: Findings, later: LaterMix, rows: dict[int, str]) -> Table:
    period = later.cut.later
    return Table(
        t(
            "Backtest: the favourite's share before, and from {first} to {last}",
            first=calendar_date(period.start),
            last=calendar_date(period.end - 1),
        ),
        [
            t("Segment at the time"),
            t("Favourite"),
            t("Until then"),
            t("Later"),
            t("Everyone, later"),
        ],
        [
            [
                later.names[i],
                _value(run, name),
                Figure(later.before.segments[i][name], "share"),
                Figure(later.later.segments[i][name], "share"),
                Figure(later.later.everyone[name], "share"),
            ]
            for i, name in rows.items()
        ],
    )


def _method(later: LaterMix) -> str:
    return t(
        "Among the {customers:,} who came back in the backtest, the segments explain {r2} of the "
        "differences in their later mix (R² of the square roots of the shares).",
        customers=sum(later.customers.values()),
        r2=Figure(round(later.r2, 3), "share"),
    )
