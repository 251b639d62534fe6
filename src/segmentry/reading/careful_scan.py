"""The careful reading, which gives each row its values or the reason why it has none."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from segmentry.engines.duckdb import DuckDB
from segmentry.questions import Question
from segmentry.reading.faults import bad_value, broken_line
from segmentry.reading.non_data_rows import non_data_sql, sums_sql
from segmentry.reading.parsers import Parser
from segmentry.reading.planning import Part, Planner, ReadingPlan
from segmentry.reading.queries import make_table, values_sql
from segmentry.reading.request import ReadOptions, Records, Request
from segmentry.reading.source import cell_names
from segmentry.reading.stored import text_of
from segmentry.reading.text import LINE_END, UNDECODABLE
from segmentry.sql.dialect import DUCKDB, case
from segmentry.sql.spreadsheets import inert


def date_and_id(part: Part, request: Request) -> tuple[int | None, int | None]:
    """The place of the first required role of each kind."""
    required = [name for name in request.roles if name in request.needed and name in part.places]
    places = {request.roles[name].kind: part.places[name] for name in reversed(required)}
    return places.get("date"), places.get("id")


def scan_carefully(
    local: DuckDB, parts: Sequence[Part], request: Request, options: ReadOptions
) -> Records:
    """Names or sets aside each row that is not a record, once no wider format would read it."""
    passes = [CarefulScan(local, part, request) for part in parts]
    planner = Planner(local, [each.records for each in passes], request, options)
    while True:
        plan = planner.plan()
        for each, parsers in zip(passes, plan.parsers, strict=True):
            each.read(parsers)
        parts = planner.parts = [each.records for each in passes]
        faults = faults_of(local, passes)
        # No format makes a number or a date of a word, but it can change a column's kind, and a
        # real has no full parser until it is looked at whole.
        found = local.rows(
            f"SELECT name, bool_or(regexp_matches(value, '\\pN')) FROM {faults}"
            " WHERE name IS NOT NULL GROUP BY name"
        )
        if not planner.widen(
            {name for name, digits in found if digits or planner.stated[name] in (None, "real")}
        ):
            break
    table = make_table(local, parts, plan, request, [each.kept for each in passes])
    records = Records(table, plan.columns, notes=plan.notes)
    return accounted(local, records, passes, faults, plan, options)


def faults_of(local: DuckDB, passes: Sequence["CarefulScan"]) -> str:
    return local.table(" UNION ALL ".join(each.faults(at) for at, each in enumerate(passes)))


def accounted(
    local: DuckDB,
    records: Records,
    passes: Sequence["CarefulScan"],
    faults: str,
    plan: ReadingPlan,
    options: ReadOptions,
) -> Records:
    """The records with the rows that were left out, and the questions about them."""
    ((unreadable,),) = local.rows(f"SELECT count(*) FROM {faults}")
    # One answer, such as the decimal mark, holds for every column that waits for it.
    by_answers: dict[frozenset[str], Question] = {}
    for question in plan.questions.values():
        by_answers.setdefault(frozenset(choice.command for choice in question.choices), question)
    questions = list(by_answers.values())
    if unreadable and not options.skip_bad_rows:
        questions += _about_bad_rows(local, [each.part for each in passes], plan, faults)
    for each in passes:
        local.drop(each.table)
    return replace(
        records,
        unreadable=unreadable,
        bad_rows=_save(local, faults) if unreadable else None,
        set_aside=dict(sum((each.set_aside for each in passes), Counter[str]())),
        questions=tuple(questions),
    )


def _about_bad_rows(
    local: DuckDB, parts: Sequence[Part], plan: ReadingPlan, faults: str
) -> Iterator[Question]:
    """One question for them all, except those that an answer about a format may yet mend."""
    undecided = ", ".join(map(DUCKDB.text, ["", *plan.questions]))
    for index, line, name, value, text, rows in local.rows(
        f"SELECT part, line, name, value, text, count(*) OVER () FROM {faults}"
        f" WHERE name IS NULL OR name NOT IN ({undecided}) ORDER BY part, line LIMIT 1"
    ):
        source, places = parts[index].source, parts[index].places
        if name is None:
            yield broken_line(source, line, text, rows)
        else:
            yield bad_value(source, line, places[name], plan.meanings[name], value, rows)


class CarefulScan:
    """All of a part's rows in a table, each with its values or the reason why it has none."""

    def __init__(self, local: DuckDB, part: Part, request: Request) -> None:
        self.source = part.source.numbered() if part.source.numbered else part.source
        self.local, self.part, self.request = local, part, request
        self.date_at, self.id_at = date_and_id(part, request)
        self.why = self._why(0)
        self.table = self._query = ""
        self.set_aside = Counter[str]()

    def _why(self, last_record: int) -> str:
        if not self.source.is_document:
            return "CAST(NULL AS VARCHAR)"
        return non_data_sql(self.source, self.date_at, self.id_at, last_record)

    @property
    def records(self) -> Part:
        return replace(self.part, source=replace(self.source, where=f"{self.why} IS NULL"))

    @property
    def kept(self) -> str:
        return f"{self.table} WHERE why IS NULL AND text IS NULL"

    def read(self, parsers: Mapping[str, Parser]) -> None:
        """Again only if the formats have changed, or rows that seemed to be totals are not."""
        self.names, source = list(parsers), self.source
        cells = ", ".join(_csv_cell(text_of(source, at)) for at in range(len(source.headers)))
        blamed = ", ".join(text_of(source, self.part.places[name]) for name in parsers)
        text = [
            ("broken IS NOT NULL", f"replace(broken, '{LINE_END}', chr(10))"),
            ("fault IS NOT NULL", f"concat_ws(',', {cells})"),
        ]
        columns = [f"v{i}" for i in range(len(parsers))]
        columns += cell_names(len(source.headers)) if self.request.distinct else []
        query = (
            f"SELECT {', '.join(columns)}, line, {self.why} AS why, fault,"
            f" CASE WHEN fault IS NOT NULL THEN [{blamed}][fault + 1] END AS value,"
            f" {case(text, 'NULL')} AS text"
            f" FROM {values_sql(replace(self.part, source=source), parsers)}"
        )
        if query == self._query:
            return
        if self.table:
            self.local.drop(self.table)
        self.table, self._query = self.local.table(query, in_order=True), query
        found = self.local.rows(
            f"SELECT why, count(*), min(line), max(line) FROM {self.table} GROUP BY 1 ORDER BY 1"
        )
        self.set_aside = Counter[str]()
        for why, rows, _, _ in found:
            if why not in (None, "blank"):
                self.set_aside["total_row" if why == "labelled" else why] += rows
        self._reconsider({why: (first, last) for why, _, first, last in found})
        self.read(parsers)

    def _reconsider(self, lines: Mapping[str | None, tuple[int, int]]) -> None:
        """Decide on totals that only the other rows can tell from customers."""
        if self.date_at is None and "total_row" in lines and None in lines:
            if lines["total_row"][0] < lines[None][1]:
                self.why = self._why(lines[None][1])
        elif "labelled" in lines:
            roles, rows = (
                self.request.roles,
                f"(SELECT *, {self.why} AS why FROM {self.source.sql})",
            )
            numbers = [
                at for n, at in self.part.places.items() if n in roles and roles[n].kind == "number"
            ]
            if not self.local.rows(sums_sql(self.source, rows, numbers))[0][0]:
                self.why = f"nullif({self.why}, 'labelled')"

    def faults(self, index: int) -> str:
        """The rows that can't be read, each with the first value that is to blame."""
        names = ", ".join(map(DUCKDB.text, self.names))
        headers = ", ".join(
            DUCKDB.text(self.source.headers[self.part.places[n]]) for n in self.names
        )
        return (
            f"SELECT {index} AS part, {DUCKDB.text(self.source.name)} AS file, line,"
            f" [{names}][fault + 1] AS name, [{headers}][fault + 1] AS header, value, text"
            f" FROM {self.table} WHERE why IS NULL AND text IS NOT NULL"
        )


def _save(local: DuckDB, faults: str) -> Path:
    path = Path(tempfile.mkdtemp(dir=local.scratch)) / "bad_rows.csv"
    text = f"replace(rtrim(text, chr(10)), {DUCKDB.text(UNDECODABLE)}, chr(65533))"
    local.connection.execute(
        f'COPY (SELECT {inert("file")} AS "\ufefffile", line, {inert("header")} AS "column",'
        f" {inert(text)} AS text FROM {faults} ORDER BY part, line)"
        f" TO {DUCKDB.text(str(path))} (FORMAT csv)"
    )
    return path


def _csv_cell(text: str) -> str:
    quoted = f"'\"' || replace({text}, '\"', '\"\"') || '\"'"
    return case([(f"regexp_matches({text}, '[,\"\\n]')", quoted)], f"coalesce({text}, '')")
