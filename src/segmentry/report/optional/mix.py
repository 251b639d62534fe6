"""The mix of segments for each value of one column, such as each train."""

from collections.abc import Mapping

from segmentry.evaluation.findings import Findings
from segmentry.figures import LEAST_LEVEL, Figure
from segmentry.language import phrase, t
from segmentry.model import Segment
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table

MOST_BARS = 15


def build(run: Findings) -> Section | None:
    counts = dict(run.segment_mix or {})
    if not counts:
        return None
    # Where a tiny segment turns up would say where one person goes.
    segments = [s for s in run.model.segments if not run.profiles.segments[s.id].is_small]
    column = phrase(run.study.mix or "")
    pooled = counts.pop(None, None)
    listed = [(level or "", by_id) for level, by_id in counts.items()]
    rows: list[list[str | Figure]] = [
        [
            level,
            Figure(by_id.total(), "count"),
            *(Figure(by_id[s.id] / by_id.total(), "share") for s in segments),
        ]
        for level, by_id in [*listed, *([(t("All others"), pooled)] if pooled else [])]
    ]
    blocks: list[Block] = [
        t(
            "For each {column}, the share of its {noun} in each segment, largest first. Use it to "
            "plan service and prices. Any with under {least} {noun} are pooled.",
            column=column,
            noun=run.noun,
            least=LEAST_LEVEL,
        )
    ]
    if top := listed[:MOST_BARS]:
        paint = charts.colours(run.model)
        plot = charts.bars(
            [level for level, _ in top],
            {s.name: [by_id[s.id] / by_id.total() for _, by_id in top] for s in segments},
            charts.axis(share=True, range=[0, 1]),
            [paint[s.id] for s in segments],
            stacked=True,
        )
        blocks.append(Chart("", plot, 150 + 24 * len(top)))
    headers = [column, run.noun_heading, *(s.name for s in segments)]
    blocks.append(Table(t("Every {column}", column=column), headers, rows, folded=True))
    figures = {
        "column": run.study.mix,
        "levels": {level: _by_id(by_id, segments) for level, by_id in listed},
        "pooled": dict(sorted((pooled or {}).items())),
    }
    return Section("mix", t("Mix per {column}", column=column), blocks, figures)


def _by_id(counts: Mapping[int, int], segments: list[Segment]) -> dict[int, int]:
    return {i: counts[i] for i in sorted(s.id for s in segments) if i in counts}
