"""Whether grades from the earlier inspections foretell dangerous goods in the later ones."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.errors import SegmentryError
from segmentry.evaluation.intervals import Estimate, pooled_rate
from segmentry.evaluation.subject import RISK_FEATURES, Subject
from segmentry.features.holdout import Cut
from segmentry.figures import LEAST_LEVEL
from segmentry.model import Model


@dataclass(frozen=True)
class Risk:
    customers: int
    pieces: float
    dangerous: float
    dangerous_rate: Estimate


@dataclass(frozen=True)
class LaterRisk:
    cut: Cut
    model: Model
    """That of the grades at the cut."""
    segments: dict[int, Risk]
    everyone: Risk
    predicts: bool


def later_risk(subject: Subject) -> LaterRisk | None:
    """Labelled customers are left out, since a label may have been given with hindsight.

    So is a grade with so few others that its rate could point to one of them.
    """
    subject.require(RISK_FEATURES, "inspection_features_needed")
    if not subject.cut or isinstance(held := subject.follow_up, SegmentryError):
        return None
    segment, pieces, dangerous = held.engine.columns(
        f"SELECT __segment, __later_pieces, greatest(__later_dangerous, 0e0) AS __dangerous"
        f" FROM {held.table} held WHERE NOT __pinned AND __later_pieces >= 1"
        f" ORDER BY {held.segmentation.customers.order}"
    ).values()

    def risk(rows: ndarray) -> Risk:
        own, found = pieces[rows], dangerous[rows]
        return Risk(len(own), own.sum(), found.sum(), pooled_rate(found, own))

    model = held.segmentation.model
    risks = {i: risk(segment == i) for i in model.names if np.sum(segment == i) >= LEAST_LEVEL}
    if len(risks) < 2:
        return None
    best, *_, worst = (own.dangerous_rate for own in risks.values())
    return LaterRisk(held.cut, model, risks, risk(np.arange(len(segment))), worst.low > best.high)
