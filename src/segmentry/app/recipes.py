"""A recipe: all that decides a segmentation, as the arguments of `fit` and of `edit`."""

import json
from collections.abc import Mapping
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

from segmentry.app.folder import Folder
from segmentry.language import current
from segmentry.questions import command_options, quoted
from segmentry.studies import BUILT_IN
from segmentry.study.loading import setting_value
from segmentry.study.settings import Settings


class Reading(Settings):
    """The keywords of `fit` that an open workspace can't change. Files are named from the folder.

    A project may come from a stranger, so there is no keyword here that names another machine.
    """

    columns: dict[str, str] = {}
    answers: dict[str, Any] = {}
    where: str | None = None
    as_of: str | None = None
    join: dict[str, str] = {}
    exclude: str | None = None
    mix: str | None = None
    labels: str | None = None
    edges: str | None = None
    panel: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    date_format: str | None = None
    decimal: str | None = None
    skip_bad_rows: bool = False
    settings: dict[str, Any] = {}

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    def keywords(self, folder: Folder) -> dict[str, Any]:
        """What is given, with each file's full path."""
        given = self.given
        for name in given.keys() & {"exclude", "labels", "edges", "panel"}:
            given[name] = folder.file(given[name])
        if self.join:
            given["join"] = {key: folder.file(name) for key, name in self.join.items()}
        return given


class Edit(Settings):
    """The keywords of one `edit`."""

    merge: list[list[int]] = []
    split: list[int] = []
    rename: dict[int, str] = {}
    action: dict[int, str] = {}
    rule: dict[str, str] = {}

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class Recipe(Settings):
    study: str = "rfm"
    """A built-in name, or a file."""
    inputs: list[str] = []
    stamp: list[tuple[int, int]] = []
    """The inputs' sizes and times, so that a file that was replaced makes another recipe."""
    run: str | None = None
    """A run folder that the command made, which stands in for the study and the inputs."""
    simulated: bool = False
    reading: Reading = Reading()
    k: int | str | None = None
    tuning: dict[str, Any] = {}
    """Settings that need no new reading, such as a feature's weight."""
    grades: str | None = None
    """A file of labels that replaces the others."""
    edits: list[Edit] = []

    @property
    def source(self) -> "Recipe":
        """The part that opens a workspace."""
        return self.but(k=None, tuning={}, grades=None, edits=[])

    @property
    def key(self) -> str:
        """Equal for equal results. Segments are named in the language of whoever looks."""
        return f"{current()} {self.model_dump_json(exclude_defaults=True)}"

    def edited(self, **keywords: Any) -> "Recipe":
        return self.but(edits=[*self.edits, Edit(**keywords)])

    def study_in(self, folder: Folder) -> str:
        return self.study if self.study in BUILT_IN else str(folder.file(self.study))

    def commands(self, output: str) -> list[str]:
        """The commands that make the same run in `output`, when typed in the app's folder."""
        runs = [*(f"{output}-step{n + 1}" for n in range(len(self.edits))), output]
        if not self.run:
            first = [command("fit", self.study, *self.inputs, **self.fit, output=runs[0])]
        elif self.k:
            first = [command("edit", self.run, k=self.k, lang=self.fit["lang"], output=runs[0])]
        else:
            first, runs[0] = [], self.run
        return first + [
            command("edit", before, **edit.given, output=after)
            for edit, (before, after) in zip(self.edits, pairwise(runs), strict=True)
        ]

    def folder(self, output: str) -> str:
        """Where the run is once `commands` have been typed."""
        return self.run if self.run and not (self.k or self.edits) else output

    @property
    def fit(self) -> dict[str, Any]:
        """The keywords of `fit`."""
        return self.reading.given | {
            "labels": self.grades or self.reading.labels,
            "settings": self.reading.settings | self.tuning,
            "k": self.k,
            "lang": None if current() == "en" else current(),
        }

    @property
    def files(self) -> set[str]:
        reading = self.reading
        beside = (reading.exclude, reading.labels, reading.edges, *reading.join.values())
        return {self.study, *self.inputs, *filter(None, beside)}


def command(name: str, /, *arguments: str, **keywords: Any) -> str:
    """A line for a shell, from the arguments of the Python function of that name."""
    settings: Mapping[str, Any] = keywords.get("settings") or {}
    keywords["settings"] = {key: setting_text(value) for key, value in settings.items()}
    options = (
        command_options({keyword: ",".join(map(str, item)) if isinstance(item, list) else item})
        for keyword, value in keywords.items()
        for item in (value if isinstance(value, list) else [value])
        if item
    )
    return " ".join(["segmentry", name, *map(quoted, arguments), *options])


def setting_text(value: Any) -> str:
    """A setting as `--set` takes it."""
    if isinstance(value, dict):
        pairs = (f"{_json(key)} = {_toml(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    is_plain = value is None or (isinstance(value, str) and setting_value(value) == value)
    return (value or "") if is_plain else _json(value)


def _toml(value: Any) -> str:
    return setting_text(value) if isinstance(value, dict) else _json(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def stem_of(name: str) -> str:
    return PurePosixPath(name).name.partition(".")[0]
