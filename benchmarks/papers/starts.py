"""Each paper's start against plain K-means: SSE, its spread over seeds, and Lloyd's iterations.

python benchmarks/papers/starts.py [--seeds 20]

Simulated groups are always used; the airline members and the s1 set too, where SEGMENTRY_DATA
names the folder of public data sets. Each seed also shuffles the rows.
"""

import argparse
import os
from pathlib import Path

import numpy as np

from segmentry import KMeans
from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.search import draw_samples
from segmentry.kmeans.starts import STARTS


def data_sets():
    rng = np.random.default_rng(0)
    sizes = rng.integers(500, 5_000, 8)
    centres = np.repeat(rng.normal(scale=4, size=(8, 3)), sizes, axis=0)
    yield "simulated groups", centres + rng.normal(size=centres.shape), 8
    if folder := os.environ.get("SEGMENTRY_DATA"):
        members = np.loadtxt(Path(folder, "tables/airline_members.csv"), delimiter=",", skiprows=1)
        yield "airline members, z-scored", (members - members.mean(0)) / members.std(0), 5
        yield "s1", np.loadtxt(Path(folder, "benchmarks/s1.data.gz")), 15


def run(values, k, start, seed):
    """The SSE and iterations of Lloyd's loop on all rows from this start, and the refined SSE."""
    rng = np.random.default_rng(seed)
    sample = draw_samples(LocalPoints.sampled(Block(values), rng), rng).small
    plain = KMeans(k, STARTS[start](sample, k, rng), refine=False, tol=0).fit(values)
    refined = KMeans(k, start, random_state=seed).fit(values)
    return plain.inertia_, plain.n_iter_, refined.inertia_


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(parser.parse_args().seeds)
    for name, values, k in data_sets():
        runs = {s: np.array([run(values, k, s, seed) for seed in seeds]).T for s in STARTS}
        best = min(found[[0, 2]].min() for found in runs.values())
        print(f"\n{name}: {len(values):,} rows, k = {k}, SSE above the best found ({best:.7g})")
        print(f"{'start':12}{'mean':>9}{'SD':>9}{'iterations':>12}{'refined':>9}{'worst':>9}")
        for start, (plain, iterations, refined) in runs.items():
            plain, refined = plain / best - 1, refined / best - 1
            print(
                f"{start:12}{plain.mean():9.2%}{plain.std():9.2%}{iterations.mean():12.1f}"
                f"{refined.mean():9.3%}{refined.max():9.3%}"
            )


if __name__ == "__main__":
    main()
