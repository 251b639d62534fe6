"""Segments: the report's findings, and the ways to shape them."""

from typing import Any

from starlette.responses import JSONResponse, Response

from segmentry.app.columns import Columns
from segmentry.app.forms import feature_key, in_force, number, refit, take_step
from segmentry.app.jobs import Job
from segmentry.app.outcomes import Outcome
from segmentry.app.pages import Visit, get, go, page, post, render, whole_number
from segmentry.app.screens.data import inspection
from segmentry.app.waiting import with_outcome
from segmentry.errors import SegmentryError
from segmentry.language import listing, t
from segmentry.pipeline.inspecting import inspect
from segmentry.study import Study, load_study


def show(visit: Visit, outcome: Outcome) -> Response:
    study = outcome.segmentation.study
    return page(
        visit,
        "segments.html",
        outcome=outcome,
        columns=Columns(outcome.segmentation.model),
        features={n: f for n, f in study.features.items() if _can_cluster(study, n)},
    )


def _can_cluster(study: Study, name: str) -> bool:
    feature = study.features[name]
    is_own = name != "label" and (study.records == "table" or name not in study.describe)
    return is_own and not feature.hidden


def choose_k(visit: Visit) -> Job:
    k = "auto" if visit.text("k") == "auto" else whole_number(visit.text("k"))
    title = t("{k} {k:segment|segments}", k=k) if k != "auto" else t("Choose the number for me")
    return refit(visit, title, "segments", k=k)


def choose_features(visit: Visit) -> Job:
    """Only what differs from the form as it was shown becomes a setting."""
    recipe, chosen = in_force(visit), visit.form.getlist("feature")
    changes: dict[str, Any] = {}
    if not chosen:
        raise SegmentryError("choose_a_feature")
    for name, was in visit.group("was").items():
        was_chosen, _, old_weight = was.partition(" ")
        if (name in chosen) != (was_chosen == "True"):
            changes[feature_key(name, "cluster")] = name in chosen
        if (weight := number(visit.text(f"weight.{name}"))) != number(old_weight):
            changes[feature_key(name, "weight")] = weight
    if load_study(recipe.study_in(visit.folder)).records != "table":
        return refit(visit, t("Choose features"), "segments", tuning=recipe.tuning | changes)
    # Naming a table's column as a feature changes how it is read.
    reading = recipe.reading.but(settings=recipe.reading.settings | changes)
    return refit(visit, t("Choose features"), "segments", reading=reading)


def mix_columns(visit: Visit) -> Response:
    """The choices for a mix. They need a look at the records, so they come only when asked for."""
    recipe = in_force(visit)
    seen = inspection(visit.folder, recipe)
    taken = {seen.columns.get(role) for role in ("customer", "date", "amount", "order")}
    joined = (inspect(visit.folder.file(name), "table") for name in recipe.reading.join.values())
    offered = [*seen.headers, *(header for table in joined for header in table.headers)]
    headers = [header for header in dict.fromkeys(offered) if header not in taken]
    return JSONResponse({"html": render("mix.html", headers=headers)})


def choose_mix(visit: Visit) -> Job:
    mix = visit.text("mix") or None
    title = t("Segment by the mix of {column}", column=mix) if mix else t("Choose features")
    reading = in_force(visit).reading.but(mix=mix)
    return refit(visit, title, "segments", reading=reading, tuning={})


def merge(visit: Visit) -> Job:
    if len(ids := list(map(whole_number, visit.texts("segment")))) < 2:
        raise SegmentryError("choose_two_segments")
    return _edit(visit, t("Merge segments {ids}", ids=listing(ids)), merge=[ids])


def split(visit: Visit) -> Job:
    segment = whole_number(visit.text("split"))
    return _edit(visit, t("Split segment {id}", id=segment), split=[segment])


def reword(visit: Visit) -> Job | Response:
    segment, changes = whole_number(visit.text("segment")), {}
    if not visit.text("rename"):
        raise SegmentryError("name_needed")
    for name in ("rename", "action"):
        if (text := " ".join(visit.text(name).split())) != visit.text(f"was.{name}"):
            changes[name] = {segment: text}
    if not changes:
        return go(visit.project.address("segments"))
    return _edit(visit, t("Rename segment {id}", id=segment), **changes)


def add_rule(visit: Visit) -> Job:
    if not (name := visit.text("name")):
        raise SegmentryError("name_needed")
    recipe, runner = in_force(visit), visit.runner

    def work() -> str:
        made = runner.outcomes.make(recipe).segmentation
        condition = Columns(made.model).condition(visit.text("condition"), made.assignment.kinds)
        title = t("Add the rule {name}", name=name)
        runner.follow(visit.state.revision, recipe.edited(rule={name: condition}), title)
        return visit.project.address("segments")

    return runner.start(work)


def _edit(visit: Visit, title: str, **keywords: Any) -> Job:
    return take_step(visit, in_force(visit).edited(**keywords), title, "segments")


ROUTES = [
    get("/p/{project}/segments", with_outcome(show)),
    post("/p/{project}/segments/k", choose_k),
    post("/p/{project}/segments/features", choose_features),
    post("/p/{project}/segments/mix", choose_mix),
    post("/p/{project}/segments/mix/columns", mix_columns),
    post("/p/{project}/segments/merge", merge),
    post("/p/{project}/segments/split", split),
    post("/p/{project}/segments/reword", reword),
    post("/p/{project}/segments/rule", add_rule),
]
