"""Customers on two scores, such as current and potential value, with each one's own quadrant."""

from collections import Counter

from numpy import ndarray

from segmentry.evaluation.findings import Findings
from segmentry.figures import LEAST_LEVEL, Figure
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table
from segmentry.study.wording import PROSPECTS, QUADRANTS, label_of

# Whether a quadrant lies at the high end of the first score, and of the second.
_CORNERS = {"I": (1, 1), "II": (1, 0), "III": (0, 1), "IV": (0, 0)}


def build(run: Findings) -> Section | None:
    if not (found := run.quadrants):
        return None
    homes, counts = found.homes, found.counts
    everyone = sum(counts.values(), Counter[str]())
    size = run.size
    prospects = sum(everyone[quadrant] for quadrant in PROSPECTS)
    strays = size - sum(counts[segment][home] for segment, home in homes.items() if home)
    x, y = (label_of(run.study, name) for name in found.scores)
    rows: list[list[str | Figure]] = [
        [name, home or "–", *(Figure(own[quadrant], "count") for quadrant in QUADRANTS)]
        for name, home, own in [
            *((s.name, homes[s.id], counts[s.id]) for s in run.model.segments),
            (t("Everyone"), None, everyone),
        ]
    ]
    blocks: list[Block] = [
        t(
            "Quadrant I is high on both scores, II only on {first}, III only on {second}, and IV "
            "on neither. I to III are the prospects.",
            first=x.lower(),
            second=y.lower(),
        ),
        *_relative_scores(run),
        Chart("", _chart(run, found.scores, found.dots), 500),
        t(
            "Of the {customers}, {strays:,} {strays:lies|lie} in another quadrant than the middle "
            "of their segment. The customer table gives each one's own.",
            strays=strays,
            customers=run.counted(size),
        ),
        Table(t("Own quadrant, by segment"), [t("Segment"), t("Its middle"), *QUADRANTS], rows),
    ]
    figures = {
        "customers": {quadrant: everyone[quadrant] for quadrant in QUADRANTS},
        "prospects": prospects,
        "segments": [
            {"id": i, "quadrant": homes[i], "customers": {q: own[q] for q in QUADRANTS}}
            for i, own in counts.items()
        ],
    }
    headline = t(
        "Of the {customers}, {prospects:,} {prospects:is a prospect|are prospects}, and {best:,} "
        "{best:is|are} high on both scores.",
        prospects=prospects,
        customers=run.counted(size),
        best=everyone["I"],
    )
    total, rest = sum(found.revenue.values()), found.revenue.get("IV", 0)
    if total > 0 and everyone["IV"] >= LEAST_LEVEL:
        share = Figure(float(rest / total), "share")
        others = t("Those who are not prospects brought {share} of the revenue.", share=share)
        headline = t(" ").join([headline, others])
    return Section("quadrants", t("Quadrants"), [headline, *blocks], figures, headline)


def _relative_scores(run: Findings) -> list[str]:
    if all(run.study.features[name].mapping for name in run.model.space.features):
        return []
    return [
        t(
            "High means above the other customers of the fit, so most will always count as "
            "prospects. To judge by your own standards, edit the mapping table."
        )
    ]


def _chart(run: Findings, names: list[str], sample: dict[str, ndarray]) -> charts.Plot:
    paint = charts.colours(run.model)
    traces = [
        charts.dots(s.name, paint[s.id], sample["x"][own], sample["y"][own])
        for s in run.model.segments
        if (own := sample["__segment"] == s.id).any()
    ]
    borders = []
    for side, (along, across) in enumerate([("x", "y"), ("y", "x")]):
        # The study's rules may put a border anywhere, so it is drawn where the quadrants meet.
        halves: tuple[list[float], list[float]] = [], []
        for quadrant, value in zip(sample["quadrant"], sample[along].tolist(), strict=True):
            if quadrant:
                halves[_CORNERS[quadrant][side]].append(value)
        if all(halves) and max(halves[0]) <= min(halves[1]):
            at = round((max(halves[0]) + min(halves[1])) / 2, 4)
            ends = {f"{along}0": at, f"{along}1": at, f"{across}0": 0, f"{across}1": 1}
            line = {"color": charts.GREY, "width": 1.5, "dash": "dash"}
            borders.append({"type": "line", f"{across}ref": "paper", "line": line, **ends})
    corners = [
        {"text": f"<b>{quadrant}</b>", "x": right, "y": top, "xref": "paper", "yref": "paper",
         "showarrow": False, "font": {"size": 20, "color": charts.INK}}
        for quadrant, (right, top) in _CORNERS.items()
    ]  # fmt: skip
    first, second = (charts.axis(label_of(run.study, name)) for name in names)
    return charts.figure(traces, first, second, shapes=borders, annotations=corners)
