"""One paper's start against plain K-means, over seeds, as a Markdown table."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from segmentry.kmeans.lloyd import lloyd
from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.refine import DEPTH, refine
from segmentry.kmeans.starts import STARTS

SEEDS = 20


def compare_starts(
    title: str, X: ndarray, k: int, start: str, agreement: Callable[[ndarray], float] | None = None
) -> None:
    """`agreement` scores each run's labels. Every seed also has its own order of rows."""
    runs: dict[str, list[tuple[float, int, float]]] = {}
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        block = Block(X[rng.permutation(len(X))])
        found = {
            name: lloyd(LocalPoints(block), STARTS[name](block, k, rng))
            for name in ("random", "k-means++", start)
        }
        found[f"{start}, refined"] = refine(block, found[start], rng, 0.0, DEPTH)
        for name, clusters in found.items():
            score = agreement(Block(X).nearest(clusters.centres)[0]) if agreement else np.nan
            rounds = clusters.iterations if name in STARTS else np.nan
            runs.setdefault(name, []).append((clusters.sse, rounds, score))
    best = min(run[0] for group in runs.values() for run in group)
    print(f"\n{title}: {len(X):,} rows, k = {k}, {SEEDS} seeds, best SSE {best:.6g}\n")
    print("| Start | SSE above the best | Worst | Iterations | Agreement |\n|---|---|---|---|---|")
    for name, group in runs.items():
        sse, rounds, score = np.array(group).T
        cells = f"{sse.mean() / best - 1:.1%} | {sse.max() / best - 1:.1%} | {rounds.mean():.1f}"
        print(f"| {name} | {cells} | {score.mean():.3f} |".replace("nan", "–"))
