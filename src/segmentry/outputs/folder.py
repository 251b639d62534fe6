"""A run folder appears whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from os import PathLike
from pathlib import Path

from segmentry.errors import SegmentryError
from segmentry.language import t

OWN_FILES = (
    "report.html",
    "customers.parquet",
    "customers.csv",
    "segments.xlsx",
    "summary.json",
    "model.json",
    "bad_rows.csv",
    "history.parquet",
    "history.csv",
)


def choose_folder(asked: str | PathLike[str] | None, stem: str, overwrite: bool) -> Path:
    """Checked before the work starts, so that a refusal costs nothing."""
    if asked is None:
        names = (Path(stem if number == 1 else f"{stem}-{number}") for number in count(1))
        return next(name for name in names if not name.exists())
    folder = Path(asked)
    if folder.exists() and not folder.is_dir():
        raise SegmentryError(t("{path} is a file. Give -o the name of a folder.", path=folder))
    if folder.is_dir() and any(folder.iterdir()) and not overwrite:
        raise SegmentryError(
            t(
                "The folder {path} already holds files. Choose another, or pass --overwrite to "
                "replace Segmentry's own files there.",
                path=folder,
            )
        )
    return folder


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A folder to write in, which takes the place of `folder` only if all goes well."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    private = Path(tempfile.mkdtemp(prefix=".segmentry-", dir=folder.parent))
    try:
        (draft := private / "run").mkdir()
        yield draft
        if not folder.exists():
            draft.rename(folder)
            return
        for name in OWN_FILES:
            if not (draft / name).exists():
                (folder / name).unlink(missing_ok=True)
        for file in list(draft.iterdir()):
            file.replace(folder / file.name)
    finally:
        shutil.rmtree(private, ignore_errors=True)
