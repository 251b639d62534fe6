"""What the simulators share."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import ndarray

BATCH_ROWS = 1_000_000


def in_batches(rows: int, seed: int) -> Iterator[tuple[int, int, np.random.Generator]]:
    """For each batch: the rows before it, its own rows, and its own random numbers."""
    for first in range(0, rows, BATCH_ROWS):
        yield first, min(BATCH_ROWS, rows - first), np.random.default_rng([seed, first])


def owners_of(counts: ndarray, rows: int) -> ndarray:
    """Each record's customer, for exactly `rows` records. The counts must add up to enough."""
    return np.repeat(np.arange(len(counts)), counts)[:rows]


def ids(prefix: str, numbers: ndarray, width: int = 7, missing: ndarray | None = None) -> pa.Array:
    digits = pc.utf8_lpad(pa.array(numbers, mask=missing).cast(pa.string()), width, "0")
    return pc.binary_join_element_wise(prefix, digits, "")


def dates(first: str, days: ndarray) -> pa.Array:
    return pa.array(np.datetime64(first) + days.astype(np.int64))


def picked(words: Sequence[str], indices: ndarray, missing: ndarray | None = None) -> pa.Array:
    return pa.array(words).take(pa.array(indices, mask=missing))
