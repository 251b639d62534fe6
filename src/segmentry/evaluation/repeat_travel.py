"""Whether high-value passengers fly the route again within one and two months."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from segmentry.errors import SegmentryError
from segmentry.evaluation.intervals import Rate
from segmentry.evaluation.routes import shown_routes
from segmentry.evaluation.subject import Subject
from segmentry.features.holdout import Cut, months_on
from segmentry.sql.dialect import calendar_date

LEAST_HISTORY = 90
"""Days that must be left to refit on, once two months are held out."""

Comparison = dict[str, Rate]
"""Of the "high_value" passengers, all "eligible" ones, and as many of the "most_frequent"."""


@dataclass(frozen=True)
class RepeatTravel:
    """Each list has an entry for each deadline."""

    cut: Cut
    followed: int
    deadlines: list[int]
    is_complete: bool
    """Whether the records cover the second month."""
    overall: list[Comparison]
    routes: dict[str | None, list[Comparison]]
    segments: dict[str, list[Rate]]
    predicts: bool


@dataclass(frozen=True)
class Cohort:
    """Customers who are alike in all that the comparison needs."""

    group: str | None
    segment: int
    frequency: float
    size: int
    back: tuple[int, ...]
    """How many of them had come back by each of the deadlines."""


def repeat_travel(subject: Subject) -> RepeatTravel | SegmentryError | None:
    """An error says why there is no check."""
    window, cut = subject.segmentation.window, subject.cut
    if not window or "frequency" not in subject.profiles.everyone.numbers:
        raise SegmentryError("repeat_travel_needs_frequency")
    subject.require(("value",), "value_score_needed")
    if not cut and not subject.is_fit:
        return None
    span = subject.store.span
    if not cut or (cut.held_out and cut.later.start - span.start < LEAST_HISTORY):
        days = min(window.end, span.end) - span.start
        return SegmentryError("repeat_travel_needs_history", least=LEAST_HISTORY, days=days)
    if isinstance(held := subject.follow_up, SegmentryError):
        day = calendar_date(cut.later.start)
        if held.code == "no_customers":
            return SegmentryError("repeat_travel_found_nobody", day=day)
        return SegmentryError("repeat_travel_failed", day=day, why=held)
    if not (high := held.segmentation.profiles.above_average("value")):
        return SegmentryError("repeat_travel_without_high_value")
    month_ends = [months_on(cut.later.start, months) for months in (1, 2)]
    deadlines = sorted({end if cut.held_out else min(end, cut.later.end) for end in month_ends})
    shown, route = shown_routes(held.engine, held.segmentation)
    back = "".join(f", count(CASE WHEN __next_day < {day} THEN 1 END)" for day in deadlines)
    rows = held.engine.rows(
        f"SELECT __route, __segment, __frequency, count(*){back}"
        f" FROM (SELECT *, {route} AS __route FROM {held.table} placed) routed"
        " GROUP BY __route, __segment, __frequency"
    )
    cohorts = [Cohort(g, i, often, size, tuple(rest)) for g, i, often, size, *rest in rows]
    on_route = defaultdict(list)
    for cohort in cohorts:
        on_route[cohort.group].append(cohort)
    each, is_complete = range(len(deadlines)), deadlines[-1] == month_ends[1]
    overall = [_compare(cohorts, high, i) for i in each]
    rest = rate((cohort for cohort in cohorts if cohort.segment not in high), is_complete)
    return RepeatTravel(
        cut,
        sum(cohort.size for cohort in cohorts),
        deadlines,
        is_complete,
        overall,
        {
            name: [_compare(on_route[name], high, i) for i in each]
            for name in [*shown, None]
            if shown and name in on_route
        },
        {
            name: [rate((c for c in cohorts if c.segment == own), i) for i in each]
            for own, name in held.segmentation.model.names.items()
        },
        overall[is_complete]["high_value"].clearly_above(rest),
    )


def _compare(cohorts: list[Cohort], high: list[int], deadline: int) -> Comparison:
    valued = rate((cohort for cohort in cohorts if cohort.segment in high), deadline)
    return {
        "high_value": valued,
        "eligible": rate(cohorts, deadline),
        "most_frequent": rate_of_most_frequent(cohorts, valued.size, deadline),
    }


def rate(cohorts: Iterable[Cohort], deadline: int) -> Rate:
    counts = [(cohort.back[deadline], cohort.size) for cohort in cohorts]
    return Rate(sum(back for back, _ in counts), sum(size for _, size in counts))


def rate_of_most_frequent(cohorts: Iterable[Cohort], size: int, deadline: int) -> Rate:
    """Among the `size` most frequent. Those tied at the cut share its last places evenly."""
    tied = defaultdict(list)
    for cohort in cohorts:
        tied[cohort.frequency].append(cohort)
    hits, places = 0.0, size
    for frequency in sorted(tied, reverse=True):
        level = rate(tied[frequency], deadline)
        taken = min(places, level.size)
        hits, places = hits + level.hits * taken / level.size, places - taken
    return Rate(hits, size)
