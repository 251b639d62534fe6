"""Ctrl-C and SIGTERM in the middle of a query."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import duckdb


@contextmanager
def interrupting(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """A signal whose handler raises also stops the query, and its exception is the one seen.

    By itself DuckDB waits until its other threads have finished their scan, and then raises a
    RuntimeError in place of the KeyboardInterrupt.
    """
    raised: list[BaseException] = []

    def handle(handler: Callable[..., Any], *given: Any) -> None:
        try:
            handler(*given)
        except BaseException as error:
            raised.append(error)
            connection.interrupt()
            raise

    with keeping_handlers() as handlers:
        for number, handler in handlers.items():
            if callable(handler):
                signal.signal(number, partial(handle, handler))
        try:
            yield
        except Exception:
            if raised:
                raise raised[-1] from None
            raise


@contextmanager
def keeping_handlers() -> Iterator[dict[int, Any]]:
    """The handlers that may be replaced inside the block. They are put back after it."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    # None stands for a handler from outside Python, which could not be put back.
    handlers = {int(n): found for n in numbers if (found := signal.getsignal(n)) is not None}
    try:
        yield handlers
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
