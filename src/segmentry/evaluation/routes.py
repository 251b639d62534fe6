"""The segments on each route."""

from collections import Counter
from dataclasses import dataclass, field

from segmentry.engines.protocol import Engine
from segmentry.evaluation.subject import Subject
from segmentry.figures import LEAST_LEVEL
from segmentry.segments.segmentation import Segmentation
from segmentry.sql.dialect import WIDE_DECIMAL, case

MOST_ROUTES = 300


@dataclass
class Route:
    segments: Counter[int] = field(default_factory=Counter)
    sums: Counter[str] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)

    def mean(self, name: str) -> float | None:
        """None for so few customers that it could be one person's value."""
        count = self.counts[name]
        return float(self.sums[name]) / count if count >= LEAST_LEVEL else None


def routes(subject: Subject) -> dict[str | None, Route] | None:
    """Busiest first, and the pooled ones last, under None."""
    if "route" not in subject.study.keys:
        return None
    subject.require(("value",), "value_score_needed")
    shown, route = shown_routes(subject.engine, subject.segmentation)
    names = subject.profiles.compared(subject.study)
    columns = list(map(subject.engine.dialect.name, names))
    totals = "".join(f", sum(CAST({c} AS {WIDE_DECIMAL})), count({c})" for c in columns)
    found = {name: Route() for name in [*shown, None]}
    for name, segment, size, *rest in subject.engine.rows(
        f"SELECT __route, __segment, count(*){totals} FROM"
        f" (SELECT *, {route} AS __route FROM {subject.table} placed) routed"
        " GROUP BY __route, __segment"
    ):
        found[name].segments[segment] = size
        found[name].sums.update({n: v or 0 for n, v in zip(names, rest[::2], strict=True)})
        found[name].counts.update(dict(zip(names, rest[1::2], strict=True)))
    return {name: route for name, route in found.items() if route.segments}


def shown_routes(engine: Engine, segmentation: Segmentation) -> tuple[list[str], str]:
    """The busiest routes, and SQL for a customer's: NULL where it is pooled with the rest."""
    dialect = engine.dialect
    if "route" not in segmentation.study.keys:
        return [], "CAST(NULL AS STRING)"
    route = f"CAST(placed.{dialect.name('route')} AS STRING)"
    busiest = engine.rows(
        f"SELECT {route} AS __route, count(*) AS __size FROM {segmentation.assignment.table} placed"
        f" GROUP BY {route} HAVING count(*) >= {LEAST_LEVEL}"
        f" ORDER BY __size DESC, __route LIMIT {MOST_ROUTES}"
    )
    names = [name for name, _ in busiest]
    shown = [(f"{route} IN ({', '.join(map(dialect.text, names))})", route)] if names else []
    return names, case(shown, "CAST(NULL AS STRING)")
