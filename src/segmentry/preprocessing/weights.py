"""How much each feature counts in the distance. A new way is one function and one table line."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy import ndarray

from segmentry.language import phrase, t
from segmentry.notes import Detail
from segmentry.preprocessing.entropy import entropies, weights_from
from segmentry.study import Study
from segmentry.study.validation import check_choice

Weighted = tuple[dict[str, float], list[str]]
"""Each feature's weight, and notes for the report."""

LEAST_FEATURES_TO_SWITCH = 4


def _equal(study: Study, scaled: Mapping[str, ndarray]) -> Weighted:
    return dict.fromkeys(scaled, 1.0), []


def _entropy(study: Study, scaled: Mapping[str, ndarray]) -> Weighted:
    """The standard form rewards sparsity, so it gives way when one feature would take over."""
    # Entropy needs values from 0 up, whatever the scale. A category takes its levels' mean.
    raised = {name: axes - axes.min(0) for name, axes in scaled.items()}
    spread = {name: entropies(v[:, v.any(0)]).mean() for name, v in raised.items() if v.any()}
    if not spread:
        return _equal(study, scaled)
    entropy = np.array(list(spread.values()))
    weights = weights_from(entropy, "standard")
    note = t("Entropy weights take the standard form: an unevenly spread feature counts for more.")
    if len(spread) >= LEAST_FEATURES_TO_SWITCH and weights.max() > 0.5:
        leader = list(spread)[weights.argmax()]
        note = t(
            "Entropy weights take the prose form, in which an evenly spread feature counts for "
            "more, because the standard form would give {share:.0%} of the weight to {feature}.",
            share=weights.max(),
            feature=phrase(study.features[leader].label) or leader,
        )
        weights = weights_from(entropy, "prose")
    # Rounded, because the last digits of a logarithm depend on the processor.
    return dict(zip(spread, weights.round(9).tolist(), strict=True)), [Detail(note)]


WEIGHTINGS: dict[str, Callable[[Study, Mapping[str, ndarray]], Weighted]] = {
    "equal": _equal,
    "entropy": _entropy,
}
"""Each takes every varying feature's scaled sample, of shape (rows, axes)."""


def feature_weights(study: Study, scaled: Mapping[str, ndarray]) -> Weighted:
    """The study's weighting, or one of its scores' weights, times each feature's own `weight`."""
    check_choice("weights", study.weights, [*WEIGHTINGS, *study.scores])
    if score := study.scores.get(study.weights):
        base, notes = {name: score.weights.get(name, 0.0) for name in scaled}, list[str]()
    else:
        base, notes = WEIGHTINGS[study.weights](study, scaled)
    return {name: weight * study.features[name].weight for name, weight in base.items()}, notes
