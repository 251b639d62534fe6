"""What more columns cost: whole commands on a simulated table of 5,000 customers.

python benchmarks/wide_tables.py [COLUMNS...]     by default 30, 300 and 500, which is the limit

Each time is the shortest of three runs, and is also given as a multiple of the first table's.
"""

import os
import sys
import tempfile

import numpy as np
import pandas as pd
from commands import fit, segmentry
from timing import blobs

ROWS = 5_000


def write_table(columns):
    """Four groups. Every third column is skewed, as amounts are."""
    values = blobs(ROWS, columns, groups=4, seed=0)
    values[:, ::3] = np.exp(values[:, ::3] / 2)
    table = pd.DataFrame(values.round(3)).add_prefix("answer")
    table.rename(index="C{}".format).to_csv("records.csv", index_label="customer")


def times(columns):
    write_table(columns)
    score = ["score", "run", "records.csv", "-o", "scores", "--overwrite"]
    return {
        "fit": fit("table", repeats=3)[0],
        "score": segmentry(*score, repeats=3)[0],
        "explain": segmentry("explain", "run", "C17", repeats=3)[0],
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        first = None
        for columns in [*map(int, sys.argv[1:])] or [30, 300, 500]:
            found = times(columns)
            first = first or found
            listed = "  ".join(f"{n} {s:.1f} s ({s / first[n]:.1f}x)" for n, s in found.items())
            print(f"{columns:>3} columns  {listed}", flush=True)
