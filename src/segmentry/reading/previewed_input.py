"""An input that is open: some rows can be looked at before its columns are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from segmentry.databases.address import address_of
from segmentry.engines.places import is_remote
from segmentry.engines.protocol import Engine
from segmentry.engines.session import Session
from segmentry.reading import adopted, reader
from segmentry.reading.filling_down import FillDown, filled_down
from segmentry.reading.inputs import files_of, format_of, opening
from segmentry.reading.opening import Opened, open_sources
from segmentry.reading.preview import Preview, preview_rows
from segmentry.reading.request import ReadOptions, Records, Request
from segmentry.reading.sampling import sample_runs
from segmentry.reading.source import Source
from segmentry.reading.text import unpacking

HEAD_ROWS, HEAD_FILES, HEAD_BYTES = 100_000, 12, 4_000_000
"""How much of an input makes its head."""


@dataclass(frozen=True)
class Input:
    session: Session
    data: Any
    opened: Opened | None
    """None for what only the cluster can read."""
    preview: Preview
    join: Callable[[Records], Records] | None = None
    """Adds the columns of other tables, on the engine that runs the study."""

    @property
    def engine(self) -> Engine:
        """The engine on which `read` leaves the records."""
        return self.session.local if self.opened and not self.join else self.session.engine

    def read(self, request: Request, options: ReadOptions) -> Records:
        if self.opened:
            records = reader.read_opened(self.session, self.opened, request, options)
        else:
            from segmentry.reading.remote.records import read

            records = read(self.session, self.data, request, options)
        return self.join(self._adopted(records)) if self.join else records

    def for_study(self, records: Records) -> Records:
        """The records on the engine that runs the study."""
        return records if self.join else self._adopted(records)

    def _adopted(self, records: Records) -> Records:
        return adopted(self.session, records) if self.opened else records

    def with_fills(self, fills: Sequence[FillDown]) -> "Input":
        if not (self.opened and fills):
            return self
        sources = [reduce(filled_down, fills, source) for source in self.opened.sources]
        return replace(self, opened=replace(self.opened, sources=sources))

    def head(self) -> "Input":
        """The first rows of the first files, as an input of their own."""
        if self.opened:
            sources = [_limited(source) for source in self.opened.sources[:HEAD_FILES]]
            return replace(self, opened=replace(self.opened, sources=sources))
        import pyarrow as pa

        cells = pa.table({c.header: pa.array(c.raw, pa.string()) for c in self.preview.columns})
        head = open_input(self.session, cells, Request({}, frozenset()), ReadOptions())
        return replace(head, join=self.join)


def open_input(session: Session, data: Any, request: Request, options: ReadOptions) -> Input:
    if is_remote(data):
        from segmentry.reading.remote.previewing import remote_preview

        return Input(session, data, None, remote_preview(session, data))
    opened = open_sources(session, data, request, options)
    # Two tables of customers may be of two dates, and then their ids would seem to repeat.
    sources = opened.sources[:1] if request.numbered else opened.sources
    headers = sources[0].headers
    with reader.naming_damage(opened):
        runs = sample_runs(session.local, sources, preview_rows(headers))
    preview = Preview.of_runs(session.local, headers, runs)
    is_whole = preview.is_whole and len(opened.sources) == 1
    return Input(session, data, opened, replace(preview, is_whole=is_whole))


def beginnings(data: Any, scratch: Path) -> tuple[Any, bool]:
    """The first files with each long text cut short, and whether anything was left out."""
    files = None if is_remote(data) or address_of(data) else files_of(data)
    if files is None:
        return data, False
    paths = [file.path for file in files if file.is_table]
    cut = [_beginning(path, scratch) for path in paths[:HEAD_FILES]]
    return (data, False) if cut == paths else (cut, True)


def _beginning(path: Path, scratch: Path) -> Path:
    with opening(path):
        if path.stat().st_size < HEAD_BYTES or format_of(path) != "text":
            return path
        with unpacking(str(path), path) as stream:
            head = stream.read(HEAD_BYTES)
    # The line feed of UTF-16 has a second byte.
    line_end = b"\n\0" if head.startswith(b"\xff\xfe") else b"\n" if b"\n" in head else b"\r"
    copy = Path(mkdtemp(dir=scratch)) / path.name
    copy.write_bytes(head[: head.rfind(line_end) + len(line_end)])
    return copy


def _limited(source: Source) -> Source:
    numbered, sifted = source.numbered, source.sifted
    return replace(
        source,
        scan=f"{source.scan} LIMIT {HEAD_ROWS}",
        numbered=numbered and (lambda: _limited(numbered())),
        sifted=sifted and (lambda: _limited(sifted())),
    )
