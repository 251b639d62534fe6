"""The textbook rules for k. Each scores every k of a curve, and the highest score wins."""

from collections.abc import Callable

import numpy as np

from segmentry.kmeans.curve import Curve, log_sse
from segmentry.kmeans.lloyd import Clusters
from segmentry.kmeans.points import Block
from segmentry.kmeans.silhouette import silhouette

CURVE_SILHOUETTE_ROWS = 1_500


def silhouettes(sample: Block, curve: Curve) -> dict[int, float]:
    def width(found: Clusters) -> float:
        labels = sample.nearest(found.centres)[0]
        return silhouette(
            sample.values, labels, CURVE_SILHOUETTE_ROWS, weights=sample.weights, with_error=False
        ).mean

    return {k: width(found) for k, found in curve.items() if k > 1}


def elbow(sample: Block, curve: Curve) -> dict[int, float]:
    """How far the log SSE lies below the chord from the curve's first point to its last."""
    logs, last = log_sse(curve), max(curve)
    slope = (logs[last] - logs[1]) / max(last - 1, 1)
    return {k: logs[1] + slope * (k - 1) - logs[k] for k in curve if k > 1}


def calinski_harabasz(sample: Block, curve: Curve) -> dict[int, float]:
    """Caliński and Harabasz, "A dendrite method for cluster analysis"."""
    logs, rows = log_sse(curve), float(sample.mass.sum())
    return {k: float(np.expm1(logs[1] - logs[k])) * (rows - k) / (k - 1) for k in curve if k > 1}


RULES: dict[str, Callable[[Block, Curve], dict[int, float]]] = {
    "silhouette": silhouettes,
    "elbow": elbow,
    "calinski-harabasz": calinski_harabasz,
}
