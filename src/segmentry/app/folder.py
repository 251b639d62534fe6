"""The app's folder. Every path that comes from a browser or a project passes through here."""

import filecmp
import os
import re
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice, takewhile
from pathlib import Path
from shutil import disk_usage

from anyio import wrap_file

from segmentry.databases.address import address_of
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.language import phrase

LARGEST_UPLOAD = 50 * 10**9
UPLOADS = "segmentry-uploads"
"""Deleting a project deletes files from it, so it has a name that no folder of a user's has."""
PROJECT_FILE = "project.json"

_DATA_FILE = re.compile(
    r"(?i)[^.~].*\.((csv|tsv|txt|asc|dat)(\.gz)?|parquet|xls[xmb]?|ods|zip|db|sqlite3?|duckdb)"
)
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_MOST_FOLDERS, _MOST_LISTED, _DEEPEST = 300, 200, 2


_naming = threading.Lock()


@dataclass
class Arrival:
    draft: Path
    """Where to write it."""
    name: str = ""
    """What it is called, once it is whole."""


@dataclass(frozen=True)
class Folder:
    root: Path
    """Absolute, with links resolved."""

    def inside(self, name: str) -> Path:
        """The place that a relative name stands for. Neither `..` nor a link leads out."""
        try:
            path = (self.root / name).resolve()
        except (OSError, ValueError, RuntimeError):
            raise SegmentryError("outside_app_folder", path=name) from None
        if self.root not in path.parents:
            raise SegmentryError("outside_app_folder", path=name)
        return path

    def file(self, name: str) -> Path:
        """An existing file, so that the reader takes its name for no pattern or address.

        It is no database, since a view in one could read other files.
        """
        if address_of(path := self.database(name)):
            raise SegmentryError("database_as_file", path=name)
        return path

    def database(self, name: str) -> Path:
        """An existing file of any kind."""
        if not os.path.isfile(path := self.inside(name)):  # noqa: PTH113 (a name may be too long)
            raise SegmentryError("no_file", path=name)
        return path

    def run(self, name: str) -> Path:
        """A folder that the command wrote, none of whose files is a link that leads out."""
        path = self.root if name == "." else self.inside(name)
        if not os.path.isdir(path):  # noqa: PTH112
            raise SegmentryError("no_file", path=name)
        for file in path.iterdir():
            self.inside(self.name_of(file))
        return path

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def stamp(self, names: list[str]) -> list[tuple[int, int]]:
        """Each file's size and second of last change, which tell if it has been replaced."""
        found = (self.database(name).stat() for name in names)
        return [(file.st_size, int(file.st_mtime)) for file in found]

    def shortened(self, text: str) -> str:
        """A message with its files named as the user knows them."""
        for folder in (self.root / UPLOADS, self.root):
            text = text.replace(f"{folder}{os.sep}", "")
        return text

    def free_name(self, parent: str, wanted: str) -> Path:
        """A place in `parent` that nothing has yet, with a harmless form of the wanted name."""
        return next(path for path in self._numbered(parent, wanted) if not os.path.lexists(path))

    def _numbered(self, parent: str, wanted: str) -> Iterator[Path]:
        stem, dot, ending = plain_name(wanted).partition(".")
        home = self.inside(parent) if parent else self.root
        return (home / f"{stem}{f'-{n}' if n > 1 else ''}{dot}{ending}" for n in count(1))

    def check_room(self, name: str, size: int) -> None:
        _refuse_large(name, size)
        if size > disk_usage(self.root).free:
            raise SegmentryError("no_room_for_upload", name=name)

    async def receive(self, name: str, size: int, chunks: AsyncIterator[bytes]) -> str:
        """Stream an upload to disk, and return its name."""
        self.check_room(name, size)
        with self.arriving(name) as arrival:
            async with wrap_file(arrival.draft.open("wb")) as file:
                received = 0
                async for chunk in chunks:
                    _refuse_large(name, received := received + len(chunk))
                    await file.write(chunk)
        return arrival.name

    @contextmanager
    def arriving(self, wanted: str) -> Iterator[Arrival]:
        """A file for the uploads. It appears whole or not at all, and replaces nothing.

        One that is there already, under the same name and with the same bytes, is not kept twice.
        """
        try:
            (home := self.inside(UPLOADS)).mkdir(exist_ok=True)
            staging = Scratch(home, ".arriving-")
            try:
                yield (arrival := Arrival(staging.path / "file"))
                arrival.name = self.name_of(self._admit(arrival.draft, wanted))
            finally:
                staging.remove()
        except OSError as error:
            raise self.unwritable(error) from None

    def _admit(self, draft: Path, wanted: str) -> Path:
        for path in takewhile(os.path.lexists, self._numbered(UPLOADS, wanted)):
            if not path.is_symlink() and filecmp.cmp(draft, path, shallow=False):
                return path
        with _naming:
            return draft.rename(self.free_name(UPLOADS, wanted))

    def unwritable(self, error: OSError) -> SegmentryError:
        return SegmentryError("app_folder_failed", path=self.root, why=phrase(error.strerror or ""))

    def runs(self) -> list[Path]:
        """The run folders here, but for those that are part of a project."""
        return [folder for folder, files in self._walk() if _is_run(files)]

    def data_files(self) -> list[str]:
        found = (
            self.name_of(folder / name)
            for folder, files in self._walk()
            for name in sorted(files)
            if _DATA_FILE.fullmatch(name) and not _is_run(files)
        )
        return list(islice(found, _MOST_LISTED))

    def _walk(self) -> Iterator[tuple[Path, list[str]]]:
        """Bounded, since the folder may be someone's whole home."""
        for place, folders, files in islice(os.walk(self.root), _MOST_FOLDERS):
            folder = Path(place)
            is_project = PROJECT_FILE in files and folder != self.root
            is_last = is_project or len(folder.relative_to(self.root).parts) >= _DEEPEST
            folders[:] = [] if is_last else sorted(f for f in folders if not f.startswith("."))
            if not is_project:
                yield folder, [name for name in files if not (folder / name).is_symlink()]


def plain_name(name: str) -> str:
    """The last part of a name, without what a file system or a shell would read something into."""
    text = re.sub(r"[^\w.()（） -]+", "_", re.split(r"[/\\]", name)[-1]).strip(". -")
    text = text if len(text) <= 70 else f"{text[:50]}_{text[-15:]}"
    return f"_{text}" if _WINDOWS_DEVICE.match(text) else text or "data"


def _is_run(files: list[str]) -> bool:
    return {"model.json", "summary.json"} <= set(files)


def _refuse_large(name: str, size: int) -> None:
    if size > LARGEST_UPLOAD:
        raise SegmentryError("upload_too_large", name=name, limit=LARGEST_UPLOAD // 10**9)
