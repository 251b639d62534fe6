"""Applying a set of edits to a segmentation, from its customer table alone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from segmentry.engines.protocol import Engine
from segmentry.engines.session import Session
from segmentry.errors import SegmentryError
from segmentry.features.customers import Customers
from segmentry.features.sampling import draw_limit
from segmentry.language import t
from segmentry.model import Model
from segmentry.segments import edits as change
from segmentry.segments.assignment import Assignment, assign
from segmentry.segments.claims import measure_claims
from segmentry.segments.grade_order import by_label, label_counts, ordered_grades
from segmentry.segments.naming import Named, business_order, name_segments
from segmentry.segments.overrides import rule_sql
from segmentry.segments.profile import profile
from segmentry.segments.segmentation import Segmentation
from segmentry.sql.dialect import case
from segmentry.study import Study

SPLIT_ROWS = 16_000

Id = int | str
"""A segment's id, or its name."""


@dataclass(frozen=True)
class Edits:
    """Every id is that of a segment before any of these edits."""

    merge: Sequence[Sequence[Id]] = ()
    split: Sequence[Id] = ()
    rename: Mapping[Id, str] = field(default_factory=dict)
    action: Mapping[Id, str] = field(default_factory=dict)
    rule: Mapping[str, str] = field(default_factory=dict)
    """Each new segment's name and condition. Whoever meets several goes to the first."""

    @classmethod
    def of(
        cls,
        merge: Any = None,
        split: Any = None,
        rename: Any = None,
        action: Any = None,
        rule: Any = None,
    ) -> Self:
        """From values as people give them: `[2, 3]` or "2,3", `{1: "VIP"}` or "1=VIP"."""
        groups = [_ids(group) for group in _items(merge)]
        if groups and all(len(group) == 1 for group in groups):
            groups = [[i for group in groups for i in group]]
        return cls(
            groups,
            [i for item in _items(split) for i in _ids(item)],
            _pairs("--rename", rename),
            _pairs("--action", action),
            _pairs("--rule", rule),
        )

    @property
    def move_customers(self) -> bool:
        return bool(self.merge or self.split or self.rule)

    def __bool__(self) -> bool:
        return self.move_customers or bool(self.rename or self.action)


def _items(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _ids(given: Any) -> list[Id]:
    return re.split("[,，、]", given) if isinstance(given, str) else _items(given)


def _pairs(option: str, given: Any) -> dict[Any, str]:
    if isinstance(given, Mapping):
        return dict(given)
    pairs: dict[str, str] = {}
    for item in _items(given):
        key, *value = re.split("[=＝]", str(item), maxsplit=1)
        if not value:
            raise SegmentryError("option_without_value", option=option, item=item)
        if pairs.setdefault(key.strip(), value[0].strip()) != value[0].strip():
            raise SegmentryError("edit_given_twice", option=option, segment=key.strip())
    return pairs


def apply_edits(session: Session, before: Segmentation, edits: Edits) -> Segmentation:
    """Merge, then take out the rules' customers, then split, then reword."""
    model, heirs = _merged(before.model, edits.merge)

    def heir(wanted: Id) -> int:
        return heirs[change.segment_of(before.model, wanted).id]

    after = before
    if edits.move_customers:
        for name, condition in reversed([*edits.rule.items()]):
            model = change.rule(model, name, condition, before.assignment.kinds)
        ruled = [rule.segment for rule in model.rules[: len(edits.rule)]]
        for segment in dict.fromkeys(map(heir, edits.split)):
            members = [i for i in heirs if heirs[i] == segment]
            centres = _two_centres(session.engine, before, members, edits.rule.values())
            model = change.split(model, segment, centres)
        kept = {s.id for s in before.model.segments if s.name == model.names.get(s.id)}
        after = remeasured(session, before, model, set(model.names) - kept - set(ruled))
        for name, i in zip(edits.rule, ruled, strict=True):
            if not after.profiles.segments[i].customers:
                raise SegmentryError("rule_matches_nobody", name=name, condition=edits.rule[name])

    def by_id(option: str, texts: Mapping[Id, str]) -> dict[int, str]:
        """A new rule's segment has no id yet, so it goes by its name."""
        found: dict[int, str] = {}
        for wanted, text in texts.items():
            i = change.segment_of(model, wanted).id if wanted in edits.rule else heir(wanted)
            if found.setdefault(i, text) != text:
                raise SegmentryError("edit_given_twice", option=option, segment=i)
        return found

    model = change.rename(after.model, by_id("--rename", edits.rename))
    return replace(after, model=change.action(model, by_id("--action", edits.action)))


def _merged(model: Model, groups: Sequence[Sequence[Id]]) -> tuple[Model, dict[int, int]]:
    """The model, and the id that each segment now goes by. Groups that overlap become one."""
    original, heirs = model, {i: i for i in model.names}
    for group in groups:
        given = {change.segment_of(original, wanted).id for wanted in group}
        if len(given) < 2:
            raise SegmentryError("merge_needs_two", given=",".join(map(str, group)))
        if len(ids := {heirs[i] for i in given}) > 1:
            model = change.merge(model, ids)
            (kept,) = ids & model.names.keys()
            heirs = {i: kept if heir in ids else heir for i, heir in heirs.items()}
    return model, heirs


def _two_centres(
    engine: Engine, before: Segmentation, segments: list[int], conditions: Iterable[str]
) -> list[list[float]]:
    """K-means with k = 2 on a sample of the members whom no new rule takes, the better first."""
    # These load Numba, which other edits do without.
    from segmentry.engines.collecting import block_of
    from segmentry.kmeans.curve import distinct_rows
    from segmentry.kmeans.search import Search

    dialect, study, customers = engine.dialect, before.study, before.customers
    kinds = before.assignment.kinds
    size = sum(before.profiles.segments[i].customers for i in segments)
    tests = [
        f"__segment IN ({', '.join(map(str, segments))})",
        f"__draw < {draw_limit(size, SPLIT_ROWS)}",
        *(f"NOT {rule_sql(dialect, study, condition, kinds)}" for condition in conditions),
    ]
    members = f"(SELECT * FROM {before.assignment.table} placed WHERE {' AND '.join(tests)})"
    space = before.model.space.but(scores=[])
    columns = engine.columns(
        f"SELECT {', '.join(space.point)}, CAST(__revenue AS DOUBLE) AS __money"
        f" FROM ({space.sql(dialect, members, customers.inputs)}) points ORDER BY {customers.order}"
    )
    money, sample = columns.pop("__money"), block_of(columns)
    if not len(sample) or distinct_rows(sample, 2) < 2:
        raise SegmentryError("nothing_to_split", name=before.model.names[segments[0]])
    centres = Search()(sample, 2, np.random.default_rng(study.seed)).centres
    halves = sample.nearest(centres)[0]
    sizes = np.bincount(halves, minlength=2)
    worth = [(np.nansum(money[halves == j]) / max(sizes[j], 1), sizes[j]) for j in (0, 1)]
    return list((centres[::-1] if worth[1] > worth[0] else centres).tolist())


def remeasured(
    session: Session, before: Segmentation, model: Model, unnamed: set[int], renaming: bool = True
) -> Segmentation:
    """Assign and profile everyone again, then order the segments and name the `unnamed`.

    With `renaming`, a name that is no longer true is replaced too.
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
