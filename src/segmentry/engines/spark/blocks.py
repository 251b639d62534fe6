"""What runs on the executors: packing points into blocks, and working on each block."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from segmentry.engines.collecting import block_of
from segmentry.kmeans.points import Block, joined

PACKED_VALUES = 2**18
"""In one stored row. Spark hands such rows to Python far faster than a row for each point."""

BLOCK_VALUES = 2**24
"""A partition is worked on in blocks of about this many, so it returns one result or a few."""


def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    blocks = (
        block_of({name: batch[name].to_numpy() for name in batch.column_names}) for batch in batches
    )
    for block in _gathered(blocks, PACKED_VALUES):
        # Points on the grid nearly always fit in half the bytes with nothing lost.
        narrow = block.values.astype(np.float32)
        yield _row((narrow if np.array_equal(narrow, block.values) else block.values, block.pins))


def apply(
    batches: Iterable[pa.RecordBatch], changes: Sequence[Callable[[Block], Block]], work: Callable
) -> Iterator[pa.RecordBatch]:
    stored = (pickle.loads(cell.as_buffer()) for batch in batches for cell in batch["pickled"])
    blocks = (Block(values, pins=pins) for values, pins in stored)
    for packed in _gathered(blocks, BLOCK_VALUES):
        block = Block(packed.values.astype(np.float64, copy=False), pins=packed.pins)
        for change in changes:
            block = change(block)
        yield _row(work(block))


def _gathered(blocks: Iterable[Block], values: int) -> Iterator[Block]:
    waiting: list[Block] = []
    for block in filter(len, blocks):
        waiting.append(block)
        if sum(part.values.size for part in waiting) >= values:
            yield joined(waiting)
            waiting = []
    if waiting:
        yield joined(waiting)


def _row(value: Any) -> pa.RecordBatch:
    return pa.record_batch({"pickled": [pickle.dumps(value, pickle.HIGHEST_PROTOCOL)]})
