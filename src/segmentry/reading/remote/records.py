"""One typed table on the cluster, in which no row is lost or misread without a word."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from segmentry.engines.session import Session
from segmentry.engines.spark.engine import Spark
from segmentry.errors import SegmentryError
from segmentry.reading.layout import no_records
from segmentry.reading.remote.sources import Cells, cluster_for, open_cells, text_of
from segmentry.reading.remote.values import Value, plan_values
from segmentry.reading.request import Column, ReadOptions, Records, Request
from segmentry.reading.roles import match
from segmentry.reading.source import cell_names, exact_path
from segmentry.sql.dialect import DUCKDB, SPARK, case
from segmentry.sql.spreadsheets import inert

_BROKEN = -1


def read(session: Session, data: Any, request: Request, options: ReadOptions) -> Records:
    engine = cluster_for(session, data)
    cells = open_cells(engine, data)
    request = replace(request, by_file=request.by_file and cells.depth > 0)
    places = match(cells.headers, request, options.columns)
    if cells.is_text:
        cells = _stored(engine, cells, places, request)
    values = plan_values(session, engine, cells, places, request, options)
    typed = engine.table(_typed_sql(cells, places, values, request))
    if cells.is_text:
        engine.drop(cells.table)
    ((rows, faults),) = engine.rows(f"SELECT count(*), count(__fault) FROM {typed}")
    if not rows:
        raise no_records(cells.name)
    if faults and not options.skip_bad_rows:
        raise _first_fault(engine, cells, typed, faults)
    query = _records_sql(typed, SPARK.names(values), request)
    return Records(
        engine.table(query) if request.numbered or request.distinct else engine.view(query),
        {name: Column(value.kind, cells.headers[places[name]]) for name, value in values.items()},
        faults,
        _bad_rows(session, cells, typed) if faults else None,
        notes=(*cells.notes, *(note for value in values.values() for note in value.notes)),
        has_files=request.by_file,
    )


def _stored(engine: Spark, cells: Cells, places: Mapping[str, int], request: Request) -> Cells:
    """The wanted cells of the lines that aren't blank, so that each is parsed and trimmed once."""
    every = cell_names(len(cells.headers))
    wanted = every if request.distinct else [every[at] for at in sorted(set(places.values()))]
    table = engine.table(
        f"SELECT {', '.join(wanted)}, __broken, __file, __block, __at FROM {cells.table}"
        f" WHERE coalesce({', '.join(every)}, __broken) IS NOT NULL"
    )
    return replace(cells, table=table)


def _typed_sql(
    cells: Cells, places: Mapping[str, int], values: Mapping[str, Value], request: Request
) -> str:
    """With `__fault`, the place of a row's first cell that can't be read, and its `__text`."""
    texts = [text_of(cells, at) for at in range(len(cells.headers))]
    read = "".join(f", {value.sql} AS v{i}" for i, value in enumerate(values.values()))
    faults = [("__broken IS NOT NULL", str(_BROKEN))] + [
        (f"v{i} IS NULL AND {value.filled}", str(places[name]))
        for i, (name, value) in enumerate(values.items())
    ]
    bad_text = case(((f"__fault = {at}", texts[at]) for at in places.values()), "__broken")
    selected = [f"v{i} AS {SPARK.name(name)}" for i, name in enumerate(values)]
    selected += ["__fault", f"{bad_text} AS __text"]
    if request.numbered:
        selected += ["__file", "__block", "__at"]
    else:
        # A whole URL on every row would be most of the table.
        short = f"substring_index(__file, '/', -{cells.depth})" if request.by_file else "NULL"
        selected.append(f"CASE WHEN __fault IS NULL THEN {short} ELSE __file END AS __file")
    if request.distinct:
        # What the values leave out: the other columns, and the times of day in dates.
        rest = [
            f"nullif(regexp_extract({text}, '[0-9]+:[0-9].*', 0), '00:00:00')"
            if at in places.values()
            else text
            for at, text in enumerate(texts)
        ]
        joined = ", ".join(f"coalesce({text}, '')" for text in rest)
        selected.append(f"md5(concat_ws(chr(31), {joined})) AS __whole")
    source = cells.table + "".join(dict.fromkeys(value.join for value in values.values()))
    return (
        f"SELECT {', '.join(selected)} FROM (SELECT *, {case(faults, 'NULL')} AS __fault"
        f" FROM (SELECT *{read} FROM {source}))"
    )


def _records_sql(typed: str, names: str, request: Request) -> str:
    rows = f"(SELECT * FROM {typed} WHERE __fault IS NULL)"
    if request.numbered:
        # Block by block: one window over all rows would move them all to one executor.
        before = (
            "SELECT __file, __block, sum(count(*)) OVER (ORDER BY __file, __block) - count(*)"
            f" AS __before FROM {rows} GROUP BY __file, __block"
        )
        rows = (
            "(SELECT *, __before + row_number() OVER (PARTITION BY __file, __block ORDER BY __at)"
            f" AS __row FROM {rows} JOIN ({before}) USING (__file, __block))"
        )
    if request.distinct:
        first = ", min(__row) AS __row" * request.numbered
        return f"SELECT {names}, count(*) AS __copies{first} FROM {rows} GROUP BY {names}, __whole"
    return f"SELECT {names}{', __row' * request.numbered}{', __file' * request.by_file} FROM {rows}"


def _first_fault(engine: Spark, cells: Cells, typed: str, faults: int) -> SegmentryError:
    ((file, at, text),) = engine.rows(
        f"SELECT __file, __fault, left(__text, 200) FROM {typed} WHERE __fault IS NOT NULL"
        " ORDER BY 1, 2, 3 LIMIT 1"
    )
    if at == _BROKEN:
        return SegmentryError(
            "broken_remote_line", file=file, width=len(cells.headers), text=text, count=faults
        )
    return SegmentryError(
        "bad_remote_value",
        file=file or cells.name,
        column=cells.headers[at],
        value=text,
        count=faults,
    )


def _bad_rows(session: Session, cells: Cells, typed: str) -> Path:
    """Spark doesn't know line numbers, so this lists the cell, or the line if it has no cells."""
    stem = session.local.scratch / session.local.fresh_name()
    saved, path = stem.with_suffix(".parquet"), stem.with_suffix(".csv")
    query = f"SELECT __file, __fault, __text FROM {typed} WHERE __fault IS NOT NULL"
    session.engine.save(query, "__file, __fault, __text", saved)
    header = f"[{', '.join(map(DUCKDB.text, cells.headers))}][__fault + 1]"
    session.local.connection.execute(
        f'COPY (SELECT {inert("__file")} AS "\ufefffile", {inert(header)} AS "column",'
        f" {inert('__text')} AS text FROM read_parquet({exact_path(saved)}))"
        f" TO {DUCKDB.text(str(path))} (FORMAT csv)"
    )
    return path
