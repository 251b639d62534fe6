"""Measurements that a run folder keeps, so that it can be reshaped without its records."""

from collections.abc import Callable, Sequence

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.customers import Customers, draw_sql
from segmentry.features.holdout import Cut, Holdout
from segmentry.features.ledger import Ledger
from segmentry.features.network import Network
from segmentry.features.reconciliation import Reconciliation
from segmentry.features.store import FeatureStore, measuring
from segmentry.sql.dialect import Kind
from segmentry.study import Study
from segmentry.study.settings import Name, Settings
from segmentry.window import Window


class Measured(Settings):
    """A customer table's description. It holds no SQL, since it may come from a stranger."""

    kinds: dict[Name, Kind]
    reconciliation: Reconciliation
    inputs: dict[Name, str] = {}
    network: Network | None = None
    notes: list[str] = []

    @classmethod
    def of(cls, customers: Customers) -> "Measured":
        return cls(**{name: getattr(customers, name) for name in cls.model_fields})

    def columns(self, study: Study) -> list[str]:
        return [*study.keys, *self.kinds, *self.inputs.values()]

    def on(self, engine: Engine, study: Study, source: str, has_ids: bool) -> Customers:
        """The customers in a source of the `columns` and `__revenue`."""
        draw, order = draw_sql(engine.dialect, study, self.kinds, has_ids)
        listed = engine.dialect.names(self.columns(study))
        table = engine.table(f"SELECT {listed}, __revenue, {draw} AS __draw FROM {source}")
        return Customers(table=table, order=order, **vars(self))


class SavedHoldout(Settings):
    cut: Cut
    later_features: list[str]
    customers: Measured | None
    """None where nothing is held out, so that they are the run's own."""


class SavedMeasurements(Settings):
    window: Window | None
    span: Window | None
    customers: Measured
    holdouts: list[SavedHoldout] = []
    empty_cells: tuple[int, dict[str, int]] = (0, {})


def to_keep(
    store: FeatureStore, study: Study, window: Window | None, customers: Customers
) -> tuple[SavedMeasurements, dict[str, tuple[Engine, str]]]:
    """What has been measured for a study, and by name, the engine and query of each table."""
    names, holdouts, held, tables = store.engine.dialect.names, [], {}, {}
    for i, (later_features, holdout) in enumerate(store.holdouts(study)):
        earlier = Measured.of(holdout.customers) if holdout.cut.held_out else None
        holdouts.append(
            SavedHoldout(cut=holdout.cut, later_features=later_features, customers=earlier)
        )
        engine = holdout.engine
        held[f"outcomes{i}"] = engine, f"SELECT * FROM {holdout.outcomes}"
        if earlier:
            listed = engine.dialect.names(earlier.columns(study))
            sql = f"SELECT {listed}, __revenue FROM {holdout.customers.table}"
            held[f"earlier{i}"] = engine, sql
    if study.revenue and not revenue_feature(study):
        tables["revenue"] = f"SELECT {names(study.keys)}, __revenue FROM {customers.table}"
    if customers.predictions:  # the rest of it is in the customer table
        overdue = f"{customers.table} predicted WHERE __at_risk IS NOT NULL"
        tables["overdue"] = f"SELECT {names(study.keys)}, __at_risk FROM {overdue}"
    if customers.labels:
        tables["labels"] = f"SELECT customer, label FROM {customers.labels.table}"
    if study.mix and "mix" in study.sections and (levels := store.levels(study, window, study.mix)):
        tables["levels"] = f"SELECT * FROM {levels}"
    measurements = SavedMeasurements(
        window=window,
        span=window and store.span,
        customers=Measured.of(customers),
        holdouts=holdouts,
    )
    if "empty_cells" in study.sections:
        measurements = measurements.but(empty_cells=store.empty_cells(study, window))
    return measurements, held | {name: (store.engine, sql) for name, sql in tables.items()}


def revenue_feature(study: Study) -> str | None:
    """A feature of the customer table that equals each customer's revenue."""
    for name, feature in study.features.items():
        is_total = feature.measure == "sum" and feature.of == [study.revenue] and not feature.where
        is_column = study.records == "table" and name == study.revenue and not feature.of
        if (is_total or is_column) and not (feature.hidden or feature.formula or feature.category):
            return name
    return None


class SavedStore(FeatureStore):
    """It gives what `to_keep` kept, and refuses whatever would need the records."""

    def __init__(
        self,
        engine: Engine,
        ledger: Ledger,
        study: Study,
        saved: SavedMeasurements,
        everyone: Customers,
        table: Callable[[str], str | None],
    ) -> None:
        """`table` loads a table by the name that it was kept as."""
        super().__init__(engine, ledger, None)
        self._study, self._saved, self._everyone, self._table = study, saved, everyone, table
        if saved.span:
            self.span = saved.span

    def customers(self, study: Study, window: Window | None) -> Customers:
        if window != self._saved.window or measuring(study) != measuring(self._study):
            raise SegmentryError("needs_the_records")
        return self._everyone

    def measure(self, *_: object, **__: object) -> Customers:
        raise SegmentryError("needs_the_records")

    def holdout(
        self, study: Study, everyone: Customers, cut: Cut, later_features: Sequence[str] = ()
    ) -> Holdout:
        kept = [(saved.cut, saved.later_features) for saved in self._saved.holdouts]
        if (wanted := (cut, list(later_features))) not in kept:
            raise SegmentryError("run_keeps_no_holdout")
        key = ("holdout", measuring(study), cut, False, *later_features)
        return self._once(key, lambda: self._holdout(kept.index(wanted)))

    def departed(self, *_: object) -> None:
        return None

    def levels(self, study: Study, window: Window | None, name: str) -> str | None:
        return self._once("levels", lambda: self._table("levels"))

    def empty_cells(self, study: Study, window: Window | None) -> tuple[int, dict[str, int]]:
        return self._saved.empty_cells

    def _holdout(self, i: int) -> Holdout:
        saved, customers = self._saved.holdouts[i], self._everyone
        outcomes, earlier = self._table(f"outcomes{i}"), self._table(f"earlier{i}")
        if not outcomes or bool(earlier) != bool(saved.customers):
            raise SegmentryError("run_keeps_no_holdout")
        if saved.customers and earlier:
            customers = saved.customers.on(self.engine, self._study, earlier, has_ids=True)
            self.engine.drop(earlier)
        return Holdout(self.engine, saved.cut, customers, outcomes)
