"""Under `track`: the segments over time, and who rose and fell in the last period."""

from __future__ import annotations

from collections import Counter
from datetime import timedelta
from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import phrase, t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table

if TYPE_CHECKING:
    from segmentry.evaluation.tracking import Tracking

FLOW_STEPS = 5


def build(run: Findings) -> Section | None:
    if not (history := run.tracking):
        return None
    names, paint = run.model.names, charts.colours(run.model)
    days = [str(day - timedelta(1)) for day in history.dates]
    sizes, flows, last = history.sizes, history.flows, history.moves[-1]
    whole = len(days) if history.ends_whole else len(days) - 1
    sentences = [_moves(history, days, whole - 1)] if whole > 1 else []
    if not history.ends_whole:
        part = t("That is only part of a week.")
        part = part if history.every == "week" else t("That is only part of a month.")
        sentences += [_moves(history, days, whole), part]
    headline = t(" ").join(sentences)
    blocks: list[Block] = [
        headline,
        t(
            "A change of segment is a rise only if the customer was active in that time and now "
            "stands higher than before. Silence is never a rise."
        ),
        t("The workbook lists who rose and fell, and the history table has every period."),
        Chart(t("Segment sizes"), _sizes_chart(days, sizes, names, paint)),
    ]
    if any(steps := flows[1:whole][-FLOW_STEPS:]):
        title = t(
            "Moves between segments, {first} to {last}",
            first=days[whole - len(steps) - 1],
            last=days[whole - 1],
        )
        blocks.append(
            Chart(
                title,
                charts.flow(steps, names, paint),
                120 + 50 * len(names),
                least_width=140 * len(steps),
            )
        )
    blocks += [
        Table(
            t("The last period: from each segment (rows) to each"),
            ["", *names.values()],
            [
                [name, *(Figure(flows[-1][a, b], "count") for b in names)]
                for a, name in names.items()
            ],
        ),
        Table(
            t("Customers in each period"),
            [t("Up to"), *names.values()],
            [
                [day, *(Figure(n[i], "count") for i in names)]
                for day, n in zip(days, sizes, strict=True)
            ],
            folded=True,
        ),
    ]
    figures = {
        "every": history.every,
        "periods": [
            {
                "as_of": day,
                "customers": {i: size[i] for i in names},
                "moves": [{"from": a, "to": b, "customers": n} for (a, b), n in flow.items()],
            }
            for day, size, flow in zip(history.dates, sizes, flows, strict=True)
        ],
        "last_period": last,
        "last_period_is_whole": history.ends_whole,
    }
    lists = [_movers(run, history, "rose", t("Rose")), _movers(run, history, "fell", t("Fell"))]
    return Section("tracking", t("Segments over time"), blocks, figures, headline, lists)


def _moves(history: Tracking, days: list[str], period: int) -> str:
    moves = history.moves[period]
    text = t(
        "From {before} to {now}, {rose:,} rose, {fell:,} fell and {stayed:,} stayed; {new:,} "
        "joined and {left:,} left.",
        before=days[period - 1],
        now=days[period],
        **moves,
    )
    idle = t("Another {moved:,} changed segment with no new record.", **moves)
    return t(" ").join([text, idle]) if moves["moved"] else text


def _sizes_chart(
    days: list[str], sizes: list[Counter[int]], names: dict[int, str], paint: dict[int, str]
) -> charts.Plot:
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers" if len(days) < 30 else "lines",
            "name": charts.plain(name),
            "x": days,
            "y": [size[i] for size in sizes],
            "line": {"color": paint[i]},
        }
        for i, name in names.items()
    ]
    return charts.figure(
        traces, charts.axis(tickformat="%Y-%m-%d"), charts.axis(rangemode="tozero", tickformat=",")
    )


def _movers(run: Findings, history: Tracking, move: str, title: str) -> Table:
    names, rows = run.model.names, history.movers[move]
    if len(rows) < history.moves[-1][move]:
        title = t("{title} (the first {count:,})", title=title, count=len(rows))
    return Table(
        title,
        [*map(phrase, run.study.keys), t("Before"), t("Now")],
        [[*map(str, key), names[before], names[now]] for before, now, *key in rows],
    )
