"""A capacity of openings, shared among the segments by their record of dangerous goods."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import t
from segmentry.report import charts
from segmentry.report.parts import Block, Chart, Section, Table

if TYPE_CHECKING:
    from segmentry.evaluation.inspection_plan import InspectionPlan


@dataclass(frozen=True)
class Line:
    """One segment in the plan. Its totals are withheld where they could point to a customer."""

    id: int
    rate: float
    pieces: float | None = None
    opened: float | None = None
    dangerous: float | None = None
    openings: float | None = None

    def share(self, count: float | None) -> float | None:
        return count / self.pieces if self.pieces and count is not None else None


def build(run: Findings) -> Section | None:
    if not (plan := run.inspection_plan):
        return None
    asked, names, lines = run.study.inspection, run.model.names, _lines(run, plan)
    in_use = [line for line in lines if line.pieces != 0]
    blocks: list[Block] = [
        t(
            "The plan shares {capacity:,.0f} random {capacity:opening|openings} over {pieces:,.0f} "
            "{pieces:piece|pieces}, and a worse grade is never opened less than a better one. Mark "
            "these openings as planned, so that they don't count against anyone. They add to "
            "screening: a suspicious piece is still opened.",
            capacity=plan.capacity,
            pieces=plan.pieces.sum(),
        ),
        *_caveats(asked.capacity is None, plan.capacity, asked.floor, float(plan.pieces.sum())),
        _table(run, in_use),
        Chart(
            t("Share of pieces to open at random"),
            charts.bars(
                [names[line.id] for line in in_use],
                {t("Open at random"): [round(line.rate, 4) for line in in_use]},
                charts.axis(share=True),
                [[charts.colours(run.model)[line.id] for line in in_use]],
            ),
            70 + 36 * len(in_use),
        ),
    ]
    if plan.reached is not None:
        blocks.append(
            t(
                "If dangerous goods are spread as they were found, these random openings reach "
                "{reached} of them, against {even} with one rate for all.",
                reached=Figure(plan.reached, "share"),
                even=Figure(plan.even_rate, "share"),
            )
        )
    method = t(
        "Each segment gets a floor of {floor} of its pieces, and the rest follows its rate of "
        "dangerous goods, shrunk towards everyone's. Where a worse grade has the lower rate, the "
        "two share their pooled rate.",
        floor=Figure(asked.floor, "share"),
    )
    figures = {
        "capacity": plan.capacity,
        "floor": asked.floor,
        "even_rate": plan.even_rate,
        "dangerous_reached": plan.reached,
        "thin_evidence": plan.thin,
        "segments": list(map(asdict, lines)),
    }
    headline = [_headline(in_use)]
    if plan.thin:
        blocks.append(
            t(
                "The grade rests on few pieces for {agents}, whose evidence is “thin” in the "
                "customer table.",
                agents=run.counted(plan.thin),
            )
        )
        headline.append(str(blocks[-1]))
    title = t("Inspection plan")
    return Section(
        "inspection_plan", title, blocks, figures, t(" ").join(headline), method=[method]
    )


def _headline(lines: list[Line]) -> str:
    rates = [line.rate for line in lines]
    low, high = (str(Figure(end(rates, default=0), "share")) for end in (min, max))
    if low == high:
        return t(
            "The plan opens {share} of the pieces at random, alike for every grade.", share=low
        )
    return t(
        "The plan opens from {low} to {high} of a grade's pieces at random.", low=low, high=high
    )


def _lines(run: Findings, plan: InspectionPlan) -> list[Line]:
    columns = (plan.rates, plan.pieces, plan.opened, plan.dangerous, plan.rates * plan.pieces)
    return [
        Line(i, rate) if run.profiles.segments[i].is_small else Line(i, rate, *rest)
        for i, rate, *rest in zip(run.model.names, *(c.tolist() for c in columns), strict=True)
    ]


def _table(run: Findings, lines: list[Line]) -> Table:
    headers = [
        t("Credit grade"),
        t("Open at random"),
        t("Openings"),
        t("Pieces"),
        t("Opened so far, for any reason"),
        t("Dangerous-goods rate"),
    ]
    rows: list[list[str | Figure]] = [
        [
            run.model.names[line.id],
            Figure(line.rate, "share"),
            Figure(line.openings and round(line.openings), "count"),
            Figure(line.pieces, "count"),
            Figure(line.share(line.opened), "share"),
            Figure(line.share(line.dangerous), "share"),
        ]
        for line in lines
    ]
    return Table("", headers, rows)


def _caveats(is_default: bool, capacity: float, floor: float, pieces: float) -> list[str]:
    found = []
    if is_default:
        found.append(
            t("That is as many openings as were made. Change it with --set inspection.capacity=N.")
        )
    if capacity < floor * pieces:
        found.append(
            t(
                "The floor alone needs {needed:,.0f} {needed:opening|openings}, so every segment "
                "gets the same lower rate. Raise inspection.capacity, or lower inspection.floor.",
                needed=floor * pieces,
            )
        )
    if capacity > pieces:
        found.append(t("The capacity is more than enough to open every piece."))
    return found
