"""The first screen, and what every screen needs: static files, uploads and jobs."""

from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from segmentry.app.folder import LARGEST_UPLOAD
from segmentry.app.jobs import Job
from segmentry.app.pages import Visit, get, language_of, page, post, refusal
from segmentry.app.projects import all_projects
from segmentry.errors import SegmentryError
from segmentry.language import speaking
from segmentry.outputs.report import TEMPLATES, plotly_script

_STATIC = {
    path.name: path
    for path in [
        *(Path(__file__).parents[1] / "static").iterdir(),
        *(TEMPLATES / name for name in ("blocks.css", "charts.js")),
        plotly_script(),
    ]
}
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Windows' registry often calls a script plain text, which a browser then refuses to run."""


def home(visit: Visit) -> Response:
    folder, projects = visit.folder, all_projects(visit.folder)
    states = [state for state in projects.values() if state]
    opened = {state.latest.run for state in states}
    used = set().union(*(state.files for state in states))
    return page(
        visit,
        "home.html",
        projects=projects,
        runs=[name for name in map(folder.name_of, folder.runs()) if name not in opened],
        files=sorted(folder.data_files(), key=used.__contains__),
        largest=LARGEST_UPLOAD,
    )


def static(visit: Visit) -> Response:
    if not (path := _STATIC.get(visit.request.path_params["name"])):
        raise SegmentryError("no_page")
    headers = {"cache-control": "private, max-age=86400"}
    return FileResponse(path, media_type=_TYPES[path.suffix], headers=headers)


def warm(visit: Visit) -> Response:
    """A page asks for this once it has been drawn, so that loading the engines can't delay it."""
    visit.registry.warm()
    return JSONResponse({})


async def upload(request: Request) -> Response:
    visit = Visit(request, request.query_params)
    size = int(request.headers.get("content-length", 0))
    with speaking(language_of(request)):
        try:
            name = await visit.folder.receive(visit.text("name"), size, request.stream())
        except SegmentryError as error:
            return refusal(visit, error)
        except ClientDisconnect:
            return Response(status_code=400)
    return JSONResponse({"file": name})


def room(visit: Visit) -> Response:
    """A browser hears no refusal until it has sent the whole file, so it asks first."""
    visit.folder.check_room(visit.text("name"), visit.number("size", 0))
    return JSONResponse({})


def watch(visit: Visit) -> Job:
    if not (job := visit.registry.jobs.get(visit.request.path_params["job"])):
        raise SegmentryError("job_lost")
    return job


def cancel(visit: Visit) -> Job:
    (job := watch(visit)).cancel()
    return job


ROUTES = [
    get("/", home),
    get("/static/{name}", static),
    post("/warm", warm),
    Route("/uploads", upload, methods=["PUT"]),
    post("/uploads/room", room),
    post("/jobs/{job}", watch),
    post("/jobs/{job}/cancel", cancel),
]
