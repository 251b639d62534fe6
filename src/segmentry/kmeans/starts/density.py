"""Dense rows that lie far apart.

After Hao, Shan and Wang, "铁路客运旅客群体划分算法的研究" (grouping rail passengers). Their
radius, the mean pair distance, is so wide that it picks one row twice; these radii are narrower.
"""

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block
from segmentry.kmeans.starts.drawing import pair_distances
from segmentry.kmeans.starts.plus_plus import topped_up

DENSITY_ROWS = 3_000
ROWS_AT_ONCE = 64
SPARSE_SHARE = 0.1
"""The least dense rows are outliers, and never lead the way to a start."""


def density(sample: Block, k: int, rng: np.random.Generator) -> ndarray:
    """The densest row, then each time the densest row near the one farthest from all starts."""
    pairs = pair_distances(sample, rng)
    rows = sample[sample.mass > 0][: max(DENSITY_ROWS, 10 * k)]
    crowd = neighbours(rows, float(np.quantile(pairs, 1 / (4 * k))))
    dense = crowd >= np.quantile(crowd, SPARSE_SHARE, weights=rows.mass, method="inverted_cdf")
    rows, crowd, widest = rows[dense], crowd[dense], pairs.mean()

    def distances(row: np.intp) -> ndarray:
        return np.sqrt(rows.squared_distances(rows.values[[row]])[0])

    chosen = [crowd.argmax()]
    gaps = distances(chosen[0])
    while len(chosen) < k and gaps.any():
        near = distances(gaps.argmax()) <= min(widest, gaps.max() / 2)
        chosen.append(np.where(near, crowd, -1).argmax())
        gaps = np.minimum(gaps, distances(chosen[-1]))
    return topped_up(sample, rows.values[chosen], k, rng)


def neighbours(rows: Block, radius: float) -> ndarray:
    """The weight within `radius` of each row, its own included."""
    parts = (rows.values[at : at + ROWS_AT_ONCE] for at in range(0, len(rows), ROWS_AT_ONCE))
    within = (rows.squared_distances(part) <= radius**2 for part in parts)
    return np.concatenate([np.einsum("pr,r->p", near, rows.mass) for near in within])
