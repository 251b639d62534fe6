"""What the benchmark scripts share."""

import os
import time
from pathlib import Path

import numpy as np


def best_time(work, repeats=3):
    """The shortest of a few runs, and the last result."""
    times = []
    for _ in range(repeats):
        time.sleep(0.2)  # lets the previous peer's spinning threads fall asleep
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def blobs(rows, features, groups, seed, dtype=np.float64):
    """Simulated groups that overlap as customers do: centres 2 SD apart per feature, or less."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(scale=1.5, size=(groups, features))
    values = rng.standard_normal((rows, features), dtype)
    values += centres.astype(dtype)[rng.integers(groups, size=rows)]
    return values


def data_folder():
    """The public data sets, where SEGMENTRY_DATA names their folder."""
    folder = os.environ.get("SEGMENTRY_DATA")
    return Path(folder) if folder else None
