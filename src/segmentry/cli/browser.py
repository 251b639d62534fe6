"""`segmentry app`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from segmentry.cli import options as o
from segmentry.cli.running import command
from segmentry.language import t


def browser_app(
    folder: Annotated[str, Argument(metavar="FOLDER", help="Where the work is kept.")] = ".",
    port: Annotated[
        int | None,
        Option("--port", metavar="N", min=0, max=65535, help="By default 8765, if it is free."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    lang: o.Lang = None,
) -> None:
    """Open Segmentry in the browser."""

    def announce(address: str) -> None:
        echo(address)
        echo(t("Segmentry is open at this address. Press Ctrl-C here to stop it."), err=True)

    with command(lang), suppress(KeyboardInterrupt):
        from segmentry.app.server import serve

        serve(Path(folder), port, not no_browser, announce, lang)
