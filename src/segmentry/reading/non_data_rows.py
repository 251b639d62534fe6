"""Rows of a document that are not records: blank rows, totals, remarks and repeated headers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import isclose

from segmentry.engines.duckdb import DuckDB
from segmentry.reading.format_inference import tidied
from segmentry.reading.numbers import any_number
from segmentry.reading.request import Records
from segmentry.reading.source import Source, cell_names, matches, trimmed
from segmentry.reading.stored import text_of
from segmentry.sql.dialect import DUCKDB, case

_LEAST_SUMMED = 8
_CHINESE_TOTAL = (
    r"(合 *[计計]|[总總] *[计計和]|小 *[计計]|[汇匯][总總]|共[计計]|本[日月年期页][合累][计計])"
)
_CLEAR_TOTAL = rf"(?i)(grand total|sub-? ?totals?|zwischensumme|{_CHINESE_TOTAL})[:：]?"
_TOTAL = (
    r"(?i)((grand |sub-? ?)?totals?|total g[eé]n[eé]ral|totale|totaal|sum|(gesamt|zwischen)?summe"
    rf"|gesamt(ergebnis)?|average|mean|平均[值数數]?|{_CHINESE_TOTAL}) *([:：(（].*)?"
)
_SUBTOTAL = rf"(?i).+ (sub)?total|.+ ?{_CHINESE_TOTAL}"
_LAST_LETTERS = ", ".join(str(ord(letter)) for letter in "lLse:：计計总總")
_REMARK = (
    r"(?is)#\D.*|applied filters.*"
    r"|[-=_+ ]{3,}|\x1a|\(?\d+ (rows?|records?)\b.*|end of (report|file|data).*"
    r"|(notes?|source|remarks?) *:.*|(report )?(exported|generated|printed|created|page)[ :].*"
    r"|```|共 *\d+ *[条條行笔].*"
    r"|([备備]?[注註]|[说說]明|(数据|資料)?[来來]源|制表人?|(导出|打印)(时间|日期))[:：].*"
)


def is_non_data(row: Sequence[str]) -> bool:
    """Whether a row with the wrong number of cells is blank, a total or a remark."""
    filled = [cell for cell in row if cell]
    if not filled:
        return True
    is_total = re.fullmatch(_TOTAL, filled[0]) and len(filled) <= 2
    return bool(is_total or (len(filled) == 1 and re.fullmatch(_REMARK, filled[0])))


def is_footer(row: Sequence[str], width: int, follows_remark: bool) -> bool:
    """Whether a row with the wrong number of cells goes on from a blank row or a remark."""
    if row[0].startswith("总交易单数"):  # WeChat Pay's sums have a header of their own
        return True
    has_date = any(re.fullmatch(r"\W?\d+[-/.]\d+[-/.]\d+\b.*", cell) for cell in row)
    return follows_remark and len(row) <= max(2, width // 2) and not has_date


def non_data_sql(source: Source, date_at: int | None, id_at: int | None, last_record: int) -> str:
    """Why a row of a numbered source is not a record, or NULL if it is one.

    A total with no date needs no word if it has no id either. One with a date is only 'labelled',
    since a customer may be called Total: `sums_sql` decides. Where nothing has a date, its place
    does, after the line `last_record`.
    """
    texts = [text_of(source, at) for at in range(len(source.headers))]
    cells = list(map(trimmed, texts))
    first, joined = f"coalesce({', '.join(cells)})", f"concat({', '.join(cells)})"
    if date_at is None:
        is_record = f"{_plainly_filled(texts)} AND {texts[0]} <> {DUCKDB.text(source.headers[0])}"
        is_placed = f"(line > {last_record} OR {matches(first, _CLEAR_TOTAL)})"
    else:
        is_record = f"{texts[date_at]} >= '0' AND {texts[date_at]} < ':'"
        is_placed = f"NOT coalesce({matches(cells[date_at], '.*[0-9].*[0-9].*')}, false)"
    is_bare_total, dated_totals = "false", []
    if date_at is not None and id_at is not None:
        is_sums = matches(joined, r"[^\pL]*\d[^\pL]*")
        is_bare_total = f"coalesce({cells[date_at]}, {cells[id_at]}) IS NULL AND {is_sums}"
        label = f"coalesce({cells[id_at]}, {first})"
        kinds = [
            (matches(label, _CLEAR_TOTAL), "'total_row'"),
            (matches(label, f"{_TOTAL}|{_SUBTOTAL}"), "'labelled'"),
        ]
        is_labelled = f"{is_record} AND ({_ends_like_total(texts[id_at], texts[0])})"
        dated_totals = [(is_labelled, case(kinds, "NULL"))]
    total = _TOTAL if date_at is None else f"{_TOTAL}|{_SUBTOTAL}"
    is_alone = f"{joined} = {first} AND {len(cells)} > 1"
    is_rule = matches(joined, f"-{{{3 * min(len(cells), 100)},}}")
    is_header = " AND ".join(
        f"{cell} = {DUCKDB.text(header)}"
        for cell, header in zip(cells[:5], source.headers, strict=False)
        if not header.startswith("unnamed_")
    )
    return case(
        [
            *dated_totals,
            (f"broken IS NOT NULL OR {is_record}", "NULL"),
            (f"{first} IS NULL", "'blank'"),
            (f"{matches(first, total)} AND {is_placed} OR {is_bare_total}", "'total_row'"),
            (f"{matches(first, _REMARK)} AND {is_alone} OR {is_rule}", "'remark_row'"),
            (is_header or "false", "'remark_row'"),
        ],
        "NULL",
    )


def sums_sql(source: Source, rows: str, numbers: Sequence[int]) -> str:
    """Whether, in one of these columns, the labelled `rows` add up to the records.

    Subtotals and a grand total together make twice as much.
    """
    tests = ["false"]
    for at, mark in product(numbers, ("point", "comma")):
        value = any_number(tidied(text_of(source, at)), mark, "real")
        ratio = f"sum({value}) FILTER (why = 'labelled') / sum({value}) FILTER (why IS NULL)"
        tests += [f"abs({ratio} - {times}) < 0.01" for times in (1, 2, 3)]
    return f"SELECT {' OR '.join(tests)} FROM {rows}"


def without_sum_row(local: DuckDB, records: Records) -> Records:
    """A table without its last row, if that holds the sums of the others, whatever its label."""
    numbers = [DUCKDB.name(name) for name, c in records.columns.items() if c.kind == "real"]
    ((rows, last),) = local.rows(f"SELECT count(*), max(__row) FROM {records.table}")
    if rows < _LEAST_SUMMED or not numbers:
        return records
    (values,) = local.rows(f"SELECT {', '.join(numbers)} FROM {records.table} WHERE __row = {last}")
    (sums,) = local.rows(f"SELECT {', '.join(f'sum({n})' for n in numbers)} FROM {records.table}")
    filled = [(value, total) for value, total in zip(values, sums, strict=True) if value]
    summed = [abs(value) for value, total in filled if isclose(2 * value, total, rel_tol=1e-5)]
    # A small count can match by chance, as when just two customers have ever complained.
    if max(summed, default=0) < rows or 2 * len(summed) < len(filled):
        return records
    view = local.fresh_name()
    local.rows(f"CREATE VIEW {view} AS FROM {records.table} WHERE __row < {last}")
    set_aside = Counter(records.set_aside) + Counter(total_row=1)
    return replace(records, table=view, set_aside=dict(set_aside))


def suspect_sql(source: Source, date_at: int | None, id_at: int | None) -> str:
    """A cheap test, on few columns, that no such row passes a quick scan unnoticed.

    It also catches a cell that could hold whole records, between two stray quotes.
    """
    cells, mark = cell_names(len(source.headers)), DUCKDB.text(source.separator)
    suspects = [
        case(
            [(f"contains(c{at}, chr(10))", f"len(string_split(c{at}, {mark})) >= {len(cells)}")],
            "false",
        )
        for at in source.free_text
    ]
    if date_at is None:
        first, is_record = f"coalesce({', '.join(cells)})", _plainly_filled(cells)
    else:
        first, is_record = "NULL" if id_at is None else f"c{id_at}", f"c{date_at} >= '0'"
        if id_at is not None:
            is_total = matches(f"coalesce({first}, c0)", f"{_TOTAL}|{_SUBTOTAL}")
            suspects.append(case([(_ends_like_total(first, "c0"), is_total)], "false"))
    is_odd = matches(first, rf"\s*({_TOTAL}|{_REMARK}|)\s*")
    return " OR ".join([case([(is_record, "false")], f"coalesce({is_odd}, true)"), *suspects])


def _ends_like_total(customer: str, first: str) -> str:
    """Far cheaper than a pattern. In a row with no customer, the label may be in the first cell."""
    return f"unicode(reverse(coalesce({customer}, {first}))) IN ({_LAST_LETTERS})"


def _plainly_filled(texts: Sequence[str]) -> str:
    """No total ends in a digit, and no remark has a second cell."""
    return f"({texts[0]})[-1] BETWEEN '0' AND '9' AND {texts[:2][-1]} IS NOT NULL"
