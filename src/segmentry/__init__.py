"""Segmentry turns raw records into named customer segments."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from segmentry.ahp.weights import ahp_weights
    from segmentry.app import app
    from segmentry.campaigns.drawing import campaign
    from segmentry.campaigns.measuring import lift
    from segmentry.errors import Cancelled, SegmentryError
    from segmentry.estimators.kmeans import KMeans, silhouette_score
    from segmentry.estimators.seeded import SeededKMeans
    from segmentry.model import Model, load_model
    from segmentry.outputs.result import Result
    from segmentry.passwords import redact
    from segmentry.pipeline.comparing import compare
    from segmentry.pipeline.explaining import explain
    from segmentry.pipeline.export import to_sql
    from segmentry.pipeline.inspecting import inspect
    from segmentry.pipeline.reopening import SavedWorkspace, edit
    from segmentry.pipeline.runs import fit, score, track
    from segmentry.pipeline.workspace import Workspace
    from segmentry.preprocessing.entropy import entropy_weights

__version__ = "0.2.0"

# Names load on first use, so `--help` and Spark executors import only what they need.
_HOMES = {
    "Cancelled": "errors",
    "KMeans": "estimators.kmeans",
    "Model": "model",
    "Result": "outputs.result",
    "SavedWorkspace": "pipeline.reopening",
    "SeededKMeans": "estimators.seeded",
    "SegmentryError": "errors",
    "Workspace": "pipeline.workspace",
    "ahp_weights": "ahp.weights",
    "app": "app",
    "campaign": "campaigns.drawing",
    "compare": "pipeline.comparing",
    "edit": "pipeline.reopening",
    "entropy_weights": "preprocessing.entropy",
    "explain": "pipeline.explaining",
    "fit": "pipeline.runs",
    "inspect": "pipeline.inspecting",
    "lift": "campaigns.measuring",
    "load_model": "model",
    "redact": "passwords",
    "score": "pipeline.runs",
    "silhouette_score": "estimators.kmeans",
    "to_sql": "pipeline.export",
    "track": "pipeline.runs",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'segmentry' has no attribute {name!r}")
    return getattr(import_module(f"segmentry.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
