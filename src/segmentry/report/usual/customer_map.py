"""A sample of the customers, seen from the direction that spreads them most."""

import numpy as np
from numpy import ndarray

from segmentry.evaluation.findings import Findings
from segmentry.language import listing, t
from segmentry.preprocessing.space import Axis
from segmentry.report import charts
from segmentry.report.parts import Chart, Section
from segmentry.study.wording import label_of


def build(run: Findings) -> Section | None:
    if not (found := run.map):
        return None
    segments, flat, kept = found.segments, found.dots, found.variance_kept
    titles = _titles(run, found.directions)
    paint = charts.colours(run.model)
    traces = [
        charts.dots(s.name, paint[s.id], *flat[segments == s.id].T)
        for s in run.model.segments
        if run.profiles.segments[s.id].customers
    ]
    x, y = (charts.axis(title, showticklabels=False) for title in titles)
    text = t(
        "Each dot is one of {customers}, and close dots are alike. This flat view keeps "
        "{kept:.0%} of the differences between them.",
        customers=run.counted(len(flat)),
        kept=kept,
    )
    chart = Chart("", charts.figure(traces, x, y), 480)
    return Section(
        "map", t("Map"), [text, chart], {"dots": len(flat), "variance_kept": round(kept, 4)}
    )


def _titles(run: Findings, directions: ndarray | None) -> list[str]:
    """Each axis by the one or two features that count most in it."""
    space = run.model.space
    names = [label_of(run.study, coordinate.name) for coordinate in space.coordinates]
    if directions is None:
        return [*names, ""][:2]
    turned = {axis.feature for axis in space.axes if _runs_backwards(axis)}
    signs = [-1 if coordinate.name in turned else 1 for coordinate in space.coordinates]
    return [
        listing(
            f"{names[i][:28]} {'↑' if signs[i] * direction[i] > 0 else '↓'}"
            for i in np.argsort(-np.abs(direction).round(6), kind="stable")[:2]
            if abs(direction[i]) > 0.5 * direction.max()
        )
        for direction in directions
    ]


def _runs_backwards(axis: Axis) -> bool:
    """Whether the scaled value falls as the feature grows, as it may where less is better."""
    rise = axis.knots[-1][1] - axis.knots[0][1] if axis.knots else 1
    return rise * axis.spread < 0
