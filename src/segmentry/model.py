"""All that scoring needs, as plain JSON: no customer rows, no code, and no engine."""

import json
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from segmentry.errors import SegmentryError
from segmentry.forecasting.formula import Forecast, NoForecast
from segmentry.language import Language
from segmentry.meaning.decisions import Meaning
from segmentry.preprocessing.space import Space
from segmentry.sql.dialect import Column, Kind, day_number
from segmentry.study import Study
from segmentry.study.loading import small_text
from segmentry.study.settings import LEAST_TRUE, Expression, Name, Settings, Share
from segmentry.study.validation import checked
from segmentry.window import Window

FORMAT_VERSION = 2


class Claim(Settings):
    """What a segment's name says of each member."""

    text: str
    conditions: Annotated[list[Expression], Field(min_length=1, max_length=200)]
    """On one row of the customer table, with the fit's reference values written in."""
    share: Share
    """Of the members at the fit, those who met every condition."""
    always: bool = False
    checksum: str | None = None
    """Of the name and action that were given with it. It differs once a user rewords either."""

    def holds(self, share: float) -> bool:
        return share >= (1 if self.always else LEAST_TRUE)


class Segment(Settings):
    id: Annotated[int, Field(ge=0, lt=2**31)]
    name: Annotated[str, Field(min_length=1)]
    action: str
    share: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Of the customers at the fit."""
    grade: str | None = None
    """With pinned labels, the label that this segment stands for."""
    claim: Claim | None = None
    former_name: str | None = None
    """The name that it was given by measurement, if the user has chosen another."""


class Owned(Settings):
    """What leads customers to a segment."""

    segment: int
    parts: Annotated[list["Centre"], Field(max_length=2)] = []
    """After a split: its customers go on to the nearer of these two."""

    @property
    def segments(self) -> set[int]:
        """Those that its customers can end in."""
        return {i for part in self.parts for i in part.segments} or {self.segment}

    def fits(self, coordinates: int) -> bool:
        """Whether every split below it has two centres, each with so many coordinates."""
        return len(self.parts) != 1 and all(
            len(part.at) == coordinates and part.fits(coordinates) for part in self.parts
        )


class Centre(Owned):
    at: list[float]
    side: Annotated[int, Field(ge=0, lt=8)] | None = None
    """Where boundaries divide the customers, the `Space.side` of those who are drawn to it."""
    grade: str | None = None
    """After an edit, the label that it grew from, since its segment may now hold several."""


class Rule(Owned):
    """Whoever meets the condition is in the segment, whichever centre is nearest."""

    when: Expression
    kinds: dict[Name, Kind] = {}
    """Of the features and scores that the condition reads."""


class Histogram(Settings):
    """A feature at the fit, for noticing drift: the share up to each edge, and beyond the last."""

    edges: list[float]
    shares: list[float]

    @model_validator(mode="after")
    def _matched(self) -> Self:
        if len(self.shares) != len(self.edges) + 1:
            raise SegmentryError("damaged_scaling")
        return self


class Model(Settings):
    """A fitted segmentation. Names and actions may be edited in its file."""

    format_version: int = FORMAT_VERSION
    segments: Annotated[list[Segment], Field(min_length=1, max_length=1_000)]
    """Best first."""
    next_id: int
    """Ids are never used twice, even after their segment is gone."""
    verdict: str = "untested"
    language: Language = "en"
    currency: str | None = None
    """That of the revenue, as a code or a symbol, where the records show one."""
    as_of: date | None = None
    history_days: Annotated[int, Field(ge=1, le=4_000_000)] | None = None
    columns: dict[str, Column]
    meaning: Meaning | None = None
    """What the fit decided about its input, or was told. Without it, rows count as they are."""
    inputs: dict[str, str] = {}
    """For a feature that the graph smooths, the column that is clustered in its place."""
    centres: Annotated[list[Centre], Field(min_length=1, max_length=1_000)]
    """A tie goes to the earlier centre."""
    rules: Annotated[list[Rule], Field(max_length=200)] = []
    """The first that a customer meets applies."""
    space: Space
    histograms: dict[str, Histogram] = {}
    forecast: Forecast | None = None
    no_forecast: NoForecast | None = None
    """Why a study that asks for a forecast got none."""
    study: Study

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for field in ("id", "name"):
            values = [getattr(segment, field) for segment in self.segments]
            if repeated := [value for value in values if values.count(value) > 1]:
                raise SegmentryError("segments_alike", value=repeated[0])
        owners = [*self.centres, *self.rules]
        sound = (
            {i for owner in owners for i in owner.segments} == {s.id for s in self.segments}
            and all(owner.fits(len(self.space.coordinates)) for owner in owners)
            and {*self.needs} <= self.study.features.keys()
            and all(len(centre.at) == len(self.space.coordinates) for centre in self.centres)
            and {*self.space.features, *self.histograms} <= self.study.features.keys()
            and {score.name for score in self.space.scores} <= self.study.scores.keys()
            and (self.window is None) == (self.study.records == "table")
            and self.next_id > max(segment.id for segment in self.segments)
        )
        if not sound:
            raise SegmentryError("model_inconsistent")
        return self

    def __repr__(self) -> str:
        listed = "".join(f"\n  {i} {name}" for i, name in self.names.items())
        return f"Model of the study {self.study.name}{listed}"

    @property
    def window(self) -> Window | None:
        if self.as_of is None or self.history_days is None:
            return None
        return Window(day_number(self.as_of) - self.history_days, day_number(self.as_of))

    @property
    def is_ranked(self) -> bool:
        """Whether an earlier segment is a better one, and not just a larger one."""
        graded = any(segment.grade for segment in self.segments)
        return bool(self.study.order or self.study.revenue or graded)

    @property
    def is_edited(self) -> bool:
        """Whether segments were merged, split or set by a rule."""
        grades = {segment.id: segment.grade for segment in self.segments}
        clusters = {c.grade or grades.get(c.segment) or j for j, c in enumerate(self.centres)}
        is_split = any(centre.parts for centre in self.centres)
        return bool(self.rules) or is_split or len(clusters) != len(self.segments)

    @property
    def needs(self) -> list[str]:
        """The features that decide a customer's segment."""
        ruled = [n for rule in self.rules for n in rule.kinds if n not in self.study.scores]
        return list(dict.fromkeys([*self.space.needs, *ruled]))

    @property
    def names(self) -> dict[int, str]:
        return {segment.id: segment.name for segment in self.segments}

    def to_json(self) -> str:
        """Every setting is written out, so a later change of a default cannot change a model."""
        fields = self.model_dump(mode="json", exclude_none=True)
        fields["study"] = self.study.model_dump(mode="json")
        return json.dumps(fields, ensure_ascii=False, indent=1) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.to_json(), "utf-8")


def customer_table(run: str | PathLike[str]) -> Path:
    """The customers of a run, which is named by its folder or by its `model.json`."""
    return (Path(run) if Path(run).is_dir() else Path(run).parent) / "customers.parquet"


def load_model(path: "str | PathLike[str] | Model") -> Model:
    """Open a `model.json`, or the one in a run folder."""
    if isinstance(path, Model):
        return path
    file = Path(path) / "model.json" if Path(path).is_dir() else Path(path)
    text = small_text(file)
    try:
        fields: Any = json.loads(text)
        json.dumps(fields, ensure_ascii=False).encode()  # refuses half a surrogate pair
    except (ValueError, RecursionError) as error:
        raise SegmentryError("bad_json", path=file, why=error) from None
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if not isinstance(version, int) or version < 1:
        raise SegmentryError("not_a_model", path=file)
    if version > FORMAT_VERSION:
        raise SegmentryError("newer_format", path=file, version=version, known=FORMAT_VERSION)
    try:
        # All that format 2 added has a default that means what format 1 did.
        return checked(Model, {**fields, "format_version": FORMAT_VERSION})
    except SegmentryError as error:
        raise SegmentryError("damaged_model", path=file, why=error) from None
