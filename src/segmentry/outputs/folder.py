"""A run folder appears whole or not at all, and nothing but an earlier run is ever replaced."""

import atexit
import errno
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from os import PathLike
from pathlib import Path
from typing import ClassVar

import duckdb

from segmentry.engines.scratch import Scratch, abandoned, locked
from segmentry.errors import SegmentryError
from segmentry.language import current, phrase, speaking, t
from segmentry.reading.run_files import ALWAYS, CAMPAIGN_FILES, OWN_FILES, is_own

_STAGING = ".segmentry-"


class Saveable(ABC):
    """Something that a command makes, and that is saved as a folder."""

    _stem: ClassVar[str]
    """The folder's name, where none is given."""

    def __init__(self, inputs: tuple[Path, ...]) -> None:
        self._inputs, self._language = inputs, current()

    def save(
        self,
        folder: str | PathLike[str] | None = None,
        *,
        overwrite: bool = False,
        csv: bool = True,
    ) -> Path:
        """Write the folder, and return its path. A run appears whole or not at all."""
        with speaking(self._language):
            chosen = choose_folder(folder, self._stem, overwrite, self._inputs, csv)
            self._save_in(chosen, overwrite, csv)
        return chosen

    @abstractmethod
    def _save_in(self, folder: Path, overwrite: bool, csv: bool) -> None: ...


def choose_folder(
    asked: str | PathLike[str] | None,
    stem: str,
    overwrite: bool,
    inputs: Iterable[str | PathLike[str]] = (),
    csv: bool = False,
) -> Path:
    """Checked before the work starts, so that a refusal costs nothing."""
    if asked is None:
        with _writing(Path(stem)):
            return _new_folder(stem)
    folder = Path(asked).expanduser()
    with _writing(folder):
        nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
        if not nearest.is_dir():
            raise SegmentryError("output_is_file", path=nearest)
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise _unwritable(folder, t("permission is denied"))
        if nearest is folder:
            _recover(folder)
            _refuse_occupied(folder, overwrite)
            _refuse_inputs(folder, inputs)
            _refuse_strangers(folder, [*ALWAYS, *["customers.csv"] * csv])
    return folder


def _new_folder(stem: str) -> Path:
    """Made at once, so that no other run takes its name, and removed at exit if it stays empty."""
    for number in count(1):
        with suppress(FileExistsError):
            (folder := Path(stem if number == 1 else f"{stem}-{number}")).mkdir()
            break
    atexit.register(_remove_if_empty, folder.absolute())
    return folder


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def staged(folder: Path, overwrite: bool = True) -> Iterator[Path]:
    """A folder to write in, whose files take their place in `folder` only if all goes well.

    Without `overwrite`, a run is refused if another has filled its folder in the meantime.
    """
    with _writing(folder):
        target = folder.resolve()
        existed = target.is_dir()
        target.parent.mkdir(parents=True, exist_ok=True)
        # On the same disk as the target, so that putting a file in its place is one rename.
        home = target if existed else target.parent
        _recover(home)
        # On Windows, files that are moved out of a private folder stay closed to everyone else.
        staging = Scratch(home, _STAGING, private=os.name != "nt")
        with ExitStack() as stack:
            stack.callback(staging.remove)
            (draft := staging.path / "new").mkdir()
            yield draft
            try:
                if existed:
                    stack.enter_context(locked(target, _STAGING))
                else:
                    draft.rename(target)
                    return
            except OSError as error:
                if error.errno in (errno.EEXIST, errno.ENOTEMPTY):
                    raise SegmentryError("folder_in_use", path=folder) from None
                raise
            stack.callback(_undo, staging.path)
            _refuse_occupied(folder, overwrite)
            _refuse_strangers(folder, os.listdir(draft))  # noqa: PTH208
            _swap(target, staging.path)


def _swap(folder: Path, staging: Path) -> None:
    """All old files leave before a new one arrives, so two runs are never seen mixed."""
    fresh = sorted((staging / "new").iterdir(), key=lambda file: file.name == "summary.json")
    names = dict.fromkeys([*OWN_FILES, *(file.name for file in fresh)])
    stale = [name for name in names if is_own(folder, name)]
    (staging / "old").mkdir()
    for name in stale:
        (folder / name).rename(staging / "old" / name)
    (staging / "arriving").write_text("\n".join(file.name for file in fresh))
    for file in fresh:
        file.rename(folder / file.name)
    (staging / "old").rename(staging / "replaced")


def _undo(staging: Path) -> None:
    """Put the earlier run back, if a swap was cut short."""
    if not (staging / "old").exists():
        return
    folder, arriving = staging.parent, staging / "arriving"
    if arriving.exists():
        for name in arriving.read_text().split():
            is_ours = name in (*OWN_FILES, *CAMPAIGN_FILES, "records.csv")
            if is_ours and not (staging / "new" / name).exists():
                (folder / name).unlink(missing_ok=True)
        arriving.unlink()
    for file in list((staging / "old").iterdir()):
        file.rename(folder / file.name)


def _recover(folder: Path) -> None:
    for staging in abandoned(folder, _STAGING):
        _undo(staging)


def _refuse_occupied(folder: Path, overwrite: bool) -> None:
    if not overwrite and any(not entry.name.startswith(_STAGING) for entry in folder.iterdir()):
        raise SegmentryError("folder_occupied", path=folder)


def _refuse_inputs(folder: Path, inputs: Iterable[str | PathLike[str]]) -> None:
    own = {folder.resolve() / name for name in OWN_FILES}
    for path in inputs:
        if Path(path).resolve() in own and Path(path).exists():
            raise SegmentryError("output_is_input", path=path)


def _refuse_strangers(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        if os.path.lexists(folder / name) and not is_own(folder, name):
            raise SegmentryError("foreign_file", path=folder / name)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, duckdb.IOException) as error:
        why = getattr(error, "strerror", None) or str(error).splitlines()[0].rsplit(": ", 1)[-1]
        raise _unwritable(folder, phrase(why)) from None


def _unwritable(folder: Path, why: str) -> SegmentryError:
    return SegmentryError("unwritable_folder", path=folder, why=why)
