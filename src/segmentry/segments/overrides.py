"""Splits and rules as SQL. They follow the nearest centre, whose segment they may replace."""

from collections.abc import Mapping, Sequence

from segmentry.model import Centre, Owned, Rule
from segmentry.preprocessing.space import Space
from segmentry.segments.tags import tags_sql
from segmentry.sql.dialect import (
    LONGEST_CHAIN,
    Dialect,
    Kind,
    Typed,
    added_up,
    case,
    least,
    real,
)
from segmentry.sql.expressions import Scope
from segmentry.study import Study


def squared_distance(space: Space, centre: Centre) -> str:
    pairs = list(zip(space.point, centre.at, strict=True))
    if len(pairs) <= LONGEST_CHAIN:
        return added_up([f"({x} - {real(c)}) * ({x} - {real(c)})" for x, c in pairs])
    # DuckDB hashes all products of two equal texts alike, and plans many in quadratic time.
    return added_up([f"({x} - {real(c)}) * ({x} + {real(-c)})" for x, c in pairs])


def rule_sql(dialect: Dialect, study: Study, when: str, kinds: Mapping[str, Kind]) -> str:
    """A condition on keys, features, scores and tags. It is never NULL."""
    scope = rule_scope(dialect, study, kinds)
    tags = {name: Typed(sql, "text") for name, sql in tags_sql(study, scope).items()}
    return f"coalesce({scope.plus(tags).condition(when)}, FALSE)"


def rule_scope(dialect: Dialect, study: Study, kinds: Mapping[str, Kind]) -> Scope:
    """These columns and the keys. A key is text, even where it is a table's row number."""
    keys = {key: Typed(f"CAST({dialect.name(key)} AS STRING)", "text") for key in study.keys}
    return Scope.of(dialect, kinds, study.lists).plus(keys)


class Overrides:
    """SQL over rows that have coordinates, and the distances `__d0`, `__d1`... to the centres."""

    def __init__(
        self,
        dialect: Dialect,
        study: Study,
        space: Space,
        centres: Sequence[Centre],
        rules: Sequence[Rule],
    ) -> None:
        self.space, self.centres = space, centres
        self.rules = [(rule_sql(dialect, study, rule.when, rule.kinds), rule) for rule in rules]

    def segment(self, nearest: str) -> str:
        """The final segment. `nearest` is the column that has the nearest centre's."""
        owners = [*self.rules, *self._divided(nearest)]
        return case(((test, self._part(owner)) for test, owner in owners), nearest)

    def margin(self, nearest: str, margin: str) -> str:
        """The least margin along the way. A rule leaves no doubt, so its own is 1."""
        branches = [(test, self._margin(rule, "1e0")) for test, rule in self.rules]
        branches += [(test, self._margin(c, margin)) for test, c in self._divided(nearest)]
        return case(branches, margin)

    def _divided(self, nearest: str) -> list[tuple[str, Centre]]:
        """The centres of each segment that has a split one, with the test for being at each."""
        found = []
        for segment in dict.fromkeys(centre.segment for centre in self.centres if centre.parts):
            own = {f"__d{j}": c for j, c in enumerate(self.centres) if c.segment == segment}
            for distance, centre in own.items():
                among = f" AND {distance} = {least(list(own))}" if len(own) > 1 else ""
                found.append((f"{nearest} = {segment}{among}", centre))
        return found

    def _part(self, owner: Owned) -> str:
        if not owner.parts:
            return str(owner.segment)
        first, second = owner.parts
        return case([(self._is_nearer(first, second), self._part(first))], self._part(second))

    def _margin(self, owner: Owned, outer: str) -> str:
        if not owner.parts:
            return outer
        first, second = owner.parts
        a, b = (f"sqrt({squared_distance(self.space, part)})" for part in owner.parts)
        margins = [outer, f"coalesce(abs({a} - {b}) / nullif(greatest({a}, {b}), 0e0), 0e0)"]
        if first.parts or second.parts:
            inner = [(self._is_nearer(first, second), self._margin(first, "1e0"))]
            margins.append(case(inner, self._margin(second, "1e0")))
        return least(margins)

    def _is_nearer(self, first: Centre, second: Centre) -> str:
        return f"{squared_distance(self.space, first)} <= {squared_distance(self.space, second)}"
