"""Campaigns: draw a list with a control group, and measure it afterwards."""

from typing import Any

from starlette.responses import Response

from segmentry.app import listing, products
from segmentry.app.columns import FORECAST, Columns
from segmentry.app.forms import answered, in_force, number
from segmentry.app.jobs import Job
from segmentry.app.listing import Listing
from segmentry.app.pages import Visit, get, page, post, whole_number
from segmentry.app.projects import Product
from segmentry.app.recipes import command
from segmentry.app.views import View
from segmentry.app.waiting import with_customers
from segmentry.campaigns.drawing import campaign
from segmentry.campaigns.measuring import lift
from segmentry.campaigns.record import CONTROL
from segmentry.errors import SegmentryError
from segmentry.language import current, t
from segmentry.progress import announce
from segmentry.report.charts import colours
from segmentry.report.parts import Section


def show(visit: Visit, customers: Listing) -> Response:
    model = customers.model
    measured = [*FORECAST, *model.study.features, *model.study.scores]
    return page(
        visit,
        "campaigns.html",
        model=model,
        sizes=customers.sizes(),
        colours=colours(model),
        columns=Columns(model),
        measured=[name for name in measured if name in customers.kinds],
    )


def draw(visit: Visit) -> Job:
    """From the customers in force, or from those of a later period."""
    later = products.named(visit, visit.text("run")) if visit.text("run") else None
    recipe, runner, name = in_force(visit), visit.runner, visit.text("name")
    keywords: dict[str, Any] = {
        "segment": list(map(whole_number, visit.texts("segment"))) or None,
        "top": whole_number(visit.text("top")) if visit.text("top") else None,
        "holdout": f"{number(visit.text('holdout'))}%",
        "arms": visit.text("arms") or None,
    }

    def work() -> str:
        own = later and visit.folder.run(f"{visit.project.name}/{later.name}")
        result = own or runner.outcomes.evaluated(recipe)
        if where := visit.text("where"):
            with listing.opened(result) as customers:
                keywords["where"] = Columns(customers.model).condition(where, customers.kinds)
        announce(t("Drawing the campaign"))
        drawn = campaign(result, name, lang=current(), **keywords)
        folder = drawn.save(products.place_for(visit, f"campaign-{name}"))
        run, output = products.again(visit), products.again(visit, folder.name)
        before = later.commands if later else recipe.commands(run)
        source = products.again(visit, later.name) if later else recipe.folder(run)
        last = command("campaign", source, name=name, **keywords, output=output)
        product = Product(kind="campaign", name=folder.name, title=name, commands=[*before, last])
        contacted = drawn.record.customers - drawn.record.arms.get(CONTROL, 0)
        headline = t("{count:,} to contact", count=contacted)
        arms = Section("", t("Groups"), [drawn.table()], None)
        return products.record(visit, product, View(headline, [arms], drawn.sentences(), []))

    return runner.start(work)


def measure(visit: Visit) -> Job:
    """Of a campaign that was drawn here, or of a table of customers and arms."""
    own = products.named(visit, visit.text("campaign")) if visit.text("campaign") else None
    source = f"{visit.project.name}/{own.name}" if own else visit.text("table")
    if not source or not (inputs := visit.texts("inputs")):
        raise SegmentryError("choose_a_file")
    assignment = visit.folder.run(source) if own else visit.folder.file(source)
    files = [visit.folder.file(name) for name in inputs]
    columns = {role: header for role, header in visit.group("column").items() if header}
    reading = answered(visit, {"columns": columns})
    dates = {"from": visit.text("from"), "to": visit.text("to")}
    control = visit.text("control") or None

    def work() -> str:
        keywords = reading.keywords(visit.folder)
        found = lift(
            assignment, files, *dates.values(), control=control, lang=current(), **keywords
        )
        folder, seen = found.save(products.place_for(visit, "lift")), found.page
        options = reading.given | dates | {"control": control}
        output = products.again(visit, folder.name)
        product = Product(
            kind="lift",
            name=folder.name,
            title=f"{seen.title} · {seen.period}",
            commands=[command("lift", source, *inputs, **options, output=output)],
            files=[*inputs, source],
            parent=own.name if own else None,
        )
        view = View(seen.headline, seen.sections, seen.findings, seen.notes)
        return products.record(visit, product, view)

    return visit.runner.start(work)


ROUTES = [
    get("/p/{project}/campaigns", with_customers(show)),
    post("/p/{project}/campaigns", draw),
    post("/p/{project}/campaigns/measure", measure),
]
