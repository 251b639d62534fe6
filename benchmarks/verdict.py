"""How often the verdict is wrong, on simulated sets whose answer is known.

python benchmarks/verdict.py [--sets 300] [--seed 1000]

Each set goes through `KMeans("auto")` as it is, and through the `table` study, which logs and
z-scores its columns first. The thresholds were tuned on seeds below 1,000.
"""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd

import segmentry

ROWS = (40, 100, 300, 1_000, 5_000, 20_000)


def correlated(rng, n, d):
    shared = rng.uniform(0.3, 0.95)
    return np.sqrt(shared) * rng.normal(size=(n, 1)) + np.sqrt(1 - shared) * rng.normal(size=(n, d))


def beside_numbers(rng, columns):
    """Some of the columns give way to continuous ones."""
    n, d = columns.shape
    kept = rng.integers(1, d + 1)
    return np.column_stack([columns[:, :kept], rng.normal(size=(n, d - kept))])


def with_outliers(rng, n, d):
    values = rng.normal(size=(n, d))
    values[: rng.integers(1, 4)] *= rng.uniform(10, 100)
    return values


CLOUDS = {
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "skewed": lambda rng, n, d: rng.lognormal(rng.uniform(0, 5), rng.uniform(0.4, 1.5), (n, d)),
    "exponential": lambda rng, n, d: rng.exponential(10, (n, d)),
    "heavy-tailed": lambda rng, n, d: rng.standard_t(rng.uniform(1.5, 4), (n, d)),
    "correlated": correlated,
    "counts": lambda rng, n, d: beside_numbers(rng, rng.poisson(rng.uniform(0.3, 4, d), (n, d))),
    "skewed counts": lambda rng, n, d: 1.0 + rng.poisson(np.exp(correlated(rng, n, d))),
    "few-valued": lambda rng, n, d: beside_numbers(
        rng, rng.integers(0, rng.integers(2, 6), (n, d))
    ),
    "ratings": lambda rng, n, d: np.clip(np.round(3 + correlated(rng, n, d)), 1, 5),
    "outliers": with_outliers,
}


def cloud(seed):
    rng = np.random.default_rng([seed, 0])
    kind = list(CLOUDS)[seed % len(CLOUDS)]
    return kind, CLOUDS[kind](rng, rng.choice(ROWS), rng.integers(1, 11)).astype(float)


def groups(seed):
    """2 to 10 round Gaussian groups, each exactly 6 SD from its nearest neighbour."""
    rng = np.random.default_rng([seed, 1])
    k, d = rng.integers(2, 11), rng.integers(1, 11)
    centres = np.zeros((1, d))
    while len(centres) < k:
        step = rng.normal(size=d)
        new = centres[rng.integers(len(centres))] + 6 * step / np.linalg.norm(step)
        if np.linalg.norm(centres - new, axis=1).min() > 6 - 1e-9:
            centres = np.vstack([centres, new])
    unequal = seed % 2
    sizes = (rng.choice([30, 100, 500]) * rng.uniform(1, 5 if unequal else 1, k)).astype(int)
    values = np.repeat(centres, sizes, axis=0) + rng.normal(size=(sizes.sum(), d))
    return "sizes up to 5 to 1" if unequal else "equal sizes", values, k


def by_estimator(values):
    model = segmentry.KMeans("auto", random_state=0).fit(values)
    return model.verdict_, model.n_clusters_


def by_study(values):
    summary = segmentry.fit("table", pd.DataFrame(values).add_prefix("x")).summary
    return summary["verdict"], summary["k"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=300, help="of clouds, and as many of groups")
    parser.add_argument("--seed", type=int, default=1_000, help="the first seed")
    options = parser.parse_args()
    for path, fit in (("KMeans", by_estimator), ("table study", by_study)):
        false, found = defaultdict(list), defaultdict(list)
        for seed in range(options.seed, options.seed + options.sets):
            kind, values = cloud(seed)
            false[kind].append(fit(values)[0] == "natural")
            kind, values, k = groups(seed)
            found[kind].append(fit(values) == ("natural", k))
        for title, counts in (("clouds called natural", false), ("groups found, right k", found)):
            print(f"{path}: {title}")
            for kind, hits in {**counts, "all": np.concatenate([*counts.values()])}.items():
                print(f"  {kind:20}{sum(hits):4} of {len(hits):4}{np.mean(hits):8.1%}", flush=True)


if __name__ == "__main__":
    main()
