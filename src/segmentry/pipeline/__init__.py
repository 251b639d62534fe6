"""The stages in order: read, features, space, cluster, segments, outputs."""

from segmentry.pipeline.runs import fit, score

__all__ = ["fit", "score"]
