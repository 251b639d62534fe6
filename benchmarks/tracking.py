"""Rail passengers and monthly tracking on simulated records, through the command. Linux and macOS.

python benchmarks/tracking.py rail [ROWS]      fit and track, by default on 2.4 million tickets
python benchmarks/tracking.py monthly [ROWS]   track rfm, by default for 1.7 million customers
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from commands import fit, segmentry

from segmentry.simulate import write_records


def track():
    seconds, peak = segmentry("track", "run", "records.csv", "-o", "tracked", "--overwrite")
    summary = json.loads(Path("tracked/summary.json").read_text("utf-8"))
    periods, customers = len(summary["tracking"]["periods"]), summary["customers"]
    print(f"track, {periods} periods, {customers:,} in the last: {seconds:.1f} s, {peak:.2f} GB")


def rail(rows=2_400_000):
    write_records("rail-passengers", Path("records.csv"), int(rows))
    fit(
        "rail-passengers", "--set", "window=45"
    )  # for `track`, and so that nothing is compiled later
    track()
    seconds, peak = fit("rail-passengers")
    print(f"fit, {int(rows):,} tickets: {seconds:.1f} s, {peak:.2f} GB")


def monthly(rows=12_000_000):
    write_records("rfm", Path("small.csv"))
    fit("rfm", "--set", "window=365", path="small.csv")
    write_records("rfm", Path("records.csv"), int(rows))
    track()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        {"rail": rail, "monthly": monthly}[sys.argv[1]](*sys.argv[2:])
