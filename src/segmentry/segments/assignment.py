"""Putting customers in segments: written once, as SQL, for `fit`, `score`, `track` and `sql`."""

from collections.abc import Mapping, Sequence

from segmentry.model import Centre
from segmentry.space.space import Space
from segmentry.sql.dialect import Dialect, Kind, Typed, case, least, real
from segmentry.sql.expressions import Scope
from segmentry.study import Study

_FAR = real(1e300)


def nearest_sql(
    points: str, space: Space, centres: Sequence[Centre], pin: str | None = None
) -> str:
    """The rows of the query `points`, with distances `__d0`, `__d1`... and `__segment`."""
    distances = ",\n  ".join(
        " + ".join(
            f"({x} - {real(c)}) * ({x} - {real(c)})"
            for x, c in zip(space.point, centre.at, strict=True)
        )
        + f" AS __d{j}"
        for j, centre in enumerate(centres)
    )
    closest = least([f"__d{j}" for j in range(len(centres))])
    nearest = case(
        ((f"__d{j} = __closest", str(centre.segment)) for j, centre in enumerate(centres[:-1])),
        str(centres[-1].segment),
    )
    return (
        f"SELECT *, {f'coalesce({pin}, {nearest})' if pin else nearest} AS __segment FROM (\n"
        f"SELECT *, {closest} AS __closest FROM (\n"
        f"SELECT *,\n  {distances}\nFROM ({points}) points) distances) closest"
    )


def placement_sql(
    dialect: Dialect,
    study: Study,
    space: Space,
    centres: Sequence[Centre],
    source: str,
    kinds: Mapping[str, Kind],
    inputs: Mapping[str, str],
    pin: str | None = None,
) -> tuple[str, dict[str, Kind]]:
    """The customer table with segments, and the kinds of its features, scores and tags.

    `__margin` is 0 on the border with the runner-up segment and 1 on the centre; it is negative
    for a pinned customer who lies nearer to another segment.
    """
    shown: dict[str, Kind] = {**kinds, **{score.name: "real" for score in space.scores}}
    scope = Scope(
        dialect, {n: Typed(dialect.name(n), kind) for n, kind in shown.items()}, study.lists
    )
    tags = {
        name: case(
            ((scope.condition(tag.when), dialect.text(tag.value)) for tag in rules),
            "CAST(NULL AS STRING)",
        )
        for name, rules in study.tags.items()
        if all(scope.knows(tag.when) for tag in rules)
    }
    own, other = (
        "sqrt("
        + least(
            [
                f"CASE WHEN __segment {test} {c.segment} THEN __d{j} ELSE {_FAR} END"
                for j, c in enumerate(centres)
            ]
        )
        + ")"
        for test in ("=", "<>")
    )
    selected = [
        dialect.names([*study.keys, *shown, *inputs.values()]),
        *(f"{sql} AS {dialect.name(name)}" for name, sql in tags.items()),
        "__revenue, __draw, __segment",
        "coalesce((__other - __own) / nullif(greatest(__other, __own), 0e0), 0e0) AS __margin",
        f"{space.beyond(dialect, 'fence')} AS __outlier",
        f"{space.beyond(dialect, 'clip')} AS __clipped",
        f"{pin or 'NULL'} IS NOT NULL AS __pinned",
    ]
    placed = nearest_sql(space.sql(dialect, source, inputs), space, centres, pin)
    return (
        f"SELECT {', '.join(selected)} FROM"
        f" (SELECT *, {own} AS __own, {other} AS __other FROM ({placed}) placed) gaps",
        shown | dict.fromkeys(tags, "text"),
    )
