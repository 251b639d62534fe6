"""Grading: label the customers who are most worth it, and see the plan change."""

from typing import Any

from starlette.responses import Response

from segmentry.app import listing
from segmentry.app.columns import Columns
from segmentry.app.forms import in_force, number, refit
from segmentry.app.jobs import Job
from segmentry.app.outcomes import Outcome
from segmentry.app.pages import Visit, get, page, post
from segmentry.app.waiting import with_outcome
from segmentry.errors import SegmentryError
from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import phrase, t
from segmentry.report.charts import colours
from segmentry.report.parts import Table


def show(visit: Visit, outcome: Outcome) -> Response:
    assert outcome.findings
    state, findings = visit.state, outcome.findings
    earlier = visit.runner.outcomes.at_hand(state.steps[max(state.position - 2, 0)].recipe)
    before = earlier.findings if earlier and earlier is not outcome else None
    return page(
        visit,
        "grading.html",
        outcome=outcome,
        findings=findings,
        grades=_grades(findings),
        columns=Columns(findings.model),
        colours=colours(findings.model),
        change=before and _change(before, findings),
    )


def _grades(findings: Findings) -> dict[str, str]:
    """The word for each label that can be given: the study's, unless others are in use."""
    used = {s.grade: s.name for s in findings.model.segments if s.grade}
    known = {spelling.lower() for spellings in findings.study.grades for spelling in spellings}
    if not known or not {grade.lower() for grade in used} <= known:
        return used
    return {first: phrase(first) for first, *_ in findings.study.grades}


def _change(before: Findings, after: Findings) -> Table | None:
    """Each segment's size and share to open, beside those before the last step."""

    def figures(findings: Findings) -> dict[str, tuple[Figure, Figure]]:
        plan = findings.inspection_plan
        return {
            segment.name: (
                Figure(findings.profiles.segments[segment.id].customers, "count"),
                Figure(float(plan.rates[at]) if plan else None, "share"),
            )
            for at, segment in enumerate(findings.model.segments)
        }

    old, new, absent = figures(before), figures(after), (Figure(None), Figure(None))
    width = 5 if after.inspection_plan else 3
    headers = [
        t("Segment"),
        t("{figure}, before", figure=after.noun_heading),
        t("{figure}, now", figure=after.noun_heading),
        t("{figure}, before", figure=t("Open this share")),
        t("{figure}, now", figure=t("Open this share")),
    ]
    rows: list[list[str | Figure]] = []
    for name in new | old:
        (size, rate), (old_size, old_rate) = new.get(name, absent), old.get(name, absent)
        rows.append([name, old_size, size, old_rate, rate])
    return Table("", headers[:width], [row[:width] for row in rows])


def grade(visit: Visit) -> Job:
    """The new labels join those in use, in one file that the command takes as --labels."""
    given = {customer: label for customer, label in visit.group("grade").items() if label}
    other, recipe, runner = visit.text("customer"), in_force(visit), visit.runner
    if other and visit.text("label"):
        given[other] = visit.text("label")
    if not given or (other and not visit.text("label")):
        raise SegmentryError("choose_a_grade")
    if recipe.run:
        raise SegmentryError("run_has_no_records")

    def work() -> str:
        with listing.opened(runner.outcomes.evaluated(recipe)) as customers:
            if other and not customers.rows_of(other):
                raise SegmentryError("customer_not_here", customer=other)
            labels = customers.labels() | given
        file = visit.project.keep("labels", [("customer", "label"), *labels.items()])
        graded = recipe.but(grades=file, k=None, edits=[])
        title = t("Give {count} {count:grade|grades}", count=len(given))
        runner.follow(visit.state.revision, graded, title)
        return visit.project.address("grading#main")

    return runner.start(work)


def plan(visit: Visit) -> Job:
    capacity = visit.text("capacity")
    changes: dict[str, Any] = {
        "inspection.capacity": number(capacity) if capacity else None,
        "inspection.floor": round(number(visit.text("floor")) / 100, 10),
    }
    return refit(
        visit, t("Change the plan"), "grading#plan", tuning=in_force(visit).tuning | changes
    )


ROUTES = [
    get("/p/{project}/grading", with_outcome(show, whole=True)),
    post("/p/{project}/grading", grade),
    post("/p/{project}/grading/plan", plan),
]
