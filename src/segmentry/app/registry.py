"""What one server holds: its folder, its open projects and its jobs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING

from segmentry.app.folder import Folder
from segmentry.app.jobs import Job
from segmentry.app.projects import Project

if TYPE_CHECKING:
    from segmentry.app.runner import Runner

MOST_OPEN = 3
"""Projects whose records stay in memory."""
_MOST_JOBS = 100


class Registry:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.jobs: dict[str, Job] = {}
        self._runners: dict[str, Runner] = {}
        self._lock = threading.Lock()
        self._workers = ThreadPoolExecutor(4)
        self._warming: Future[None] | None = None

    def warm(self) -> Future[None]:
        """Load the engines, once. No work may start before this is done."""
        with self._lock:
            self._warming = self._warming or self._workers.submit(_load_engines)
            return self._warming

    def runner(self, project: Project) -> "Runner":
        from segmentry.app.runner import Runner

        with self._lock:
            runner = self._runners.pop(project.name, None) or Runner(project)
            idle = [name for name, other in self._runners.items() if not other.running]
            for name in idle[: max(len(self._runners) + 1 - MOST_OPEN, 0)]:
                self._workers.submit(self._runners.pop(name).close)
            self._runners[project.name] = runner
            return runner

    def put_away(self, project: Project) -> None:
        with self._lock:
            runner = self._runners.pop(project.name, None)
        if runner:
            runner.close()

    def start(self, work: Callable[[], str]) -> Job:
        """Start work that belongs to no project yet."""
        job = Job(work)
        self._workers.submit(job.run)
        return job

    def watch(self, job: Job) -> Job:
        with self._lock:
            self.jobs = dict([*self.jobs.items(), (job.id, job)][-_MOST_JOBS:])
        return job

    def close(self) -> None:
        for job in self.jobs.values():
            job.cancel()
        for runner in list(self._runners.values()):
            runner.close()
        self._workers.shutdown()


def _load_engines() -> None:
    """In one thread, since two threads inside these imports can see half a module."""
    from segmentry.pipeline.warming import warming_kernels

    for name in ("app.runner", "segments.clustering", "segments.grading", "preprocessing.points"):
        import_module(f"segmentry.{name}")
    with warming_kernels(True):
        pass
