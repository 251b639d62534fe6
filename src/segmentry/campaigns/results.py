"""What `campaign` and `lift` return."""

import json
import shutil
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from segmentry.campaigns.record import CONTROL, CampaignRecord, Detectable
from segmentry.engines.duckdb import DuckDB
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.evaluation.lift import LiftFindings
from segmentry.figures import Figure
from segmentry.forecasting.units import spend_unit, spend_word
from segmentry.language import current, listing, speaking, t
from segmentry.outputs.folder import choose_folder, staged
from segmentry.outputs.report import page_html
from segmentry.outputs.tables import parquet_source, write_csv
from segmentry.reading.run_files import CAMPAIGN_FILES
from segmentry.report.lift import lift_page, lift_summary
from segmentry.report.parts import Table

if TYPE_CHECKING:
    import pandas


def own_folder(
    asked: str | PathLike[str] | None, stem: str, overwrite: bool, inputs: Sequence[Path] = ()
) -> Path:
    """Like `choose_folder`, but never that of a run, whose files would be replaced."""
    if asked is not None and (Path(asked).expanduser() / "model.json").exists():
        raise SegmentryError("folder_holds_run", path=asked)
    return choose_folder(asked, stem, overwrite, inputs)


class Campaign:
    """A drawn campaign. It can stand for its folder in `lift`.

    Attributes
    ----------
    assignment : pandas.DataFrame
        `customer`, `segment` and `arm`, as in `assignment.csv`.
    send : pandas.DataFrame
        The same without the control group, as in `send.csv`.
    summary : dict
        As in `campaign.json`.
    """

    def __init__(self, scratch: Scratch, local: DuckDB, sql: str, record: CampaignRecord) -> None:
        self.record, self._scratch = record, scratch
        self.summary: dict[str, Any] = record.model_dump(mode="json", exclude={"model"})
        self.summary["model"] = json.loads(record.model.to_json())
        folder = scratch.path
        local.save(sql, "customer", folder / "assignment.parquet")
        source = parquet_source(folder / "assignment.parquet")
        write_csv(local, source, folder / "assignment.csv")
        write_csv(local, f"(SELECT * FROM {source} WHERE arm <> '{CONTROL}')", folder / "send.csv")
        _write_json(folder / "campaign.json", self.summary)

    @cached_property
    def assignment(self) -> "pandas.DataFrame":
        import pandas

        return pandas.read_parquet(self._scratch.path / "assignment.parquet")

    @cached_property
    def send(self) -> "pandas.DataFrame":
        return self.assignment[self.assignment["arm"] != CONTROL].reset_index(drop=True)

    def save(self, folder: str | PathLike[str] | None = None, *, overwrite: bool = False) -> Path:
        """Write the campaign folder, whole or not at all, and return its path."""
        with speaking(self.record.language):
            chosen = own_folder(folder, "segmentry-campaign", overwrite)
            with staged(chosen) as draft:
                for name in CAMPAIGN_FILES:
                    shutil.copyfile(self._scratch.path / name, draft / name)
        return chosen

    def table(self) -> Table:
        """The arms and their sizes, in the current language."""
        total = self.record.customers
        rows: list[list[str | Figure]] = [
            [arm, Figure(size, "count"), Figure(size / total, "share")]
            for arm, size in self.record.arms.items()
        ]
        return Table("", [t("Arm"), t("Customers"), t("Share")], rows)

    def sentences(self) -> list[str]:
        """What to know before sending, in the current language."""
        record, least = self.record, self.record.detectable
        if least is None:
            return [t("Nobody is held out, so the campaign's lift can't be measured.")]
        lines = [_detectable_buyers(least)]
        if least.spend is not None:
            lines.append(
                t(
                    "{measure} would be about {usual}, and a rise of about {rise} could be "
                    "detected.",
                    measure=t("Mean {what}", what=spend_word(spend_unit(record.model.study))),
                    usual=Figure(least.usual_spend, "money"),
                    rise=Figure(least.spend, "money"),
                )
            )
        if record.unbalanced:
            lines.append(
                t(
                    "By chance, these arms already differ from the control group: {arms}. "
                    "Another name for the campaign draws the lots again.",
                    arms=listing(record.unbalanced),
                )
            )
        return lines

    def __fspath__(self) -> str:
        return str(self._scratch.path)

    def __repr__(self) -> str:
        with speaking(self.record.language):
            arms = [f"  {arm}: {size:,}" for arm, size in self.record.arms.items()]
            return "\n".join([self.record.name, *arms, *self.sentences()])


def _detectable_buyers(least: Detectable) -> str:
    points = 100 * least.buy_rate
    if least.usual_buy_rate is None:
        return t(
            "Groups of this size can detect a rise of {points:.1f} percentage points in the share "
            "who buy, whatever that share is (80% power, 5% level).",
            points=points,
        )
    rate = Figure(least.usual_buy_rate, "share")
    if least.usual_buy_rate + least.buy_rate > 1:
        return t(
            "Without the campaign, about {rate} of them would buy in {days} {days:day|days}. "
            "Groups of this size can't be relied on to show any rise in that share.",
            rate=rate,
            days=least.days,
        )
    return t(
        "Without the campaign, about {rate} of them would buy in {days} {days:day|days}. Groups "
        "of this size can detect a rise of {points:.1f} percentage points in that share (80% "
        "power, 5% level).",
        rate=rate,
        days=least.days,
        points=points,
    )


class Lift:
    """What a campaign added.

    Attributes
    ----------
    lifts : pandas.DataFrame
        `arm`, `measure`, `value`, `low` and `high`, over all segments.
    summary : dict
        Every figure on the page, as in `summary.json`.
    """

    def __init__(self, findings: LiftFindings, inputs: Sequence[Path]) -> None:
        self.findings, self._inputs, self._language = findings, inputs, current()
        self.page = lift_page(findings)
        self.summary: dict[str, Any] = lift_summary(findings)

    @cached_property
    def lifts(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.summary["lifts"])

    def html(self) -> str:
        """The page, as in `report.html`."""
        with speaking(self._language):
            return page_html("lift.html", self.page.title, self.page.sections, page=self.page)

    def save(self, folder: str | PathLike[str] | None = None, *, overwrite: bool = False) -> Path:
        """Write `report.html` and `summary.json`, both or neither, and return their folder."""
        with speaking(self._language):
            chosen = own_folder(folder, "segmentry-lift", overwrite, self._inputs)
            with staged(chosen) as draft:
                (draft / "report.html").write_text(self.html(), "utf-8")
                _write_json(draft / "summary.json", self.summary)
        return chosen

    def __repr__(self) -> str:
        return "\n".join([self.page.headline, *self.page.findings])


def _write_json(path: Path, values: dict[str, Any]) -> None:
    path.write_text(json.dumps(values, ensure_ascii=False, indent=1) + "\n", "utf-8")
