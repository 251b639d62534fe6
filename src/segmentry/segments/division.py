"""One division of the customers into segments: fitted afresh, refitted, or from a frozen model."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from segmentry.engines.session import Session
from segmentry.features.customers import Customers, Links, gather
from segmentry.features.ledger import Ledger
from segmentry.features.window import Window
from segmentry.language import current, t
from segmentry.model import Centre, Model, Segment
from segmentry.progress import announce
from segmentry.segments.naming import business_order, name_segments
from segmentry.segments.placing import Placed, place, points_of
from segmentry.segments.profile import Profiles, profile
from segmentry.space.fitting import fit_space
from segmentry.sql.dialect import case
from segmentry.study import Study

if TYPE_CHECKING:
    from segmentry.segments.clustering import Clustering


@dataclass(frozen=True)
class Division:
    model: Model
    window: Window | None
    customers: Customers
    placed: Placed
    profiles: Profiles
    """By segment id, best first."""
    clustering: "Clustering | None" = None
    """None under a frozen model."""
    ids: dict[int, int] = field(default_factory=dict)
    """The segment id of each cluster of `clustering`."""
    notes: list[str] = field(default_factory=list)


def divide(
    session: Session,
    study: Study,
    ledger: Ledger,
    window: Window | None,
    links: Links,
    quick: bool = False,
) -> Division:
    """Features, space, clusters, profiles and names. `quick` skips the evidence."""
    from segmentry.segments.clustering import cluster

    engine = session.engine
    announce(t("Measuring each customer"))
    customers = gather(engine, study, ledger, window, links)
    prepared = fit_space(engine, study, customers)
    space = prepared.space
    announce(t("Finding the segments"))
    clustering = cluster(points_of(engine, study, customers, space), study, quick)
    announce(t("Describing the segments"))
    centres = [
        Centre(segment=o, at=at)
        for o, at in zip(clustering.owners, clustering.centres.tolist(), strict=True)
    ]
    placed = place(engine, study, customers, space, centres, clustering.pin)
    profiles = profile(engine, customers, placed.table, placed.kinds, range(clustering.k))
    grades = dict(enumerate(clustering.grades or []))
    order = list(grades) or business_order(session.local, study, profiles)
    profiles = replace(profiles, segments={c: profiles.segments[c] for c in order})
    named = name_segments(session.local, study, profiles, grades)
    ids = {c: i + 1 for i, c in enumerate(order)}
    model = Model(
        segments=[
            Segment(
                id=ids[c],
                name=named[c].name,
                action=named[c].action,
                share=own.customers / customers.size,
            )
            for c, own in profiles.segments.items()
        ],
        next_id=len(ids) + 1,
        verdict=clustering.evidence.choice.verdict if clustering.evidence else "unstable",
        language=current(),
        as_of=window.as_of if window else None,
        history_days=window.days if window else None,
        columns=dict(ledger.records.columns),
        centres=[Centre(segment=ids[centre.segment], at=centre.at) for centre in centres],
        space=space,
        study=study,
    )
    return Division(
        model,
        window,
        customers,
        _renumbered(session, study, customers, placed, ids),
        replace(profiles, segments={ids[c]: own for c, own in profiles.segments.items()}),
        clustering,
        ids,
        [*prepared.notes, *clustering.notes],
    )


def apply_model(
    session: Session,
    model: Model,
    study: Study,
    ledger: Ledger,
    window: Window | None,
    links: Links,
) -> Division:
    """`study` is the model's, less any descriptions that these records lack."""
    engine = session.engine
    announce(t("Measuring each customer"))
    customers = gather(engine, study, ledger, window, links)
    announce(t("Describing the segments"))
    placed = place(engine, study, customers, model.space, model.centres)
    profiles = profile(engine, customers, placed.table, placed.kinds, list(model.names))
    return Division(model, window, customers, placed, profiles)


def _renumbered(
    session: Session, study: Study, customers: Customers, placed: Placed, ids: dict[int, int]
) -> Placed:
    kept = session.engine.dialect.names([*study.keys, *placed.kinds, *customers.inputs.values()])
    segment = case(((f"__segment = {cluster}", str(i)) for cluster, i in ids.items()), "NULL")
    marks = "__revenue, __draw, __margin, __outlier, __clipped, __pinned"
    return Placed(
        f"(SELECT {kept}, {marks}, {segment} AS __segment FROM {placed.table})", placed.kinds
    )
