"""Each segment's mix of spend, and whether its members kept to that mix afterwards."""

from dataclasses import dataclass, replace

import numpy as np

from segmentry.errors import SegmentryError
from segmentry.evaluation.backtest import LEAST_CUSTOMERS, is_predictive
from segmentry.evaluation.subject import Subject
from segmentry.features.holdout import Cut
from segmentry.features.shares import mixes
from segmentry.segments.mix import Mix, measure_mix, mix_of
from segmentry.segments.profile import Profile, Profiles
from segmentry.sql.parsing import simplified
from segmentry.study import Study


@dataclass(frozen=True)
class LaterMix:
    cut: Cut
    names: dict[int, str]
    """Of the segments at the cut."""
    customers: dict[int, int]
    """Those who spent anything later."""
    before: Mix
    later: Mix
    r2: float
    """The part of the variation in the roots of their later shares that the segments explain."""
    predicts: bool


@dataclass(frozen=True)
class Shares:
    columns: dict[str, Mix]
    later: LaterMix | None


def shares(subject: Subject) -> Shares | None:
    study, assignment = subject.study, subject.segmentation.assignment
    ids = list(subject.model.names)
    found = {name: mix_of(subject.engine, study, assignment, name, ids) for name in mixes(study)}
    return Shares(found, _later_mix(subject)) if found else None


def without_shares(study: Study, profiles: Profiles) -> Profiles:
    """A median of shares, or a count of latest values, would misstate where the money goes."""
    columns = mixes(study)
    names, described = {n for own in columns.values() for n in own}, set(map(simplified, columns))

    def rest(own: Profile) -> Profile:
        return replace(
            own,
            numbers={n: spread for n, spread in own.numbers.items() if n not in names},
            categories={n: c for n, c in own.categories.items() if simplified(n) not in described},
        )

    segments = {i: rest(own) for i, own in profiles.segments.items()}
    return replace(profiles, segments=segments, everyone=rest(profiles.everyone))


def _later_mix(subject: Subject) -> LaterMix | None:
    study = subject.study
    if not (study.mix_by and study.backtest and subject.cut):
        return None
    if isinstance(held := subject.follow_up, SegmentryError):
        return None
    columns = {name: f"__later_{name}" for name in mixes(study)[study.mix_by]}
    engine = held.engine
    segments, *values = engine.columns(
        f"SELECT __segment, {engine.dialect.names(columns.values())} FROM {held.table} held"
        f" ORDER BY {held.segmentation.customers.order}"
    ).values()
    roots = np.sqrt(np.nan_to_num(np.stack(values, axis=1)))
    spent = roots.any(axis=1)
    segments, roots = segments[spent], roots[spent]
    groups = np.unique(segments)
    if len(roots) < LEAST_CUSTOMERS + len(groups):
        return None
    within = sum(roots[segments == i].var(0).sum() * np.sum(segments == i) for i in groups)
    total = roots.var(0).sum() * len(roots)
    r2 = float(1 - within / total) if total > 1e-12 else 0.0
    names = held.segmentation.model.names
    return LaterMix(
        held.cut,
        names,
        {i: int(np.sum(segments == i)) for i in names},
        mix_of(engine, study, held.segmentation.assignment, study.mix_by, list(names)),
        measure_mix(engine, held.table, columns, "__later_value", list(names)),
        r2,
        is_predictive(r2, len(groups), len(roots)),
    )
