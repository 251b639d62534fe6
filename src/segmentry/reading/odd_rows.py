"""The few rows that a quick scan of a long text passes over, and the lines that they came from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

from segmentry.engines.duckdb import DuckDB
from segmentry.reading.source import Source
from segmentry.reading.splitting import Line, Splitter
from segmentry.sql.casts import SPACES

_MOST_ROWS = 20

Cells = tuple[tuple[int, str], ...]
"""Some of a row's cells, each with its place."""


class OddRows:
    """A scan has no line numbers, so each row is noted by its cells, and is then looked for."""

    def __init__(self, local: DuckDB) -> None:
        self._noted: list[Cells] = []
        self._function = local.fresh_name()
        local.connection.create_function(
            self._function, self._note, ["INTEGER[]", "VARCHAR[]"], "BOOLEAN", side_effects=True
        )

    @property
    def are_many(self) -> bool:
        return len(self._noted) > _MOST_ROWS

    def noting_sql(self, places: Sequence[int]) -> str:
        """A condition that notes the row and is false. It stops the scan once the rows are many."""
        return f"{self._function}({list(places)}, [{', '.join(f'c{at}' for at in places)}])"

    def _note(self, places: list[int], cells: list[str | None]) -> bool:
        trimmed = ((cell or "").strip(SPACES) for cell in cells)
        self._noted.append(tuple(zip(places, trimmed, strict=True)))
        if self.are_many:
            raise OverflowError
        return False

    def lines(self, sources: Sequence[Source]) -> list[list[Line]] | None:
        """Their lines in each source. None if one is not found, as when it has several lines."""
        sought = Counter(self._noted)
        found = [list(_lines_with(source, sought)) for source in sources]
        return None if sought else found


def _lines_with(source: Source, sought: Counter[Cells]) -> Iterator[Line]:
    """Each row that is found is taken off `sought`."""
    if not source.file:
        return
    splitter, number = Splitter([], source.separator), source.first_line
    with closing(source.file.blocks(number - 1)) as blocks:
        while sought and (block := next(blocks, "")):
            for cells in list(sought):
                texts = [text.split('"')[0] for _, text in cells if text] or [source.separator * 2]
                texts.sort(key=len, reverse=True)
                if not all(text in block for text in texts):
                    continue
                for line in source.file.numbered(block, number):
                    is_likely = sought[cells] and all(text in line[1] for text in texts)
                    if is_likely and set(cells) <= set(enumerate(splitter.record(*line).row)):
                        sought -= Counter([cells])
                        yield line
            number += block.count("\n")
