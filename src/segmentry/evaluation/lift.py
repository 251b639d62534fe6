"""What a campaign added: each arm against the control group, overall and by segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy import ndarray

from segmentry.evaluation.experiments import Stratum, mean_difference, means, rate_difference
from segmentry.evaluation.intervals import Estimate
from segmentry.figures import LEAST_LEVEL
from segmentry.forecasting.units import SpendUnit

Design = Literal["stratified", "simple", "unequal"]
Verdict = Literal["worked", "harmed", "mixed", "unclear"]

BALANCE_CONFIDENCE = 0.99


@dataclass(frozen=True)
class Outcomes:
    """A value for each assigned customer. Arms and segments are positions in their lists."""

    arm: ndarray
    segment: ndarray
    bought: ndarray
    spend: ndarray
    earlier_spend: ndarray | None
    """Before the campaign, if the records reach back."""


@dataclass(frozen=True)
class Comparison:
    """Per assigned customer, buyers or not."""

    customers: int
    control_customers: int
    buy_rates: tuple[float, float]
    spends: tuple[float, float]
    """Each of the arm and of the control."""
    buy_rate: Estimate
    spend: Estimate

    @property
    def verdict(self) -> Verdict:
        rose = self.buy_rate.low > 0 or self.spend.low > 0
        fell = self.buy_rate.high < 0 or self.spend.high < 0
        if rose:
            return "mixed" if fell else "worked"
        return "harmed" if fell else "unclear"


@dataclass(frozen=True)
class ArmLift:
    name: str
    buyers: int
    revenue: float
    design: Design
    overall: Comparison
    among_arms: Comparison
    """The same, with intervals that allow for the number of arms. Verdicts rest on these."""
    segments: dict[str, Comparison]
    """Those with enough customers on both sides, with intervals that allow for their number."""
    earlier: Estimate | None
    """The difference in spend before the campaign."""

    @property
    def verdict(self) -> Verdict:
        return self.among_arms.verdict

    @property
    def differed_before(self) -> bool:
        return self.earlier is not None and not self.earlier.includes_zero


@dataclass(frozen=True)
class LiftFindings:
    campaign: str
    first_day: date
    last_day: date
    unit: SpendUnit
    control: str
    control_customers: int
    control_buyers: int
    control_revenue: float
    arms: list[ArmLift]
    differed_before: list[str]
    """Arms that were unlike the control group, in the records or when they were drawn."""
    segment_names: dict[str, str]
    segment_confidence: float
    notes: list[str]


def compare_arms(
    outcomes: Outcomes, arms: Sequence[str], control: int, segments: Sequence[str]
) -> tuple[list[ArmLift], float]:
    """Every arm but the control, and the confidence of each interval by segment (Bonferroni)."""
    cells = {
        arm: [
            np.flatnonzero((outcomes.arm == arm) & (outcomes.segment == s))
            for s in range(len(segments))
        ]
        for arm in range(len(arms))
    }
    pairs = {
        arm: list(zip(own, cells[control], strict=True))
        for arm, own in cells.items()
        if arm != control
    }
    shown = {
        arm: [s for s, pair in enumerate(own) if min(map(len, pair)) >= LEAST_LEVEL]
        for arm, own in pairs.items()
        if len(segments) > 1
    }
    confidence = 1 - 0.05 / max(sum(map(len, shown.values())), 1)
    lifts = []
    for arm, own in pairs.items():
        design, strata = _design(own)
        matched, members, earlier = design == "unequal", outcomes.arm == arm, None
        if outcomes.earlier_spend is not None:
            before = _strata(outcomes.earlier_spend, strata)
            earlier = mean_difference(before, BALANCE_CONFIDENCE, matched)
        overall = among_arms = _compared(outcomes, strata, 0.95, matched)
        if len(pairs) > 1:
            among_arms = _compared(outcomes, strata, 1 - 0.05 / len(pairs), matched)
        lifts.append(
            ArmLift(
                arms[arm],
                int(outcomes.bought[members].sum()),
                float(outcomes.spend[members].sum()),
                design,
                overall,
                among_arms,
                {
                    segments[s]: _compared(outcomes, [own[s]], confidence)
                    for s in shown.get(arm, [])
                },
                earlier,
            )
        )
    return lifts, confidence


Rows = tuple[ndarray, ndarray]
"""Those of an arm and of the control."""


def _design(by_segment: Sequence[Rows]) -> tuple[Design, list[Rows]]:
    """How the arms were drawn, judged by their sizes in each segment, and the strata for that.

    Where segments had different shares held out, plain means would compare unlike customers.
    """
    present = [(arm, control) for arm, control in by_segment if len(arm) + len(control)]
    held = np.array([len(control) for _, control in present])
    sizes = held + [len(arm) for arm, _ in present]
    share = held.sum() / sizes.sum()
    if np.all(np.abs(held - share * sizes) <= 1.5):
        return "stratified", present
    chi_square = np.sum((held - share * sizes) ** 2 / (sizes * share * (1 - share)))
    spread = 2 / (9 * (len(present) - 1))  # Wilson and Hilferty's approximation, at 0.1%
    limit = (len(present) - 1) * (1 - spread + NormalDist().inv_cdf(0.999) * spread**0.5) ** 3
    comparable = [rows for rows in present if all(map(len, rows))]
    if chi_square > limit and comparable:
        return "unequal", comparable
    arm, control = map(np.concatenate, zip(*present, strict=True))
    return "simple", [(arm, control)]


def _strata(values: ndarray, rows: Sequence[Rows]) -> list[Stratum]:
    return [Stratum(values[arm], values[control]) for arm, control in rows]


def _compared(
    outcomes: Outcomes, rows: Sequence[Rows], confidence: float, matched: bool = False
) -> Comparison:
    bought, spend = _strata(outcomes.bought, rows), _strata(outcomes.spend, rows)
    return Comparison(
        sum(len(arm) for arm, _ in rows),
        sum(len(control) for _, control in rows),
        means(bought, matched),
        means(spend, matched),
        rate_difference(bought, confidence, matched),
        mean_difference(spend, confidence, matched),
    )
