"""The start that a study asks for. Canopy alone has settings of its own, and may set k."""

from dataclasses import dataclass, field

import numpy as np

from segmentry.errors import SegmentryError
from segmentry.kmeans.points import Block
from segmentry.kmeans.starts import STARTS, Start
from segmentry.kmeans.starts.canopy import LEAST_SHARE, Canopy
from segmentry.language import t
from segmentry.study import Study
from segmentry.study.validation import check_choice


@dataclass(frozen=True)
class Cover:
    """How the canopies lie over the customers."""

    t1: float
    t2: float
    shares: list[float]
    """Of the customers, under each canopy."""
    overlap: float
    """The share that lies under more than one."""


@dataclass(frozen=True)
class StudyStart:
    start: Start
    k: int
    """`ANY_K` if it is still to be chosen."""
    cover: Cover | None = None
    notes: list[str] = field(default_factory=list)


def study_start(study: Study, sample: Block, k: int, rng: np.random.Generator) -> StudyStart:
    check_choice("start", study.start, STARTS)
    if study.start == "canopy":
        return _canopies(study, sample, k, rng)
    return StudyStart(STARTS[study.start], k)


def _canopies(study: Study, sample: Block, k: int, rng: np.random.Generator) -> StudyStart:
    """The canopies' leaders, with a note if the study's thresholds had to give way."""
    asked = study.canopy
    found = Canopy(asked.t1, asked.t2, study.max_k).cover(sample, k, rng)
    if not k and len(found.leaders) < 2:
        raise SegmentryError(
            "too_few_canopies", t2=found.t2, least=LEAST_SHARE, count=len(found.leaders)
        )
    notes = []
    if asked.t2 and asked.t2 != found.t2:
        notes.append(
            t(
                "Canopy with t2 = {asked:g} doesn't give {k} {k:group|groups}, so {t2:.3g} was "
                "used.",
                asked=asked.t2,
                k=k,
                t2=found.t2,
            )
        )
    members = found.members(sample)
    shares = np.average(members, axis=1, weights=sample.mass).tolist()
    overlap = float(np.average(members.sum(0) > 1, weights=sample.mass))
    cover = Cover(found.t1, found.t2, shares, overlap)
    return StudyStart(lambda *_: found.leaders, len(found.leaders), cover, notes)
