"""How much a customer takes from their neighbours, and the whole numbers that values travel as.

Values travel as whole numbers from 0 to LEVELS, between each feature's least and greatest. Times
their shares they stay below 2⁵³, so a sum of doubles over neighbours is exact in any order, and
equal values stay equal.
"""

import math
from dataclasses import dataclass

from segmentry.sql.arithmetic import Value, coalesce, floor, greatest
from segmentry.sql.dialect import double, fixed_point, real

LEVELS = 2.0**30
SHARES = 2.0**22
TRUST = 3.0
"""Neighbours count for as much as this many records of one's own."""
JUMP = 0.3
"""The neighbours' share under the rule `max`."""
LEFT_OVER = 0.004
"""The rounds are enough to bring every value this near its limit, as a share of its range."""


@dataclass(frozen=True)
class PropagationRule:
    """Each round, a value becomes own + alpha × (the neighbours' mean − own)."""

    alpha: str
    """SQL for the neighbours' share in a customer's value."""
    largest_alpha: float
    only_raises: bool = False
    """Whether a value never falls below the customer's own."""

    @property
    def rounds(self) -> int:
        """Fixed beforehand, so that no customer's result waits on a stranger's convergence."""
        return math.ceil(math.log(LEFT_OVER) / math.log(self.largest_alpha))

    def updated(self, own: Value, theirs: Value, alpha: Value) -> Value:
        """A level after one round. Where either side has a gap, the other's value is taken."""
        own, theirs = coalesce(own, theirs), coalesce(theirs, own)
        level = own + alpha * (theirs - own)
        return floor((greatest(own, level) if self.only_raises else level) + 0.5)


def rule_for(name: str, evidence: str | None) -> PropagationRule:
    """Without evidence, a customer's own value and their neighbours' count alike."""
    if name == "max":
        return PropagationRule(real(JUMP), JUMP, only_raises=True)
    if evidence is None:
        return PropagationRule(real(0.5), 0.5)
    alpha = f"{real(TRUST)} / (greatest({double(evidence)}, 1e0) + {real(TRUST)})"
    return PropagationRule(alpha, TRUST / (1 + TRUST))


@dataclass(frozen=True)
class Range:
    """A feature's least and greatest value, with SQL from a value to its level and back."""

    low: float
    high: float
    logged: bool
    """A skewed feature travels as its logarithm, or one giant would swamp all their neighbours."""
    resolution: float
    has_gaps: bool

    @property
    def start(self) -> float:
        return self._stretched(self.low)

    @property
    def step(self) -> float:
        return (self._stretched(self.high) - self.start or 1) / LEVELS

    def _stretched(self, value: float) -> float:
        return math.log1p(max(value, 0) / self.resolution) if self.logged else value

    def level(self, column: str) -> str:
        value = double(column)
        if self.logged:
            positive = f"CASE WHEN {value} < 0 THEN 0e0 ELSE {value} END"
            value = f"ln(1e0 + {positive} / {real(self.resolution)})"
        return whole(f"({value} - {real(self.start)}) / {real(self.step)}")

    def value(self, level: str) -> str:
        value = f"{real(self.start)} + {level} * {real(self.step)}"
        if not self.logged:
            return value
        # Rounded, because the engines differ in the last digit of an exponential.
        scale = LEVELS / 2.0 ** math.frexp(self.high)[1]
        rounded = fixed_point(f"(exp({value}) - 1e0) * {real(self.resolution)}", scale)
        return f"{double(rounded)} / {real(scale)}"


def whole(value: str) -> str:
    return double(f"floor({value} + 0.5e0)")
