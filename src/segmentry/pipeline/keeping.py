"""`measurements.zip`: what a run folder keeps, beside its customer table, to be opened again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import duckdb
import numpy as np

from segmentry.ahp.weights import Answer, Panel, Priorities
from segmentry.engines.protocol import Engine
from segmentry.engines.session import Session
from segmentry.errors import SegmentryError
from segmentry.evaluation.findings import Origin
from segmentry.features.reconciliation import Reconciliation, Totals
from segmentry.features.saved import Measured, SavedMeasurements, to_keep
from segmentry.features.store import FeatureStore
from segmentry.language import t
from segmentry.model import Model
from segmentry.reading.request import Match
from segmentry.reading.run_files import MEASUREMENTS
from segmentry.segments.segmentation import Segmentation
from segmentry.sql.dialect import Kind, day_number
from segmentry.study.settings import Settings
from segmentry.window import Window

_DESCRIPTION = "run.json"


class KeptStability(Settings):
    stability: float
    customers: int
    """The segment's size. It differs if model.json was changed, and the figure then lapses."""


class Kept(Settings):
    """The archive's `run.json`."""

    measurements: SavedMeasurements
    is_fit: bool
    simulated: bool
    column_usage: dict[str, str]
    reading_notes: list[str]
    fit_notes: list[str] = []
    segments: dict[int, KeptStability] = {}
    joins: tuple[Match, ...] = ()
    panel: dict[str, Any] | None = None


def keep(
    session: Session, store: FeatureStore, run: Segmentation, origin: Origin, folder: Path
) -> None:
    """Write the file into a folder, unless the customers are too many to leave their cluster."""
    if session.customers_to and session.cluster and run.customers.size > run.study.collect_limit:
        return
    # Scoring stores its predictions only in the assignment.
    customers = run.customers if run.is_fit else replace(run.customers, table=run.assignment.table)
    measurements, tables = to_keep(store, run.study, run.window, customers)
    panel = origin.panel and json.loads(json.dumps(asdict(origin.panel), default=np.ndarray.tolist))
    kept = Kept(
        measurements=measurements,
        is_fit=run.is_fit,
        simulated=origin.simulated,
        column_usage=origin.column_usage,
        reading_notes=origin.notes,
        fit_notes=run.notes,
        segments={
            i: KeptStability(stability=stability, customers=run.profiles.segments[i].customers)
            for i, stability in run.stability.items()
        },
        joins=origin.joins,
        panel=panel,
    )
    # An entry's default date is fixed, so the same run gives the same bytes.
    with ZipFile(folder / MEASUREMENTS, "w") as archive:
        archive.writestr(ZipInfo(_DESCRIPTION), kept.model_dump_json())
        for name, (engine, sql) in tables.items():
            file = store.kept(("parquet", sql), partial(_saved, session, engine, sql))
            archive.writestr(ZipInfo(f"{name}.parquet"), file.read_bytes())


def _saved(session: Session, engine: Engine, sql: str) -> Path:
    """A file that lasts as long as the session, so that another k only copies it."""
    file = session.local.scratch / f"{session.local.fresh_name()}.parquet"
    engine.save(sql, "1, 2", file)
    return file


def read_kept(folder: Path, scratch: Path) -> Kept:
    """The description. The tables are put in `scratch`, each as NAME.parquet."""
    with ZipFile(folder / MEASUREMENTS) as archive:
        # Nothing is compressed, so no entry can unpack to more than the file's own size.
        if any(entry.compress_type for entry in archive.infolist()):
            raise BadZipFile
        archive.extractall(scratch)
    return Kept.model_validate_json((scratch / _DESCRIPTION).read_bytes())


def kept_panel(kept: Kept) -> Panel | None:
    if not kept.panel:
        return None
    experts = {
        name: Priorities(
            np.array(own["weights"], float),
            own["consistency_ratio"],
            own["most_inconsistent"] and Answer(**own["most_inconsistent"]),
        )
        for name, own in kept.panel["experts"].items()
    }
    return Panel(**{**kept.panel, "experts": experts})


def from_summary(model: Model, summary: dict[str, Any], kinds: dict[str, Kind]) -> Kept:
    """As much as a folder without the file tells, as those of release 0.1.0 are."""
    rows, money = summary["rows"], summary.get("money", {"used": 0, "dropped": {}})
    left_out = summary["customers_left_out"]
    reconciliation = Reconciliation(
        Totals(rows["used"], Decimal(str(money["used"])), summary["customers"]),
        {
            why: Totals(count, Decimal(str(money["dropped"].get(why, 0))), left_out.get(why, 0))
            for why, count in rows["dropped"].items()
        },
    )
    window = None
    if summary["as_of"]:
        end = day_number(date.fromisoformat(summary["as_of"]))
        window = Window(end - summary["history_days"], end)
    lacking = t(
        "The run that this was edited from kept no measurements of its records, so there is no "
        "backtest, nor anything else that needs them. To get those, fit again with --previous."
    )
    customers = Measured(kinds=kinds, reconciliation=reconciliation, inputs=model.inputs)
    return Kept(
        measurements=SavedMeasurements(window=window, span=window, customers=customers),
        is_fit="evidence" in summary or summary["verdict"] == "edited",
        simulated=summary["simulated"],
        segments={
            own["id"]: KeptStability(stability=own["stability"], customers=own["customers"])
            for own in summary["segments"]
            if own["stability"] is not None
        },
        column_usage=summary["method"]["columns"],
        reading_notes=[*summary["notes"], *([lacking] if window else [])],
    )


@contextmanager
def reading_run(folder: Path) -> Iterator[None]:
    """Whatever is wrong with the files of a run is one error."""
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, BadZipFile, duckdb.Error):
        raise SegmentryError("damaged_run", path=folder) from None
