"""The default `KMeans.fit` and the exact silhouette, beside their peers.

python benchmarks/search.py
"""

import numpy as np
import sklearn.cluster
import sklearn.metrics
from bkmeans import BKMeans
from timing import best_time, blobs, data_folder

import segmentry

LARGE = [(500_000, 3, 8), (1_000_000, 8, 6), (500_000, 16, 12)]
SEEDS = range(10)

# k, and the SSE of Lloyd's loop from the true class means
SETS = {
    "s1": (15, 8.917650e12),
    "s3": (15, 1.688960e13),
    "a2": (35, 2.028674e10),
    "unbalance": (8, 2.144921e11),
    "birch1": (100, 9.277286e13),
}


def timed(model, values, repeats=1):
    seconds, fitted = best_time(lambda: model.fit(values), repeats)
    return seconds, fitted.inertia_


def large(rows, features, k, groups):
    values = blobs(rows, features, groups, seed=rows + features + groups)
    ours, error = timed(segmentry.KMeans(k, random_state=0), values, 3)
    restarts = timed(sklearn.cluster.KMeans(k, n_init=10, random_state=0), values)
    breathing = timed(BKMeans(n_clusters=k, random_state=0), values)
    print(
        f"{rows:>9,} x {features:<2} k={k:<2} of {groups} groups  segmentry {ours:.2f} s  "
        f"10 restarts {restarts[0]:.2f} s  bkmeans {breathing[0]:.2f} s  "
        f"{min(restarts[0], breathing[0]) / ours:.1f}x  "
        f"SSE {error / min(restarts[1], breathing[1]) - 1:+.3%}",
        flush=True,
    )


def known_optimum(path, k, reference):
    values = np.loadtxt(path)
    ours = np.array([timed(segmentry.KMeans(k, random_state=seed), values) for seed in SEEDS])
    theirs = np.array([timed(BKMeans(n_clusters=k, random_state=s), values) for s in SEEDS[:3]])
    print(
        f"{path.name:<18} segmentry {ours[:, 0].mean():.3f} s  bkmeans {theirs[:, 0].mean():.3f} s "
        " "
        f"{theirs[:, 0].mean() / ours[:, 0].mean():.1f}x  "
        f"worst SSE of {len(SEEDS)} seeds {ours[:, 1].max() / reference - 1:+.3%}",
        flush=True,
    )


def silhouette():
    values = blobs(40_000, 8, 6, seed=1)
    labels = segmentry.KMeans(6, random_state=0).fit_predict(values)
    ours, width = best_time(lambda: segmentry.silhouette_score(values, labels))
    theirs, expected = best_time(lambda: sklearn.metrics.silhouette_score(values, labels), 1)
    assert abs(width - expected) < 1e-9
    print(f"silhouette  segmentry {ours:.2f} s  scikit-learn {theirs:.2f} s  {theirs / ours:.1f}x")


if __name__ == "__main__":
    segmentry.KMeans(3).fit(blobs(200_000, 2, 3, seed=0))  # loads the kernels
    for rows, features, k in LARGE:
        for groups in (k, 5 * k):
            large(rows, features, k, groups)
    if folder := data_folder():
        for name, (k, reference) in SETS.items():
            known_optimum(folder / "benchmarks" / f"{name}.data.gz", k, reference)
    silhouette()
