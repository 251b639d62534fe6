"""Reading the records, and the tables that come beside them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from segmentry.engines.session import Session
from segmentry.features.ledger import Ledger
from segmentry.features.shortcuts import with_unique_ids
from segmentry.meaning.cleaning import customer_sql
from segmentry.meaning.decisions import Meaning
from segmentry.meaning.understanding import understand, with_answers
from segmentry.pipeline.excluding import Exclusions
from segmentry.pipeline.joining import Joins
from segmentry.pipeline.options import Options, read_options
from segmentry.pipeline.side_tables import located, narrowed, own_faults
from segmentry.reading import ReadOptions, Records, Request, read
from segmentry.reading.previewed_input import open_input
from segmentry.study import Role, Study
from segmentry.window import Window

_LABELS = {
    "customer": Role(
        kind="id", headers=["id", "编号", "企业代号", "agent", "代理人", "货运代理人"]
    ),
    "label": Role(kind="text", headers=["grade", "rating", "等级", "信用等级", "评级"]),
}
_EDGES = {
    "source": Role(kind="id", headers=["from", "起点"]),
    "target": Role(kind="id", headers=["to", "终点"]),
    "weight": Role(kind="number", optional=True, headers=["count", "权重", "次数"]),
}


def read_ledger(
    session: Session,
    study: Study,
    data: Any,
    request: Request,
    options: Options,
    earlier: Meaning | None,
) -> Ledger:
    """`earlier` has the decisions and answers of the model that this run follows, if any."""
    how = with_answers(read_options(options), earlier)
    exclusions = Exclusions(session, study, options.get("exclude"), data, how)
    joins = Joins(session, options.get("join"), data, request, how)
    source = open_input(session, data, joins.request, joins.options)
    if options.get("join") or request.joined:
        source = replace(source, join=joins.attach)
    with joins.listing_columns():
        found = understand(source, study, joins.request, joins.options, earlier)
    records = exclusions.attach(found.records, found.meaning)
    ledger = Ledger.of(
        study, records, session.engine.dialect, found.meaning, keep=session.engine.table
    )
    if found.meaning.per_order or "currency" in found.meaning.answers:
        # Sharing totals and converting amounts cost too much to repeat in every query.
        ledger = replace(ledger, table=session.engine.table(f"SELECT * FROM {ledger.table} r"))
    if found.days and found.has_strays:
        ledger = ledger.between(*map(str, found.days))
    span = Window(found.days[0], found.days[1] + 1) if found.days else None
    ledger = replace(ledger, deductions=found.deductions, span=span, size=found.dated_rows)
    return with_unique_ids(session.engine, study, ledger)


def read_labels(session: Session, labels: Any, options: Options) -> Records:
    """A table of `customer` and `label`."""
    columns = read_options(options).columns
    hints = {role: header for role, header in columns.items() if role in _LABELS}
    return _side_table(session, labels, _LABELS, hints, options)


def read_edges(session: Session, edges: Any, options: Options) -> Records:
    """A table of `source`, `target`, and perhaps `weight`."""
    return _side_table(session, edges, _EDGES, {}, options)


def respelt(session: Session, side: Records, meaning: Meaning) -> Records:
    """Labels or edges with their ids spelt as those of the customers are."""
    if not meaning.same_ids:
        return side
    dialect = session.engine.dialect
    columns = (
        f"{name if name in ('label', 'weight') else customer_sql(dialect, name, meaning)} AS {name}"
        for name in side.columns
    )
    table = session.engine.table(f"SELECT {', '.join(columns)} FROM {side.table}")
    return replace(side, table=table)


def _side_table(
    session: Session, data: Any, roles: dict[str, Role], hints: Mapping[str, str], options: Options
) -> Records:
    needed = frozenset(name for name, role in roles.items() if not role.optional)
    how = ReadOptions(encoding=options.get("encoding"), decimal=options.get("decimal"))
    data, part = located(data)
    how = narrowed(how, data, part)
    with own_faults():
        return read(session, data, Request(roles, needed, hints=hints, in_order=True), how)
