"""What segments found on earlier records say about the later ones."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.errors import SegmentryError
from segmentry.evaluation.intervals import Estimate, average, rate
from segmentry.evaluation.subject import Subject
from segmentry.features.holdout import Cut

LEAST_CUSTOMERS = 30
LEAST_R2 = 0.02
"""Segments that explain less than this predict nothing worth having."""

# The usual ten RFM groups, from hibernating (0) to champions (9): a row for each fifth of
# recency from the stalest, and a column for each fifth of frequency from the rarest.
_RFM_GROUPS = np.array(
    [[0, 0, 1, 1, 2], [0, 0, 1, 1, 2], [3, 3, 4, 5, 5], [6, 7, 7, 5, 5], [8, 7, 7, 9, 9]]
)


@dataclass(frozen=True)
class Group:
    customers: int
    repeat_rate: Estimate
    later_value: Estimate


@dataclass(frozen=True)
class Backtest:
    cut: Cut
    names: dict[int, str]
    """Of the segments at the cut."""
    segments: dict[int, Group]
    baselines: dict[str, Group]
    """"everyone", and as many "top_spenders" and "top_rfm_scores" as the top segment holds."""
    r2: float
    r2_rfm_rules: float
    predicts: bool


def backtest(subject: Subject) -> Backtest | SegmentryError | None:
    """None if there are too few customers or days, and an error if the refit failed."""
    if not subject.study.backtest or not subject.cut:
        return None
    if isinstance(held := subject.follow_up, SegmentryError):
        return held
    if held.segmentation.customers.size < LEAST_CUSTOMERS:
        return None
    segment, recency, frequency, value, purchases, later = held.engine.columns(
        "SELECT __segment, __recency, __frequency, __value, __purchases, __later_value"
        f" FROM {held.table} held ORDER BY {held.segmentation.customers.order}"
    ).values()

    def group(rows: ndarray) -> Group:
        returned = purchases[rows] > 0
        return Group(len(returned), rate(int(returned.sum()), len(returned)), average(later[rows]))

    names = held.segmentation.model.names
    segments = {i: group(segment == i) for i in names}
    size = next(iter(segments.values())).customers
    fifths = [_fifth(values) for values in (-recency, frequency, value)]
    baselines = {
        "everyone": group(np.arange(len(segment))),
        "top_spenders": group(np.argsort(-value, kind="stable")[:size]),
        "top_rfm_scores": group(np.argsort(-np.sum(fifths, 0), kind="stable")[:size]),
    }
    r2, predicts = explained(segment, later)
    by_rules, _ = explained(_RFM_GROUPS[fifths[0], fifths[1]], later)
    return Backtest(held.cut, names, segments, baselines, r2, by_rules, predicts)


def _fifth(values: ndarray) -> ndarray:
    """From 0 to 4, by the middle of a value's ranks, so that equal values score equally."""
    ordered = np.sort(values)
    middle = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.minimum(middle * 5 // (2 * len(values)), 4)


def explained(groups: ndarray, later_value: ndarray) -> tuple[float, bool]:
    """R² of the later log value, and whether that is both worth having and more than chance."""
    outcome = np.log1p(np.maximum(later_value, 0))
    index = np.unique(groups, return_inverse=True)[1]
    sizes, total = np.bincount(index), float(outcome.var()) * len(outcome)
    if outcome.min() == outcome.max() or not 1 < len(sizes) < len(outcome):
        return 0.0, False
    share = float(sizes @ (np.bincount(index, outcome) / sizes - outcome.mean()) ** 2) / total
    return share, is_predictive(share, len(sizes), len(outcome))


def is_predictive(r2: float, groups: int, customers: int) -> bool:
    """Whether an R² is worth having, and three standard deviations above what chance gives."""
    freedom = groups - 1
    by_chance = (freedom + 3 * math.sqrt(2 * freedom)) / (customers - groups) * (1 - r2)
    return r2 > max(LEAST_R2, by_chance)
