"""From a project's recipes to their segments, on one open workspace."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from segmentry.app.projects import Project
from segmentry.app.recipes import Recipe
from segmentry.app.views import early_overview
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.evaluation.findings import Findings
from segmentry.language import current
from segmentry.outputs.result import Result
from segmentry.pipeline.reopening import SavedWorkspace
from segmentry.pipeline.workspace import Workspace
from segmentry.report.overview import Overview
from segmentry.segments.segmentation import Segmentation

KEPT = 6
"""Segmentations that stay in memory, so that undo is at once."""
_NOT_READ = shutil.ignore_patterns("*.html", "*.xlsx", "customers.csv", ".*")
"""The large files of a run that a workspace on it has no use for."""


@dataclass(eq=False)
class Outcome:
    """What a recipe gave. The segments come first, and the rest follows behind."""

    recipe: Recipe
    workspace: Workspace
    segmentation: Segmentation
    overview: Overview
    findings: Findings | None = None
    result: Result | None = None
    error: SegmentryError | None = None
    """Why it could not be evaluated or saved."""
    evaluated: threading.Event = field(default_factory=threading.Event)
    settled: threading.Event = field(default_factory=threading.Event)
    """Set while no attempt to save it is under way."""

    @property
    def sizes(self) -> list[int]:
        return [own.customers for _, own in sorted(self.segmentation.profiles.segments.items())]

    def evaluate(self) -> Findings:
        self.findings = self.findings or self.workspace.evaluate(self.segmentation)
        return self.findings


class Outcomes:
    """A project's latest outcomes. Only `at_hand` may be called outside the project's jobs."""

    def __init__(self, project: Project) -> None:
        self._project, self._folder = project, project.folder
        self._kept: dict[str, Outcome] = {}
        self._workspace: Workspace | None = None
        self._source = ""
        """The key of the recipe that opened the workspace. Empty if that is on the saved run."""
        self._copy: Scratch | None = None

    def at_hand(self, recipe: Recipe | None) -> Outcome | None:
        return self._kept.get(recipe.key) if recipe else None

    def make(self, recipe: Recipe, is_new: bool = False) -> Outcome:
        """Follow a recipe from the nearest result at hand.

        The step in force must give the segments that it gave before, since edits name them by id,
        unless it is being taken anew.
        """
        state = self._project.state
        step = state.step if state.recipe == recipe else None
        outcome = self.at_hand(recipe)
        if not outcome and step and (run := self._project.saved_run(state)):
            with suppress(SegmentryError):  # the records can replace a damaged run
                outcome = self._reopened(recipe, run)
        if not outcome:
            outcome = self._edited(recipe) if recipe.edits else self.clustered(recipe)
        if step and step.sizes != outcome.sizes:
            if step.sizes and not is_new:
                raise SegmentryError("step_not_repeated")
            self._project.note(lambda state: state.with_sizes(recipe, outcome.sizes))
        others = [item for item in self._kept.items() if item[1] is not outcome]
        self._kept = dict([*others, (recipe.key, outcome)][-KEPT:])
        return outcome

    def clustered(self, recipe: Recipe) -> Outcome:
        """Follow a recipe without edits from its source. The outcome is not kept."""
        source = recipe.source.key
        workspace = (self._workspace if source == self._source else None) or self._opened(recipe)
        with self._using(workspace, source):
            if isinstance(workspace, SavedWorkspace) and not recipe.k:
                return _outcome(recipe, workspace, workspace.saved())
            labels = self._folder.file(recipe.grades) if recipe.grades else None
            clusters = workspace.cluster(recipe.k, labels, recipe.tuning)
            return _outcome(recipe, workspace, workspace.describe(clusters))

    def evaluated(self, recipe: Recipe) -> Result:
        """The recipe's whole result."""
        outcome = self.make(recipe)
        if not outcome.result:
            with (workspace := outcome.workspace).working():
                outcome.result = workspace.result(outcome.segmentation, outcome.evaluate())
            outcome.overview, outcome.error = outcome.result.overview, None
            outcome.evaluated.set()
        return outcome.result

    def close(self) -> None:
        if self._workspace:
            self._workspace.close()

    def _reopened(self, recipe: Recipe, run: Path) -> Outcome:
        """The very segments that were saved, whatever has become of the records since."""
        # The next step overwrites the run, so the workspace needs a copy.
        copy, checked = Scratch(), self._folder.run(self._folder.name_of(run))
        shutil.copytree(checked, copy.path / "run", ignore=_NOT_READ)
        workspace = SavedWorkspace(copy.path / "run", lang=current())
        with self._using(workspace, ""):
            outcome = _outcome(recipe, workspace, workspace.saved())
        self._copy = copy
        return outcome

    def _edited(self, recipe: Recipe) -> Outcome:
        earlier = self.make(recipe.but(edits=recipe.edits[:-1]))
        with (workspace := earlier.workspace).working():
            made = workspace.edit(earlier.segmentation, **recipe.edits[-1].given)
            return _outcome(recipe, workspace, made)

    def _opened(self, recipe: Recipe) -> Workspace:
        if recipe.run:
            return SavedWorkspace(self._folder.run(recipe.run), lang=current())
        return Workspace(
            recipe.study_in(self._folder),
            [self._folder.file(name) for name in recipe.inputs],
            lang=current(),
            simulated=recipe.simulated,
            **recipe.reading.keywords(self._folder),
        )

    @contextmanager
    def _using(self, workspace: Workspace, source: str) -> Iterator[None]:
        """A new workspace replaces the open one, and its outcomes, only once it has worked."""
        earlier = self._workspace
        try:
            with workspace.working():
                yield
            if workspace is not earlier:
                self._workspace, self._source, self._kept = workspace, source, {}
        finally:
            for unused in filter(None, {earlier, workspace} - {self._workspace}):
                unused.close()


def _outcome(recipe: Recipe, workspace: Workspace, made: Segmentation) -> Outcome:
    seen = early_overview(workspace.session.engine, made, recipe.simulated)
    return Outcome(recipe, workspace, made, seen)
