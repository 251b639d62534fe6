"""Runs one project's jobs, and saves the segments in force behind them."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from segmentry.app.jobs import Job, as_shown
from segmentry.app.outcomes import Outcome, Outcomes
from segmentry.app.projects import Project, Step, digest, model_digest
from segmentry.app.recipes import Recipe
from segmentry.errors import Cancelled, SegmentryError

_PAUSE = 0.5
"""Seconds before a run is saved, since the next change often follows."""


class Runner:
    """Jobs run one at a time. A user's job interrupts evaluating and saving, which resume."""

    def __init__(self, project: Project) -> None:
        self.project, self.outcomes = project, Outcomes(project)
        self._job: Job | None = None
        """The latest that a user started."""
        self._worker, self._saver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._behind: Job | None = None
        self._saving_job: Job | None = None
        self._saving, self._queueing = threading.Lock(), threading.Lock()
        self._is_closed = False

    @property
    def running(self) -> Job | None:
        """The user's job that is under way."""
        return self._job if self._job and not self._job.done.is_set() else None

    def start(self, work: Callable[[], str]) -> Job:
        def work_then_finish() -> str:
            try:
                return work()
            finally:
                self.finish(after=job)

        job = Job(work_then_finish)
        with self._queueing:
            self._job = job
            for behind in filter(None, [self._behind, self._saving_job]):
                behind.cancel()
            self._worker.submit(job.run)
        return job

    def follow(self, revision: int, recipe: Recipe, title: str) -> None:
        """Take a step, and add it to the project only if it works. It is for use inside a job."""
        self.project.at(revision)
        step = Step(recipe=recipe, title=title, sizes=self.outcomes.make(recipe, is_new=True).sizes)
        self.project.change(revision, lambda state: state.after(step))

    def finish(self, after: Job | None = None) -> None:
        """Evaluate and save the recipe in force, unless a user's job is waiting."""
        with self._queueing:
            is_wanted = self._job is after or not self.running
            behind = self._behind
            is_going = behind and not (behind.done.is_set() or behind.is_cancelled)
            if is_wanted and not is_going and not self._is_closed:
                self._behind = Job(self._evaluate_and_save)
                self._worker.submit(self._behind.run)

    def run_folder(self, recipe: Recipe) -> Path:
        """The recipe as a saved run. It is for use inside a job."""
        project = self.project
        if not project.saved_run(project.state):
            self.outcomes.evaluated(recipe)
            self._save(self.outcomes.make(recipe))
        if (state := project.state).recipe != recipe or not (run := project.saved_run(state)):
            raise SegmentryError("changed_elsewhere")
        return run

    def close(self) -> None:
        """Stop a user's job, let the run in force be saved, and free the workspace."""
        with self._queueing:
            self._is_closed = True
        if self._job:
            self._job.cancel()
        self._worker.shutdown()
        self._saver.shutdown()
        self.outcomes.close()

    def _evaluate_and_save(self) -> str:
        if outcome := self.outcomes.at_hand(self.project.state.recipe):
            outcome.settled.clear()
            with _keeping_error(outcome):
                self.outcomes.evaluated(outcome.recipe)
                self._saving_job = saving = Job(lambda: self._save_soon(outcome, saving))
                self._saver.submit(saving.run)
        return ""

    def _save_soon(self, outcome: Outcome, job: Job) -> str:
        """In a thread of its own, since no user's job should wait for the workbook."""
        time.sleep(0 if self._is_closed else _PAUSE)
        with _keeping_error(outcome), suppress(duckdb.InterruptException):
            if not job.is_cancelled:
                self._save(outcome)
        outcome.settled.set()
        return ""

    def _save(self, outcome: Outcome) -> None:
        """Write an evaluated outcome as the run folder, if it is in force and not there yet."""
        with self._saving:
            project, state = self.project, self.project.state
            if not outcome.result or state.recipe != outcome.recipe or project.saved_run(state):
                return
            run = project.inside(state.run)
            if run.exists() and model_digest(run) not in state.saved:
                # Someone changed it by hand or with the command, so it stays theirs.
                run = project.folder.free_name(project.name, "run")
            # Both are noted first, since a kill may leave either. Neither counts as saved yet.
            model = digest(outcome.result.model.to_json())
            either = {model_digest(run): "", model: ""}
            project.note(lambda state: state.but(run=run.name, saved=either))
            outcome.result.save(run, overwrite=True)
            project.note(lambda state: state.but(saved={model: digest(outcome.recipe.key)}))


@contextmanager
def _keeping_error(outcome: Outcome) -> Iterator[None]:
    """Nobody watches the work that goes on behind, so the next page shows its error."""
    try:
        yield
    except Cancelled:
        raise
    except Exception as error:
        outcome.error = as_shown(error)
        outcome.evaluated.set()
        outcome.settled.set()
