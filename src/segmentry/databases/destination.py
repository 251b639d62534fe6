"""The table in a database to which the customers are written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from segmentry.databases.address import Address
from segmentry.databases.connection import BATCH_ROWS, Table, connected, named
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.progress import announce


@dataclass(frozen=True)
class Reading:
    """A table or query that the run reads."""

    address: Address
    table: str | None
    query: str | None = None


@dataclass(frozen=True)
class Destination:
    address: Address
    table: str
    overwrite: bool
    readings: Sequence[Reading]

    def check(self) -> None:
        """Refuse now what `write` would refuse after the work. It changes nothing."""
        if (file := self.address.file) and not file.exists():
            if not os.access(file.parent, os.W_OK | os.X_OK):
                why = t("its folder is missing or closed")
                raise SegmentryError("database_unreachable", database=str(self.address), why=why)
            return
        table, exists = self._target(self.readings)
        with connected(self.address, writable=True) as database:
            database.check_writable(table, exists)

    def write(self, customers: Path) -> None:
        """Put the rows of a Parquet file in the table, whole or not at all."""
        announce(t("Writing the customers to the database"))
        table, exists = self._target(readings=())  # `check` has compared it with those
        with connected(self.address, writable=True) as database, ParquetFile(customers) as source:
            rows = pa.RecordBatchReader.from_batches(
                source.schema_arrow, source.iter_batches(BATCH_ROWS)
            )
            database.write(table, rows, exists)

    def _target(self, readings: Sequence[Reading]) -> tuple[Table, bool]:
        """The table, and whether it is there already. Refuses one that may not be replaced."""
        if (file := self.address.file) and not file.exists():
            return named(self.table), False
        with connected(self.address) as database:
            table = database.find(self.table)
            if table is None:
                return named(self.table), False
            identity = database.identity() if readings else None
        values = {"name": str(table), "database": str(self.address)}
        if any(self._is_read(table, identity, reading) for reading in readings):
            raise SegmentryError("table_is_input", **values)
        if table.is_view:
            raise SegmentryError("table_is_view", **values)
        if not self.overwrite:
            raise SegmentryError("table_exists", **values)
        return table, True

    def _is_read(self, table: Table, identity: object, reading: Reading) -> bool:
        """The servers are asked, since two URLs and two names may well mean one table."""
        if reading.address.system != self.address.system:
            return False
        with connected(reading.address) as source:
            query, _ = source.query_for(reading.address, reading.table, reading.query)
            return source.identity() == identity and source.reads(query, table)
