"""One start in each octant around the midpoint of the farthest pair of rows.

After Cao, Bai and Nie, "基于Map/Reduce的民航高价值旅客发现方法" (high-value air passengers).
"""

from itertools import product

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block
from segmentry.kmeans.starts.plus_plus import topped_up

ROWS_AT_ONCE = 64


def octants(sample: Block, k: int, rng: np.random.Generator) -> ndarray:
    """Points on the sphere half as wide as the data, in the k fullest orthants."""
    one, other = farthest_pair(sample)
    middle = (one + other) / 2
    features = len(middle)
    if 2**features <= k:
        sides = np.array(list(product((False, True), repeat=features)))
    else:
        packed = np.packbits(sample.values > middle, axis=1)
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, first, orthant = np.unique(keys, return_index=True, return_inverse=True)
        fullest = np.argsort(-np.bincount(orthant, sample.mass), kind="stable")[:k]
        sides = sample.values[first[fullest]] > middle
    step = np.linalg.norm(one - other) / 4 / np.sqrt(features)
    return topped_up(sample, middle + np.where(sides, step, -step), k, rng)


def farthest_pair(sample: Block) -> ndarray:
    """Exact. Two rows are no farther apart than their radii added, which rules out most pairs."""
    values = sample.values[sample.mass > 0]
    radii = np.sqrt(Block(values).nearest(values.mean(0, keepdims=True))[1])
    order = np.argsort(-radii, kind="stable")
    values, radii = values[order], radii[order]
    pair, longest = [0, 0], 0.0
    for first in range(0, len(values), ROWS_AT_ONCE):
        end = int(np.count_nonzero(radii + radii[first] > longest))
        if end <= first:
            break
        squares = Block(values[first:end]).squared_distances(values[first : first + ROWS_AT_ONCE])
        a, b = divmod(int(squares.argmax()), end - first)
        if (length := np.sqrt(squares[a, b])) > longest:
            pair, longest = [first + a, first + b], length
    return values[pair].astype(np.float64)
