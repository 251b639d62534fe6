"""Every setting of a study. `docs/study-file.md` describes them for users.

A study is safe to receive from a stranger: it holds no file names and no code, only expressions.
"""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from segmentry.errors import SegmentryError
from segmentry.sql.parsing import parse
from segmentry.study.validation import checked

MOST_SEGMENTS = 200
MOST_FEATURES = 500
LEAST_TRUE = 0.9
"""The share of a segment's members of whom its name must be true."""

Item = TypeVar("Item")


def _parsed(source: str) -> str:
    parse(source)
    return source


def _as_list(value: Any) -> Any:
    """`--set describe=city,channel` is a list."""
    return (
        [item.strip() for item in value.split(",") if item.strip()]
        if isinstance(value, str)
        else value
    )


def _no_bool(value: Any) -> Any:
    """So that `true` is refused as a number, and is not taken for 1."""
    return str(value).lower() if isinstance(value, bool) else value


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Expression = Annotated[str, AfterValidator(_parsed)]
Alternatives = Annotated[list[Expression], BeforeValidator(_one_or_more), Field(max_length=20)]
Name = Annotated[str, Field(min_length=1, max_length=300, pattern=r"^_?[^_\x00][^\x00]*$|^_$")]
Names = Annotated[list[Name], BeforeValidator(_as_list), Field(max_length=MOST_FEATURES)]
Table = Annotated[dict[Name, Item], Field(max_length=MOST_FEATURES)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Scale = Literal["auto", "log", "sqrt", "z-score", "min-max", "rank", "bins", "mapping", "none"]
Unit = Literal["number", "count", "days", "money", "share"]
RoleKind = Literal["id", "text", "code", "date", "number", "flag", "discount"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with these changes, which are validated like any setting."""
        return checked(type(self), {**vars(self), **changes})


class Role(Settings):
    """What a column of the records means."""

    kind: RoleKind
    optional: bool = False
    headers: list[str] = []
    """Headers that stand for this role, besides its name and the usual ones."""
    formula: Expression | None = None
    """How to get it from other roles when it has no column of its own."""
    tidy: Expression | None = None
    """Replaces the column's value."""
    single: bool = False
    """The records that are used must all have the same value."""
    values: Annotated[dict[str, float], Field(max_length=200)] = {}
    """For a number or a flag, the words that stand for a value, such as 国际 = 1."""
    numbered: bool = False
    """For a date, whether the days may be numbered 1, 2, 3 instead."""
    relative_to: Name | None = None
    """Makes its formula a share of the 90th percentile among records alike in this role."""


class Feature(Settings):
    """One value per customer: a measure of their records, a formula, or a column of a table."""

    measure: str | None = None
    of: Alternatives = []
    where: Expression | None = None
    formula: Expression | None = None
    level: str | None = None
    """For the measure `share`, the value of the column. Without one, all the other values."""
    label: str = ""
    low: str = ""
    high: str = ""
    """Words for a segment at either end, such as "more recent", to tell namesakes apart."""
    at_most: str = ""
    at_least: str = ""
    """Words for a rule, such as "bought in the last {value} days"."""
    heading: str = ""
    unit: Unit = "number"
    better: Literal["high", "low"] = "high"
    cluster: bool = True
    hidden: bool = False
    """Only a step towards other features: neither shown nor saved."""
    category: bool = False
    """Treat its numbers as the names of levels."""
    per: Name | None = None
    """For a rate, the feature that it is a share of. Its scale is then a smoothed logarithm."""
    shrink: Weight = 0.0
    """With `per`, the events at everyone's rate that are added to each customer's own."""
    scale: Scale | None = None
    auto_scale: Scale | None = None
    """Its scale while the study's is "auto", so that setting that still changes every feature."""
    resolution: Annotated[float, Field(ge=1e-12, le=1e12)] = 1.0
    """The logarithm is log(1 + x / resolution): values far below 1 need a finer one."""
    weight: Weight = 1.0
    mapping: Annotated[list[tuple[float, float]], Field(max_length=200)] = []
    """Pairs of a value and what it maps to, joined by lines, or by steps with scale = "bins"."""

    @field_validator("mapping")
    @classmethod
    def _rises(cls, pairs: list[tuple[float, float]]) -> list[tuple[float, float]]:
        if len(pairs) == 1 or any(a[0] >= b[0] for a, b in pairwise(pairs)):
            raise SegmentryError("bad_mapping")
        return pairs


class Words(Settings):
    """What the words in some columns mean. A word that is not known is asked about, or listed."""

    of: Table[Alternatives]
    """Each new column, and the text whose meaning it holds."""
    meanings: Annotated[Table[Annotated[list[str], Field(max_length=500)]], Field(min_length=1)]


class Filter(Settings):
    keep: Expression
    label: str = ""


class Score(Settings):
    """A weighted sum of scaled features, or the mean of the means of groups of them."""

    label: str = ""
    weights: Table[Weight] = {}
    groups: Table[Names] = {}


class Tag(Settings):
    when: Expression = "true"
    value: str


class NameRule(Settings):
    """The first rule that fits a segment, in each part, gives it a piece of its name."""

    name: str
    when: Expression = "true"
    """A condition on the segment as a whole."""
    claim: Expression | None = None
    """A condition on one customer, which `LEAST_TRUE` of the members must meet."""
    always: bool = False
    """The claim is a hard fact, which every member must meet."""
    never: Expression | None = None
    """A condition on one customer, which no member may meet."""
    says: str = ""
    """The claim in words."""
    action: str = ""
    part: str = ""

    @property
    def facts(self) -> list[str]:
        """The conditions that every member must meet."""
        claims = [self.claim] if self.claim and self.always else []
        return [*claims, f"not ({self.never})"] if self.never else claims

    @property
    def tests(self) -> list[str]:
        """All its conditions on one customer."""
        return [self.claim, *self.facts] if self.claim else self.facts


class Canopy(Settings):
    t1: Annotated[float, Field(gt=0)] | None = None
    t2: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.t1 is not None and (self.t2 is None or self.t1 <= self.t2):
            raise SegmentryError("bad_canopy", t1=self.t1, t2=self.t2)
        return self


class Graph(Settings):
    rule: Literal["blend", "max", "none"] = "blend"
    link: Name | None = None
    """A role that names another customer, such as the buyer of a ticket."""
    together: Names = []
    """Customers whose records share all these roles are companions."""
    edges: bool = False
    """An edge file is needed. A fit that is given one sets this."""
    features: Names = []
    """The features that spread; by default every clustered number but `evidence`."""
    evidence: Name | None = None
    """The feature that says how much a customer's own records can be trusted."""
    hub: Annotated[int, Field(ge=2, le=1_000)] = 50
    """Whoever has more neighbours than this is an agency or a tour, and links nobody."""


class Inspection(Settings):
    capacity: Annotated[float, Field(gt=0)] | None = None
    """Openings to share out over a period like that of the records; by default, as many as then."""
    floor: Share = 0.01


class Study(Settings):
    name: str = "study"
    title: str = "Customer segments"
    noun: str = "customers"
    method: str = ""
    records: Literal["ledger", "table"] = "ledger"

    roles: Table[Role] = {}
    lists: Table[Annotated[list[str], BeforeValidator(_as_list), Field(max_length=5_000)]] = {}
    generalise: Table[Table[list[str]]] = {}
    words: Annotated[dict[Name, Words], Field(max_length=10)] = {}
    derive: Table[Alternatives] = {}
    sides: Annotated[list[Table[Expression]], Field(max_length=4)] = []
    members: Expression | None = None
    keys: Annotated[Names, Field(min_length=1)] = ["customer"]
    revenue: Expression | None = None
    where: Expression | None = None
    window: Annotated[int, Field(ge=1, le=40_000)] | None = None
    deduplicate: bool = False

    features: Table[Feature] = {}
    other_numbers: bool = False
    """In a table, also cluster on the columns of numbers that `features` doesn't name."""
    describe: Names = []
    mix_by: Name | None = None
    """Segment by each customer's share of spend across this column's values."""
    filters: Table[Filter] = {}
    graph: Graph = Graph()

    scale: Scale = "auto"
    bins: Annotated[int, Field(ge=2, le=100)] = 5
    weights: str = "equal"
    pca: Annotated[float, Field(gt=0)] | None = None
    scores: Table[Score] = {}
    cluster_on: Names = []
    mapping_weights: Annotated[list[Weight], BeforeValidator(_as_list)] = []
    tags: Table[list[Tag]] = {}

    k: (
        Annotated[int, Field(ge=1, le=MOST_SEGMENTS), BeforeValidator(_no_bool)] | Literal["auto"]
    ) = "auto"
    max_k: Annotated[int, Field(ge=2, le=50)] = 10
    choose_k: Literal["verdict", "silhouette", "elbow", "calinski-harabasz"] = "verdict"
    boundaries: Annotated[Alternatives, Field(max_length=3)] = []
    """Conditions on a customer. No cluster has members on both sides of one."""
    start: str = "k-means++"
    """A name in `kmeans.starts.STARTS`. The fit checks it, since that table needs Numba."""
    canopy: Canopy = Canopy()
    refine: bool = True
    algorithm: Literal["auto", "norm-bound"] = "auto"
    withhold: Annotated[float, Field(ge=0, le=0.25)] = 0.0
    pin_labels: bool | None = None
    """By default, labels pin their customers when the user names them."""
    grades: Annotated[list[Names], BeforeValidator(_as_list)] = []
    """Best first, each with its spellings."""
    check_grades: bool = False
    """Ask when the labelled customers' own rates contradict the order of the grades."""
    spare_last_grade: bool = False
    """Whoever meets one of the `boundaries` joins the last grade only by a label."""
    seed: Annotated[int, Field(ge=0)] = 0
    collect_limit: Annotated[int, Field(ge=0)] = 1_000_000

    order: Alternatives = []
    thresholds: Table[Expression] = {}
    """Numbers for the naming rules, worked out from all customers."""
    names: Annotated[list[NameRule], Field(max_length=200)] = []
    sections: Names = []
    backtest: bool = True
    forecast: bool | None = None
    """By default, there is one if a horizon is set."""
    horizon: Annotated[int, Field(ge=1, le=40_000), BeforeValidator(_no_bool)] | None = None
    mix: Name | None = None
    inspection: Inspection = Inspection()
    workbook_customers: Annotated[int, Field(ge=0, le=1_000_000)] = 10_000

    @field_validator("features", mode="before")
    @classmethod
    def _plain_list(cls, value: Any) -> Any:
        value = _as_list(value)
        is_list = isinstance(value, list) and all(isinstance(name, str) for name in value)
        return {name: {} for name in value} if is_list else value

    def with_labels(self) -> Self:
        """The study with the feature `label`, which pins its customers unless that is set."""
        return self.but(
            features={**self.features, "label": Feature(cluster=False, category=True)},
            describe=list(dict.fromkeys([*self.describe, "label"])),
            pin_labels=self.pin_labels is not False,
        )

    @property
    def forecasts(self) -> bool:
        asked = self.horizon is not None if self.forecast is None else self.forecast
        return asked and self.records == "ledger"

    @property
    def clustered(self) -> list[str]:
        return [name for name, feature in self.features.items() if feature.cluster]

    @property
    def own_features(self) -> dict[str, Feature]:
        """The features without those that a run added for `describe`."""
        return {name: f for name, f in self.features.items() if name not in self.describe}
