"""A workspace on a run folder, and `edit`, which needs nothing else."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from segmentry.errors import SegmentryError
from segmentry.features.customers import Customers
from segmentry.features.ledger import Ledger
from segmentry.features.resolving import Resolved
from segmentry.features.saved import SavedStore, revenue_feature
from segmentry.features.store import FeatureStore
from segmentry.forecasting.formula import Forecast
from segmentry.model import customer_table, load_model
from segmentry.outputs.result import Result
from segmentry.outputs.tables import column_name, parquet_source
from segmentry.pipeline.keeping import from_summary, kept_panel, read_kept, reading_run
from segmentry.pipeline.options import Place
from segmentry.pipeline.workspace import Workspace
from segmentry.reading import Records
from segmentry.reading.run_files import MEASUREMENTS
from segmentry.segments.editing import Edits
from segmentry.segments.edits import EDITED
from segmentry.segments.identity import Previous
from segmentry.segments.predictions import with_predictions
from segmentry.segments.remeasuring import pin_sql
from segmentry.segments.segmentation import Partition, Segmentation, apply_model, partition
from segmentry.sql.dialect import DUCKDB, WIDE_DECIMAL, Kind
from segmentry.study import Study
from segmentry.window import Window

_KINDS: dict[str, Kind] = {"VARCHAR": "text", "DOUBLE": "real"}


class SavedWorkspace(Workspace):
    """A workspace on a run folder, or on a `Result`, in place of records.

    It can edit the run, cluster its customers again with another k or other weights, and evaluate
    either. Other features or another window raise an error, since they need the records.
    """

    def __init__(self, run: Place, *, lang: str | None = None, memory: str | None = None) -> None:
        self.model = load_model(run)
        super().__init__(self.model, None, lang=lang, memory=memory)
        self._file = customer_table(run)
        try:
            with self.working():
                self._load(self._file.parent)
        except BaseException:
            self.close()
            raise

    @property
    def store(self) -> FeatureStore:
        return self._store

    @property
    def resolved(self) -> Resolved:
        return Resolved(self._study, self._kept.column_usage, self._kept.reading_notes)

    @property
    def window(self) -> Window | None:
        return self._kept.measurements.window

    def describe(self, clusters: Partition) -> Segmentation:
        """The run's forecast holds for any segments of its customers."""
        found, kept = super().describe(clusters), self.model
        model = found.model.but(forecast=kept.forecast, no_forecast=kept.no_forecast)
        return replace(found, model=model)

    def saved(self, evidence: bool = True) -> Segmentation:
        """The run's own segments. For the `evidence` on them, their search is repeated."""
        with self.working():
            engine, model, customers = self.session.engine, self.model, self.features()
            customers = with_predictions(
                self.store, self._study, self.window, customers, model.forecast
            )
            pin = pin_sql(engine, self._study, customers, model) if self._kept.is_fit else None
            run = apply_model(engine, model, self._study, self.window, customers, pin)
            run = replace(self._held(run), notes=self._kept.fit_notes, pin=pin)
            if model.is_edited:  # perhaps in its file
                run = replace(run, model=model.but(verdict=EDITED))
            if not self._kept.is_fit:
                return run
            sizes = {i: own.customers for i, own in run.profiles.segments.items()}
            stability = {
                i: kept.stability
                for i, kept in self._kept.segments.items()
                if kept.customers == sizes.get(i)
            }
            run = replace(run, inherited=stability)
            return self._with_evidence(run) if evidence and not model.is_edited else run

    def _forecast(self, study: Study, customers: Customers) -> Forecast | None:
        return self.model.forecast

    def _with_evidence(self, run: Segmentation) -> Segmentation:
        """Search as a fit does, or else as a refit does, for the very clusters of the run."""
        centres = run.model.centres
        for previous in (None, Previous(run.model, None, afresh=False)):
            found = partition(self.session.engine, run.study, run.window, run.customers, previous)
            clustering = found.clustering
            if np.array_equal(clustering.centres, [centre.at for centre in centres]):
                ids = {
                    c: centre.segment for c, centre in zip(clustering.owners, centres, strict=True)
                }
                again = replace(run, clustering=clustering, ids=ids)
                if all(np.isclose(s, run.stability.get(i, -1)) for i, s in again.stability.items()):
                    return again
        return run

    def _load(self, folder: Path) -> None:
        local, model = self.session.local, self.model
        if not self._file.is_file():
            raise SegmentryError("run_without_customers", path=self._file)
        self._tables = Path(mkdtemp(dir=local.scratch))
        with reading_run(folder):
            if (folder / MEASUREMENTS).is_file():
                self._kept = read_kept(folder, self._tables)
            else:
                summary = json.loads((folder / "summary.json").read_bytes())
                self._kept = from_summary(model, summary, self._kinds())
            self.setup = replace(self.setup, panel=kept_panel(self._kept))
            self._simulated = self._kept.simulated
            self._study = study = self._saved_study()
            customers = self._customers(study)
        bad_rows = folder / "bad_rows.csv"
        records = Records(
            "",
            model.columns,
            bad_rows=bad_rows if bad_rows.is_file() else None,
            files=(self._file,),
            joins=self._kept.joins,
        )
        ledger = Ledger.of(study, records, DUCKDB)
        self._store = SavedStore(
            local, ledger, study, self._kept.measurements, customers, self._table
        )

    def _kinds(self) -> dict[str, Kind]:
        described = self.session.local.rows(f"DESCRIBE SELECT * FROM {parquet_source(self._file)}")
        kinds = {name: _KINDS.get(kind, "number") for name, kind, *_ in described}
        features = self.model.study.features
        return {name: kinds[column_name(name)] for name in features if column_name(name) in kinds}

    def _saved_study(self) -> Study:
        """The model's study, less the descriptions that the scored records lacked."""
        study, kinds = self.model.study, self._kept.measurements.customers.kinds
        lacking = set(study.describe) - kinds.keys()
        return study.but(
            features={n: feature for n, feature in study.features.items() if n not in lacking},
            describe=[name for name in study.describe if name not in lacking],
        )

    def _customers(self, study: Study) -> Customers:
        local, measured = self.session.local, self._kept.measurements.customers
        name, source, revenue = DUCKDB.name, parquet_source(self._file), "0"
        if table := self._table("revenue"):
            source, revenue = (
                f"{source} JOIN {table} USING ({DUCKDB.names(study.keys)})",
                "__revenue",
            )
        elif feature := revenue_feature(study):
            revenue = f"CAST({name(column_name(feature))} AS {WIDE_DECIMAL})"
        listed = [name(key) for key in study.keys]
        listed += [
            f"{name(column_name(n))} AS {name(n)}" for n in measured.columns(study)[len(listed) :]
        ]
        rows = f"(SELECT {', '.join(listed)}, {revenue} AS __revenue FROM {source})"
        has_ids = study.records == "ledger" or "customer" in self.model.columns
        customers = measured.on(local, study, rows, has_ids)
        if local.rows(f"SELECT count(*) FROM {customers.table}") != [(customers.size,)]:
            raise SegmentryError("damaged_run", path=self._file.parent)
        if overdue := self._table("overdue"):
            keys = DUCKDB.names(study.keys)
            predictions = local.table(
                f"SELECT {keys}, buy_chance AS __buy_chance, expected_spend AS __expected_spend,"
                f" __at_risk FROM {parquet_source(self._file)} LEFT JOIN {overdue} USING ({keys})"
            )
            customers = replace(customers, saved_predictions=predictions)
        labels = self._table("labels")
        return replace(customers, labels=Records(labels, {}) if labels else None)

    def _table(self, name: str) -> str | None:
        if not (file := self._tables / f"{name}.parquet").is_file():
            return None
        with reading_run(self._file.parent):
            return self.session.local.table(f"SELECT * FROM {parquet_source(file)}")


def edit(
    run: Place,
    *,
    merge: Any = None,
    split: Any = None,
    rename: Any = None,
    action: Any = None,
    rule: Any = None,
    k: int | str | None = None,
    lang: str | None = None,
    memory: str | None = None,
) -> Result:
    """Reshape the segments of a run. No record is read, and the run itself stays as it is.

    Segments are given by id or by name, as they were in `run`.

    Parameters
    ----------
    run
        A run folder, or the result of `fit`, `score` or `edit`.
    merge
        Segments to make one, as `[2, 3]`, or several such lists.
    split
        A segment to divide in two, or a list of them.
    rename, action
        New names, and new words for what to do: `{1: "VIP"}`.
    rule
        New segments, each of all who meet a condition: `{"Big": "monetary > 5000"}`.
    k
        In place of the edits: find so many segments, or "auto", among the same customers.

    Raises
    ------
    SegmentryError
        For an edit that can't be made, or a folder that is no whole run.
    """
    given = {"merge": merge, "split": split, "rename": rename, "action": action, "rule": rule}
    with SavedWorkspace(run, lang=lang, memory=memory) as workspace, workspace.working():
        if bool(edits := Edits.of(**given)) == (k is not None):
            raise SegmentryError("k_with_edits" if edits else "nothing_to_edit")
        if edits:
            before = workspace.saved(evidence=not edits.move_customers)
            after = workspace.edit(before, **vars(edits))
        else:
            after = workspace.describe(workspace.cluster(k))
        return workspace.result(after, workspace.evaluate(after))
