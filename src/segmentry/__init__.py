"""Segmentry turns raw records into named customer segments."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from segmentry.errors import SegmentryError
    from segmentry.estimators.kmeans import KMeans, silhouette_score
    from segmentry.model import Model, load_model
    from segmentry.outputs.result import Result
    from segmentry.pipeline import fit, score

__version__ = "0.1.0"

# Names load on first use, so `--help` and Spark executors import only what they need.
_HOMES = {
    "KMeans": "estimators.kmeans",
    "Model": "model",
    "Result": "outputs.result",
    "SegmentryError": "errors",
    "fit": "pipeline",
    "load_model": "model",
    "score": "pipeline",
    "silhouette_score": "estimators.kmeans",
}

__all__ = [
    "KMeans",
    "Model",
    "Result",
    "SegmentryError",
    "fit",
    "load_model",
    "score",
    "silhouette_score",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'segmentry' has no attribute {name!r}")
    return getattr(import_module(f"segmentry.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
