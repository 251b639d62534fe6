"""Merge, split, rename, action and rule: each takes a model and returns another.

They measure nothing. `segments.editing` finds a split's centres, and the names that hold.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain
from typing import TypeVar

from segmentry.errors import SegmentryError
from segmentry.features.shares import mixes
from segmentry.language import t
from segmentry.model import Centre, Claim, Model, Rule, Segment
from segmentry.segments.claims import unused_name
from segmentry.segments.overrides import rule_scope, rule_sql
from segmentry.segments.tags import tags_sql
from segmentry.sql.dialect import DUCKDB, Kind
from segmentry.sql.parsing import parse, simplified

Owner = TypeVar("Owner", Centre, Rule)

EDITED = "edited"
"""The verdict of a model whose borders were changed by hand, which no test of the fit covers."""


def segment_of(model: Model, wanted: int | str) -> Segment:
    """The segment with this id, or else with this name."""
    text = str(wanted).strip()
    by_id = (segment for segment in model.segments if str(segment.id) == text)
    by_name = (segment for segment in model.segments if segment.name == text)
    if found := next(chain(by_id, by_name), None):
        return found
    known = [f"{i} {name}" for i, name in model.names.items()]
    raise SegmentryError("segment_not_in_run", segment=text, segments=known)


def merge(model: Model, segments: Collection[int]) -> Model:
    """Make several segments one, under the id of the best. Nobody else moves."""
    ids = {segment_of(model, i).id for i in segments}
    if len(ids) < 2:
        raise SegmentryError("merge_needs_two", given=",".join(map(str, segments)))
    members = [segment for segment in model.segments if segment.id in ids]
    name = unused_name(" + ".join(segment.name for segment in members), model.names.values())
    merged = Segment(
        id=members[0].id,
        name=name,
        action=t("Treat “{name}” as one audience.", name=name),
        share=min(sum(segment.share for segment in members), 1),
        grade=next((segment.grade for segment in members if segment.grade), None),
    )
    return _rewired(
        model,
        lambda i: (merged.id if i in ids else i, []),
        segments=[
            merged if s.id == merged.id else s for s in model.segments if s not in members[1:]
        ],
    )


def split(model: Model, segment: int, centres: Sequence[Sequence[float]]) -> Model:
    """Divide a segment's members between two centres, the first of which keeps its id.

    The centres compete for those members only, so nobody else moves.
    """
    whole = segment_of(model, segment)
    ids = (whole.id, model.next_id)
    parts = [Centre(segment=i, at=list(at)) for i, at in zip(ids, centres, strict=True)]
    halves = [
        Segment(
            id=i,
            name=unused_name(f"{whole.name} {letter}", model.names.values()),
            action=whole.action,
            share=whole.share / 2,
            grade=whole.grade,
        )
        for i, letter in zip(ids, "AB", strict=True)
    ]
    return _rewired(
        model,
        lambda i: (i, parts if i == whole.id else []),
        segments=[new for s in model.segments for new in (halves if s is whole else [s])],
        next_id=model.next_id + 1,
    )


def rename(model: Model, names: Mapping[int, str]) -> Model:
    """Give segments other names. They change together, so two may swap."""
    fresh = {segment_of(model, i).id: _words(name) for i, name in names.items()}
    ruled = _ruled(model)
    # What a user's own name means is theirs to say, so only a rule's claim outlasts it.
    segments = [
        s.but(
            name=fresh[s.id],
            former_name=s.former_name or s.name,
            claim=s.claim if s.id in ruled else None,
        )
        if fresh.get(s.id, s.name) != s.name
        else s
        for s in model.segments
    ]
    taken = [segment.name for segment in segments]
    if repeated := [name for name in fresh.values() if taken.count(name) > 1]:
        raise SegmentryError("segment_name_taken", name=repeated[0])
    return model.but(segments=segments)


def action(model: Model, actions: Mapping[int, str]) -> Model:
    """Reword what to do about segments."""
    fresh = {segment_of(model, i).id: _words(text) for i, text in actions.items()}
    return model.but(segments=[s.but(action=fresh.get(s.id, s.action)) for s in model.segments])


def rule(model: Model, name: str, condition: str, kinds: Mapping[str, Kind]) -> Model:
    """Add a segment of everyone who meets a condition, ahead of all centres and earlier rules.

    `kinds` are the customer table's columns. A rule's own name gives it a new condition.
    """
    study, name = model.study, _words(name)
    known = {n: kind for n, kind in kinds.items() if n != "label"}
    rule_sql(DUCKDB, study, condition, known)
    named = {simplified(n) for n in parse(condition).names}
    for column in tags_sql(study, rule_scope(DUCKDB, study, known)):
        if simplified(column) in named:
            named |= {simplified(n) for tag in study.tags[column] for n in parse(tag.when).names}
    used = {n: kind for n, kind in known.items() if simplified(n) in named and n not in study.tags}
    ruled = {model.names[i]: i for i in _ruled(model)}
    if name in model.names.values() and name not in ruled:
        raise SegmentryError("segment_name_taken", name=name)
    i = ruled.get(name, model.next_id)
    own = Segment(
        id=i,
        name=name,
        action=t("Decide what to do for “{name}”, whom a rule sets apart.", name=name),
    )
    # The report gets forwarded, so it must not quote a rule that lists customers.
    names_nobody = named.isdisjoint(map(simplified, study.keys))
    claim = Claim(text=condition, conditions=[condition], share=1, always=True)
    needed = {
        *used,
        *(n for shares in mixes(study).values() if used.keys() & shares for n in shares),
    }
    own = next((s for s in model.segments if s.id == i), own)
    own = own.but(claim=claim if names_nobody else None)
    return model.but(
        rules=[
            Rule(segment=i, when=condition, kinds=used),
            *(other for other in model.rules if other.segment != i),
        ],
        segments=[own, *(s for s in model.segments if s.id != i)],
        next_id=max(model.next_id, i + 1),
        # Later records may lack a column that only describes, but not one that a rule reads.
        study=study.but(describe=[n for n in study.describe if n not in needed]),
        verdict=EDITED,
    )


def _ruled(model: Model) -> set[int]:
    """The segments that are one rule and nothing else."""
    owned = Counter(i for owner in [*model.centres, *model.rules] for i in owner.segments)
    return {rule.segment for rule in model.rules if not rule.parts and owned[rule.segment] == 1}


def _rewired(
    model: Model, change: Callable[[int], tuple[int, list[Centre]]], **fields: object
) -> Model:
    """`change` gives the new segment and parts of each centre or rule that has no parts yet."""

    def rewired(owner: Owner) -> Owner:
        segment, parts = change(owner.segment)
        if owner.parts:
            parts = [rewired(part) for part in owner.parts]
        is_whole = all(part.segments == {segment} for part in parts)
        return owner.but(segment=segment, parts=[] if is_whole else parts)

    grades = {segment.id: segment.grade for segment in model.segments}
    centres = [rewired(c.but(grade=c.grade or grades[c.segment])) for c in model.centres]
    rules = [rewired(rule) for rule in model.rules]
    return model.but(centres=centres, rules=rules, verdict=EDITED, **fields)


def _words(text: str) -> str:
    if not (words := " ".join(str(text).split())):
        raise SegmentryError("edit_without_words")
    return words
