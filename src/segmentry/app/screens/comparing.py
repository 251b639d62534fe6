"""Several numbers of segments, side by side."""

from itertools import pairwise

from segmentry.app import products
from segmentry.app.forms import in_force
from segmentry.app.jobs import Job
from segmentry.app.pages import Visit, post
from segmentry.app.projects import Product
from segmentry.app.recipes import command
from segmentry.app.views import View
from segmentry.errors import SegmentryError
from segmentry.evaluation.comparison import Compared, flow_between
from segmentry.language import listing, t
from segmentry.outputs.comparison import Comparison
from segmentry.pipeline.comparing import segment_counts
from segmentry.progress import announce
from segmentry.report.parts import Section


def side_by_side(visit: Visit) -> Job:
    """On the open workspace, so that no record is read again. Only the page is written."""
    recipe, runner, counts = in_force(visit), visit.runner, segment_counts(visit.text("k"))
    if recipe.run:
        raise SegmentryError("run_has_no_records")

    def work() -> str:
        runs, made = {}, []
        for count in counts:
            announce(t("{k} {k:segment|segments}", k=count))
            made.append(outcome := runner.outcomes.clustered(recipe.but(k=count, edits=[])))
            runs[count] = outcome.evaluate()
        with (workspace := outcome.workspace).working():
            pairs = pairwise(outcome.segmentation for outcome in made)
            flows = [flow_between(workspace.session.engine, *pair) for pair in pairs]
        found = Comparison(Compared(runs, flows), results={}, inputs=())
        name, seen = found.save(products.place_for(visit, "compare")).name, found.page
        keywords = recipe.fit | {"labels": None, "k": [counts]}
        output = products.again(visit, name)
        product = Product(
            kind="compare",
            name=name,
            title=t("{label}: {value}", label=t("Number of segments"), value=listing(counts)),
            commands=[command("compare", recipe.study, *recipe.inputs, **keywords, output=output)],
            counts=counts,
        )
        sections = [Section("", t("Comparison"), [seen.table], None), *seen.sections]
        return products.record(visit, product, View(seen.headline, sections, seen.advice, []))

    return runner.start(work)


ROUTES = [post("/p/{project}/segments/compare", side_by_side)]
