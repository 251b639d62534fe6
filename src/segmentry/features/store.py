"""Everything that is taken from the records, each part once. Later stages read only this."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from segmentry.engines.protocol import Engine
from segmentry.engines.remembering import Remembering
from segmentry.errors import SegmentryError
from segmentry.features.comeback import Comeback, measure_comeback
from segmentry.features.customers import Customers, build_features
from segmentry.features.departed import find_departed
from segmentry.features.graph import propagate
from segmentry.features.holdout import (
    REFIT_CUSTOMERS,
    Cut,
    Holdout,
    can_thin,
    choose_cut,
    follow_up,
    thinned,
)
from segmentry.features.keys import is_id, record_keys
from segmentry.features.ledger import Ledger
from segmentry.features.records import Bounds, own_records
from segmentry.features.shares import level_sql
from segmentry.features.shortcuts import few_pass
from segmentry.features.window import span_of
from segmentry.meaning.decisions import PURCHASE_ROLES
from segmentry.reading import Records
from segmentry.study import Study
from segmentry.window import Window

Part = TypeVar("Part")
_STUDY = {"sides", "members", "keys", "revenue", "where", "filters", "graph"}
_FEATURE = {"measure", "of", "where", "formula", "level", "hidden", "category"}


class FeatureStore:
    """Studies that differ only in how they scale, cluster or name share what is kept here."""

    def __init__(self, engine: Engine, ledger: Ledger, edges: Records | None) -> None:
        self.engine, self.ledger, self.edges = engine, ledger, edges
        self._kept: dict[Hashable, Any] = {}

    @cached_property
    def span(self) -> Window:
        """From the first record to the day after the last."""
        return span_of(self.ledger)

    def customers(self, study: Study, window: Window | None) -> Customers:
        return self._once(
            ("customers", measuring(study), window),
            lambda: self.measure(study, self.ledger, window, validate_graph=True),
        )

    def measure(
        self,
        study: Study,
        ledger: Ledger,
        window: Window | None,
        validate_graph: bool = False,
        on: Engine | None = None,
    ) -> Customers:
        """Build the features, and smooth them over the study's graph. The result is not kept."""
        engine = on or self.engine
        screen = window is not None and self._once(
            ("few pass", repr(study.filters)),
            lambda: few_pass(self.engine, study, self.ledger, window),
        )
        customers, graph = build_features(engine, study, ledger, window, screen), study.graph
        if graph.rule == "none":
            return customers
        # Smoothed and unsmoothed features differ, so a model takes only the kind it was fitted on.
        if graph.edges != bool(self.edges):
            raise SegmentryError("edges_needed" if graph.edges else "edges_not_fitted")
        if not (self.edges or graph.link or graph.together):
            return customers
        return propagate(engine, study, ledger, window, self.edges, customers, validate_graph)

    def holdout(
        self, study: Study, everyone: Customers, cut: Cut, later_features: Sequence[str] = ()
    ) -> Holdout:
        """`everyone` are the customers at the as-of date."""
        thins = cut.held_out and can_thin(study, everyone)

        def build() -> Holdout:
            engine, ledger = self.sample(study, everyone, REFIT_CUSTOMERS if thins else None)
            customers = everyone
            if cut.held_out:
                customers = self.measure(study.but(forecast=False), ledger, cut.before, on=engine)
            return follow_up(engine, study, ledger, cut, customers, later_features)

        return self._once(("holdout", measuring(study), cut, thins, *later_features), build)

    def sample(
        self, study: Study, everyone: Customers, customers: int | None
    ) -> tuple[Engine, Ledger]:
        """The records of about so many customers, or of all. Backtest and forecast share them."""
        if customers is None:
            return self.engine, self.ledger
        return self._once(
            ("sample", measuring(study), everyone.size, everyone.activity, customers),
            lambda: thinned(self.engine, study, self.ledger, everyone, customers),
        )

    def kept(self, key: Hashable, build: Callable[[], Part]) -> Part:
        """What a later stage makes from these measurements, made once."""
        return self._once(("later", key), build)

    def remembering(self, engine: Engine, window: Window | None) -> Engine:
        """For clustering a window's customers: another k finds their scaling and points at hand."""
        key = ("queries", engine.name, window)
        return self._once(key, lambda: Remembering(engine)).next_round()

    def holdouts(self, study: Study) -> list[tuple[list[str], Holdout]]:
        """Those that have been made for a study, each with its `later_features`."""
        own = ("holdout", measuring(study))
        kept = ((key, part) for key, part in self._kept.items() if isinstance(key, tuple))
        return [(list(key[4:]), part) for key, part in kept if key[:2] == own]

    def comeback(self, study: Study, everyone: Customers, window: Window) -> Comeback | None:
        """From the backtest's hold-out, or one like it where that lies after the as-of date."""
        cut = choose_cut(study, Window(self.span.start, min(self.span.end, window.end)), window)
        try:
            held = cut and self.holdout(study, everyone, cut)
        except SegmentryError:  # the names do without it, and the backtest gives the cause
            return None
        if not held:
            return None
        return self._once(held.outcomes, lambda: measure_comeback(held.engine, held.outcomes))

    def departed(self, study: Study, window: Window, present: Customers) -> str | None:
        return self._once(
            ("departed", present.table),
            lambda: find_departed(self.engine, study, self.ledger, self.span, window, present),
        )

    def levels(self, study: Study, window: Window | None, name: str) -> str | None:
        """A table of each customer's distinct values of a column: `__k0`... and `__level`."""
        head, scope = own_records(study, self.ledger, Bounds.of(window))
        if (column := scope.find(name)) is None:
            return None
        if column.kind == "date" or is_id(study, scope, column):
            raise SegmentryError("mix_by_ids", name=name)
        keys, level = record_keys(study), level_sql(column)
        sql = (
            f"{head} SELECT DISTINCT {keys}, {level} AS __level FROM customer_records"
            f" WHERE {level} IS NOT NULL"
        )
        return self._once(sql, lambda: self.engine.table(sql))

    def empty_cells(self, study: Study, window: Window | None) -> tuple[int, dict[str, int]]:
        """The records that are used, and how many of them lack each optional role, if any do."""
        ledger = self.ledger
        roles = [n for n, r in study.roles.items() if r.optional and n != "label" and ledger.has(n)]
        roles = [name for name in roles if name not in PURCHASE_ROLES]
        head, _ = own_records(study, ledger, Bounds.of(window))
        listed = "".join(f", count({ledger.sql(role)})" for role in roles)
        sql = f"{head} SELECT count(*){listed} FROM customer_records"
        ((rows, *filled),) = self._once(sql, lambda: self.engine.rows(sql))
        return rows, {role: rows - n for role, n in zip(roles, filled, strict=True) if n < rows}

    def _once(self, key: Hashable, build: Callable[[], Part]) -> Part:
        if key not in self._kept:
            self._kept[key] = build()
        return self._kept[key]


def measuring(study: Study) -> str:
    """The settings that decide the customer table."""
    fields, settings = set(_FEATURE), set(_STUDY)
    if study.records == "table":  # its sample, and which rows count as mostly empty
        fields.add("cluster")
    if study.graph.rule != "none" and (
        study.graph.edges or study.graph.link or study.graph.together
    ):
        fields |= {"cluster", "scale", "resolution"}
        settings.add("scale")
    features = {n: f.model_dump(include=fields) for n, f in study.features.items() if n != "label"}
    return repr((study.model_dump(include=settings), features, study.forecasts))
