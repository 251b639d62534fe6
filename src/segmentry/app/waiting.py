"""Screens that need the segments or their customers, and wait until those are made."""

from collections.abc import Callable
from os import PathLike

from starlette.responses import RedirectResponse, Response

from segmentry.app.listing import Listing, opened
from segmentry.app.outcomes import Outcome
from segmentry.app.pages import Visit, page

LONGEST_WAIT = 3
"""Seconds that a page's request for its late parts is held."""


def with_outcome(
    screen: Callable[[Visit, Outcome], Response], whole: bool = False
) -> Callable[[Visit], Response]:
    """A screen of the segments in force, or else a page that makes them first.

    With `whole`, it also waits for their evaluation.
    """

    def handler(visit: Visit) -> Response:
        state, runner, address = visit.state, visit.runner, visit.address
        if not (recipe := state.recipe):
            return RedirectResponse(visit.project.address("data"), 303)
        if outcome := runner.outcomes.at_hand(recipe):
            if not outcome.evaluated.is_set():
                runner.finish()
            wait = visit.request.headers.get("x-wait")
            outcome.evaluated.wait(LONGEST_WAIT if wait else 0.5 * whole)
            if wait == "saving":
                outcome.settled.wait(LONGEST_WAIT)
                visit.state = visit.project.state
            if outcome.result or not whole:
                return screen(visit, outcome)

        def make() -> str:
            runner.outcomes.evaluated(recipe) if whole else runner.outcomes.make(recipe)
            return address

        job = runner.running or runner.start(make)
        if job.done.wait(0.3) and job.address:
            visit.state = visit.project.state
            outcome = runner.outcomes.at_hand(visit.state.recipe)
            if outcome and (outcome.result or not whole):
                return screen(visit, outcome)
        return page(visit, "waiting.html", job=visit.registry.watch(job))

    return handler


def with_customers(screen: Callable[[Visit, Listing], Response]) -> Callable[[Visit], Response]:
    """A screen of the customers in force, or with `run` of those of a later period."""

    def listed(visit: Visit, run: str | PathLike[str]) -> Response:
        with opened(run) as customers:
            return screen(visit, customers)

    def handler(visit: Visit) -> Response:
        if name := visit.text("run"):
            return listed(visit, visit.folder.run(f"{visit.project.name}/{name}"))
        at_hand = visit.runner.outcomes.at_hand(visit.state.recipe)
        if not (at_hand and at_hand.result) and (run := visit.project.saved_run(visit.state)):
            return listed(visit, run)
        return with_outcome(lambda v, o: listed(v, o.result or ""), whole=True)(visit)

    return handler
