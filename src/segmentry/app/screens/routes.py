"""One route or train: its segments beside everyone's."""

from collections import Counter

from starlette.responses import Response

from segmentry.app.columns import Columns
from segmentry.app.forms import in_force, refit
from segmentry.app.jobs import Job
from segmentry.app.outcomes import Outcome
from segmentry.app.pages import Visit, get, page, post
from segmentry.app.waiting import with_outcome
from segmentry.language import t


def show(visit: Visit, outcome: Outcome) -> Response:
    assert outcome.findings
    findings = outcome.findings
    routes = findings.routes or {}
    mixes = {name: route.segments for name, route in routes.items()} or findings.segment_mix or {}
    levels: dict[str, Counter[int]] = {name: mix for name, mix in mixes.items() if name}
    chosen = visit.text("level") if visit.text("level") in levels else next(iter(levels), "")
    column = "route" if routes else findings.study.mix or ""
    return page(
        visit,
        "routes.html",
        outcome=outcome,
        findings=findings,
        column=column,
        levels=levels,
        chosen=chosen,
        route=routes.get(chosen),
        condition="{} = '{}'".format(column, chosen.replace("'", "''")),
        columns=Columns(findings.model),
    )


def narrow(visit: Visit) -> Job:
    """Segment the records of one route or train alone."""
    reading, condition = in_force(visit).reading, visit.text("condition")
    where = f"({reading.where}) and {condition}" if reading.where else condition
    title = t("Use only {condition}", condition=condition)
    return refit(visit, title, "segments", reading=reading.but(where=where))


ROUTES = [
    get("/p/{project}/routes", with_outcome(show, whole=True)),
    post("/p/{project}/routes", narrow),
]
