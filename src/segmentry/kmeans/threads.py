"""One pool of threads for all kernels."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_inside = threading.local()


def thread_count() -> int:
    """`SEGMENTRY_THREADS`, else `OMP_NUM_THREADS`, else the cores that this process may use."""
    asked = os.environ.get("SEGMENTRY_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    cores = getattr(os, "sched_getaffinity", None)
    return len(cores(0)) if cores else os.cpu_count() or 1


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool without its threads."""
    return ThreadPoolExecutor(threads, "segmentry")


def spread(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` for each item, on all cores, with the results in the items' order."""
    if len(items) < 2 or getattr(_inside, "busy", False) or (threads := thread_count()) < 2:
        return [work(item) for item in items]
    results: dict[int, Result] = {}
    waiting = list(reversed(range(len(items))))

    def take_turns() -> None:
        _inside.busy = True
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = work(items[index])
        finally:
            _inside.busy = False
            waiting.clear()  # after an error or Ctrl-C, the other threads stop too

    pool = _pool(os.getpid(), threads - 1)
    helpers = [pool.submit(take_turns) for _ in range(min(threads, len(items)) - 1)]
    take_turns()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(items))]
