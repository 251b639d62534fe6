"""Fan and Zhang's Canopy against plain K-means: the k that it finds, and the starts that it gives.

python benchmarks/papers/ticket_agents.py
"""

from collections import Counter

import numpy as np
from numpy import ndarray
from over_seeds import SEEDS, compare_starts
from points import simulated_points
from sklearn.metrics import adjusted_rand_score

from segmentry.kmeans.points import Block
from segmentry.kmeans.starts.canopy import ANY_K, Canopy


def counts(X: ndarray, planted: int) -> None:
    print(f"\nCanopies over {SEEDS} orders of the rows; {planted} kinds were planted\n")
    print("| t2 | Right | Least | Most |\n|---|---|---|---|")
    for t2 in (None, 2.0, 3.0, 4.0, 5.0):
        rngs = map(np.random.default_rng, range(SEEDS))
        found = Counter(len(Canopy(t2=t2)(Block(rng.permutation(X)), ANY_K, rng)) for rng in rngs)
        print(f"| {t2 or 'chosen'} | {found[planted]} | {min(found)} | {max(found)} |")


if __name__ == "__main__":
    _, X, kinds = simulated_points("ticket-agents", seed=1)
    k = kinds.nunique()
    counts(X, k)
    compare_starts("Simulated, by ARI", X, k, "canopy", lambda c: adjusted_rand_score(kinds, c))
