"""All that is known of a segmentation, as frozen values that need no engine."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from segmentry.errors import SegmentryError
from segmentry.language import current, filled, phrase, t
from segmentry.model import Model
from segmentry.study import Study
from segmentry.window import Window

if TYPE_CHECKING:
    from segmentry.ahp.weights import Panel
    from segmentry.evaluation.backtest import Backtest
    from segmentry.evaluation.drift import Drift
    from segmentry.evaluation.forecast import Outlooks
    from segmentry.evaluation.inspection_plan import InspectionPlan
    from segmentry.evaluation.labels import LabelReview
    from segmentry.evaluation.later_risk import LaterRisk
    from segmentry.evaluation.prospect_accuracy import ProspectAccuracy
    from segmentry.evaluation.quadrants import Quadrants
    from segmentry.evaluation.repeat_travel import RepeatTravel
    from segmentry.evaluation.routes import Route
    from segmentry.evaluation.rules import Rule
    from segmentry.evaluation.scatter import CustomerMap, Scatter3D
    from segmentry.evaluation.shares import Shares
    from segmentry.evaluation.tracking import Tracking
    from segmentry.evaluation.win_back import WinBack
    from segmentry.features.network import Network
    from segmentry.features.reconciliation import Reconciliation
    from segmentry.reading.request import Match
    from segmentry.segments.clustering import Evidence
    from segmentry.segments.identity import Lineage
    from segmentry.segments.profile import Profiles


@dataclass(frozen=True)
class Origin:
    """Where the customers came from."""

    engine: str
    roles: dict[str, str]
    """The header of each role's column."""
    column_usage: dict[str, str]
    """For a table, what became of each column."""
    notes: list[str]
    simulated: bool
    panel: Panel | None
    """The expert panel that set the value weights, if one was given."""
    joins: tuple[Match, ...] = ()


@dataclass(frozen=True)
class Findings:
    """A finding is None where it doesn't apply, and an error where it could not be made."""

    origin: Origin
    study: Study
    model: Model
    window: Window | None
    reconciliation: Reconciliation
    profiles: Profiles
    shares: Shares | None
    notes: list[str]
    is_fit: bool
    stability: dict[int, float]
    """By segment id. It is empty under a frozen model, and lacks segments that an edit changed."""
    claims: dict[int, float]
    """By segment id, the share of today's members of whom its name is true."""
    evidence: Evidence | None
    lineage: Lineage | None
    network: Network | None
    tracking: Tracking | None
    win_back: WinBack | None
    drift: Drift | None
    rules: dict[int, Rule]
    labels: LabelReview | None
    backtest: Backtest | SegmentryError | None
    outlooks: Outlooks | None
    map: CustomerMap | None

    # Those that a study asks for under `sections`.
    routes: dict[str | None, Route] | None
    repeat_travel: RepeatTravel | SegmentryError | None
    inspection_plan: InspectionPlan | None
    later_risk: LaterRisk | None
    scatter_3d: Scatter3D | None
    quadrants: Quadrants | None
    prospect_accuracy: ProspectAccuracy | None
    segment_mix: dict[str | None, Counter[int]] | None
    empty_cells: tuple[int, dict[str, int]] | None

    @property
    def size(self) -> int:
        return self.profiles.everyone.customers

    @property
    def noun(self) -> str:
        """The study's word for customers."""
        return phrase(self.study.noun.rpartition("|")[2])

    def counted(self, count: int) -> str:
        """So many customers, in the study's word: "1 agent", "12 agents" or "12 家代理人"."""
        one, _, many = self.study.noun.rpartition("|")
        if count == 1 and current() == "en":
            return f"1 {one or many.removesuffix('s')}"
        if (own := phrase(f"{{count}} {many}")) != f"{{count}} {many}":
            return filled(own, count=f"{count:,}")
        return t("{count:,} {noun}", count=count, noun=self.noun)

    @property
    def noun_heading(self) -> str:
        return self.noun[:1].upper() + self.noun[1:]
