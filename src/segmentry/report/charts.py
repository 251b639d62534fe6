"""Plotly figures as plain data. Users' text goes through `plain`, since Plotly reads markup."""

import html
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from segmentry.figures import abbreviated
from segmentry.language import current
from segmentry.model import Model

Plot = dict[str, Any]
Numbers = Sequence[float | None]

INK = "#1f4e79"
SKY = "#77b0de"
GREY = "#9aa5b1"
COLOURS = (
    "#1f6fb2", "#e07b28", "#2f9e6e", "#c8453f", "#8463b8", "#8a6248",
    "#d668a8", "#6b7785", "#a3a520", "#1fa8ba", "#123f66", "#f0b429",
)  # fmt: skip


def colours(model: Model) -> dict[int, str]:
    """By id, so a segment keeps its colour from run to run. Three grades are traffic lights."""
    if len(model.segments) == 3 and all(segment.grade for segment in model.segments):
        return dict(zip(model.names, (COLOURS[2], COLOURS[1], COLOURS[3]), strict=True))
    return {segment.id: COLOURS[(segment.id - 1) % len(COLOURS)] for segment in model.segments}


def plain(text: str, width: int = 0, most_lines: int = 5) -> str:
    """Text that stays text, in lines of about `width` Latin letters if that is given."""
    room = sum(1 if letter.isascii() else 5 / 3 for letter in text)
    lines = [text]
    if 0 < width < room:
        # Chinese has no spaces, so its punctuation offers the breaks.
        spaced, columns = re.sub("(?=（)|(?<=[、·])", " ", text), int(width * len(text) / room)
        lines = textwrap.wrap(
            spaced, columns, max_lines=most_lines, placeholder="…", break_on_hyphens=False
        )
    return "<br>".join(html.escape(line, quote=False).replace("%{", "%&#123;") for line in lines)


def axis(title: str = "", share: bool = False, **more: Any) -> Plot:
    return {
        "title": {"text": plain(title), "standoff": 8},
        "automargin": True,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 5,
        "gridcolor": "#e8ecf0",
        **({"tickformat": ".0%"} if share else {}),
        **more,
    }


def figure(traces: list[Plot], x: Plot | None = None, y: Plot | None = None, **layout: Any) -> Plot:
    return {
        "data": traces,
        "layout": {
            "xaxis": _in_words(x or axis(), traces, "x"),
            "yaxis": _in_words(y or axis(), traces, "y"),
            "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
            "showlegend": len(traces) > 1,
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
            **layout,
        },
    }


def _in_words(plain_axis: Plot, traces: list[Plot], key: str) -> Plot:
    """In Chinese, label the ticks of a long axis 50万 where Plotly would write 500k."""
    values = [v for trace in traces for v in trace.get(key, ()) if isinstance(v, int | float)]
    reach = max((abs(v) for v in values if math.isfinite(v)), default=0)
    if current() != "zh" or reach < 5_000 or plain_axis.keys() & {"tickvals", "type"}:
        return plain_axis
    # Plotly still chooses the ticks, from steps of 1, 2 or 5 times a power of ten.
    powers = range(max(int(math.log10(reach)) - 2, 0), int(math.log10(reach)) + 2)
    ticks = {i * step * 10**p for p in powers for step in (1, 2, 5) for i in range(1, 21)}
    words = {f"{tick:,}": abbreviated(tick) for tick in sorted(ticks) if tick >= 10_000}
    return {**plain_axis, "tickformat": ",", "labelalias": words}


def rows_axis(labels: Sequence[str], width: int = 24) -> Plot:
    """Labels from the top down, for positions 0, 1, 2...: equal labels then stay apart."""
    width = min(max(width, max(map(len, labels), default=0) // 2 + 8), 36)
    ticks = [plain(label, width, most_lines=2) for label in labels]
    return axis(
        tickvals=list(range(len(labels))), ticktext=ticks, autorange="reversed", showgrid=False
    )


def bars(
    labels: Sequence[str],
    series: Mapping[str, Numbers],
    x: Plot,
    paints: Sequence[Any] = COLOURS,
    stacked: bool = False,
    intervals: Sequence[tuple[float, float]] | None = None,
) -> Plot:
    """Horizontal bars. A paint is one series' colour, or a list with a colour for each bar."""
    traces: list[Plot] = [
        {
            "type": "bar",
            "orientation": "h",
            "name": plain(name),
            "y": list(range(len(labels))),
            "x": list(values),
            "marker": {"color": paints[i % len(paints)]},
            "hoverinfo": "x+name" if len(series) > 1 else "x",
        }
        for i, (name, values) in enumerate(series.items())
    ]
    if intervals:
        ends = list(zip(traces[0]["x"], intervals, strict=True))
        traces[0]["error_x"] = {
            "array": [high - value for value, (_, high) in ends],
            "arrayminus": [value - low for value, (low, _) in ends],
            "thickness": 1,
            "color": "#333",
        }
    plot = figure(traces, x, rows_axis(labels), barmode="stack" if stacked else "group")
    plot["layout"]["legend"]["traceorder"] = "normal"
    return plot


def curve(values: Mapping[int, float], chosen: int, x: str, y: Plot) -> Plot:
    """A measure over k, with the chosen k marked."""
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": list(values),
        "y": list(values.values()),
        "line": {"color": GREY},
        "marker": {
            "color": [INK if k == chosen else GREY for k in values],
            "size": [14 if k == chosen else 6 for k in values],
        },
        "hoverinfo": "x+y",
    }
    return figure([trace], axis(x, dtick=1 if len(values) < 20 else 5), y)


def dots(name: str, colour: str, *coordinates: Sequence[float]) -> Plot:
    """One group of a scatter plot, in two or three dimensions."""
    solid = len(coordinates) == 3
    return {
        "type": "scatter3d" if solid else "scatter",
        "mode": "markers",
        "name": plain(name),
        **{
            key: [float(f"{v:.4g}") for v in values]
            for key, values in zip("xyz", coordinates, strict=False)
        },
        "marker": {"color": colour, "size": 3.5 if solid else 5, "opacity": 0.7},
        "hoverinfo": "name",
        "hoverlabel": {"namelength": -1},
    }


def heatmap(
    rows: Sequence[str],
    columns: Sequence[str],
    shades: Sequence[Numbers],
    texts: Sequence[Sequence[str]],
) -> Plot:
    """Cells shaded from -1 (orange) through 0 (plain) to 1 (blue), each with its own text."""
    trace = {
        "type": "heatmap",
        "z": shades,
        "text": [[plain(text) for text in row] for row in texts],
        "texttemplate": "%{text}",
        "textfont": {"size": 13, "color": "#17212b"},
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[0, "#f0a868"], [0.5, "#f6f7f9"], [1, SKY]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    ticks = [plain(column, 14) for column in columns]
    top = axis(
        tickvals=list(range(len(columns))), ticktext=ticks, side="top", tickangle=0, showgrid=False
    )
    return figure([trace], top, rows_axis(rows, 30))


def flow(
    steps: Sequence[Mapping[tuple[int, int], int]],
    names: Mapping[int, str],
    paint: Mapping[int, str],
) -> Plot:
    """Customers from segment to segment over one or more steps, labelled at both ends."""
    links = [
        ((i, a), (i + 1, b), n) for i, step in enumerate(steps) for (a, b), n in step.items() if n
    ]
    order = list(names)
    nodes = sorted(
        {end for link in links for end in link[:2]}, key=lambda n: (n[0], order.index(n[1]))
    )
    index = {node: i for i, node in enumerate(nodes)}

    def faint(colour: str) -> str:
        return "rgba({}, {}, {}, 0.3)".format(*bytes.fromhex(colour[1:]))

    trace = {
        "type": "sankey",
        "arrangement": "fixed",
        "valueformat": ",",
        "node": {
            "label": [plain(names[s], 28) if i in (0, len(steps)) else "" for i, s in nodes],
            "color": [paint[segment] for _, segment in nodes],
            "pad": 16,
            "thickness": 14,
            "line": {"width": 0},
        },
        "link": {
            "source": [index[source] for source, _, _ in links],
            "target": [index[target] for _, target, _ in links],
            "value": [count for _, _, count in links],
            "color": [faint(paint[source[1]]) for source, _, _ in links],
        },
    }
    return {"data": [trace], "layout": {"margin": {"l": 4, "r": 4, "t": 24, "b": 14}}}
