"""Simulated records with planted segments, for the demo, tests and benchmarks.

Each built-in study has a module of its name here, with `ROWS`, its usual size, and
`simulate(rows, seed)`, which yields the records in batches that fit in memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from segmentry.errors import SegmentryError
from segmentry.language import listing, t
from segmentry.study import BUILT_IN

if TYPE_CHECKING:
    import pyarrow


@dataclass(frozen=True)
class Batch:
    records: "pyarrow.Table"
    planted: "pyarrow.Table"
    """The study's keys, and `planted`: the segment that each of this batch's customers is from."""


def batches(study: str, rows: int | None = None, seed: int = 0) -> Iterator[Batch]:
    if study not in BUILT_IN:
        raise SegmentryError(
            t(
                "There is no demo {study!r}. Use one of {names}.",
                study=study,
                names=listing(BUILT_IN),
            )
        )
    module = import_module(f"{__name__}.{study.replace('-', '_')}")
    return iter(module.simulate(module.ROWS if rows is None else rows, seed))


def write_records(study: str, path: Path, rows: int | None = None, seed: int = 0) -> None:
    """Stream the records to a CSV file. Simulated values need no quotes."""
    from pyarrow import csv

    made = batches(study, rows, seed)
    with path.open("wb") as file:
        for index, batch in enumerate(made):
            if not index:
                file.write(",".join(batch.records.column_names).encode() + b"\n")
            csv.write_csv(
                batch.records, file, csv.WriteOptions(include_header=False, quoting_style="none")
            )
