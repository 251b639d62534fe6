"""Choosing the labels' weight and each class's centres by cross-validation.

The nearest labelled mean is hard to beat on real tables, so the search starts there, and moves
only for a gain that chance would not give.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from numpy import ndarray

from segmentry.kmeans.points import Block
from segmentry.kmeans.seeded import Examples, Seeded, SeedingPlan, class_starts, from_starts, grow

FOLDS = 8
SHARES = (1.0, 0.75, 0.5, 0.0)
MOST_CENTRES = 3
CLASSES_TRIED = 4

FEW_LABELS = 5
"""With fewer per class, labelled means are too rough, and the search starts at half the weight."""

CENTRE_ERRORS = 1.0
SHARE_ERRORS = 2.0
"""How many standard errors a gain must reach."""


def folds(examples: Examples) -> Iterator[ndarray]:
    """Masks of labelled rows to hide. Every class keeps a label, so a lone one is never hidden."""
    labels = examples.labels
    turn = np.argsort(np.argsort(labels, kind="stable")) % FOLDS
    turn[np.bincount(labels)[labels] < 2] = -1
    return (turn == fold for fold in np.unique(turn[turn >= 0]))


def choose_plan(
    examples: Examples, share: float | None = None, most_centres: int = MOST_CENTRES
) -> SeedingPlan:
    """A `share` that is given is kept."""
    labelled, k = examples.labelled, examples.k
    trials = [(hidden, examples.hiding(hidden)) for hidden in folds(examples)]

    @cache
    def starts(trial: int, c: int, most: int) -> ndarray:
        return class_starts(trials[trial][1], c, most)

    @cache
    def merits(plan: SeedingPlan) -> ndarray:
        found = np.zeros(len(labelled))
        for trial, (hidden, rest) in enumerate(trials):
            seeds = from_starts([starts(trial, c, most) for c, most in enumerate(plan.centres)])
            found[hidden] = _merit(labelled[hidden], grow(rest, seeds, plan.share))
        return found * labelled.mass

    def best(plan: SeedingPlan, others: list[SeedingPlan], errors: float) -> SeedingPlan:
        gains = {other: merits(other) - merits(plan) for other in others}
        sure = [p for p, gain in gains.items() if gain.sum() > errors * np.sqrt(np.sum(gain**2))]
        return max(sure, key=lambda p: gains[p].sum(), default=plan)

    usual = 1.0 if len(labelled) >= FEW_LABELS * k else 0.5
    plan = SeedingPlan(usual if share is None else share, (1,) * k)
    for _ in range(2 * (most_centres - 1)):
        shortfall = np.bincount(examples.labels, labelled.mass - merits(plan))
        worst = np.argsort(-shortfall, kind="stable")[:CLASSES_TRIED]
        steps = [*(np.arange(k) == c for c in worst), np.ones(k, int)]
        wider = [np.minimum(plan.centres + step, most_centres).tolist() for step in steps]
        plan = best(plan, [replace(plan, centres=tuple(c)) for c in wider], CENTRE_ERRORS)
    if share is None:
        plan = best(plan, [replace(plan, share=other) for other in SHARES], SHARE_ERRORS)
    return plan


def _merit(rows: Block, found: Seeded) -> ndarray:
    """From -1 for clearly wrong to 1 for clearly right: a count of errors is too coarse when the
    labels are few."""
    squares = rows.squared_distances(found.centres).astype(np.float64)
    is_own = found.owners[:, None] == rows.pins
    own, other = (np.where(mask, squares, 1e300).min(0) for mask in (is_own, ~is_own))
    return np.tanh(3 * (other - own) / np.maximum(other + own, 1e-300))
