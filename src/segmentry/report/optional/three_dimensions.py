"""The study's first three numbers as a plot to turn, with the labels and without them."""

import numpy as np
from numpy import ndarray

from segmentry.evaluation.findings import Findings
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.charts import Plot
from segmentry.report.parts import Chart, Section
from segmentry.study.wording import label_of

PLAIN_COLOURS = charts.COLOURS[4::2]
WALL = {
    "showbackground": True,
    "backgroundcolor": "#f3f5f8",
    "gridcolor": "#c9d1d9",
    "tickangle": 0,
}

Group = tuple[str, str, ndarray]
"""A name, a colour, and a mask of its dots."""


def build(run: Findings) -> Section | None:
    if not (found := run.scatter_3d):
        return None
    names, segments, columns = found.features, found.segments, found.values
    titles, paint = [label_of(run.study, name) for name in names], charts.colours(run.model)
    views = {"": [(name, paint[i], segments == i) for i, name in run.model.names.items()]}
    text = t(
        "The plot shows {customers}, each as a dot. Drag to turn it. Where the browser can't draw "
        "in three dimensions, the size of a dot shows the third: {feature}.",
        customers=run.counted(len(segments)),
        feature=titles[2],
    )
    if found.unaided is not None:
        views = {
            t("Without the labels"): _plain(found.unaided, len(run.model.segments)),
            t("With the labels"): views[""],
        }
    plots = [
        Chart(title, _plot(columns, titles, groups), 350, half=len(views) > 1)
        for title, groups in views.items()
    ]
    figures = {"features": names, "dots": len(segments)}
    return Section("three_dimensions", t("In three dimensions"), [text, *plots], figures)


def _plain(clusters: ndarray, k: int) -> list[Group]:
    return [
        (t("Group {id}", id=c + 1), PLAIN_COLOURS[c % len(PLAIN_COLOURS)], clusters == c)
        for c in range(k)
    ]


def _plot(columns: list[ndarray], titles: list[str], groups: list[Group]) -> Plot:
    """`flat` is what the page draws where it has no WebGL."""
    (x, x_axis), (y, y_axis), (z, z_axis) = map(_spread_out, columns, titles)
    sizes = 5 + 13 * (z - z.min()) / (np.ptp(z) or 1)
    solid, flat = [], []
    for name, colour, own in groups:
        solid.append(charts.dots(name, colour, *(part[own].tolist() for part in (x, y, z))))
        flat.append(charts.dots(name, colour, x[own].tolist(), y[own].tolist()))
        flat[-1]["marker"]["size"] = sizes[own].round(1).tolist()
    scene = {
        "xaxis": x_axis | WALL,
        "yaxis": y_axis | WALL,
        "zaxis": z_axis | WALL,
        "aspectmode": "cube",
        "dragmode": "turntable",
        "camera": {"eye": {"x": 1.2, "y": -2.0, "z": 0.75}, "center": {"x": -0.08, "z": -0.15}},
    }
    hidden = {"visible": False}
    return {
        **charts.figure(solid, hidden, hidden, scene=scene, margin=dict.fromkeys("lrtb", 0)),
        "flat": charts.figure(flat, x_axis, y_axis),
    }


def _spread_out(values: ndarray, title: str) -> tuple[ndarray, Plot]:
    """Counts go on a logarithmic axis that has room for zero."""
    if values.min() < 0 or values.max() < 10 or np.any(values % 1):
        return values, charts.axis(title)
    ticks = np.array([0, *10 ** np.arange(int(np.log10(values.max())) + 2)])
    texts = [f"{tick:,}" for tick in ticks]
    return np.log1p(values), charts.axis(title, tickvals=np.log1p(ticks).tolist(), ticktext=texts)
