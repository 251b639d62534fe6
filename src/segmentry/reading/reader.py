"""Reads clean CSV, Parquet and frames into one typed table."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any

import duckdb

from segmentry.engines.session import Session
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.reading.request import Column, ReadOptions, Records, Request
from segmentry.reading.roles import match
from segmentry.sql.dialect import DECIMAL, DUCKDB, Kind


def read(session: Session, data: Any, request: Request, options: ReadOptions) -> Records:
    local = session.local
    source = _source(session, data)
    described = local.rows(f"DESCRIBE SELECT * FROM {source}")
    headers = [row[0] for row in described]
    columns, selected = {}, []
    for name, at in match(headers, request, options.columns).items():
        raw, stored = DUCKDB.name(headers[at]), described[at][1]
        text = f"nullif(trim(CAST({raw} AS VARCHAR)), '')"
        role = request.roles[name].kind if name in request.roles else None
        kind: Kind | None = {**request.wishes, **request.extras}.get(name)
        if role:
            kind = (
                "text" if role in ("id", "text", "code") else "date" if role == "date" else "number"
            )
        kind = kind or _infer(session, source, text, request.numbers)
        if kind == "date":
            sql = DUCKDB.to_day.format(raw)
        elif kind == "text":
            whole = role == "id" and stored == "DOUBLE"
            sql = f"CAST(CAST({raw} AS BIGINT) AS VARCHAR)" if whole else text
            sql = f"upper({sql})" if role == "code" else sql
        else:
            sql = f"CAST({raw} AS {DECIMAL if kind == 'number' else 'DOUBLE'})"
        columns[name] = Column(kind, headers[at])
        selected.append(f"{sql} AS {DUCKDB.name(name)}")
    if request.distinct:
        source = f"(SELECT *, count(*) AS __copies FROM {source} GROUP BY ALL)"
        selected.append("__copies")
    if request.numbered:
        selected.append("row_number() OVER () AS __row")
    try:
        return Records(local.table(f"SELECT {', '.join(selected)} FROM {source}"), columns)
    except duckdb.ConversionException as error:
        raise SegmentryError(t("A value can't be read: {why}", why=error)) from None


def _source(session: Session, data: Any) -> str:
    paths = [data] if isinstance(data, str | PathLike) else data
    if not isinstance(paths, list | tuple):
        name = session.local.fresh_name()
        session.local.connection.register(name, data)
        return name
    for path in paths:
        if not Path(path).is_file():
            raise SegmentryError(t("There is no file {path}. Check the name.", path=path))
    listed = f"[{', '.join(DUCKDB.text(fspath(path)) for path in paths)}]"
    if fspath(paths[0]).endswith(".parquet"):
        return f"read_parquet({listed}, union_by_name = true)"
    return f"read_csv({listed}, all_varchar = true, header = true, union_by_name = true)"


def _infer(session: Session, source: str, text: str, numbers: Kind) -> Kind:
    ((filled, numeric, dated),) = session.local.rows(
        f"SELECT count({text}), count(TRY_CAST({text} AS DOUBLE)), count(TRY_CAST({text} AS DATE))"
        f" FROM {source}"
    )
    return numbers if numeric == filled else "date" if dated == filled else "text"
