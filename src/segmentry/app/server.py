"""The server. Its first page needs none of the engines, which load behind it."""

import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from pathlib import Path

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from segmentry.app import pages
from segmentry.app.folder import Folder
from segmentry.app.guards import Guard
from segmentry.app.registry import Registry
from segmentry.app.screens import home
from segmentry.errors import SegmentryError
from segmentry.language import phrase

SCREENS = (
    "projects", "data", "segments", "customers", "grading", "weights", "mapping", "routes",
    "comparing", "later", "campaigns", "downloads",
)  # fmt: skip
USUAL_PORT = 8765
_SWITCH_SECONDS = 0.0005
"""While a run is being saved, each of a user's many short queries waits this long for the GIL."""
_WARM_AFTER = 1.5
"""Seconds. By then a browser has its first page, or none is coming."""


def serve(
    folder: Path,
    port: int | None,
    browser: bool,
    ready: Callable[[str], None],
    language: str | None = None,
) -> None:
    """Run the app until it is interrupted. `ready` is given its address, token included.

    With no `language`, it speaks the browser's.
    """
    registry = Registry(_opened(folder))
    with _listening(port) as listener:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(32)
        config = uvicorn.Config(
            Guard(_application(registry), port, token, pages.locked),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        address = f"http://127.0.0.1:{port}/?{f'lang={language}&' if language else ''}token={token}"
        ready(address)
        usual_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        (warming := threading.Timer(_WARM_AFTER, registry.warm)).start()
        # In a thread of its own, since a notebook's main thread has an event loop already.
        server, thread = uvicorn.Server(config), ThreadPoolExecutor(1)
        serving = thread.submit(server.run, [listener])
        try:
            while not wait([serving], timeout=0.5).done:  # Windows can't interrupt an endless wait
                pass
            serving.result()
        finally:
            server.should_exit = True
            warming.cancel()
            registry.close()
            thread.shutdown()
            sys.setswitchinterval(usual_interval)


def _application(registry: Registry) -> ASGIApp:
    @cache
    def screens() -> Router:
        registry.warm().result()
        modules = [import_module(f"segmentry.app.screens.{name}") for name in SCREENS]
        routes = [route for module in modules for route in module.ROUTES]
        return Router(routes, default=pages.not_found)

    async def later(scope: Scope, receive: Receive, send: Send) -> None:
        is_screen = scope["path"].startswith(("/p/", "/new/"))
        await (await run_in_threadpool(screens) if is_screen else pages.not_found)(
            scope, receive, send
        )

    first = Router(home.ROUTES, default=later, redirect_slashes=False)

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        await first({**scope, "registry": registry}, receive, send)

    return application


def _opened(path: Path) -> Folder:
    try:
        path.expanduser().mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise SegmentryError("app_folder_is_file", path=path) from None
    except OSError as error:
        raise Folder(path).unwritable(error) from None
    return Folder(path.expanduser().resolve())


def _listening(port: int | None) -> socket.socket:
    """On loopback only. With no port named, the usual one if it is free, or else any."""
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        raise SegmentryError("port_taken", port=port, why=phrase(error.strerror or "")) from None
    # Otherwise a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
