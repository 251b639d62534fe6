"""What an evaluation works on: a segmentation, and its hold-out."""

from dataclasses import dataclass, replace
from functools import cached_property

from segmentry.engines.protocol import Engine
from segmentry.engines.session import Session
from segmentry.errors import SegmentryError
from segmentry.features.customers import with_labels
from segmentry.features.holdout import Cut, Holdout, choose_cut
from segmentry.features.sampling import SAMPLE_ROWS
from segmentry.features.shares import mixes
from segmentry.features.store import FeatureStore
from segmentry.language import t
from segmentry.progress import announce
from segmentry.segments.refitting import found_again
from segmentry.segments.segmentation import Segmentation

RISK_FEATURES = ("pieces", "dangerous")
"""Measured over the later records too, for the section `later_risk`."""


@dataclass(frozen=True)
class FollowUp:
    """Segments that know nothing of the later records, and what their members went on to do."""

    engine: Engine
    """The one that has the tables."""
    cut: Cut
    segmentation: Segmentation
    table: str
    """A subquery: `Holdout.outcomes`, with each customer's `__segment`, `__pinned` and `__draw`."""


class Subject:
    def __init__(self, session: Session, store: FeatureStore, segmentation: Segmentation) -> None:
        self.session, self.engine, self.store = session, session.engine, store
        self.segmentation = segmentation
        self.study, self.model = segmentation.study, segmentation.model
        self.customers, self.profiles = segmentation.customers, segmentation.profiles
        self.table, self.kinds = segmentation.assignment.table, segmentation.assignment.kinds

    @property
    def is_fit(self) -> bool:
        return self.segmentation.is_fit

    @cached_property
    def cut(self) -> Cut | None:
        """None without dates, with too few days, or where a frozen model has no later records."""
        window = self.segmentation.window
        cut = window and choose_cut(self.study, self.store.span, window)
        # A saved model may have seen the held-out records, so they would be no fair test of it.
        return cut if cut and (self.is_fit or not cut.held_out) else None

    @cached_property
    def follow_up(self) -> FollowUp | SegmentryError:
        """The segments at `cut`, or else why the records before it could not be segmented."""
        study, cut, earlier = self.study, self.cut, self.segmentation
        assert cut
        announce(t("Testing the segments on held-out records"))
        later_features = [*RISK_FEATURES] if "later_risk" in study.sections else []
        later_features += mixes(study)[study.mix_by] if study.mix_by else []
        try:
            holdout = self.store.holdout(study, self.customers, cut, later_features)
            if cut.held_out:
                earlier = self._refitted(holdout)
        except SegmentryError as error:
            return error
        keys = holdout.engine.dialect.names(study.keys)
        sample = earlier.customers.sample(table=f"{earlier.assignment.table} placed")
        members = f"(SELECT {keys}, __segment, __pinned, __draw FROM {sample} s) members"
        table = f"(SELECT * FROM {members} JOIN {holdout.outcomes} o USING ({keys}))"
        return FollowUp(holdout.engine, cut, earlier, table)

    def _refitted(self, holdout: Holdout) -> Segmentation:
        session, customers = replace(self.session, engine=holdout.engine), holdout.customers
        if labels := self.customers.labels:
            if holdout.engine is not self.engine:
                labels = replace(labels, table=self.engine.fetch(f"SELECT * FROM {labels.table}"))
            customers = with_labels(holdout.engine, self.study, customers, labels)
        return found_again(session, self.store, self.segmentation, holdout.cut.before, customers)

    def sample(self, rows: int = SAMPLE_ROWS) -> str:
        """A FROM clause for about so many rows of the assignment."""
        return self.customers.sample(rows, f"{self.table} placed")

    def with_coordinates(self, source: str) -> str:
        """A query for rows of the assignment, which has its scores already, as points."""
        space = self.model.space.but(scores=[])
        return space.sql(self.engine.dialect, source, self.customers.inputs)

    def require(self, features: tuple[str, ...], code: str) -> None:
        """Raise the error `code` unless the study has these numeric features."""
        if missing := [name for name in features if name not in self.profiles.everyone.numbers]:
            raise SegmentryError(code, names=missing)
