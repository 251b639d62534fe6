"""Keeping edits through a refit, whether on later records or on the backtest's earlier ones."""

from dataclasses import replace

from segmentry.engines.protocol import Engine
from segmentry.engines.session import Session
from segmentry.features.customers import Customers
from segmentry.features.store import FeatureStore
from segmentry.language import current, t
from segmentry.model import Centre
from segmentry.segments.edits import EDITED, rename
from segmentry.segments.identity import Previous, follow_members
from segmentry.segments.remeasuring import remeasured
from segmentry.segments.segmentation import Partition, Segmentation, describe, partition
from segmentry.sql.dialect import Column
from segmentry.study import Study
from segmentry.window import Window


def describe_refit(session: Session, found: Partition, columns: dict[str, Column]) -> Segmentation:
    """Like `describe`, and the merges, splits and rules of a previous model are kept."""
    if not (previous := found.previous):
        return describe(session, found, columns)
    if previous.model.is_edited:
        made = _with_edits(session, found, previous, columns)
    else:
        made = describe(session, found, columns)
    renamed = [
        t(
            "“{old}” was no longer true of most of its members, so it is now called “{new}”.",
            old=old,
            new=new,
        )
        for i, new in made.model.names.items()
        if (old := previous.model.names.get(i, new)) != new
    ]
    return replace(made, notes=[*made.notes, *renamed])


def _with_edits(
    session: Session, found: Partition, previous: Previous, columns: dict[str, Column]
) -> Segmentation:
    old = previous.model
    plain = describe(session, replace(found, previous=_unruled(previous, found)), columns)
    model, notes = plain.model, plain.notes
    if centres := _moved(found, previous):
        model = model.but(
            centres=centres, rules=old.rules, segments=old.segments, next_id=old.next_id
        )
    else:
        was_merged = len(old.centres) != len({centre.segment for centre in old.centres})
        if was_merged or any(centre.parts for centre in old.centres):
            notes = [
                *notes,
                t("The segments were searched for afresh, so merges and splits were not kept."),
            ]
        ruled = {i for rule in old.rules for i in rule.segments} - model.names.keys()
        kept = [segment for segment in old.segments if segment.id in ruled]
        model = model.but(rules=old.rules, segments=[*kept, *model.segments])
    after = replace(plain, notes=notes)
    if model.is_edited:
        unassessed = replace(after, clustering=None, inherited={})
        after = remeasured(
            session,
            unassessed,
            model.but(verdict=EDITED, language=current()),
            set(),
            renaming=False,
        )
        session.engine.drop(plain.assignment.stored)
    lineage = follow_members(
        session.engine, previous, after.customers, after.assignment, after.model
    )
    return replace(after, lineage=lineage)


def with_moves(engine: Engine, scored: Segmentation, previous: Previous | None) -> Segmentation:
    """Add who has moved since the run that a frozen model comes from."""
    if not previous or not previous.members:
        return scored
    lineage = follow_members(engine, previous, scored.customers, scored.assignment, scored.model)
    return replace(scored, lineage=lineage)


def _unruled(previous: Previous, found: Partition) -> Previous | None:
    """The segments that clusters may take their ids from, where they were searched for afresh."""
    if _moved(found, previous):
        return None
    old = previous.model
    centres = [centre.but(parts=[]) for centre in old.centres]
    segments = [s for s in old.segments if s.id in {centre.segment for centre in centres}]
    return replace(
        previous, model=old.but(centres=centres, rules=[], segments=segments), afresh=True
    )


def _moved(found: Partition, previous: Previous) -> list[Centre] | None:
    """Today's centres, each with the segment and parts of the old one that it comes from."""
    clustering, old = found.clustering, previous.model
    places = clustering.centres.tolist()
    if not clustering.grades:
        if previous.afresh:
            return None
        return [centre.but(at=at) for centre, at in zip(old.centres, places, strict=True)]
    grades = {segment.id: segment.grade for segment in old.segments}
    homes = {(c.grade or grades[c.segment] or "").casefold(): c for c in old.centres}
    if homes.keys() != {grade.casefold() for grade in clustering.grades}:
        return None
    names = [clustering.grades[owner] for owner in clustering.owners]
    return [homes[n.casefold()].but(at=at, grade=n) for n, at in zip(names, places, strict=True)]


def found_again(
    session: Session,
    store: FeatureStore,
    fitted: Segmentation,
    window: Window,
    customers: Customers,
) -> Segmentation:
    """As many segments, fitted on other customers. An edited fit goes on from its own centres."""
    model, study = fitted.model, fitted.study
    if not any(segment.grade for segment in model.segments):
        study = study.but(k=len(model.centres))
    customers = replace(customers, comeback=fitted.customers.comeback)
    # A hold-out is small, so its points are collected even where the fit's stay on a cluster.
    study = study.but(collect_limit=max(study.collect_limit, Study().collect_limit))
    previous = Previous(model, None, afresh=False) if model.is_edited else None
    found = partition(store.remembering(session.engine, window), study, window, customers, previous)
    again = describe_refit(session, found, model.columns)
    # A segment that earns the same name again is the one that the user renamed.
    chosen = {
        s.former_name: s.name for s in model.segments if s.name not in again.model.names.values()
    }
    names = {i: chosen[name] for i, name in again.model.names.items() if name in chosen}
    return replace(again, model=rename(again.model, names))
