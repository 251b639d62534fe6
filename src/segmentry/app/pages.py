"""From a request to a page. Forms are sent by `static/app.js`, and answered in JSON."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from segmentry import __version__
from segmentry.app import wording
from segmentry.app.controls import section_with_controls, with_controls
from segmentry.app.jobs import Job, as_shown
from segmentry.app.projects import Project, State, digest
from segmentry.app.registry import Registry
from segmentry.app.tabs import tabs
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError, keyword_of
from segmentry.figures import Figure
from segmentry.language import Language, current, phrase, speaking
from segmentry.outputs import report

if TYPE_CHECKING:
    from segmentry.app.runner import Runner

LARGEST_FORM = 1_000_000
LANGUAGE_COOKIE = "segmentry-language"
_STATUS = {"changed_elsewhere": 409, "no_project": 404, "no_page": 404, "upload_too_large": 413}


@dataclass
class Visit:
    """One request. `form` is its query, or the fields that it posted."""

    request: Request
    form: QueryParams

    def __post_init__(self) -> None:
        self.registry: Registry = self.request.scope["registry"]
        self.folder = self.registry.folder

    @cached_property
    def project(self) -> Project:
        return Project(self.folder, self.request.path_params["project"])

    @cached_property
    def state(self) -> State:
        """A form is refused if the project has changed since its page was shown."""
        is_form = self.request.method == "POST"
        return self.project.at(self.number("revision", -1)) if is_form else self.project.state

    @cached_property
    def runner(self) -> "Runner":
        _ = self.state  # raises unless the project exists, and is as the form's page showed it
        return self.registry.runner(self.project)

    @property
    def address(self) -> str:
        query = self.request.url.query
        return self.request.scope["raw_path"].decode() + (f"?{query}" if query else "")

    def reworded(self, sentence: str) -> str:
        """One of the command's sentences, with files and options as the app's user knows them."""
        return with_controls(self.folder.shortened(sentence))

    def text(self, name: str) -> str:
        return self.form.get(name, "").strip()

    def texts(self, name: str) -> list[str]:
        return [text for item in self.form.getlist(name) if (text := item.strip())]

    def group(self, prefix: str) -> dict[str, str]:
        """The fields called `prefix.NAME`, by name."""
        named = (name for name in self.form if name.startswith(f"{prefix}."))
        return {name[len(prefix) + 1 :]: self.text(name) for name in named}

    def number(self, name: str, default: int) -> int:
        return whole_number(self.text(name)) if self.text(name) else default


Handler = Callable[[Visit], Response | Job]


def get(path: str, handler: Handler) -> Route:
    return Route(path, _endpoint(handler), methods=["GET"])


def post(path: str, handler: Handler) -> Route:
    return Route(path, _endpoint(handler), methods=["POST"])


def page(visit: Visit, template: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(render(template, visit=visit, **values), status)


def go(address: str, **more: Any) -> Response:
    """Tell the page that sent a form which page to show next."""
    return JSONResponse({"go": address, **more})


def progress(visit: Visit, job: Job, **more: Any) -> Response:
    """How a job stands, after a short wait for it to end."""
    visit.registry.watch(job).done.wait(0.4)
    if not job.done.is_set():
        return JSONResponse({"job": job.id, "step": job.step, **more})
    if job.error:
        return refusal(visit, job.error, **more)
    return go(job.address, **more) if job.address else JSONResponse({"cancelled": True, **more})


def refusal(visit: Visit, error: SegmentryError, **more: Any) -> Response:
    """An error for the form that caused it. The form keeps what was entered."""
    reply = {
        "error": render("error.html", visit=visit, error=error),
        "questions": render("questions.html", visit=visit, questions=error.questions).strip(),
        "fields": sorted(map(keyword_of, () if error.questions else error.options)),
    }
    # The page's script asks for a plain status, which keeps the browser's console clean.
    is_script = "x-segmentry" in visit.request.headers
    return JSONResponse(reply | more, 200 if is_script else _STATUS.get(error.code, 422))


def temporary_file(scratch: Scratch, path: Path) -> Response:
    """A download whose scratch folder lives until it has been sent."""
    removal = BackgroundTask(lambda: scratch.remove())  # `remove` alone would not hold `scratch`
    return FileResponse(path, filename=path.name, background=removal)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(f"app/{template}").render(**values)


def whole_number(text: str) -> int:
    try:
        return int(text[:20])
    except ValueError:
        raise SegmentryError("not_a_whole_number", value=text) from None


def locked(request: Request) -> Response:
    with speaking(language_of(request)):
        return HTMLResponse(render("locked.html"), 403)


async def not_found(scope: Scope, receive: Receive, send: Send) -> None:
    def missing(visit: Visit) -> Response:
        raise SegmentryError("no_page")

    await (await _endpoint(missing)(Request(scope, receive)))(scope, receive, send)


def language_of(request: Request) -> Language:
    """The one that the user chose, or else their browser's."""
    asked = request.query_params.get("lang") or request.cookies.get(LANGUAGE_COOKIE)
    return "zh" if (asked or request.headers.get("accept-language", "")).startswith("zh") else "en"


def _endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    def answer(visit: Visit, size: int) -> Response:
        try:
            if size > LARGEST_FORM:
                raise SegmentryError("form_too_large")
            reply = handler(visit)
            return progress(visit, reply) if isinstance(reply, Job) else reply
        except Exception as caught:
            error = as_shown(caught)
            if visit.request.method != "GET":
                return refusal(visit, error)
            return page(visit, "failed.html", _STATUS.get(error.code, 422), error=error)

    async def endpoint(request: Request) -> Response:
        body = await _body(request)
        form = request.query_params if request.method != "POST" else QueryParams(body)
        with speaking(language := language_of(request)):
            response = await run_in_threadpool(answer, Visit(request, form), len(body))
        if "lang" in request.query_params:
            response.set_cookie(LANGUAGE_COOKIE, language, max_age=365 * 86_400)
        return response

    return endpoint


async def _body(request: Request) -> bytes:
    """No more of it than shows that it is too large."""
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > LARGEST_FORM:
                break
    except ClientDisconnect:
        return b""
    return body


@cache
def _templates() -> jinja2.Environment:
    """The report's environment, with the app's templates under `app/`."""
    shared = report.templates()
    own = jinja2.PrefixLoader({"app": jinja2.FileSystemLoader(Path(__file__).parent / "templates")})
    assert shared.loader
    templates = shared.overlay(loader=jinja2.ChoiceLoader([own, shared.loader]))
    templates.globals = shared.globals | {
        "Figure": Figure,
        "language": current,
        "phrase": phrase,
        "version": __version__,
        "wording": wording,
        "json": json.dumps,
        "tabs": tabs,
        "digest": digest,
    }
    templates.filters = shared.filters | {"reworded": section_with_controls}
    return templates
