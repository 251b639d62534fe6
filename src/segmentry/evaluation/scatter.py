"""Samples of the customers to draw as dots."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.evaluation.subject import Subject
from segmentry.features.sampling import draw_limit
from segmentry.segments.assignment import drawn_by_segment

MAP_DOTS = 2_500
LEAST_DOTS = 25
DOTS_IN_3D = 1_500


@dataclass(frozen=True)
class CustomerMap:
    segments: ndarray
    dots: ndarray
    """Of shape (dots, 2)."""
    directions: ndarray | None
    """Each axis of the map in the model's coordinates, where there are more than two of those."""
    variance_kept: float


@dataclass(frozen=True)
class Scatter3D:
    """The study's first three numbers."""

    features: list[str]
    segments: ndarray
    values: list[ndarray]
    unaided: ndarray | None
    """With pinned labels, each dot's cluster under plain K-means."""


def customer_map(subject: Subject) -> CustomerMap | None:
    """The customers seen from the direction that spreads them most."""
    if "quadrants" in subject.study.sections:  # that chart is the map already
        return None
    usual = draw_limit(subject.customers.size, MAP_DOTS)
    sizes = {i: own.customers for i, own in subject.profiles.segments.items()}
    drawn = drawn_by_segment({i: max(usual, draw_limit(n, LEAST_DOTS)) for i, n in sizes.items()})
    points = subject.with_coordinates(f"(SELECT * FROM {subject.table} placed WHERE {drawn})")
    segments, *columns = subject.engine.columns(
        f"SELECT __segment, {', '.join(subject.model.space.point)} FROM ({points}) p"
        f" ORDER BY {subject.customers.order}"
    ).values()
    if len(segments) < 3:
        return None
    if len(columns) == 1:
        columns.append(np.random.default_rng(0).random(len(segments)))
    values = np.stack(columns, axis=1)
    if len(columns) == 2:
        return CustomerMap(segments, values, None, 1.0)
    centred = values - values.mean(0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    axes = np.array([d * np.sign(d[np.abs(d).round(6).argmax()]) for d in directions.T[:-3:-1]])
    kept = float(variances[-2:].sum() / variances.sum()) if variances.sum() else 1.0
    return CustomerMap(segments, (centred @ axes.T).round(3), axes, kept)


def scatter_3d(subject: Subject) -> Scatter3D | None:
    names, dialect = list(subject.profiles.everyone.numbers)[:3], subject.engine.dialect
    if len(names) < 3:
        return None
    known = " AND ".join(f"{dialect.name(name)} IS NOT NULL" for name in names)
    segments, *columns = subject.engine.columns(
        f"SELECT __segment, {dialect.names(names)}, {', '.join(subject.model.space.point)}"
        f" FROM ({subject.with_coordinates(subject.sample(DOTS_IN_3D))}) p"
        f" WHERE {known} ORDER BY {subject.customers.order}"
    ).values()
    if not len(segments):
        return None
    clustering, unaided = subject.segmentation.clustering, None
    if grading := clustering and clustering.evidence.grading:
        offsets = np.stack(columns[3:], axis=1)[:, None] - grading.plain
        unaided = np.square(offsets).sum(2).argmin(1)
    return Scatter3D(names, segments, columns[:3], unaided)
