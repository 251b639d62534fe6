"""What `fit`, `score` and `track` return."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.scratch import Scratch
from segmentry.engines.session import Session
from segmentry.engines.signals import interrupting
from segmentry.errors import SegmentryError
from segmentry.evaluation.findings import Findings
from segmentry.language import speaking, t
from segmentry.outputs.folder import Saveable, staged
from segmentry.outputs.long_sheet import LongSheet
from segmentry.outputs.report import overview_html, report_html
from segmentry.outputs.tables import customers_sql, history_sql, parquet_source, write_csv
from segmentry.outputs.workbook import write_workbook
from segmentry.progress import announce, stopped_by
from segmentry.reading import Records
from segmentry.reading.run_files import MEASUREMENTS
from segmentry.report import build_sections
from segmentry.report.overview import overview
from segmentry.report.summary import summary
from segmentry.segments.history import History
from segmentry.segments.history_parts import save_in_order, sorted_in_parts
from segmentry.segments.segmentation import Segmentation

if TYPE_CHECKING:
    import pandas


class Result(Saveable):
    """A finished run. In a notebook it shows the report's first screen.

    Attributes
    ----------
    customers : pandas.DataFrame
        One row per segmented customer, as in `customers.parquet`.
    segments : pandas.DataFrame
        One row per segment, best first, with the median of each feature.
    history : pandas.DataFrame or None
        From `track`: one row per customer and period.
    win_back : pandas.DataFrame or None
        From `score` and `track`: those whose purchases all precede the model's window.
    summary : dict
        Every figure in the report, as in `summary.json`.
    model : Model
        All that `score` needs.
    """

    _stem = "segmentry-run"

    def __init__(
        self,
        session: Session,
        records: Records,
        segmentation: Segmentation,
        run: Findings,
        history: History | None,
    ) -> None:
        super().__init__(records.files)
        engine, sections = session.engine, build_sections(run)
        self.model = run.model
        self.overview = overview(run, sections)
        self.summary: dict[str, Any] = summary(run, self.overview, sections)
        self.sections = sections
        self._workbook_customers = run.study.workbook_customers
        # Tables wait on disk, so that they can be larger than memory and outlive the engine.
        self._scratch = Scratch()
        self.model.save(self._scratch.path / "model.json")
        customers, keys = (
            customers_sql(engine.dialect, segmentation),
            engine.dialect.names(run.study.keys),
        )
        tables = {"customers": (customers, keys)}
        if history:
            tables["history"] = history_sql(engine.dialect, segmentation, history), f"{keys}, as_of"
        if run.win_back:
            tables["win_back"] = f"SELECT * FROM {segmentation.departed}", keys
        self._only_at: dict[str, str] = {}
        if session.cluster and (url := session.customers_to):
            urls = {name: f"{url.rstrip('/')}_{name}" for name in tables} | {"customers": url}
            for name in reversed(tables):  # `url` was checked at the start, and the other was not
                sql, order = tables[name]
                tables[name] = session.cluster.export(sql, urls[name]), order
            if self.summary["customers"] > run.study.collect_limit:
                self._only_at = {name: urls[name] for name in tables}
                # This machine gets just the workbook's rows.
                first = f"{tables['customers'][0]} ORDER BY {keys} LIMIT {self._workbook_customers}"
                tables = {"customers": (first, keys)}
        self._tables = {name: self._scratch.path / f"{name}.parquet" for name in tables}
        for name, (sql, order) in tables.items():
            path = self._tables[name]
            if history and engine is session.local:  # in parts, to hold down the peak of memory
                if name != "history":  # which is sorted already
                    sql = sorted_in_parts(session.local, run.study, sql, order)
                save_in_order(session.local, sql, path)
            else:
                engine.save(sql, order, path)
        self._bad_rows = records.bad_rows and shutil.copy(
            records.bad_rows, self._scratch.path / "bad_rows.csv"
        )

    @cached_property
    def customers(self) -> "pandas.DataFrame":
        return self._frame("customers")

    @cached_property
    def history(self) -> "pandas.DataFrame | None":
        return self._frame("history") if "history" in {*self._tables, *self._only_at} else None

    @cached_property
    def win_back(self) -> "pandas.DataFrame | None":
        return self._frame("win_back") if "win_back" in {*self._tables, *self._only_at} else None

    @cached_property
    def segments(self) -> "pandas.DataFrame":
        import pandas

        own = ("id", "name", "customers", "share", "revenue_share", "stability", "action")
        return pandas.DataFrame(
            {key: segment[key] for key in own}
            | {
                f"{n}_median" if n in own else n: s["median"]
                for n, s in segment["features"].items()
            }
            for segment in self.summary["segments"]
        )

    def _frame(self, name: str) -> "pandas.DataFrame":
        import pandas

        if name in self._only_at:
            raise SegmentryError("customers_only_at_url", url=self._only_at[name])
        return pandas.read_parquet(self._tables[name])

    def _save_in(self, folder: Path, overwrite: bool, csv: bool) -> None:
        with staged(folder, overwrite) as draft:
            self.write_files(draft, csv)

    def write_files(self, folder: Path, csv: bool = True) -> None:
        announce(t("Writing the report"))
        self.model.save(folder / "model.json")
        text = json.dumps(self.summary, ensure_ascii=False, indent=1) + "\n"
        (folder / "summary.json").write_text(text, "utf-8")
        if (kept := self._scratch.path / MEASUREMENTS).exists():
            shutil.copyfile(kept, folder / MEASUREMENTS)
        if self._bad_rows:
            shutil.copyfile(self._bad_rows, folder / "bad_rows.csv")
        with (
            closing(DuckDB(self._scratch.path)) as local,
            interrupting(local.connection),
            stopped_by(local.connection.interrupt),
            ThreadPoolExecutor(1) as pool,
        ):
            source = parquet_source(self._tables["customers"])
            listed = LongSheet.of(local, source, self._workbook_customers)
            documents = pool.submit(copy_context().run, self._write_documents, folder, listed)
            for name, path in self._tables.items():
                if name in self._only_at:
                    continue
                shutil.copyfile(path, folder / f"{name}.parquet")
                if csv:
                    write_csv(local, parquet_source(path), folder / f"{name}.csv")
            documents.result()

    def _write_documents(self, folder: Path, listed: LongSheet) -> None:
        (folder / "report.html").write_text(report_html(self.overview, self.sections), "utf-8")
        total = self.summary["customers"]
        write_workbook(folder / "segments.xlsx", self.overview, self.sections, listed, total)

    def __fspath__(self) -> str:
        """A result can stand for its run folder: in `score`, `explain`, or as `previous`."""
        return str(self._scratch.path)

    def _repr_html_(self) -> str:
        with speaking(self._language):
            return overview_html(self.overview)

    def __repr__(self) -> str:
        lines = [f"  {line.id} {line.name}: {line.share}" for line in self.overview.lines]
        return "\n".join([f"{self.overview.headline} ({self.overview.verdict})", *lines])
