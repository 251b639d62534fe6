"""One quick scan of the rows, which gives way to the careful reading where it must."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import duckdb

from segmentry.engines.duckdb import DuckDB
from segmentry.reading.careful_scan import (
    CarefulScan,
    accounted,
    date_and_id,
    faults_of,
    scan_carefully,
)
from segmentry.reading.conventions import infer_kind
from segmentry.reading.delimited import odd_source
from segmentry.reading.format_inference import count_formats
from segmentry.reading.non_data_rows import suspect_sql, without_sum_row
from segmentry.reading.odd_rows import OddRows
from segmentry.reading.parsers import Parser
from segmentry.reading.planning import Part, Planner, ReadingPlan
from segmentry.reading.queries import STOP, make_table, values_sql
from segmentry.reading.request import ReadOptions, Records, Request
from segmentry.reading.splitting import Line
from segmentry.sql.dialect import DUCKDB, case


def scan(local: DuckDB, parts: Sequence[Part], request: Request, options: ReadOptions) -> Records:
    records = None
    if all(part.source.numbered for part in parts):
        records = _scan_quickly(local, parts, request, options)
    records = records or scan_carefully(local, parts, request, options)
    if request.numbered and parts[-1].source.is_document:
        return without_sum_row(local, records)
    return records


def _scan_quickly(
    local: DuckDB, parts: Sequence[Part], request: Request, options: ReadOptions
) -> Records | None:
    """None where the careful reading is needed. In a long text, a few rows may be odd."""
    sources, merged = [part.source for part in parts], _merged(parts)
    is_long = any(s.sifted or s.sifted_out for s in sources) and all(s.file for s in sources)
    odd = OddRows(local) if is_long else None
    try:
        planner = Planner(local, merged, request, options)
        plan = planner.plan()
        if plan.questions:
            return None  # they may come from rows that are not records
        values = [
            _ordinary_rows(part, parsers, request, odd)
            for part, parsers in zip(merged, plan.parsers, strict=True)
        ]
        table = make_table(local, merged, plan, request, values)
    except (duckdb.InvalidInputException, duckdb.NotImplementedException):
        if not odd or odd.are_many or not any(source.sifted for source in sources):
            return None
        parts = [replace(p, source=p.source.sifted()) if p.source.sifted else p for p in parts]
        return _scan_quickly(local, parts, request, options)
    records = Records(table, plan.columns, notes=plan.notes)
    lines = odd.lines(sources) if odd else [[] for _ in parts]
    if lines is not None and (whole := _with_odd_rows(records, parts, lines, planner, plan)):
        return whole
    if not request.numbered:
        local.drop(table)
    return None


def _ordinary_rows(
    part: Part, parsers: Mapping[str, Parser], request: Request, odd: OddRows | None
) -> str:
    """The values of a part. Any other row is noted in `odd`, or else stops the query."""
    rows = values_sql(part, parsers, strict=not odd)
    if not part.source.is_document:
        return rows
    is_suspect, action = suspect_sql(part.source, *date_and_id(part, request)), STOP
    if odd:
        is_suspect += " OR fault IS NOT NULL"
        action = odd.noting_sql(sorted({0, *part.places.values(), *part.source.free_text}))
    return f"{rows} WHERE {case([(is_suspect, action)], 'true')}"


def _with_odd_rows(
    records: Records,
    parts: Sequence[Part],
    lines: Sequence[Sequence[Line]],
    planner: Planner,
    plan: ReadingPlan,
) -> Records | None:
    """The records with an account of the odd lines. None if one of them could be a record."""
    local, passes = planner.local, []
    for part, own in zip(parts, lines, strict=True):
        if own or part.source.sifted_out:
            odd = replace(part, source=odd_source(part.source, own, local.scratch))
            passes.append(each := CarefulScan(local, odd, planner.request))
            at = [part.source.files[0] in p.source.files for p in planner.parts].index(True)
            each.read(plan.parsers[at])
            # Without dates, only its place among the records tells a total from a customer.
            is_doubtful = each.date_at is None and each.set_aside["total_row"]
            if is_doubtful or local.rows(f"SELECT 1 FROM {each.kept} LIMIT 1"):
                return None
    if not passes:
        return records
    faults = faults_of(local, passes)
    for (name,) in local.rows(f"SELECT DISTINCT name FROM {faults} WHERE name IS NOT NULL"):
        if _could_change_format(planner, name, faults):
            return None
    return accounted(local, records, passes, faults, plan, planner.options)


def _could_change_format(planner: Planner, name: str, faults: str) -> bool:
    """Whether a column's bad values are written in a way that its first rows did not show."""
    values = f"(FROM {faults} WHERE name = {DUCKDB.text(name)})"
    dates = {0} if planner.stated[name] == "date" else set()
    bad = count_formats(planner.local, values, {0: "value"}, dates)[0]
    seen = [counted.get(name, {}) for counted in planner.counted]
    if planner.stated[name]:
        return any(bad.keys() - {"word", *formats} for formats in seen)
    return bad.keys() != {"word"} or infer_kind(name, [*seen, bad]) != infer_kind(name, seen)


def _merged(parts: Sequence[Part]) -> list[Part]:
    """Neighbouring files of one layout are scanned as one."""
    merged = [parts[0]]
    for part in parts[1:]:
        last, new = merged[-1].source, part.source
        if all(getattr(last, a) == getattr(new, a) for a in ("scan", "headers", "types", "zones")):
            merged[-1] = replace(
                part,
                source=replace(
                    last,
                    files=[*last.files, *new.files],
                    free_text=sorted({*last.free_text, *new.free_text}),
                ),
            )
        else:
            merged.append(part)
    return [replace(part, source=part.source.with_file_numbers()) for part in merged]
