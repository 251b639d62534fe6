"""From the result of a query to points in this process."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block, LocalPoints

if TYPE_CHECKING:
    from segmentry.engines.protocol import Engine


def block_of(columns: Mapping[str, ndarray]) -> Block:
    """Every column is a coordinate, except `__pin`."""
    coordinates = [values for name, values in columns.items() if name != "__pin"]
    return Block(np.stack(coordinates, axis=1), pins=columns.get("__pin"))


def collected(engine: "Engine", sql: str, size: int, sample: Block) -> LocalPoints:
    if size == len(sample):
        return LocalPoints(sample)
    return LocalPoints(block_of(engine.columns(sql)), sample)
