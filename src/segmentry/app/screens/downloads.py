"""Downloads: the run folder's files, the commands that repeat it, and the steps so far."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from starlette.responses import FileResponse, PlainTextResponse, Response

from segmentry.app import products
from segmentry.app.forms import in_force
from segmentry.app.pages import Visit, get, page, temporary_file
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.pipeline.export import to_sql
from segmentry.progress import announce

DIALECTS = {"duckdb": "DuckDB", "postgres": "PostgreSQL", "spark": "Spark"}
_PACKED = (".parquet", ".xlsx", ".zip")
"""Files that are compressed already."""

# A report opens as a page of no origin, so that nothing in it can reach the app.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; "
    "script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:"
)


def show(visit: Visit) -> Response:
    runner, recipe, address = visit.runner, visit.state.recipe, visit.address
    run = visit.project.saved_run(visit.state)

    def save() -> str:
        announce(t("Writing the report"))
        runner.run_folder(in_force(visit))
        return address

    job = visit.registry.watch(runner.running or runner.start(save)) if recipe and not run else None
    return page(
        visit,
        "downloads.html",
        job=job,
        run=run,
        files=products.files_in(run) if run else {},
        commands=recipe.commands(products.again(visit)) if recipe else [],
        dialects=DIALECTS,
    )


def _folder(visit: Visit) -> Path:
    """A product's folder, or the run in force: never a run that a later step has outdated."""
    name = visit.request.path_params["name"]
    if name != visit.state.run:
        return visit.project.inside(products.named(visit, name).name)
    if not (run := visit.project.saved_run(visit.state)):
        raise SegmentryError("changed_elsewhere")
    return run


def file(visit: Visit) -> Response:
    folder, name = _folder(visit), visit.request.path_params["file"]
    if name not in products.files_in(folder):
        raise SegmentryError("no_page")
    path = visit.folder.file(visit.folder.name_of(folder / name))
    if path.suffix == ".html" and visit.text("view"):
        return FileResponse(path, headers={"content-security-policy": _REPORT_POLICY})
    return FileResponse(path, filename=path.name)


def archive(visit: Visit) -> Response:
    folder, scratch = _folder(visit), Scratch()
    path = scratch.path / f"{visit.project.name}-{folder.name}.zip"
    with ZipFile(path, "w", compresslevel=1) as zipped:
        for name in products.files_in(folder):
            packing = ZIP_STORED if name.endswith(_PACKED) else ZIP_DEFLATED
            zipped.write(visit.folder.file(visit.folder.name_of(folder / name)), name, packing)
    return temporary_file(scratch, path)


def query(visit: Visit) -> Response:
    dialect = visit.request.path_params["dialect"]
    sql = to_sql(_folder(visit), dialect)
    return PlainTextResponse(sql, headers={"content-disposition": "attachment"})


ROUTES = [
    get("/p/{project}/downloads", show),
    get("/p/{project}/files/{name}.zip", archive),
    get("/p/{project}/files/{name}/{dialect}.sql", query),
    get("/p/{project}/files/{name}/{file}", file),
]
