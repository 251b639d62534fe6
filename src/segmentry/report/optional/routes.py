"""The segments on each route."""

from __future__ import annotations

from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table
from segmentry.study.wording import label_of, unit_of

if TYPE_CHECKING:
    from segmentry.evaluation.routes import Route

OPEN_ROUTES = 15
"""A longer table starts folded, and the chart stops here."""


def build(run: Findings) -> Section | None:
    if not (routes := run.routes):
        return None
    names, high = run.profiles.compared(run.study), run.profiles.above_average("value")
    figures = [
        {
            "route": name,
            "customers": route.segments.total(),
            "high_value": sum(route.segments[i] for i in high),
            "segments": {i: route.segments[i] for i in run.model.names},
            "means": {feature: route.mean(feature) for feature in names},
        }
        for name, route in routes.items()
    ]
    titled = {route_title(name): route for name, route in routes.items()}
    counts = Table(
        t("Size of each segment on each route"),
        [t("Route"), *run.model.names.values()],
        [
            [title, *(Figure(route.segments[i], "count") for i in run.model.names)]
            for title, route in titled.items()
        ],
        folded=True,
    )
    blocks: list[Block] = [
        t("All routes share one set of segments. To give a route its own, fit it with --where."),
        _chart(run, dict(list(titled.items())[:OPEN_ROUTES])),
        _table(run, titled, names, high),
        counts,
    ]
    return Section("routes", t("Route by route"), blocks, figures)


def route_title(route: str | None) -> str:
    return t("Other routes") if route is None else route


def _table(run: Findings, routes: dict[str, Route], names: list[str], high: list[int]) -> Table:
    def row(title: str, route: Route) -> list[str | Figure]:
        size, valued = route.segments.total(), sum(route.segments[i] for i in high)
        means = (Figure(route.mean(name), unit_of(run.study, name)) for name in names)
        counts = (Figure(size, "count"), Figure(valued, "count"))
        return [title, *counts, Figure(valued / size, "share"), *means]

    return Table(
        t("Averages on each route"),
        [
            t("Route"),
            run.noun_heading,
            t("High-value"),
            t("Share high-value"),
            *(label_of(run.study, name) for name in names),
        ],
        [row(title, route) for title, route in routes.items()],
        folded=len(routes) > OPEN_ROUTES,
    )


def _chart(run: Findings, routes: dict[str, Route]) -> Chart:
    plot = charts.bars(
        list(routes),
        {name: [r.segments[i] for r in routes.values()] for i, name in run.model.names.items()},
        charts.axis(run.noun_heading),
        list(charts.colours(run.model).values()),
        stacked=True,
    )
    return Chart("", plot, 150 + 30 * len(routes), least_width=520)
