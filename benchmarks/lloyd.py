"""Lloyd's loop through `KMeans.fit` beside its peers, from one start for the same iterations.

python benchmarks/lloyd.py [--wide]
"""

import sys
from statistics import geometric_mean

import faiss
import numpy as np
import sklearn.cluster
import sklearnex.cluster
from timing import best_time, blobs

import segmentry

ITERATIONS = 20
NARROW = [
    (500_000, 2, 4),
    (5_000_000, 2, 8),
    (2_000_000, 3, 8),
    (1_000_000, 5, 6),
    (1_000_000, 8, 8),
    (5_000_000, 8, 12),
    (500_000, 16, 12),
    (2_000_000, 16, 4),
]
WIDE = [(500_000, 48, 32), (200_000, 128, 64)]


def contenders(values, start):
    k = len(start)
    common = {"n_clusters": k, "init": start, "max_iter": ITERATIONS, "tol": 0}

    def with_faiss():
        model = faiss.Kmeans(values.shape[1], k, niter=ITERATIONS, max_points_per_centroid=10**7)
        model.train(values, init_centroids=start.astype(np.float32))
        return model.assign(values)

    return {
        "segmentry": lambda: segmentry.KMeans(refine=False, **common).fit(values),
        "scikit-learn": lambda: sklearn.cluster.KMeans(n_init=1, **common).fit(values),
        "intelex": lambda: sklearnex.cluster.KMeans(n_init=1, **common).fit(values),
        "FAISS": with_faiss,
    }


def main():
    ratios = []
    for rows, features, k in WIDE if "--wide" in sys.argv else NARROW:
        for dtype in (np.float64, np.float32):
            # More groups than centres, so that no run converges before the last iteration.
            values = blobs(rows, features, 5 * k, seed=rows + features, dtype=dtype)
            runs = {name: best_time(work) for name, work in contenders(values, values[:k]).items()}
            ours, model = runs.pop("segmentry")
            peer = runs["scikit-learn"][1]
            assert abs(model.inertia_ / peer.inertia_ - 1) < 1e-2
            ratios.append(min(seconds for seconds, _ in runs.values()) / ours)
            times = "  ".join(f"{name} {seconds:.3f}" for name, (seconds, _) in runs.items())
            print(
                f"{rows:>9,} x {features:<3} k={k:<3} {dtype.__name__}  "
                f"iterations {model.n_iter_}/{peer.n_iter_}  segmentry {ours:.3f}  {times}  "
                f"{ratios[-1]:.1f}x",
                flush=True,
            )
    print(f"Against the fastest peer: {geometric_mean(ratios):.1f}x, at worst {min(ratios):.1f}x")


if __name__ == "__main__":
    main()
