"""From customers to clusters, and from clusters to named segments."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from segmentry.engines.protocol import Engine
from segmentry.engines.session import Session
from segmentry.features.customers import Customers
from segmentry.features.graph import with_graph_scales
from segmentry.language import current
from segmentry.model import Centre, Model, Segment
from segmentry.preprocessing.fitting import Prepared, fit_space
from segmentry.segments.assignment import MARKS, Assignment, assign
from segmentry.segments.claims import outgrown
from segmentry.segments.identity import Lineage, Previous, trace
from segmentry.segments.naming import Named, business_order, name_segments
from segmentry.segments.profile import Profiles, profile
from segmentry.sql.dialect import Column, case
from segmentry.study import Study
from segmentry.window import Window

if TYPE_CHECKING:
    from segmentry.segments.clustering import Clustering


@dataclass(frozen=True)
class Partition:
    """Customers in clusters, which have no ids or names yet."""

    study: Study
    window: Window | None
    customers: Customers
    prepared: Prepared
    clustering: "Clustering"
    previous: Previous | None


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Customers in named segments."""

    model: Model
    study: Study
    """The model's, less any descriptions that the records lack."""
    window: Window | None
    customers: Customers
    assignment: Assignment
    profiles: Profiles
    """By segment id, best first."""
    clustering: "Clustering | None" = None
    """None under a frozen model."""
    ids: dict[int, int] = field(default_factory=dict)
    """The segment id of each cluster of `clustering`."""
    notes: list[str] = field(default_factory=list)
    lineage: Lineage | None = None
    inherited: dict[int, float] | None = None
    """For a fit that was edited or reopened: the stability of the segments that are as found."""
    pin: str | None = None
    """Where there is no `clustering`, SQL for the segment that a label pins a customer to."""
    departed: str | None = None
    """When scoring, the table of those whose purchases all precede the window."""

    @property
    def is_fit(self) -> bool:
        """Whether the segments were found on these customers, rather than frozen earlier."""
        return self.clustering is not None or self.inherited is not None

    @property
    def stability(self) -> dict[int, float]:
        if not self.clustering:
            return self.inherited or {}
        return {i: float(self.clustering.evidence.choice.stability[c]) for c, i in self.ids.items()}


def partition(
    engine: Engine,
    study: Study,
    window: Window | None,
    customers: Customers,
    previous: Previous | None = None,
) -> Partition:
    """Scale the features and cluster them: from the labels, from earlier centres, or afresh."""
    # These load Numba, which scoring does without.
    from segmentry.preprocessing.points import sided_points
    from segmentry.segments.clustering import cluster, resume
    from segmentry.segments.grading import grade

    study = with_graph_scales(study, customers)
    prepared = (
        Prepared(previous.model.space, []) if previous else fit_space(engine, study, customers)
    )
    has_labels = study.pin_labels and "label" in customers.kinds
    clustering = grade(engine, study, customers, prepared.space) if has_labels else None
    if not clustering:
        old = previous.model.centres if previous and not previous.afresh else []
        kept = [centre.side for centre in old if centre.side is not None] if old else None
        points, sides = sided_points(engine, study, customers, prepared.space, kept)
        if old:
            centres = sides.add(np.array([c.at for c in old]), [c.side for c in old])
            clustering = resume(points, study, centres, sides)
        else:
            clustering = cluster(points, study, sides)
    return Partition(study, window, customers, prepared, clustering, previous)


def describe(session: Session, found: Partition, columns: dict[str, Column]) -> Segmentation:
    """Assign everyone, then profile, order and name the clusters. `columns` are those read."""
    engine, study, customers, window = session.engine, found.study, found.customers, found.window
    clustering, previous, space = found.clustering, found.previous, found.prepared.space
    by_cluster = [
        Centre(segment=cluster, at=at, side=clustering.sides[j] if clustering.sides else None)
        for j, (cluster, at) in enumerate(
            zip(clustering.owners, clustering.centres.tolist(), strict=True)
        )
    ]
    placed = assign(engine, study, customers, space, by_cluster, clustering.pin)
    profiles = profile(engine, customers, placed.table, placed.kinds, range(clustering.k))
    profiles = replace(profiles, days=window.days if window else None)
    grades = dict(enumerate(clustering.grades or []))
    order = list(grades) or business_order(session.local, study, profiles)
    lineage = trace(engine, previous, customers, placed, order, grades) if previous else None

    # From here on, the clusters are segments with ids.
    ids = lineage.ids if lineage else {cluster: i + 1 for i, cluster in enumerate(order)}
    profiles = replace(profiles, segments={ids[c]: profiles.segments[c] for c in order})
    assignment = _renumbered(engine, study, customers, placed, ids)
    grades = {ids[cluster]: grade for cluster, grade in grades.items()}
    model = Model(
        segments=_named(session, found, assignment, profiles, grades),
        next_id=max(max(ids.values()) + 1, previous.model.next_id if previous else 0),
        language=current(),
        as_of=window.as_of if window else None,
        history_days=window.days if window else None,
        columns=columns,
        inputs=customers.inputs,
        centres=[centre.but(segment=ids[centre.segment]) for centre in by_cluster],
        space=space,
        study=study,
    )
    notes = [*found.prepared.notes, *clustering.notes]
    return Segmentation(
        model, study, window, customers, assignment, profiles, clustering, ids, notes, lineage
    )


def apply_model(
    engine: Engine,
    model: Model,
    study: Study,
    window: Window | None,
    customers: Customers,
    pin: str | None = None,
) -> Segmentation:
    """Assign and profile the customers under a model that stays as it is."""
    assignment = assign(engine, study, customers, model.space, model.centres, pin, model.rules)
    profiles = profile(engine, customers, assignment.table, assignment.kinds, list(model.names))
    return Segmentation(model, study, window, customers, assignment, profiles)


def _named(
    session: Session,
    found: Partition,
    assignment: Assignment,
    profiles: Profiles,
    grades: dict[int, str],
) -> list[Segment]:
    study, previous, comeback = found.study, found.previous, found.customers.comeback
    kept = previous.model.segments if previous else []
    untrue = outgrown(session.engine, study, assignment, kept)
    earlier = {s.id: Named(s.name, s.action, s.claim) for s in kept if s.id not in untrue}
    names = name_segments(session, study, assignment, profiles, grades, earlier, comeback)
    return [
        Segment(
            id=i,
            name=names[i].name,
            action=names[i].action,
            claim=names[i].claim,
            grade=grades.get(i),
            share=own.customers / profiles.everyone.customers,
        )
        for i, own in profiles.segments.items()
    ]


def _renumbered(
    engine: Engine, study: Study, customers: Customers, placed: Assignment, ids: dict[int, int]
) -> Assignment:
    kept = engine.dialect.names([*study.keys, *placed.kinds, *customers.inputs.values()])
    segment = case(((f"__segment = {cluster}", str(i)) for cluster, i in ids.items()), "NULL")
    marks = ", ".join([MARKS, *customers.predictions])
    table = f"(SELECT {kept}, {marks}, {segment} AS __segment FROM {placed.table})"
    return replace(placed, table=table)
