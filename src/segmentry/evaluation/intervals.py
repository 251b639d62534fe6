"""Rates and means with their 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

Z = 1.96


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def includes_zero(self) -> bool:
        return self.low <= 0 <= self.high


def rate(hits: int, trials: int) -> Estimate:
    """Wilson's interval, which holds for few trials and for rates near 0 or 1."""
    if not trials:
        return Estimate(math.nan, math.nan, math.nan)
    p, pull = hits / trials, Z * Z / trials
    middle = (p + pull / 2) / (1 + pull)
    half = math.sqrt(pull * p * (1 - p) + pull * pull / 4) / (1 + pull)
    return Estimate(p, max(middle - half, 0), min(middle + half, 1))


def average(values: ndarray) -> Estimate:
    mean = float(values.mean()) if len(values) else math.nan
    half = Z * float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return Estimate(
        mean, mean - half if mean - half > 0 or values.min(initial=0) < 0 else 0.0, mean + half
    )


def pooled_rate(events: ndarray, pieces: ndarray) -> Estimate:
    """One customer's events come in runs, so the interval is the wider of two: that for
    independent pieces, and that for a ratio over independent customers."""
    total, count = float(pieces.sum()), len(pieces)
    value = float(events.sum()) / total
    independent = rate(round(min(value, 1) * total), round(total))
    spread = np.sum((events - value * pieces) ** 2) * count / max(count - 1, 1)
    half = Z * float(np.sqrt(spread)) / total
    return Estimate(
        value, max(min(value - half, independent.low), 0), max(value + half, independent.high)
    )


@dataclass(frozen=True)
class Rate:
    hits: float
    size: int

    @property
    def share(self) -> float:
        return self.hits / self.size if self.size else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        estimate = rate(round(self.hits), self.size)
        return estimate.low, estimate.high

    def clearly_above(self, other: "Rate") -> bool:
        """Newcombe's 95% interval for the difference lies above 0."""
        margin = math.hypot(self.share - self.interval[0], other.interval[1] - other.share)
        return self.share - other.share > margin
