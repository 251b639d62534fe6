"""Fitting one feature's scale from a sample of its values."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from segmentry.errors import SegmentryError
from segmentry.features.columns import MOST_LEVELS
from segmentry.features.skew import wants_log
from segmentry.preprocessing.space import Axis, Pair
from segmentry.study import Feature

LARGEST = 1e100

UNIT_SCALES = ("min-max", "rank", "bins", "mapping")
"""These run from 0 at the worse end to 1 at the better."""


@dataclass(frozen=True)
class Observed:
    values: ndarray
    """The sample, sorted, with missing values filled."""
    low: float
    high: float
    """The least and greatest over all customers."""
    feature: Feature
    bins: int

    @property
    def sd(self) -> float:
        """A sample can miss the few rows that differ: the range then stands in."""
        return _sd(self.values) or self.high - self.low or 1.0


def number_axis(
    name: str, feature: Feature, method: str, values: ndarray, ends: Pair, bins: int
) -> Axis:
    if max(map(abs, ends)) > LARGEST:
        raise SegmentryError("feature_too_large", name=name, value=max(ends, key=abs))
    known = values[~np.isnan(values)]
    fill = float(np.median(known)) if len(known) else ends[0]
    seen = Observed(np.sort(np.where(np.isnan(values), fill, values)), *ends, feature, bins)
    if method == "auto":
        method = "log" if wants_log(seen.values, seen.low) else "z-score"
    fitted = SCALES[method](seen)
    fence = _fence(seen, method)
    return Axis(feature=name, method=method, fill=fill, per=feature.per, fence=fence, **fitted)


def category_axes(name: str, values: ndarray) -> tuple[list[Axis], float]:
    """An axis for each level, and their total variance."""
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for text, count in sorted(Counter(v for v in values if v is not None).items()):
        counts[spellings.setdefault(text.lower(), text)] += count
    if len(counts) > MOST_LEVELS:
        raise SegmentryError("too_many_levels", name=name, count=len(counts), limit=MOST_LEVELS)
    mode = counts.most_common(1)[0][0] if counts else ""
    counts[mode] += len(values) - counts.total()
    levels = sorted(counts, key=str.lower)
    shares = np.array([counts[level] for level in levels]) / len(values)
    axes = [Axis(feature=name, method="category", fill=mode, level=level) for level in levels]
    return axes, float(shares @ (1 - shares))


def _sd(ordered: ndarray) -> float:
    return float(ordered.std()) if ordered[0] < ordered[-1] else 0.0


def _fence(seen: Observed, method: str) -> Pair:
    """Half as far again as the middle 98% is wide: 4.65 SD for a normal feature."""
    logged = method == "log"
    step = seen.feature.resolution
    values = np.log1p(np.maximum(seen.values, 0) / step) if logged else seen.values
    low, high = np.percentile(values, [1, 99])
    fence = np.array([low - (high - low) / 2, high + (high - low) / 2])
    if logged:
        fence = np.expm1(fence) * step * [1 - 1e-9, 1 + 1e-9]
        fence[0] = fence[0] if fence[0] > 0 else -fence[1]
    return float(fence[0]), float(fence[1])


def _z_score(seen: Observed) -> dict[str, Any]:
    return {"centre": float(seen.values.mean()), "spread": seen.sd}


def _log(seen: Observed) -> dict[str, Any]:
    """log(1 + x), clipped at the 1st and 99th percentile, as a z-score. A negative counts as 0."""
    values, step = np.maximum(seen.values, 0), seen.feature.resolution
    ends = np.percentile(np.log1p(values / step), [1, 99])
    # Through exp and back, a percentile that is a value would miss that value by a rounding.
    low, high = (float(f"{end:.12g}") for end in np.expm1(ends) * step)
    if low == high:  # clipping would leave nothing of a feature that few customers have
        low, high = max(seen.low, 0), max(seen.high, 0)
        # The greatest value may be one customer's own, so a round one above it stands in.
        step_up = 10.0 ** (math.floor(math.log10(high)) - 1) if high > low else 0
        high = float(f"{math.ceil(high / step_up) * step_up:.12g}") if step_up else high
    logs = np.log1p(np.clip(values, low, high) / step)
    spread = _sd(logs) or float(np.log1p(high / step) - np.log1p(low / step)) or 1.0
    scaled = {"centre": float(logs.mean()), "spread": spread}
    return {"clip": (low, high), "log": True, "resolution": step, **scaled}


def _sqrt(seen: Observed) -> dict[str, Any]:
    """The square root, clipped and z-scored like the logarithm. It squeezes large values less."""
    low, high = _log(seen)["clip"]
    roots = np.sqrt(np.clip(seen.values, low, high))
    spread = _sd(roots) or math.sqrt(high) - math.sqrt(low) or 1.0
    return {"clip": (low, high), "root": True, "centre": float(roots.mean()), "spread": spread}


def _min_max(seen: Observed) -> dict[str, Any]:
    """0 at the worse end and 1 at the better."""
    width = seen.high - seen.low or 1.0
    if seen.feature.better == "low":
        return {"centre": seen.high, "spread": -width}
    return {"centre": seen.low, "spread": width}


def _facing(seen: Observed, knots: list[Pair]) -> list[Pair]:
    return [(x, 1 - y) for x, y in knots] if seen.feature.better == "low" else knots


def _percentile_knots(seen: Observed, count: int) -> list[Pair]:
    """Equal values share the middle of their ranks."""
    at = np.unique(np.quantile(seen.values, np.linspace(0, 1, count + 1), method="nearest"))
    below, through = (np.searchsorted(seen.values, at, side) for side in ("left", "right"))
    ranks = (below + through - 1) / 2 / max(len(seen.values) - 1, 1)
    return _facing(seen, list(zip(at.tolist(), ranks.tolist(), strict=True)))


def _rank(seen: Observed) -> dict[str, Any]:
    return {"knots": _percentile_knots(seen, 50)}


def _mapping(seen: Observed) -> dict[str, Any]:
    return {"knots": seen.feature.mapping or _readable(_percentile_knots(seen, 10))}


def _readable(knots: list[Pair]) -> list[Pair]:
    """Short numbers, for people to edit. No value moves by 0.5% of the way to its neighbour."""
    values = np.array([x for x, _ in knots])
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    room = np.minimum(gaps[:-1], gaps[1:])
    digits = [2 - math.floor(math.log10(gap)) if len(knots) > 1 else 9 for gap in room]
    return [(round(x, d), round(y, 3)) for (x, y), d in zip(knots, digits, strict=True)]


def _bins(seen: Observed) -> dict[str, Any]:
    """Bins of equal size, as far as equal values allow."""
    if seen.feature.mapping:
        return {"knots": seen.feature.mapping, "steps": True}
    tops = np.quantile(seen.values, np.arange(1, seen.bins) / seen.bins, method="lower")
    after = np.unique([0, *np.searchsorted(seen.values, tops, "right")])
    starts = seen.values[after[after < len(seen.values)]].tolist()
    knots = list(zip(starts, np.linspace(0, 1, len(starts)).tolist(), strict=True))
    return {"knots": _facing(seen, knots), "steps": True}


SCALES: dict[str, Callable[[Observed], dict[str, Any]]] = {
    "log": _log,
    "sqrt": _sqrt,
    "log-rate": _z_score,
    "z-score": _z_score,
    "min-max": _min_max,
    "rank": _rank,
    "mapping": _mapping,
    "bins": _bins,
    "none": lambda seen: {"centre": float(np.median(seen.values))},
}
