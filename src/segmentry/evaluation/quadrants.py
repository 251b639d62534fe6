"""Customers on two scores, such as current and potential value, with each one's own quadrant."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal

from numpy import ndarray

from segmentry.errors import SegmentryError
from segmentry.evaluation.subject import Subject
from segmentry.segments.tags import tag_sql
from segmentry.sql.dialect import DUCKDB, Typed, real
from segmentry.sql.expressions import Scope
from segmentry.study.wording import QUADRANTS

DOTS = 2_500


@dataclass(frozen=True)
class Quadrants:
    scores: list[str]
    homes: dict[int, str | None]
    """The quadrant of each segment's centre."""
    counts: dict[int, Counter[str]]
    """Each segment's customers, by their own quadrant."""
    revenue: dict[str, Decimal]
    """By the customers' own quadrant."""
    dots: dict[str, ndarray]
    """A sample's `__segment`, `quadrant`, `x` and `y`, without the members of small segments."""


def quadrants(subject: Subject) -> Quadrants:
    names, counts = _scores(subject), {i: Counter[str]() for i in subject.model.names}
    revenue = defaultdict[str, Decimal](Decimal)
    for segment, quadrant, count, money in subject.engine.rows(
        f"SELECT __segment, quadrant, count(*), sum(__revenue) FROM {subject.table} placed"
        " GROUP BY __segment, quadrant"
    ):
        counts[segment][quadrant] = count
        revenue[quadrant] += Decimal(money or 0)
    x, y = map(subject.engine.dialect.name, names)
    small = [i for i, own in subject.profiles.segments.items() if own.is_small]
    dots = subject.engine.columns(
        f"SELECT __segment, quadrant, {x} AS x, {y} AS y FROM {subject.sample(DOTS)} dots"
        f" WHERE __segment NOT IN ({', '.join(map(str, [-1, *small]))})"
        f" ORDER BY {subject.customers.order}"
    )
    return Quadrants(names, segment_quadrants(subject), counts, dict(revenue), dots)


def segment_quadrants(subject: Subject) -> dict[int, str | None]:
    """The quadrant of each segment's centre, by the rules that give a customer's."""
    names, space = _scores(subject), subject.model.space
    on_scores = [combination.name for combination in space.coordinates] == names
    factors = subject.study.mapping_weights or [1.0, 1.0]
    tags = subject.study.tags["quadrant"]
    homes: dict[int, str | None] = {}
    # After an edit, no one centre stands for a segment.
    centres = {} if subject.model.is_edited else {c.segment: c.at for c in subject.model.centres}
    for i, own in subject.profiles.segments.items():
        place = {name: spread.mean for name, spread in own.numbers.items()}
        if on_scores and centres:  # a frozen centre stays where it is when its members move
            place |= {n: at / f for n, at, f in zip(names, centres[i], factors, strict=True) if f}
        values = {n: Typed(real(v), "real") for n, v in place.items() if not math.isnan(v)}
        scope = Scope(DUCKDB, values, subject.study.lists)
        known = all(scope.knows(tag.when) for tag in tags)
        home = tag_sql(scope, tags) if known else "NULL"
        ((homes[i],),) = subject.session.local.rows(f"SELECT {home}")
    return homes


def _scores(subject: Subject) -> list[str]:
    names = subject.study.cluster_on or [score.name for score in subject.model.space.scores]
    values = {tag.value for tag in subject.study.tags.get("quadrant", [])}
    if len(names) != 2 or "quadrant" not in subject.kinds or values - {*QUADRANTS}:
        raise SegmentryError("quadrants_need_scores")
    return names
