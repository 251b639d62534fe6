"""One pass in chunks, in which the centres so far stand for all the rows behind them.

After Shen and Yuan, "基于并行化K-means的综合能源服务客户识别" (energy-service customers).
It needs the sample's random order: on sorted rows the first chunk would decide everything.
"""

import numpy as np
from numpy import ndarray

from segmentry.kmeans.lloyd import lloyd
from segmentry.kmeans.points import Block, LocalPoints, joined
from segmentry.kmeans.starts.plus_plus import plus_plus

CHUNKS = 16
LEAST_ROWS_PER_CENTRE = 50
RESTARTS = 10


def single_pass(sample: Block, k: int, rng: np.random.Generator) -> ndarray:
    rows = sample[sample.mass > 0]
    step = max(-(-len(rows) // CHUNKS), LEAST_ROWS_PER_CENTRE * k)
    seen = rows[:step]
    runs = [lloyd(LocalPoints(seen), plus_plus(seen, k, rng)) for _ in range(RESTARTS)]
    centres = min(runs, key=lambda run: run.sse).centres
    for first in range(step, len(rows), step):
        carried = Block(seen.cast(centres), np.bincount(seen.nearest(centres)[0], seen.mass, k))
        seen = joined([carried, rows[first : first + step]])
        centres = lloyd(LocalPoints(seen), centres).centres
    return centres
