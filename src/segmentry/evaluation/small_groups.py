"""Withholding the values of segments so small that they would be one person's."""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np

from segmentry.evaluation.backtest import Backtest, Group
from segmentry.evaluation.findings import Findings
from segmentry.evaluation.intervals import Estimate
from segmentry.figures import LEAST_LEVEL
from segmentry.language import listing, t
from segmentry.segments.profile import UNKNOWN, Profile

_UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def withhold_small_groups(run: Findings) -> Findings:
    """The findings without any value of a small group, so that no section can show one."""
    if isinstance(tested := run.backtest, Backtest):
        segments = {i: _group(group) for i, group in tested.segments.items()}
        baselines = {name: _group(group) for name, group in tested.baselines.items()}
        run = replace(run, backtest=replace(tested, segments=segments, baselines=baselines))
    profiles, everyone = run.profiles, run.profiles.everyone
    small = [i for i, own in profiles.segments.items() if own.is_small]
    if not small:
        return run
    dots, scatter_3d = run.map, run.scatter_3d
    if dots:
        kept = ~np.isin(dots.segments, small)
        dots = replace(dots, segments=dots.segments[kept], dots=dots.dots[kept])
    if scatter_3d:
        kept = ~np.isin(scatter_3d.segments, small)
        unaided = None if scatter_3d.unaided is None else scatter_3d.unaided[kept]
        values = [column[kept] for column in scatter_3d.values]
        scatter_3d = replace(
            scatter_3d, segments=scatter_3d.segments[kept], values=values, unaided=unaided
        )
    note = t(
        "The values of {names} are withheld: with under {least} members, they could point to a "
        "person. The customer table has them. Totals and averages still count them, so to hide "
        "them fully, merge them into another segment.",
        names=listing(t("“{name}”", name=run.model.names[i]) for i in small),
        least=LEAST_LEVEL,
    )
    return replace(
        run,
        profiles=replace(
            profiles,
            segments={i: _profile(own) for i, own in profiles.segments.items()},
            everyone=replace(_profile(everyone), revenue=everyone.revenue),
        ),
        rules={i: rule for i, rule in run.rules.items() if i not in small},
        map=dots if dots and len(dots.segments) else None,
        scatter_3d=scatter_3d if scatter_3d and len(scatter_3d.segments) else None,
        notes=[*run.notes, note],
    )


def _profile(own: Profile) -> Profile:
    if not own.is_small:
        return own
    return replace(
        own,
        revenue=Decimal("NaN"),
        numbers=dict.fromkeys(own.numbers, UNKNOWN),
        categories={name: dict.fromkeys(levels, 0) for name, levels in own.categories.items()},
    )


def _group(group: Group) -> Group:
    return group if group.customers >= LEAST_LEVEL else Group(group.customers, _UNKNOWN, _UNKNOWN)
