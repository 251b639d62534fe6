"""Folders that are made from the segments: comparisons, later periods, campaigns and lifts."""

from pathlib import Path

from starlette.responses import Response

from segmentry.app.folder import plain_name
from segmentry.app.pages import Visit, page
from segmentry.app.projects import Product
from segmentry.app.views import View
from segmentry.errors import SegmentryError

_ORDER = {".html": 0, ".xlsx": 1, ".csv": 2, ".parquet": 3}
"""What people open comes before what programs do."""


def place_for(visit: Visit, wanted: str) -> Path:
    """A free folder in the project."""
    name = plain_name(wanted.replace("/", "_")).replace(".", "_").replace(" ", "-")
    return visit.folder.free_name(visit.project.name, name)


def again(visit: Visit, part: str = "") -> str:
    """The folder that the shown commands write to, which is none of the app's."""
    return "-".join(filter(None, [visit.project.name, part, "again"]))


def record(visit: Visit, product: Product, view: View) -> str:
    """Add a product whose folder has been written, and return its address."""
    view.save(visit.project, product.name)
    visit.project.note(lambda state: state.but(products=[*state.products, product]))
    return visit.project.address(f"results/{product.name}")


def named(visit: Visit, name: str) -> Product:
    for product in visit.state.products:
        if product.name == name:
            return product
    raise SegmentryError("no_page")


def files_in(folder: Path) -> dict[str, int]:
    """The size of each file, by its name."""
    files = [path for path in sorted(folder.glob("[!.]*")) if path.is_file()]
    files.sort(key=lambda path: _ORDER.get(path.suffix, len(_ORDER)))
    return {path.name: path.stat().st_size for path in files}


def show(visit: Visit) -> Response:
    product = named(visit, visit.request.path_params["name"])
    return page(
        visit,
        "product.html",
        product=product,
        view=View.load(visit.project, product.name),
        files=files_in(visit.project.inside(product.name)),
    )
