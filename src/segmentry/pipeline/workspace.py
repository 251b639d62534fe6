"""A workspace: records that are read once, and every stage that follows from them."""

import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from segmentry.engines.turns import Turns
from segmentry.errors import SegmentryError
from segmentry.evaluation.evaluate import evaluate
from segmentry.evaluation.findings import Findings, Origin
from segmentry.evaluation.forecast import learn_forecast
from segmentry.evaluation.subject import Subject
from segmentry.features.customers import Customers, with_labels
from segmentry.features.days_off import holiday_notes
from segmentry.features.mix import with_mixes
from segmentry.features.resolving import Resolved, available, refuse_empty_features, resolve_columns
from segmentry.features.store import FeatureStore
from segmentry.features.window import fitting_window, refuse_short_history, scoring_window
from segmentry.forecasting.formula import Forecast, NoForecast
from segmentry.language import current, t
from segmentry.model import Model, customer_table
from segmentry.outputs.result import Result
from segmentry.pipeline.excluding import exclusion_notes
from segmentry.pipeline.inputs import read_edges, read_labels, read_ledger, respelt
from segmentry.pipeline.keeping import keep
from segmentry.pipeline.options import Options, Place, as_date, language, session_for
from segmentry.pipeline.refit import open_earlier, previous_run
from segmentry.pipeline.setup import fit_setup, scoring_setup
from segmentry.pipeline.warming import warming_kernels
from segmentry.pipeline.writing_back import checked_destination
from segmentry.progress import announce, stopped_by
from segmentry.reading import Records
from segmentry.segments.editing import Edits, apply_edits
from segmentry.segments.history import History, follow, periods_of
from segmentry.segments.identity import Previous
from segmentry.segments.naming import unknown_names
from segmentry.segments.predictions import with_predictions
from segmentry.segments.references import wants_comeback
from segmentry.segments.refitting import describe_refit, with_moves
from segmentry.segments.segmentation import (
    Partition,
    Segmentation,
    apply_model,
    partition,
)
from segmentry.study import Study, load_study
from segmentry.window import Window

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


def _stage(
    method: Callable[Concatenate["Workspace", Arguments], Made],
) -> Callable[Concatenate["Workspace", Arguments], Made]:
    """Run a method inside `Workspace.working`."""

    @wraps(method)
    def staged(self: "Workspace", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Made:
        with self.working():
            return method(self, *args, **kwargs)

    return staged


def _once(method: Callable[["Workspace"], Made]) -> Callable[["Workspace"], Made]:
    """Keep a method's result. Python 3.11's `cached_property` would lock all workspaces at once."""

    @wraps(method)
    def kept(self: "Workspace") -> Made:
        if method not in self._made:
            self._made[method] = method(self)
        return self._made[method]

    return kept


class Workspace:
    """An open engine with one set of records, for trying several segmentations of them.

    It takes the arguments of `fit`, or a `Model` in place of the study and those of `score`. The
    records are read by the first stage that needs them. What is measured from them is kept, so
    another k, other weights, labels or an edited model touch no record again.

    Stages run one at a time, from any thread. Use it in a `with` block, or call `close`.
    """

    def __init__(
        self,
        study: Place | Study | Model,
        data: Any,
        *,
        k: int | str | None = None,
        as_of: date | str | None = None,
        where: str | None = None,
        labels: Any = None,
        edges: Any = None,
        panel: Place | None = None,
        previous: Place | Model | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int | None = None,
        lang: str | None = None,
        simulated: bool = False,
        **options: Unpack[Options],
    ) -> None:
        named = {n: v for n, v in [("k", k), ("where", where), ("seed", seed)] if v is not None}
        settings = {**named, **(settings or {})}
        earlier = None if previous is None else open_earlier(previous)
        model = study if isinstance(study, Model) else earlier and earlier.model
        self.language = lang or (model.language if model else current())
        self._data, self._labels, self._edges, self._options = data, labels, edges, options
        self._simulated = simulated
        self._made: dict[object, Any] = {}
        self._unused: list[str] = []
        with language(self.language):
            if isinstance(study, Model):
                self.setup = replace(scoring_setup(study, options), earlier=earlier)
            else:
                self.setup = fit_setup(study, settings, labels, edges, panel, earlier, options)
            self._as_of = as_date(as_of)
            self._destination = checked_destination(data, [labels, edges], options)
            self._open = ExitStack()
            self.session = self._open.enter_context(session_for(data, options))
        self._turns = Turns(self.session)

    @property
    @_stage
    @_once
    def store(self) -> FeatureStore:
        """The records, and all that has been measured from them."""
        session, setup, options = self.session, self.setup, self._options
        announce(t("Reading the records"))
        with warming_kernels(session.engine is session.local and not setup.frozen):
            ledger = read_ledger(
                session, setup.study, self._data, setup.request, options, setup.meaning
            )
        edges = None if self._edges is None else read_edges(session, self._edges, options)
        return FeatureStore(
            session.engine, ledger, edges and respelt(session, edges, ledger.meaning)
        )

    @property
    @_stage
    @_once
    def resolved(self) -> Resolved:
        """The study with the features that these records allow."""
        written, ledger = self.setup.study, self.store.ledger
        if self.setup.frozen:
            return Resolved(available(written, ledger), {}, [])
        found = resolve_columns(self.session.engine, written, ledger, self._labels is not None)
        misspelt = [] if self.setup.earlier else unknown_names(written, found.study)
        found = with_mixes(self.session.engine, found, ledger, self.window)
        return replace(found, notes=found.notes + misspelt)

    @property
    @_stage
    @_once
    def window(self) -> Window | None:
        """The days that are measured. None for a table."""
        study, frozen, earlier = self.setup.study, self.setup.frozen, self.setup.earlier
        if study.records == "table":
            return None
        if frozen and frozen.window:
            return scoring_window(self.store.span, self._as_of, frozen.window)
        if earlier and earlier.model.window:
            refuse_short_history(self.store.span, self._as_of, earlier.model.window)
        return fitting_window(self.store.span, self._as_of, study.window)

    @_stage
    def features(self, window: Window | None = None) -> Customers:
        """One row of features for each customer, by default over the workspace's own window."""
        return self._measured(self.resolved.study, window or self.window)

    @_stage
    def cluster(
        self,
        k: int | str | None = None,
        labels: Any = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Partition:
        """Find clusters. Each argument replaces the workspace's own for this call only."""
        changes = {**({} if k is None else {"k": k}), **(settings or {})}
        study = load_study(self.resolved.study, changes) if changes else self.resolved.study
        study = study.but(describe=[n for n in study.describe if n not in study.clustered])
        if labels is not None:
            study = study.with_labels()
        customers = self._measured(study, self.window)
        known = (
            self._own_labels if labels is None else read_labels(self.session, labels, self._options)
        )
        if known:
            known = respelt(self.session, known, self.store.ledger.meaning)
            customers = with_labels(self.session.engine, study, customers, known)
        customers = self._with_comeback(study, customers)
        previous = self._previous
        if previous and "k" in changes:
            previous = replace(previous, afresh=True)
        announce(t("Finding the segments"))
        engine = self.store.remembering(self.session.engine, self.window)
        return partition(engine, study, self.window, customers, previous)

    @_stage
    def describe(self, clusters: Partition) -> Segmentation:
        """Put every customer in a cluster, then profile, order and name those as segments."""
        study, ledger = clusters.study, self.store.ledger
        forecast = self._forecast(study, clusters.customers)
        customers = with_predictions(self.store, study, self.window, clusters.customers, forecast)
        announce(t("Describing the segments"))
        clusters = replace(clusters, customers=customers)
        made = describe_refit(self.session, clusters, dict(ledger.records.columns))
        model = made.model.but(meaning=ledger.meaning, currency=ledger.meaning.currency)
        return self._held(replace(made, model=model))

    @_stage
    def assign(self, model: Model) -> Segmentation:
        """Put every customer in one of a model's segments, and profile those."""
        study = available(model.study, self.store.ledger)
        customers = self._measured(study, self.window)
        refuse_empty_features(self.session.engine, customers, model.space.features)
        announce(t("Describing the segments"))
        predicted = with_predictions(
            self.store, study, self.window, customers, model.forecast, keep=False
        )
        scored = apply_model(self.session.engine, model, study, self.window, predicted)
        if self.setup.frozen and self.window:
            scored = replace(scored, departed=self.store.departed(study, self.window, customers))
        return self._held(with_moves(self.session.engine, scored, self._previous))

    @_stage
    def edit(self, segmentation: Segmentation, **edits: Any) -> Segmentation:
        """The segmentation after the edits, which are the keywords of `segmentry.edit`."""
        if segmentation.is_fit:
            customers = self._with_comeback(segmentation.study, segmentation.customers)
            segmentation = replace(segmentation, customers=customers)
        after = apply_edits(self.session, segmentation, Edits.of(**edits))
        return after if after.assignment is segmentation.assignment else self._held(after)

    @_stage
    def history(self, segmentation: Segmentation, every: str = "month") -> History:
        """Each customer's segment at the end of every "week" or "month" with a full window."""
        if not self.window:
            raise SegmentryError("table_has_no_dates")
        periods = periods_of(self.store.span, self.window, every)
        return follow(self.store, segmentation.model, segmentation.study, periods)

    @_stage
    def evaluate(self, segmentation: Segmentation, history: History | None = None) -> Findings:
        """The verdict, the backtest and every other finding about a segmentation."""
        records, study = self.store.ledger.records, segmentation.study
        tables = filter(None, [records, segmentation.customers.labels, self.store.edges])
        origin = Origin(
            engine=self.session.engine.name,
            roles={n: column.header for n, column in records.columns.items() if n in study.roles},
            column_usage=self.resolved.column_usage,
            notes=[
                *(note for table in tables for note in table.notes),
                *exclusion_notes(self.session.engine, study, records, segmentation.customers),
                *self.resolved.notes,
                *holiday_notes(study, self.window),
            ],
            joins=records.joins,
            simulated=self._simulated,
            panel=self.setup.panel,
        )
        return evaluate(Subject(self.session, self.store, segmentation), origin, history)

    @_stage
    def result(
        self, segmentation: Segmentation, findings: Findings, history: History | None = None
    ) -> Result:
        """The report and the tables, which outlive the workspace."""
        result = Result(self.session, self.store.ledger.records, segmentation, findings, history)
        keep(self.session, self.store, segmentation, findings.origin, Path(result))
        if self._destination:
            self._destination.write(customer_table(result))
        return result

    @contextmanager
    def working(self) -> Iterator[None]:
        """Make several stages one piece of work, which `cancel` stops as a whole."""
        with language(self.language), self._turns.take(), stopped_by(self.cancel):
            while self._unused:
                self.session.engine.drop(self._unused.pop())
            yield

    def cancel(self) -> None:
        """Make the work that another thread is doing raise `Cancelled`. Finished stages stay."""
        self._turns.cancel()

    def close(self) -> None:
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    @_once
    def _own_labels(self) -> Records | None:
        return (
            None if self._labels is None else read_labels(self.session, self._labels, self._options)
        )

    @property
    @_once
    def _previous(self) -> Previous | None:
        earlier = self.setup.earlier
        return previous_run(self.session, earlier, afresh=self.setup.sets_k) if earlier else None

    def _measured(self, study: Study, window: Window | None) -> Customers:
        announce(t("Measuring each customer"))
        return self.store.customers(study, window)

    def _forecast(self, study: Study, customers: Customers) -> Forecast | NoForecast | None:
        return learn_forecast(self.store, study, customers, self.window)

    def _with_comeback(self, study: Study, customers: Customers) -> Customers:
        if not (self.window and wants_comeback(study)):
            return customers
        return replace(customers, comeback=self.store.comeback(study, customers, self.window))

    def _held(self, segmentation: Segmentation) -> Segmentation:
        """Free a segmentation's table once nothing refers to it."""
        assignment = segmentation.assignment
        weakref.finalize(assignment, self._unused.append, assignment.stored)
        return segmentation
