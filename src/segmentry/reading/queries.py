"""The queries that turn cells into typed values."""

from collections.abc import Mapping, Sequence

from segmentry.engines.duckdb import DuckDB
from segmentry.reading.casts import text_of
from segmentry.reading.forms import Form, text_form
from segmentry.reading.planning import Part, Plan
from segmentry.reading.request import Request
from segmentry.reading.source import trimmed
from segmentry.sql.dialect import DECIMAL, DUCKDB, case
from segmentry.sql.parsing import simplified

_TYPES = {"text": "VARCHAR", "number": DECIMAL, "real": "DOUBLE", "date": "INTEGER"}

_ORDERED_BYTES = 100_000_000
"""No result depends on the order of records, and above this size keeping it costs time."""


def values_sql(part: Part, forms: Mapping[str, Form]) -> str:
    """The source's rows with v0, v1, ... for the forms, and `fault`: the first that can't be read.

    Each step is a query of its own, so that it is worked out once, and only for the cells that
    the step before left open.
    """
    numbered = list(enumerate(forms.values()))
    steps = [
        [f"{form.quick} AS q{i}" for i, form in numbered],
        [f"q{i} IS NOT NULL AND {form.is_sound(f'q{i}')} AS ok{i}" for i, form in numbered],
        [f"CASE WHEN NOT ok{i} THEN {form.tidy} END AS t{i}" for i, form in numbered],
        [f"{_value(i, form)} AS v{i}" for i, form in numbered],
    ]
    unread = [(_is_unread(i, form), str(i)) for i, form in numbered]
    steps.append([f"CAST({case(unread, 'NULL')} AS INTEGER) AS fault"])
    sql = part.source.sql
    for step in filter(None, steps):
        sql = f"(SELECT *, {', '.join(step)} FROM {sql})"
    return sql


def _value(i: int, form: Form) -> str:
    return case([(f"ok{i}", f"q{i}"), (f"t{i} IS NULL", "NULL")], form.patient(f"t{i}"))


def _is_unread(i: int, form: Form) -> str:
    return f"t{i} IS NOT NULL AND v{i} IS NULL AND NOT {form.is_gap(f't{i}')}"


def make_table(
    local: DuckDB, parts: Sequence[Part], plan: Plan, request: Request, keep: Sequence[str]
) -> str:
    """The table of records. `keep` has a condition on each part's `values_sql`."""
    rows = " UNION ALL ".join(
        f"SELECT {', '.join(_select_list(part, forms, plan, request))}"
        f" FROM {values_sql(part, forms)} WHERE {condition}"
        for part, forms, condition in zip(parts, plan.forms, keep, strict=True)
    )
    if request.numbered:
        if not request.distinct and "rowid" not in map(str.lower, plan.columns):
            # Numbering rows as they are read would confine the scan to one thread.
            stored, view = local.table(rows, in_order=True), local.fresh_name()
            local.rows(f"CREATE VIEW {view} AS SELECT *, rowid + 1 AS __row FROM {stored}")
            return view
        rows = f"SELECT *, row_number() OVER () AS __row FROM ({rows})"
    if request.distinct:
        names = DUCKDB.names(plan.columns)
        counts = "count(*) AS __copies" + (", min(__row) AS __row" if request.numbered else "")
        rows = f"SELECT {names}, {counts} FROM ({rows}) GROUP BY {names}, __whole"
    size = sum(file.stat().st_size for part in parts for file in part.source.files)
    return local.table(rows, in_order=request.numbered or size < _ORDERED_BYTES)


def _select_list(part: Part, forms: Mapping[str, Form], plan: Plan, request: Request) -> list[str]:
    """Every column that is stored."""
    values = {name: form.finish.format(f"v{i}") for i, (name, form) in enumerate(forms.items())}
    selected = [
        f"CAST({values.get(name, 'NULL')} AS {_TYPES[column.kind]}) AS {DUCKDB.name(name)}"
        for name, column in plan.columns.items()
    ]
    return [*selected, f"{_fingerprint(part)} AS __whole"] if request.distinct else selected


def _fingerprint(part: Part) -> str:
    """Of what a row's values leave out: its other columns, and the times of day in its dates."""
    source = part.source
    read = set(part.places.values())
    cells = []
    for at in sorted(range(len(source.headers)), key=lambda at: simplified(source.headers[at])):
        cell = text_of(source, at)
        if at not in read:
            plain = text_form(source, at, "text").is_sound(cell)
            cells.append(
                case([(f"{cell} IS NULL", "''"), (plain, cell)], f"coalesce({trimmed(cell)}, '')")
            )
        else:
            time = f"regexp_extract({trimmed(cell)}, '[0-9]+:[0-9].*')"
            time = f"regexp_replace({time}, '^00:00:00$', '')"
            cells.append(case([(f"contains({cell}, ':')", time)], "''"))
    return f"md5_number(concat_ws(chr(31), {', '.join(cells)}))"
