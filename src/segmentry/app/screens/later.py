"""Over time: the same segments on later records, and in every month or week."""

from typing import Any

from starlette.responses import Response

from segmentry.app import products
from segmentry.app.forms import answered, in_force, refit
from segmentry.app.jobs import Job
from segmentry.app.outcomes import Outcome
from segmentry.app.pages import Visit, get, page, post, whole_number
from segmentry.app.projects import Product
from segmentry.app.recipes import command
from segmentry.app.views import View
from segmentry.app.waiting import with_outcome
from segmentry.errors import SegmentryError
from segmentry.language import current, t
from segmentry.pipeline.runs import score, track

_CARRIED_OVER = ("join", "exclude", "edges", "date_format", "decimal", "skip_bad_rows")
"""What the model doesn't remember of how its records were read."""


def show(visit: Visit, outcome: Outcome) -> Response:
    made, records = outcome.segmentation, _records_so_far(visit)
    is_whole = not made.study.window and not outcome.recipe.reading.as_of
    return page(
        visit,
        "later.html",
        outcome=outcome,
        window=made.window,
        records={name: name in records for name in [*outcome.recipe.inputs, *records]},
        needs_shorter=is_whole and records == outcome.recipe.inputs,
    )


def shorten(visit: Visit) -> Job:
    """Segments that measure the whole history leave no earlier period to follow."""
    reading, days = in_force(visit).reading, whole_number(visit.text("window"))
    reading = reading.but(settings=reading.settings | {"window": days})
    title = t("Measure the last {days} {days:day|days}", days=days)
    return refit(visit, title, "later", reading=reading)


def add_period(visit: Visit) -> Job:
    return _scored(visit, {})


def follow(visit: Visit) -> Job:
    return _scored(visit, {"every": visit.text("every")})


def _records_so_far(visit: Visit) -> list[str]:
    """Those of the latest period that was added, or else those of the fit."""
    scored = [product.files for product in visit.state.products if product.kind == "score"]
    return scored[-1] if scored else in_force(visit).inputs


def _scored(visit: Visit, tracking: dict[str, Any]) -> Job:
    recipe, runner = in_force(visit), visit.runner
    if not (inputs := list(dict.fromkeys(visit.texts("inputs")))):
        raise SegmentryError("choose_a_file")
    given = recipe.reading.given
    carried = {name: given[name] for name in given.keys() & _CARRIED_OVER}
    reading = answered(visit, carried)
    files = [visit.folder.file(name) for name in inputs]
    kind: Any = "track" if tracking else "score"

    def work() -> str:
        keywords = reading.keywords(visit.folder) | tracking
        result = (track if tracking else score)(
            runner.run_folder(recipe), files, lang=current(), **keywords
        )
        folder = result.save(products.place_for(visit, "history" if tracking else "later"))
        seen, run = result.overview, products.again(visit)
        own = reading.given | tracking | {"output": products.again(visit, folder.name)}
        titles = {"month": t("Month by month"), "week": t("Week by week")}
        product = Product(
            kind=kind,
            name=folder.name,
            title=titles.get(tracking.get("every", "")) or seen.period or inputs[-1],
            commands=[*recipe.commands(run), command(kind, recipe.folder(run), *inputs, **own)],
            files=inputs,
        )
        view = View(seen.headline, result.sections, seen.findings, seen.notes)
        return products.record(visit, product, view)

    return runner.start(work)


ROUTES = [
    get("/p/{project}/later", with_outcome(show)),
    post("/p/{project}/later", add_period),
    post("/p/{project}/later/follow", follow),
    post("/p/{project}/later/shorten", shorten),
    get("/p/{project}/results/{name}", products.show),
]
