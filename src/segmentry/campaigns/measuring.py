"""`lift`: from a campaign and the records that followed it to what each arm added."""

from collections.abc import Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from segmentry.campaigns.assignments import (
    Assignments,
    ask_about_twins,
    for_matching,
    read_assignments,
)
from segmentry.campaigns.record import CampaignRecord, load_record
from segmentry.campaigns.results import Lift
from segmentry.engines.protocol import Columns
from segmentry.errors import SegmentryError
from segmentry.evaluation.lift import LiftFindings, Outcomes, compare_arms
from segmentry.features.activity import value_sql
from segmentry.features.records import Bounds, own_records
from segmentry.features.store import FeatureStore
from segmentry.forecasting.units import SpendUnit, spend_unit
from segmentry.language import current, t
from segmentry.meaning.cleaning import customer_sql
from segmentry.pipeline.options import Options, as_date, language
from segmentry.pipeline.workspace import Workspace
from segmentry.progress import announce
from segmentry.reading import ReadOptions
from segmentry.sql.dialect import calendar_date, day_number, double
from segmentry.study import Study
from segmentry.window import Window

_NOT_FOR_LIFT = ("as_of", "edges", "mix", "no_csv", "customers_to", "customers_table")

EARLIER_DAYS = 365
"""How far back the arms are compared, to see whether they differed beforehand."""


def lift(
    campaign: Any,
    data: Any,
    from_: date | str | None = None,
    to: date | str | None = None,
    *,
    control: str | None = None,
    lang: str | None = None,
    **options: Unpack[Options],
) -> Lift:
    """Measure what each arm of a campaign added, against its control group.

    Parameters
    ----------
    campaign
        A campaign folder, the result of `campaign`, or any file or frame with the columns
        `customer` and `arm`, and perhaps `segment`.
    data
        The records, as for `fit`. They are read as the campaign's run read its own, or else as a
        log of purchases.
    from_, to
        The first and last day that count.
    control
        The arm that was sent nothing. By default "control".
    **options
        As for `fit`. `columns` may also name the columns `arm` and `segment`.

    Raises
    ------
    SegmentryError
        For records that don't cover the dates, a customer in two arms, or any other bad input.
    """
    given: dict[str, Any] = dict(options)
    record, table = _opened(campaign)
    with language(lang or (record.language if record else current())):
        if unusable := [name for name in _NOT_FOR_LIFT if given.pop(name, None)]:
            raise SegmentryError("not_for_lift", option="--" + unusable[0].replace("_", "-"))
        period = _period(given.pop("from", from_), to)
        columns = dict(given.get("columns") or {})
        own = {role: str(columns.pop(role) or "") for role in {"arm", "segment"} & columns.keys()}
        given["columns"] = columns
        study = record.model if record and record.model.window else "rfm"
        with Workspace(study, data, lang=current(), **given) as workspace, workspace.working():
            store, resolved = workspace.store, workspace.resolved.study
            members = _members(workspace, table, control, own, None if record else given)
            announce(t("Comparing the arms"))
            notes = [*store.ledger.records.notes, *members.notes, *_covered(store, period)]
            drawn = record and record.model.window
            untouched = min(drawn.end, period.start) if drawn else period.start
            totals = _totals(store, resolved, members, period, untouched)
        found = _findings(totals, members, period, spend_unit(resolved), record, notes)
        return Lift(found, store.ledger.records.files)


def _opened(campaign: Any) -> tuple[CampaignRecord | None, Any]:
    """A folder's record and assignment, by the folder or a file in it. Else no record."""
    if not isinstance(campaign, str | PathLike):
        return None, campaign
    path = Path(campaign).expanduser()
    folder = path.parent if path.name in ("assignment.csv", "campaign.json") else path
    if (folder / "campaign.json").is_file():
        return load_record(folder), folder / "assignment.csv"
    if (path / "model.json").is_file():
        raise SegmentryError("run_is_no_campaign", path=campaign)
    return None, campaign


def _period(first: date | str | None, last: date | str | None) -> Window:
    try:
        start, end = as_date(first), as_date(last)
    except SegmentryError:
        start = end = None
    if not start or not end or start > end:
        raise SegmentryError("bad_lift_period", first=first, last=last)
    return Window(day_number(start), day_number(end) + 1)


def _members(
    workspace: Workspace,
    table: Any,
    control: str | None,
    columns: dict[str, str],
    like_records: Mapping[str, Any] | None,
) -> Assignments:
    """Somebody else's table may be written like the records, and have their header for an id."""
    session = workspace.session
    encoding = like_records and like_records.get("encoding")
    header = workspace.store.ledger.records.columns.get("customer")
    hints = {"customer": header.header} if header and like_records else {}
    meaning = for_matching(workspace.store.ledger.meaning)
    options = ReadOptions(columns, encoding or None)
    return read_assignments(session, table, control, meaning, hints, options)


def _covered(store: FeatureStore, period: Window) -> list[str]:
    """Refuse records that start late or end early by more than a usual pause, such as a weekend."""
    day = store.ledger.sql("date")
    span = store.span
    listed = f"SELECT DISTINCT {day} AS day FROM {store.ledger.table}"
    within = f"{day} >= {span.start} AND {day} < {span.end}"
    days = np.sort(store.engine.columns(f"{listed} WHERE {within}")["day"])
    pause = int(np.quantile(np.diff(days), 0.9, method="lower")) - 1 if len(days) > 5 else 0
    inside = days[(period.start <= days) & (days < period.end)]
    if not len(inside) or max(span.start - period.start, period.end - span.end) > pause:
        raise SegmentryError(
            "records_miss_period" if span.start > period.start or span.end < period.end
            else "period_without_records",
            first=calendar_date(span.start),
            last=calendar_date(span.end - 1),
            start=calendar_date(period.start),
            end=calendar_date(period.end - 1),
        )  # fmt: skip
    edges = np.concatenate([[period.start - 1], inside, [period.end]])
    at = int(np.diff(edges).argmax())
    if edges[at + 1] - edges[at] - 1 <= max(6, 3 * pause):
        return []
    return [
        t(
            "There is no record from {first} to {last}. Check that no file is missing.",
            first=calendar_date(edges[at] + 1),
            last=calendar_date(edges[at + 1] - 1),
        )
    ]


def _totals(
    store: FeatureStore, study: Study, members: Assignments, period: Window, untouched: int
) -> Columns:
    """For each assigned customer, in a fixed order, in one pass over the records.

    The campaign can have had no effect before the day `untouched`.
    """
    ledger, looked_at = store.ledger, Window(period.start - EARLIER_DAYS, period.end)
    head, scope = own_records(study, ledger, Bounds.of(looked_at))
    value = value_sql(study, scope)
    during = f"{ledger.sql('date')} >= {period.start}"
    sums = {
        "bought": f"max(CASE WHEN {during} AND {value} > 0 THEN 1 END)",
        "spend": f"sum(CASE WHEN {during} THEN {value} END)",
        "earlier": f"sum(CASE WHEN {ledger.sql('date')} < {untouched} THEN {value} END)",
        "seen": "1",
    }
    listed = f"SELECT 1 FROM {ledger.records.excluded} WHERE __excluded = members.customer"
    kept = f" WHERE NOT EXISTS ({listed})" if ledger.records.excluded else ""
    engine = store.engine
    customer = customer_sql(engine.dialect, "CAST(__k0 AS STRING)", for_matching(ledger.meaning))
    seen = engine.table(
        f"{head} SELECT __customer AS customer,"
        f" {', '.join(f'{sql} AS {name}' for name, sql in sums.items())}"
        f" FROM (SELECT *, {customer} AS __customer FROM customer_records) spelt"
        " GROUP BY __customer"
    )
    ask_about_twins(engine, members.table, seen, ledger.meaning)
    totals = engine.columns(
        "SELECT arm, segment,"
        f" {', '.join(f'coalesce({double(name)}, 0e0) AS {name}' for name in sums)}"
        f" FROM {members.table} members LEFT JOIN {seen} totals USING (customer){kept}"
        " ORDER BY arm, segment, spend, bought, earlier"
    )
    if not totals["seen"].any():
        (example,) = store.engine.rows(f"SELECT min(customer) FROM {members.table} members")[0]
        raise SegmentryError("campaign_matches_nobody", customer=example)
    return totals


def _findings(
    totals: Columns,
    members: Assignments,
    period: Window,
    unit: SpendUnit,
    record: CampaignRecord | None,
    notes: list[str],
) -> LiftFindings:
    earlier = totals["earlier"] if totals["earlier"].any() else None
    outcomes = Outcomes(
        totals["arm"], totals["segment"], totals["bought"], totals["spend"], earlier
    )
    arms, confidence = compare_arms(outcomes, members.arms, members.control, members.segments)
    as_of = record and record.model.as_of
    if as_of and day_number(as_of) > period.start:
        notes.append(
            t(
                "The customers were chosen on records up to {day}, and the period begins before "
                "that. Check that it begins when the campaign was sent.",
                day=calendar_date(day_number(as_of) - 1),
            )
        )
    differed = [arm.name for arm in arms if arm.differed_before]
    differed += [name for name in (record.unbalanced if record else []) if name not in differed]
    held = outcomes.arm == members.control
    return LiftFindings(
        campaign=record.name if record else "",
        first_day=calendar_date(period.start),
        last_day=calendar_date(period.end - 1),
        unit=unit,
        control=members.arms[members.control],
        control_customers=int(held.sum()),
        control_buyers=int(outcomes.bought[held].sum()),
        control_revenue=float(outcomes.spend[held].sum()),
        arms=arms,
        differed_before=differed,
        segment_names={str(i): n for i, n in record.model.names.items()} if record else {},
        segment_confidence=confidence,
        notes=notes,
    )
