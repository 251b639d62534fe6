"""Data: the proposed study and columns beside a preview, the open questions, and the options."""

from itertools import zip_longest
from typing import Any

from starlette.responses import JSONResponse, Response

from segmentry.app.folder import Folder
from segmentry.app.forms import answered, picked_words, take_step
from segmentry.app.pages import Visit, get, go, page, post, progress, render
from segmentry.app.recipes import Recipe, setting_text
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.pipeline.inspecting import Inspection, inspect
from segmentry.study import load_study
from segmentry.study.loading import setting_value

NO_COLUMN = "(none)"
"""A role's field has this for "none of them", and is empty for the column that was proposed."""

_TEXTS = ("where", "as_of", "encoding", "sheet", "date_format", "decimal")
_FILES = ("exclude", "labels", "edges")
_DAYS = ("window", "horizon")
"""Settings with fields of their own."""
_SEEN_BY_INSPECT = {
    "columns", "answers", "settings", "encoding", "sheet", "date_format", "decimal",
    "skip_bad_rows",
}  # fmt: skip


def show(visit: Visit) -> Response:
    recipe = visit.state.latest
    if recipe.run:
        return page(visit, "data.html", recipe=recipe)
    given = recipe.reading.settings.items()
    settings = (f"{key}={setting_text(value)}" for key, value in given if key not in _DAYS)
    sizes = {name: _size(visit, name) for name in recipe.inputs}
    return page(
        visit, "data.html", settings="\n".join(settings), sizes=sizes, **_looked_at(visit, recipe)
    )


def preview(visit: Visit) -> Response:
    """The columns and questions for another study or another way to read. Nothing is saved."""
    html = render("columns.html", visit=visit, **_looked_at(visit, _entered(visit)))
    return JSONResponse({"html": html})


def save(visit: Visit) -> Response:
    _draft(visit, _entered(visit))
    return go(visit.project.address("data"))


def find(visit: Visit) -> Response:
    """The entries are saved first, so that they outlive an error or a reload."""
    recipe = _entered(visit)
    recipe = recipe if recipe.study else recipe.but(study=inspection(visit.folder, recipe).study)
    _draft(visit, recipe)
    job = take_step(visit, recipe, t("Find segments"), "segments")
    return progress(visit, job, revision=visit.state.revision)


def _draft(visit: Visit, recipe: Recipe) -> None:
    changes = {"draft": recipe, "answered": visit.state.answered | picked_words(visit)}
    visit.state = visit.project.change(visit.state.revision, lambda state: state.but(**changes))


def inspection(folder: Folder, recipe: Recipe) -> Inspection:
    given = recipe.reading.given
    return inspect(
        [folder.file(name) for name in recipe.inputs],
        recipe.study_in(folder) if recipe.study else None,
        **{name: given[name] for name in given.keys() & _SEEN_BY_INSPECT},
    )


def _looked_at(visit: Visit, recipe: Recipe) -> dict[str, Any]:
    values: dict[str, Any] = {
        "recipe": recipe,
        "seen": None,
        "error": None,
        "none_of_them": NO_COLUMN,
    }
    try:
        values["seen"] = inspection(visit.folder, recipe)
    except SegmentryError as error:
        values["error"] = error
    return values


def _entered(visit: Visit) -> Recipe:
    """The form as a recipe. What was set on other screens stays while the study does."""
    before = visit.state.latest
    if not (inputs := list(dict.fromkeys(visit.texts("inputs")))):
        raise SegmentryError("choose_a_file")
    study = visit.text("study_file") or visit.text("study")
    kept = before if study == before.study else Recipe(study=study)
    roles = load_study(kept.study_in(visit.folder)).roles if study else {}
    keywords: dict[str, Any] = {
        **{name: visit.text(name) or None for name in _TEXTS},
        **{name: next(reversed(visit.texts(name)), None) for name in _FILES},
        "columns": {
            role: "" if header == NO_COLUMN else header
            for role, header in visit.group("column").items()
            if header and role in roles
        },
        "answers": {key: value for key, value in visit.group("kept").items() if value},
        "join": _joins(visit),
        "skip_bad_rows": bool(visit.text("skip_bad_rows")),
        "settings": _settings(visit.text("settings")) | _days(visit),
        "mix": kept.reading.mix,
        "panel": kept.reading.panel,
    }
    simulated = before.simulated and inputs == before.inputs
    stamp, reading = visit.folder.stamp(inputs), answered(visit, keywords)
    recipe = kept.but(inputs=inputs, stamp=stamp, simulated=simulated, reading=reading)
    if recipe.reading.labels != before.reading.labels:
        recipe = recipe.but(grades=None)
    return recipe.but(edits=[])


def _joins(visit: Visit) -> dict[str, str]:
    joins = visit.group("joined")
    keys, theirs = visit.form.getlist("join"), visit.form.getlist("join_theirs")
    given = [(key, other.strip()) for key, other in zip(keys, theirs, strict=False) if key]
    for pair, file in zip_longest(given, visit.texts("join_file")):
        if not pair or not file:
            raise SegmentryError("join_incomplete")
        joins[":".join(filter(None, pair))] = file
    return joins


def _settings(text: str) -> dict[str, Any]:
    lines = [line.strip().removeprefix("--set ") for line in text.splitlines() if line.strip()]
    for line in lines:
        if "=" not in line:
            raise SegmentryError("option_without_value", option=t("Other settings"), item=line)
    pairs = (line.partition("=") for line in lines)
    return {key.strip(): setting_value(value.strip()) for key, _, value in pairs}


def _days(visit: Visit) -> dict[str, int]:
    return {name: visit.number(name, 0) for name in _DAYS if visit.text(name)}


def _size(visit: Visit, name: str) -> int | None:
    path = visit.folder.inside(name)
    return path.stat().st_size if path.is_file() else None


ROUTES = [
    get("/p/{project}/data", show),
    post("/p/{project}/data", find),
    post("/p/{project}/data/preview", preview),
    post("/p/{project}/data/save", save),
]
