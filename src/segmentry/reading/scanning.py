"""The two ways through the rows: one quick scan, and a careful reading that accounts for each."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from segmentry.engines.duckdb import DuckDB
from segmentry.reading.asides import aside_sql, suspect_sql
from segmentry.reading.casts import text_of
from segmentry.reading.faults import bad_value
from segmentry.reading.planning import Part, Plan, make_plan
from segmentry.reading.queries import table_sql, values_sql
from segmentry.reading.request import ReadOptions, Records, Request
from segmentry.sql.dialect import DUCKDB, case
from segmentry.sql.spreadsheets import inert


def scan_quickly(
    local: DuckDB, parts: Sequence[Part], request: Request, options: ReadOptions
) -> Records:
    """Raises DuckDB's InvalidInputException at the first row that is out of the ordinary."""
    parts = _merged(parts)
    plan = make_plan(local, parts, request, options, whole=False)
    keep = []
    for part in parts:
        odd = "fault IS NOT NULL"
        if part.source.is_document:
            places = (_first(part, request, kind) for kind in ("date", "id"))
            odd += f" OR {suspect_sql(part.source, *places)}"
        keep.append(case([(odd, "error('This row needs a careful reading')")], "true"))
    return Records(
        local.table(table_sql(parts, plan, request, keep)), plan.columns, notes=plan.notes
    )


def _merged(parts: Sequence[Part]) -> list[Part]:
    """Neighbouring files of one layout are scanned as one."""
    merged = [parts[0]]
    for part in parts[1:]:
        last, new = merged[-1].source, part.source
        if all(getattr(last, a) == getattr(new, a) for a in ("scan", "headers", "types", "zones")):
            merged[-1] = replace(part, source=replace(last, files=[*last.files, *new.files]))
        else:
            merged.append(part)
    return merged


def _first(part: Part, request: Request, kind: str) -> int | None:
    """The place of the first required role of this kind."""
    roles = (n for n, role in request.roles.items() if role.kind == kind and n in request.needed)
    return next((part.places[name] for name in roles if name in part.places), None)


def scan_carefully(
    local: DuckDB, parts: Sequence[Part], request: Request, options: ReadOptions
) -> Records:
    """Settles formats from whole columns, and names or sets aside each row that is not a record."""
    set_aside: Counter[str] = Counter()
    parts = [_records_only(local, part, request, set_aside) for part in parts]
    plan = make_plan(local, parts, request, options, whole=True)
    unreadable, bad_rows = 0, None
    if options.skip_bad_rows:
        unreadable, bad_rows = _save_bad_rows(local, parts, plan)
    else:
        for index, part in enumerate(parts):
            _refuse_first_fault(local, part, plan, index)
    keep = ["fault IS NULL AND broken IS NULL"] * len(parts)
    table = local.table(table_sql(parts, plan, request, keep))
    del set_aside["blank"]
    return Records(table, plan.columns, unreadable, bad_rows, dict(set_aside), plan.notes)


def _records_only(local: DuckDB, part: Part, request: Request, set_aside: Counter[str]) -> Part:
    source = part.source.numbered() if part.source.numbered else part.source
    if not source.is_document:
        return replace(part, source=source)
    why = aside_sql(source, _first(part, request, "date"))
    asides = local.table(f"SELECT line, {why} AS why FROM {source.sql} WHERE why IS NOT NULL")
    counts = dict(local.rows(f"SELECT why, count(*) FROM {asides} GROUP BY why ORDER BY why"))
    set_aside.update(counts)
    if counts:
        # A join could reorder the rows, and a table's rows are numbered in their order.
        scan = f"FROM ({source.scan}) WHERE line NOT IN (SELECT line FROM {asides})"
        source = replace(source, scan=scan + (" ORDER BY line" if request.numbered else ""))
    return replace(part, source=source)


def _refuse_first_fault(local: DuckDB, part: Part, plan: Plan, index: int) -> None:
    names = list(plan.forms[index])
    cells = ", ".join(text_of(part.source, part.places[name]) for name in names)
    for line, fault, text in local.rows(
        f"SELECT line, fault, [{cells}][fault + 1] FROM {values_sql(part, plan.forms[index])}"
        " WHERE fault IS NOT NULL ORDER BY line LIMIT 1"
    ):
        name = names[fault]
        raise bad_value(part.source, line, part.places[name], plan.meanings[name], text)


def _save_bad_rows(local: DuckDB, parts: Sequence[Part], plan: Plan) -> tuple[int, Path | None]:
    selects = []
    for index, (part, forms) in enumerate(zip(parts, plan.forms, strict=True)):
        source = part.source
        headers = ", ".join(DUCKDB.text(source.headers[part.places[name]]) for name in forms)
        cells = ", ".join(_csv_cell(text_of(source, at)) for at in range(len(source.headers)))
        selects.append(
            f"SELECT {index} AS part, {DUCKDB.text(source.name)} AS file, line,"
            f" [{headers}][fault + 1] AS header, coalesce(broken, concat_ws(',', {cells})) AS text"
            f" FROM {values_sql(part, forms)} WHERE fault IS NOT NULL OR broken IS NOT NULL"
        )
    bad = local.table(" UNION ALL ".join(selects))
    ((count,),) = local.rows(f"SELECT count(*) FROM {bad}")
    if not count:
        return 0, None
    path = Path(tempfile.mkdtemp(dir=local.scratch)) / "bad_rows.csv"
    local.connection.execute(
        f'COPY (SELECT {inert("file")} AS "\ufefffile", line, {inert("header")} AS "column",'
        f" {inert('text')} AS text FROM {bad} ORDER BY part, line)"
        f" TO {DUCKDB.text(str(path))} (FORMAT csv)"
    )
    return count, path


def _csv_cell(text: str) -> str:
    quoted = f"'\"' || replace({text}, '\"', '\"\"') || '\"'"
    return case([(f"regexp_matches({text}, '[,\"\\n]')", quoted)], f"coalesce({text}, '')")
