"""A project is a folder: `project.json`, which lists the steps taken, and the runs they gave.

Every later release must open it. A field that has its default is not written, so no default may
change, and a new field needs one that means the old behaviour.
"""

import csv
import io
import json
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

from pydantic import model_validator

from segmentry.app.folder import PROJECT_FILE, Folder, plain_name
from segmentry.app.recipes import Recipe
from segmentry.errors import SegmentryError
from segmentry.study.settings import Settings

FORMAT_VERSION = 1
MOST_STEPS = 200

_writing = threading.Lock()

Stored = TypeVar("Stored")


class Step(Settings):
    recipe: Recipe
    title: str
    """What was done, in the words of that moment."""
    sizes: list[int] = []
    """Of the segments that it gave. They tell whether repeating it gives the same ones."""


class Product(Settings):
    """A folder that was made from the segments, or from a campaign."""

    kind: Literal["compare", "score", "track", "campaign", "lift"]
    name: str
    """Of its folder, inside the project's."""
    title: str
    commands: list[str]
    files: list[str] = []
    """Those that it read."""
    parent: str | None = None
    """The campaign that a lift measures."""
    counts: list[int] = []
    """The numbers of segments in a comparison."""


class State(Settings):
    """The contents of `project.json`."""

    title: str
    revision: int = 0
    """Rises with every change, so that a page that shows an earlier one can't overwrite it."""
    draft: Recipe | None = None
    """What the data screen holds, until segments are found from it."""
    answered: dict[str, str] = {}
    """Each answer's question and choice, in the words of that moment."""
    origin: str = ""
    """The database that the records were copied from, without its password."""
    steps: list[Step] = []
    position: int = 0
    """How many of the steps are in force. The rest were undone."""
    run: str = "run"
    """The run folder, inside the project's."""
    saved: dict[str, str] = {}
    """For the digest of each `model.json` that the app may have left there, that of its recipe."""
    products: list[Product] = []

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if not 0 <= self.position <= len(self.steps) or not (self.position or self.draft):
            raise ValueError("no such step")
        return self

    @property
    def step(self) -> Step | None:
        """The one in force."""
        return self.steps[self.position - 1] if self.position else None

    @property
    def recipe(self) -> Recipe | None:
        return self.step.recipe if self.step else None

    @property
    def latest(self) -> Recipe:
        """The draft, or else the recipe in force."""
        return self.draft or self.steps[self.position - 1].recipe

    @property
    def files(self) -> set[str]:
        recipes = [self.latest, *(step.recipe for step in self.steps)]
        return set().union(*(r.files for r in recipes), *(p.files for p in self.products))

    def after(self, step: Step) -> "State":
        if step.recipe == self.recipe:
            return self.but(draft=None)
        steps = [*self.steps[: self.position], step][-MOST_STEPS:]
        return self.but(steps=steps, position=len(steps), draft=None)

    def with_sizes(self, recipe: Recipe, sizes: list[int]) -> "State":
        steps = (step.but(sizes=sizes) if step.recipe == recipe else step for step in self.steps)
        return self.but(steps=list(steps))


class Project:
    """Its state is read from disk each time, so two servers on one folder see each other's work."""

    def __init__(self, folder: Folder, name: str) -> None:
        self.folder, self.name, self.path = folder, name, folder.inside(name)

    @classmethod
    def create(cls, folder: Folder, name: str, state: State) -> Self:
        try:
            with _writing:
                wanted = plain_name(name.replace(".", "_"))
                (path := folder.free_name("", wanted)).mkdir()
                project = cls(folder, path.name)
                number = path.name.removeprefix(wanted)  # tells two of one title apart
                project._write(state.but(title=state.title + number))
        except OSError as error:
            raise folder.unwritable(error) from None
        return project

    @property
    def state(self) -> State:
        path = self.inside(PROJECT_FILE)
        if not path.is_file():
            raise SegmentryError("no_project", name=self.name)
        return load_stored(path, State.model_validate)

    @property
    def changed(self) -> datetime:
        return datetime.fromtimestamp((self.path / PROJECT_FILE).stat().st_mtime)

    def address(self, screen: str = "") -> str:
        return f"/p/{quote(self.name, safe='')}/{screen}"

    def inside(self, name: str) -> Path:
        return self.folder.inside(f"{self.name}/{name}")

    def saved_run(self, state: State) -> Path | None:
        """The run folder, if it holds the recipe in force."""
        run = self.inside(state.run)
        holds = state.saved.get(model_digest(run))
        return run if state.recipe and holds == digest(state.recipe.key) else None

    def at(self, revision: int) -> State:
        """The state, provided that it is still the one that a page showed."""
        if (state := self.state).revision != revision:
            raise SegmentryError("changed_elsewhere")
        return state

    def change(self, revision: int, change: Callable[[State], State]) -> State:
        """Make a user's change to the revision that they were looking at."""
        with _writing:
            return self._write(change(self.at(revision)).but(revision=revision + 1))

    def note(self, change: Callable[[State], State]) -> State:
        """Record something that overwrites nobody's work, such as a finished product."""
        with _writing:
            return self._write(change(self.state))

    def keep(self, stem: str, rows: Iterable[Iterable[str]]) -> str:
        """Save a small CSV file under a name that follows from its text, and return the name."""
        csv.writer(buffer := io.StringIO()).writerows(rows)
        text = buffer.getvalue()
        path = self.inside(f"{stem}-{digest(text)[:8]}.csv")
        self._replace(path, text)
        return self.folder.name_of(path)

    def store(self, name: str, fields: dict[str, Any]) -> None:
        """Write one of the app's own JSON files, with its format version."""
        versioned = {"format_version": FORMAT_VERSION, **fields}
        self._replace(self.inside(name), json.dumps(versioned, ensure_ascii=False))

    def _write(self, state: State) -> State:
        self.store(PROJECT_FILE, state.model_dump(mode="json", exclude_defaults=True))
        return state

    def _replace(self, path: Path, text: str) -> None:
        """Whole or not at all, even through a kill or a power cut."""
        draft = self.inside(f".{path.name}.new")
        try:
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError as error:
            raise self.folder.unwritable(error) from None


def load_stored(path: Path, validate: Callable[[Any], Stored]) -> Stored:
    """Read a file that `Project.store` wrote."""
    try:
        fields = json.loads(path.read_bytes())
        if not (is_later := fields.pop("format_version") > FORMAT_VERSION):
            return validate(fields)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        is_later = False
    raise SegmentryError("later_project" if is_later else "damaged_project", path=path)


def all_projects(folder: Folder) -> dict[Project, State | None]:
    """The latest first, with no state for one that can't be read.

    Other programs have a `project.json` too, and theirs are passed over.
    """
    found: dict[Project, State | None] = {}
    for path in folder.root.glob(f"*/{PROJECT_FILE}"):
        with suppress(SegmentryError, OSError):
            project = Project(folder, path.parent.name)
            if path.is_file() and b'"format_version"' in project.inside(PROJECT_FILE).read_bytes():
                found[project] = None
                found[project] = project.state
    return dict(sorted(found.items(), key=lambda item: item[0].changed, reverse=True))


def model_digest(run: Path) -> str:
    path = run / "model.json"
    return digest(path.read_text("utf-8", "replace")) if path.is_file() else ""


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
