"""Assigning, profiling, ordering and naming again, after a model's borders were changed."""

from dataclasses import replace

from segmentry.engines.protocol import Engine
from segmentry.engines.session import Session
from segmentry.features.customers import Customers
from segmentry.language import t
from segmentry.model import Model
from segmentry.segments.assignment import Assignment, assign
from segmentry.segments.claims import measure_claims, outgrown
from segmentry.segments.grade_order import by_label, label_counts, ordered_grades
from segmentry.segments.naming import Named, business_order, name_segments
from segmentry.segments.profile import profile
from segmentry.segments.segmentation import Segmentation
from segmentry.sql.dialect import case
from segmentry.study import Study


def remeasured(
    session: Session, before: Segmentation, model: Model, unnamed: set[int], renaming: bool = True
) -> Segmentation:
    """Assign and profile everyone again, then order the segments and name the `unnamed`.

    With `renaming`, a name that is no longer true is replaced too. Without, as in a refit, it
    stays while it is true of half the members.
    """
    engine, customers = session.engine, before.customers
    study = before.study.but(
        describe=[n for n in before.study.describe if n in model.study.describe]
    )
    pin = pin_sql(engine, study, customers, model) if before.is_fit else None
    placed = assign(engine, study, customers, model.space, model.centres, pin, model.rules)
    profiles = profile(engine, customers, placed.table, placed.kinds, list(model.names))
    profiles = replace(profiles, days=before.window.days if before.window else None)
    segments = {segment.id: segment for segment in model.segments}
    grades = {i: segment.grade for i, segment in segments.items() if segment.grade}
    if grades:
        order = _by_grade(engine, before, placed, model)
    else:
        order = business_order(session.local, study, profiles)
    profiles = replace(profiles, segments={i: profiles.segments[i] for i in order})
    # A grade's name would be false of two grades together.
    mixed = {c.segment for c in model.centres if c.grade != grades.get(c.segment)}
    sizes = {i: own.customers for i, own in before.profiles.segments.items()}
    same = {i for i, own in profiles.segments.items() if own.customers == sizes.get(i)} - unnamed
    kept = segments.keys() - (unnamed - mixed)
    if renaming:
        # A rule may take away the very members that a name was true of.
        true_of = measure_claims(engine, study, placed, (segments[i] for i in kept - same))
        kept -= {
            i for i, share in true_of.items() if (c := segments[i].claim) and not c.holds(share)
        }
    else:
        kept -= outgrown(engine, study, placed, segments.values())
    earlier = {i: Named(s.name, s.action, s.claim) for i, s in segments.items() if i in kept}
    names = name_segments(session, study, placed, profiles, grades, earlier, customers.comeback)
    shares = _shares(before, {i: own.customers for i, own in profiles.segments.items()}, same)
    segments = {i: segments[i].but(**vars(names[i]), share=shares[i]) for i in order}
    emptied = [
        t("The rules leave nobody in “{name}”.", name=segments[i].name)
        for i, own in profiles.segments.items()
        if sizes.get(i) and not own.customers
    ]
    return Segmentation(
        model.but(segments=list(segments.values())),
        study,
        before.window,
        customers,
        placed,
        profiles,
        notes=[*before.notes, *emptied],
        inherited={i: s for i, s in before.stability.items() if i in same}
        if before.is_fit
        else None,
        pin=pin,
    )


def _shares(before: Segmentation, sizes: dict[int, int], same: set[int]) -> dict[int, float]:
    """Each segment's share at the fit. After scoring, changed ones divide theirs by size."""
    known = {s.id: s.share for s in before.model.segments if s.id in same and not before.is_fit}
    left = max(1 - sum(known.values()), 0)
    total = sum(size for i, size in sizes.items() if i not in known) or 1
    return {i: known.get(i, left * size / total) for i, size in sizes.items()}


def _by_grade(engine: Engine, before: Segmentation, placed: Assignment, model: Model) -> list[int]:
    """Grades keep their order, and a rule's segment goes where its members were on average."""
    keys = engine.dialect.names(before.study.keys)
    place = case(((f"__segment = {i}", str(n)) for n, i in enumerate(before.model.names)), "NULL")
    sums = engine.rows(
        f"SELECT __segment, sum(__place), count(*) FROM {placed.table} placed JOIN"
        f" (SELECT {keys}, {place} AS __place FROM {before.assignment.table} placed) earlier"
        f" USING ({keys}) GROUP BY __segment"
    )
    places = {i: total / size for i, total, size in sums}
    order = [segment.id for segment in model.segments if segment.grade]
    for i in (segment.id for segment in model.segments if not segment.grade):
        order.insert(sum(places.get(other, 0) <= places.get(i, 0) for other in order), i)
    return order


def pin_sql(engine: Engine, study: Study, customers: Customers, model: Model) -> str | None:
    """SQL for the segment that a customer's label pins them to, where the fit pinned labels."""
    grades = {segment.id: segment.grade for segment in model.segments}
    homes = {grade: c.segment for c in model.centres if (grade := c.grade or grades[c.segment])}
    if not homes or "label" not in customers.kinds:
        return None
    given, _ = ordered_grades(study, label_counts(engine, customers.table))
    pinned = [(grade, homes[name]) for grade in given for name in grade.spellings if name in homes]
    return by_label(engine.dialect, pinned)
