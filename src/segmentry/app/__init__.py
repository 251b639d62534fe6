"""Segmentry in the browser: a local web server that is a thin layer over the workspace.

`server` routes a request past the `guards` to one of the `screens`. A form becomes a `Recipe`, the
arguments of `fit` and `edit`. The project's `Runner` makes its `Outcome` as a job, records the
step, and saves the run folder behind it.
"""

import sys
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any


def app(
    folder: str | PathLike[str] = ".",
    *,
    port: int | None = None,
    no_browser: bool = False,
    lang: str | None = None,
) -> None:
    """Print the app's address, open it in the browser, and serve it until interrupted."""
    from segmentry.app.server import serve

    serve(Path(folder), port, not no_browser, lambda address: print(address, flush=True), lang)


class _Package(ModuleType):
    """Once it is imported, this package is `segmentry.app`, so calling it calls the function."""

    def __call__(self, *arguments: Any, **keywords: Any) -> None:
        app(*arguments, **keywords)


sys.modules[__name__].__class__ = _Package
