"""Starting a project from files, a database, a demo or a run folder; and its own few actions."""

import shutil

from starlette.responses import RedirectResponse, Response

from segmentry.app import wording
from segmentry.app.copying import confined, copy_records
from segmentry.app.folder import UPLOADS
from segmentry.app.forms import in_force, picked_keywords
from segmentry.app.jobs import Job
from segmentry.app.pages import Visit, get, go, post
from segmentry.app.projects import Project, State, Step, all_projects
from segmentry.app.recipes import Recipe, stem_of
from segmentry.databases.address import Address, address_of
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.model import load_model
from segmentry.progress import announce
from segmentry.reading import ReadOptions
from segmentry.simulate import write_records
from segmentry.studies import BUILT_IN

PROPOSE = ""
"""As a draft's study, it leaves the choice to `inspect`."""


def from_files(visit: Visit) -> Response | Job:
    if not (paths := [visit.folder.database(name) for name in visit.texts("inputs")]):
        raise SegmentryError("choose_a_file")
    names = list(map(visit.folder.name_of, paths))
    if address_of(paths):
        return _from_address(visit, confined(visit.folder, names[0]))
    return go(_drafted(visit, stem_of(names[0]), names))


def from_database(visit: Visit) -> Job:
    password = visit.form.get("password", "")
    return _from_address(visit, confined(visit.folder, visit.text("url"), password))


def _from_address(visit: Visit, address: Address) -> Job:
    query = visit.text("query") or None
    picked = None if query else picked_keywords(visit).get("table")
    options = ReadOptions(table=visit.text("table") or picked, query=query)

    def work() -> str:
        name = copy_records(visit.folder, address, options)
        return _drafted(visit, stem_of(name), [name], visit.folder.shortened(str(address)))

    return visit.registry.start(work)


def from_demo(visit: Visit) -> Job:
    if (study := visit.text("study")) not in BUILT_IN:
        raise SegmentryError("unknown_demo", study=study, names=BUILT_IN)

    def work() -> str:
        announce(t("Simulating records"))
        with visit.folder.arriving(f"{study}-demo.csv") as arrival:
            write_records(study, arrival.draft)
            announce(t("Simulating records"))  # the last chance to cancel
        inputs = [arrival.name]
        recipe = Recipe(
            study=study, inputs=inputs, stamp=visit.folder.stamp(inputs), simulated=True
        )
        title = t("{study} (demo)", study=wording.studies()[study][0])
        return _started(visit, f"{study}-demo", title, recipe)

    return visit.registry.start(work)


def from_run(visit: Visit) -> Response:
    run = visit.folder.run(visit.text("run"))
    load_model(run)
    name = visit.folder.name_of(run)
    return go(_started(visit, f"{run.name}-project", run.name, Recipe(run=name)))


def _drafted(visit: Visit, title: str, inputs: list[str], origin: str = "") -> str:
    state = State(title=title, draft=Recipe(study=PROPOSE, inputs=inputs), origin=origin)
    return Project.create(visit.folder, title, state).address("data")


def _started(visit: Visit, name: str, title: str, recipe: Recipe) -> str:
    state = State(title=title, steps=[Step(recipe=recipe, title=t("Find segments"))], position=1)
    return Project.create(visit.folder, name, state).address("segments")


def enter(visit: Visit) -> Response:
    return RedirectResponse(visit.project.address("segments"), 303)


def move(visit: Visit) -> Response:
    """Undo or redo: put an earlier or a later step in force."""
    in_force(visit)
    position = min(max(visit.number("position", 1), 1), len(visit.state.steps))
    visit.project.change(visit.state.revision, lambda s: s.but(position=position, draft=None))
    screen = visit.text("screen")
    return go(visit.project.address(screen if screen.isalpha() else "segments"))


def rename(visit: Visit) -> Response:
    if not (title := visit.text("title")[:120]):
        raise SegmentryError("name_needed")
    visit.project.change(visit.state.revision, lambda state: state.but(title=title))
    return go(visit.project.address("downloads"))


def delete(visit: Visit) -> Response:
    """Remove the project's folder, and the uploads that no other project reads."""
    folder, own = visit.folder, visit.state.files
    visit.registry.put_away(visit.project)
    try:
        shutil.rmtree(visit.project.path)
        for state in all_projects(folder).values():
            # A project that can't be read might use any of them.
            own = own - state.files if state else set()
        for name in own:
            if (folder.root / name).parent == folder.root / UPLOADS:
                (folder.inside(UPLOADS) / name.rpartition("/")[2]).unlink(missing_ok=True)
    except OSError as error:
        raise folder.unwritable(error) from None
    return go("/")


ROUTES = [
    post("/new/files", from_files),
    post("/new/database", from_database),
    post("/new/demo", from_demo),
    post("/new/run", from_run),
    get("/p/{project}/", enter),
    post("/p/{project}/move", move),
    post("/p/{project}/rename", rename),
    post("/p/{project}/delete", delete),
]
