"""The assignment: each customer with their segment, scores, tags and margin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from segmentry.engines.protocol import Engine
from segmentry.features.customers import Customers
from segmentry.model import Centre, Rule
from segmentry.preprocessing.space import Space
from segmentry.segments.nearest import nearest_sql
from segmentry.segments.overrides import Overrides
from segmentry.segments.tags import tags_sql
from segmentry.sql.dialect import Kind, case, least, real
from segmentry.sql.expressions import Scope
from segmentry.study import Study

_FAR = real(1e300)

MARKS = "__revenue, __draw, __margin, __outlier, __clipped, __pinned"


@dataclass(frozen=True)
class Assignment:
    table: str
    """The customer table, with any predictions, and with scores, tags, `__segment` and the `MARKS`.
    It may be a subquery, so give it an alias in a join.

    `__margin` is 0 on the border with the runner-up segment and 1 on the centre; it is negative
    for a pinned customer who lies nearer to another segment.
    """
    kinds: dict[str, Kind]
    """Of the features, scores and tags."""
    stored: str
    """The engine's table behind `table`."""


def assign(
    engine: Engine,
    study: Study,
    customers: Customers,
    space: Space,
    centres: Sequence[Centre],
    pin: str | None = None,
    rules: Sequence[Rule] = (),
) -> Assignment:
    dialect, inputs = engine.dialect, customers.inputs
    kinds: dict[str, Kind] = {**customers.kinds, **{score.name: "real" for score in space.scores}}
    tags = tags_sql(study, Scope.of(dialect, kinds, study.lists))
    edits = Overrides(dialect, study, space, centres, rules)
    margin = "coalesce((__other - __own) / nullif(greatest(__other, __own), 0e0), 0e0)"
    selected = [
        dialect.names([*study.keys, *kinds, *inputs.values()]),
        *(f"{sql} AS {dialect.name(name)}" for name, sql in tags.items()),
        f"__revenue, __draw, {edits.margin('distances.__segment', margin)} AS __margin",
        f"{edits.segment('distances.__segment')} AS __segment",
        f"{space.beyond(dialect, 'fence')} AS __outlier",
        f"{space.beyond(dialect, 'clip')} AS __clipped",
        f"{pin or 'NULL'} IS NOT NULL AS __pinned",
        *customers.predictions,
    ]
    points = space.sql(dialect, customers.table, inputs)
    placed = nearest_sql(dialect, points, space, centres, pin)
    nearest = f"{_distance(centres, '=')} AS __own, {_distance(centres, '<>')} AS __other"
    sql = (
        f"SELECT {', '.join(selected)} FROM (SELECT *, {nearest} FROM ({placed}) placed) distances"
    )
    table = engine.table(sql)
    return Assignment(table, kinds | dict.fromkeys(tags, "text"), table)


def _distance(centres: Sequence[Centre], test: str) -> str:
    """To the nearest centre of the customer's own segment (=), or of any other (<>)."""
    squares = [
        f"CASE WHEN __segment {test} {centre.segment} THEN __d{j} ELSE {_FAR} END"
        for j, centre in enumerate(centres)
    ]
    return f"sqrt({least(squares)})"


def drawn_by_segment(limits: Mapping[int, int]) -> str:
    """A condition for a sample of placed customers, from each segment's `draw_limit`."""
    branches = ((f"__segment = {i}", str(limit)) for i, limit in limits.items())
    return f"__draw < {case(branches, '0')}"
