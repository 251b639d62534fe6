"""Weights: experts compare the features in pairs, and see how consistent they are."""

import csv
import io
from itertools import combinations
from pathlib import Path

from starlette.responses import JSONResponse, Response

from segmentry.ahp.weights import RATIO_LIMIT, STRONGEST, Panel, ahp_weights
from segmentry.app.forms import in_force, refit
from segmentry.app.jobs import Job
from segmentry.app.outcomes import Outcome
from segmentry.app.pages import Visit, get, page, post, render
from segmentry.app.waiting import with_outcome
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.study.wording import label_of

_HEADERS = ["expert", "first", "second", "value"]

Answers = dict[str, dict[tuple[str, str], str]]
"""By expert and pair: how many times the first feature outweighs the second."""


def show(visit: Visit, outcome: Outcome) -> Response:
    study = outcome.segmentation.study
    score = study.scores.get("value")
    names = list(score.weights) if score and score.weights else study.clustered
    panel = outcome.recipe.reading.panel
    is_own = panel and Path(panel).parent.name == visit.project.name
    experts = _answers_in(visit.folder.file(panel)) if panel and is_own else {}
    labels = {name: label_of(study, name) for name in names}
    return page(
        visit,
        "weights.html",
        outcome=outcome,
        labels=labels,
        pairs=list(combinations(names, 2)),
        experts=experts or {"": {}},
        panel=_panel(names, list(labels.values()), experts),
        limit=RATIO_LIMIT,
        scale=range(2, STRONGEST + 1),
    )


def _answers_in(path: Path) -> Answers:
    """What this screen saved, to fill it in again."""
    experts: Answers = {}
    for row in csv.DictReader(io.StringIO(path.read_text("utf-8"))):
        experts.setdefault(row["expert"], {})[row["first"], row["second"]] = row["value"]
    return experts


def _entered(visit: Visit) -> Answers:
    """Each expert who has answered anything. Their fields repeat, in order."""
    pairs = list(combinations(visit.texts("item"), 2))
    answers, experts = iter(visit.form.getlist("comparison")), {}
    for number, name in enumerate(visit.form.getlist("expert"), 1):
        own = {pair: next(answers, "") for pair in pairs}
        name = name.strip() or t("Expert {number}", number=number)
        if any(own.values()):
            experts[f"{name} ({number})" if name in experts else name] = own
    return experts


def _panel(names: list[str], labels: list[str], experts: Answers) -> Panel:
    matrices = {
        expert: [[own.get((first, second), "") for second in names] for first in names]
        for expert, own in experts.items()
    }
    return Panel(labels, {name: ahp_weights(m, items=labels) for name, m in matrices.items()})


def consistency(visit: Visit) -> Response:
    complete = {name: own for name, own in _entered(visit).items() if all(own.values())}
    panel = _panel(visit.texts("item"), visit.texts("label"), complete)
    return JSONResponse({"html": render("consistency.html", panel=panel, limit=RATIO_LIMIT)})


def use(visit: Visit) -> Job:
    if not (file := visit.text("panel")):
        if not (experts := _entered(visit)):
            raise SegmentryError("answer_every_pair")
        # It raises an error that says whom to ask again, in the words that the screen uses.
        _ = _panel(visit.texts("item"), visit.texts("label"), experts).weights
        rows = [[name, *pair, cell] for name, own in experts.items() for pair, cell in own.items()]
        file = visit.project.keep("panel", [_HEADERS, *rows])
    reading = in_force(visit).reading.but(panel=file)
    return refit(visit, t("Use the experts' weights"), "weights", reading=reading)


ROUTES = [
    get("/p/{project}/weights", with_outcome(show, whole=True)),
    post("/p/{project}/weights", use),
    post("/p/{project}/weights/consistency", consistency),
]
