"""How much each feature counts in the distance. A new way is one function and one table line."""

from collections.abc import Callable, Mapping

from numpy import ndarray

from segmentry.errors import SegmentryError
from segmentry.language import listing, t
from segmentry.study import Study

Weighting = Callable[[Mapping[str, ndarray]], tuple[dict[str, float], list[str]]]
"""From each feature's scaled sample, (rows, axes), to its weight, and notes for the report."""

WEIGHTINGS: dict[str, Weighting] = {
    "equal": lambda scaled: (dict.fromkeys(scaled, 1.0), []),
}


def feature_weights(
    study: Study, scaled: Mapping[str, ndarray]
) -> tuple[dict[str, float], list[str]]:
    """The study's weighting, or one of its scores' weights, times each feature's own `weight`."""
    if study.weights in study.scores:
        base, notes = (
            {n: study.scores[study.weights].weights.get(n, 0.0) for n in scaled},
            list[str](),
        )
    elif study.weights in WEIGHTINGS:
        base, notes = WEIGHTINGS[study.weights](scaled)
    else:
        raise SegmentryError(
            t(
                "The setting {key} can't be {value}. Give {wanted}.",
                key="weights",
                value=repr(study.weights),
                wanted=t("one of {names}", names=listing([*WEIGHTINGS, *study.scores])),
            )
        )
    return {name: weight * study.features[name].weight for name, weight in base.items()}, notes
