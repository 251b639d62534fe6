"""How stages tell a listener, such as the terminal, what they are doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, bool], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(step: str, always: bool = False) -> None:
    """`always` is for what must be said even when the run is short."""
    if listener := _listener.get():
        listener(step, always)
