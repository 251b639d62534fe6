"""What the stages ask of an engine."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from numpy import ndarray

from segmentry.errors import SegmentryError
from segmentry.sql.dialect import Dialect

if TYPE_CHECKING:
    from segmentry.kmeans.points import Block, Points

Columns = dict[str, ndarray]
"""A small result. Text is an object array with None for NULL; a DOUBLE has NaN for NULL."""

MOST_FETCHED = 5_000_000
"""A sample of more records than these stays on its cluster."""


class Engine(Protocol):
    name: str
    dialect: Dialect

    def table(self, sql: str) -> str:
        """Compute a query once and keep it. Returns a name that later SQL can select from."""

    @property
    def local(self) -> "Engine":
        """The embedded engine, where a query on a small table costs far less than on a cluster."""

    def fetch(self, sql: str) -> str:
        """Like `table`, but the rows are kept on `local`."""

    def grouping_hint(self, keys: str, rows: int) -> str:
        """A hint for a SELECT of so many rows that are about to be grouped by `keys`, or none."""

    def drop(self, table: str) -> None:
        """Free a table that no later query needs."""

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """A few rows as Python values. Decimals stay exact."""

    def columns(self, sql: str) -> Columns:
        """A bounded number of rows, column by column. Select no decimals, nor nullable integers."""

    def points(self, sql: str, size: int, sample: "Block", collect_limit: int) -> "Points":
        """The `size` rows of a query of DOUBLE coordinates, then `__pin` if the sample has pins."""

    def save(self, sql: str, order: str, path: Path) -> None:
        """Write a query as one local Parquet file, sorted by the SQL list `order`."""

    def close(self) -> None: ...


def bad_memory(memory: str) -> SegmentryError:
    return SegmentryError("bad_memory", memory=memory)


def too_large(why: str) -> SegmentryError:
    return SegmentryError("value_too_large", why=why)
