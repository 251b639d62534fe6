"""How far to trust classes that grew from a few labels."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block
from segmentry.kmeans.seeded import Examples, Seeded, SeedingPlan, fit
from segmentry.kmeans.seeded_planning import choose_plan, folds
from segmentry.kmeans.stability import REFITS, crossed, jaccard

LEAST_SKILL = 1 / 3
"""Of the way from guessing to always right, with every class counting alike."""


@dataclass(frozen=True)
class MethodScores:
    """How one method did on labels that it had not seen."""

    accuracy: float
    recall: ndarray
    """For each class; NaN where none of it could be hidden."""
    ari: float

    @property
    def recovers(self) -> bool:
        chance = 1 / len(self.recall)
        return bool(np.nanmean(self.recall) >= chance + LEAST_SKILL * (1 - chance))


@dataclass(frozen=True)
class LabelValidation:
    tested: int
    methods: dict[str, MethodScores]
    """"seeded", "kmeans", "nearest_mean" and "majority"."""


def validate_labels(examples: Examples, plain: ndarray) -> LabelValidation | None:
    """Each fold chooses its own plan, so the labels that judge it had no say in it.

    `plain` are the centres of K-means without labels; each takes its commonest known label.
    """
    labelled, labels, k = examples.labelled, examples.labels, examples.k
    clusters = labelled.nearest(plain)[0]
    majority = np.bincount(labels, labelled.mass).argmax()
    guesses = {
        name: np.full(len(labels), majority) for name in ("seeded", "kmeans", "nearest_mean")
    }
    tested = np.zeros(len(labels), bool)
    for hidden in folds(examples):
        rest = examples.hiding(hidden)
        for name, plan in ("seeded", choose_plan(rest)), ("nearest_mean", SeedingPlan(1, (1,) * k)):
            guesses[name][hidden] = fit(rest, plan).classes(labelled[hidden])
        votes = crossed(clusters[~hidden], rest.labels, rest.labelled.mass, k)
        guesses["kmeans"][hidden] = np.where(votes.any(1), votes.argmax(1), majority)[
            clusters[hidden]
        ]
        tested |= hidden
    if not tested.any():
        return None

    def scores(guess: ndarray, groups: ndarray) -> MethodScores:
        table, grouped = (
            crossed(labels[tested], found[tested], labelled.mass[tested], k)
            for found in (guess, groups)
        )
        sizes = table.sum(1)
        recall = np.divide(table.diagonal(), sizes, out=np.full(k, np.nan), where=sizes > 0)
        return MethodScores(float(table.trace() / sizes.sum()), recall, adjusted_rand(grouped))

    guesses["majority"] = np.full(len(labels), majority)
    return LabelValidation(
        int(tested.sum()),
        {name: scores(g, clusters if name == "kmeans" else g) for name, g in guesses.items()},
    )


def adjusted_rand(table: ndarray) -> float:
    """Hubert and Arabie's index, from a table, because sampled rows carry weights."""
    both, rows, columns, every = (
        float(np.sum(n * (n - 1))) for n in (table, table.sum(1), table.sum(0), table.sum())
    )
    expected = rows * columns / every
    room = (rows + columns) / 2 - expected
    return (both - expected) / room if room > 1e-12 * every else 1.0


def stability(
    examples: Examples,
    plan: SeedingPlan,
    found: Seeded,
    rng: np.random.Generator,
    refits: int = REFITS,
) -> ndarray:
    """Each class's mean Jaccard overlap with itself, when rows and labels are resampled."""
    whole, k = examples.whole, examples.k
    classes = found.classes(whole)
    members = [np.flatnonzero(examples.labels == c) for c in range(k)]

    def resampled(block: Block, groups: list[ndarray]) -> Block:
        return block[np.concatenate([rng.choice(group, len(group)) for group in groups])]

    overlaps = []
    for _ in range(refits):
        again = Examples(
            resampled(examples.labelled, members),
            resampled(examples.unlabelled, [np.arange(len(examples.unlabelled))]),
        )
        table = crossed(classes, fit(again, plan).classes(whole), whole.mass, k)
        overlaps.append(jaccard(table).diagonal())
    return np.mean(overlaps, axis=0)
