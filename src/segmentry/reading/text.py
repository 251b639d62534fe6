"""From a file's bytes to its lines."""

import codecs
import gzip
import io
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from segmentry.engines.scratch import temporary_file
from segmentry.errors import SegmentryError
from segmentry.reading.limits import LONGEST_LINE

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
"""Those that are detected. With Big5 among them, half of the GB18030 exports are taken for it."""
UNDECODABLE = "\uffff"
"""Stands for bytes that are not text in the file's encoding. Unicode keeps it for such uses."""
LINE_END = "\ufffe"
"""Stands for a line feed in the text of a broken line, so that it stays on one line."""

_SEARCHED = 4_000_000
_BLOCK = 1 << 18
_MARKING = "segmentry"

codecs.register_error(_MARKING, lambda error: (UNDECODABLE, error.end))


@dataclass(frozen=True)
class TextFile:
    name: str
    path: Path
    """In UTF-8: the file itself, or else a copy."""
    encoding: str
    """That of the file itself."""
    has_undecodable: bool = False
    """Known only of a copy."""

    @classmethod
    def at(
        cls, name: str, path: Path, encoding: str | None, scratch: Path, legacy: str | None = None
    ) -> "TextFile":
        """`legacy` is the encoding of an earlier run, for a file that is not Unicode."""
        path = _unpacked(name, path, scratch) if _is_gzip(path) else path
        if not encoding:
            with path.open("rb") as head:
                encoding = detect_encoding(head.read(_SEARCHED))
            encoding = legacy if legacy and not encoding.startswith("utf") else encoding
        file = cls(name, path, _codec(encoding))
        return file if file.is_utf8 else file._transcoded(scratch)

    @property
    def is_utf8(self) -> bool:
        return self.encoding in ("utf-8", "utf-8-sig")

    def lines(self) -> Generator[tuple[int, str], None, None]:
        """Numbered from 1. Every line ending becomes a line feed."""
        number = 1
        with closing(self.blocks()) as blocks:
            for block in blocks:
                yield from self.numbered(block, number)
                number += block.count("\n")

    def blocks(self, skip: int = 0) -> Generator[str, None, None]:
        """Whole lines, many at a time, after the first `skip`. An endless line is cut."""
        with self.path.open(encoding="utf-8-sig", errors=_MARKING) as text:
            for _ in range(skip):
                text.readline()
            while block := text.read(_BLOCK):
                yield block + text.readline(LONGEST_LINE + 1)

    def numbered(self, block: str, first: int) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(io.StringIO(block, newline="\n"), first):
            if len(line) > LONGEST_LINE:
                raise SegmentryError(
                    "line_too_long", line=number, file=self.name, limit=LONGEST_LINE
                )
            yield number, line if number > 1 else line.lstrip("\ufeff")

    def endings(self, lines: int) -> set[str]:
        """The ways in which so many first lines end."""
        with self.path.open(encoding="utf-8", errors=_MARKING, newline="") as text:
            return {line[len(line.rstrip("\r\n")) :] for line in islice(text, lines)}

    def _transcoded(self, scratch: Path) -> "TextFile":
        has_undecodable = False
        with (
            self.path.open(encoding=self.encoding, errors=_MARKING) as text,
            temporary_file(scratch) as copy,
        ):
            try:
                while block := text.read(_BLOCK):
                    copy.write(block.encode())
                    has_undecodable = has_undecodable or UNDECODABLE in block
            except UnicodeError:  # UTF-16 with no byte-order mark
                raise SegmentryError("not_text", file=self.name) from None
        return replace(self, path=Path(copy.name), has_undecodable=has_undecodable)


@contextmanager
def unpacking(name: str, path: Path) -> Iterator[io.BufferedIOBase]:
    """A file's bytes, which may be gzipped."""
    try:
        with gzip.open(path) if _is_gzip(path) else path.open("rb") as stream:
            yield stream
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise damaged(name) from None


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _unpacked(name: str, path: Path, scratch: Path) -> Path:
    with unpacking(name, path) as packed, temporary_file(scratch) as copy:
        while block := packed.read(4 * LONGEST_LINE + 4):
            copy.write(block)
            if b"\n" not in block and b"\r" not in block:
                break  # this much of an endless line is enough to refuse it
    return Path(copy.name)


def damaged(name: str) -> SegmentryError:
    return SegmentryError("damaged_file", file=name)


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise SegmentryError("unknown_encoding", encoding=encoding) from None
    return codecs.lookup(encoding).name


def detect_encoding(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=_SEARCHED, include_encodings=ENCODINGS, compat_names=False
    )["encoding"]
    return found if found and found != "ascii" else "utf-8"
