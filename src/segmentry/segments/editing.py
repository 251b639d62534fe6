"""Applying a set of edits to a segmentation, from its customer table alone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from segmentry.engines.protocol import Engine
from segmentry.engines.session import Session
from segmentry.errors import SegmentryError
from segmentry.features.sampling import draw_limit
from segmentry.model import Model
from segmentry.segments import edits as change
from segmentry.segments.overrides import rule_sql
from segmentry.segments.remeasuring import remeasured
from segmentry.segments.segmentation import Segmentation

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
