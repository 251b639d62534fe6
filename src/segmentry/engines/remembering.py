"""An engine that caches the answers of one clustering, for the next one to use again."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

from segmentry.engines.protocol import Columns, Engine

if TYPE_CHECKING:
    from segmentry.kmeans.points import Block, Points

Answer = TypeVar("Answer")

MOST_VALUES = 16_000_000
"""A larger answer is asked for again, since it would add much to the peak of a single fit."""


class Remembering:
    """Tables never change, so neither do answers. A round is one clustering; two are kept."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.name, self.dialect = engine.name, engine.dialect
        self.table, self.drop, self.save = engine.table, engine.drop, engine.save
        self.grouping_hint, self.close = engine.grouping_hint, engine.close
        self.local, self.fetch = engine.local, engine.fetch
        self._earlier: dict[Hashable, Any] = {}
        self._answers: dict[Hashable, Any] = {}

    def next_round(self) -> Engine:
        """Forget the answers that the round now ending had no use for."""
        self._earlier, self._answers = self._answers, {}
        return self

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return list(self._answer(("rows", sql), lambda: self._engine.rows(sql), lambda _: 0))

    def columns(self, sql: str) -> Columns:
        return dict(
            self._answer(
                ("columns", sql),
                lambda: self._engine.columns(sql),
                lambda columns: sum(map(len, columns.values())),
            )
        )

    def points(self, sql: str, size: int, sample: "Block", collect_limit: int) -> "Points":
        from segmentry.kmeans.points import LocalPoints

        points = self._answer(
            ("points", sql, collect_limit),
            lambda: self._engine.points(sql, size, sample, collect_limit),
            lambda found: found.whole.values.size if isinstance(found, LocalPoints) else 0,
        )
        # Local blocks recall the last loop's sums, which must not reach into the next.
        return LocalPoints(points.whole, sample) if isinstance(points, LocalPoints) else points

    def _answer(
        self, key: Hashable, ask: Callable[[], Answer], values: Callable[[Answer], int]
    ) -> Answer:
        answer = self._earlier[key] if key in self._earlier else ask()
        if values(answer) <= MOST_VALUES:
            self._answers[key] = answer
        return answer
