"""Rows of a document that are not records: blank rows, totals, remarks and repeated headers."""

import re
from collections.abc import Sequence

from segmentry.reading.casts import text_of
from segmentry.reading.source import Source, matches, trimmed
from segmentry.sql.dialect import DUCKDB, case

_CHINESE_TOTAL = r"(合 *[计計]|[总總] *[计計和]|小 *[计計]|[汇匯][总總]|共[计計])"
_CLEAR_TOTAL = rf"(?i)(grand total|sub-? ?totals?|zwischensumme|{_CHINESE_TOTAL})[:：]?"
_TOTAL = (
    r"(?i)((grand |sub-? ?)?totals?|total g[eé]n[eé]ral|totale|totaal|sum|(gesamt|zwischen)?summe"
    rf"|gesamt(ergebnis)?|{_CHINESE_TOTAL}) *([:：(（].*)?"
)
_REMARK = (
    r"(?is)#\s.*|[-=_+ ]{3,}|\x1a|\(?\d+ (rows?|records?)\b.*|end of (report|file|data).*"
    r"|(notes?|source|remarks?) *:.*|(report )?(exported|generated|printed|created|page)[ :].*"
    r"|([备備]?[注註]|[说說]明|(数据|資料)?[来來]源|制表人?|(导出|打印)(时间|日期))[:：].*|共 *\d+ *[条條行].*"
)


def is_aside(row: Sequence[str]) -> bool:
    """Whether a row with the wrong number of cells is blank, a total or a remark."""
    filled = [cell for cell in row if cell]
    if not filled:
        return True
    is_total = re.fullmatch(_TOTAL, filled[0]) and len(filled) <= 2
    return bool(is_total or (len(filled) == 1 and re.fullmatch(_REMARK, filled[0])))


def aside_sql(source: Source, date_at: int | None) -> str:
    """Why a row of a numbered source is not a record, or NULL if it is one."""
    if not source.is_document:
        return "CAST(NULL AS VARCHAR)"
    cells = [trimmed(text_of(source, at)) for at in range(len(source.headers))]
    first = f"coalesce({', '.join(cells)})"
    alone = f"concat({', '.join(cells)}) = {first}"
    if date_at is None:
        # With no date to lack, only its place tells a total from a customer who is called Total.
        last = (
            f"(SELECT max(line) FROM {source.sql}"
            f" WHERE NOT {matches(first, _REMARK)} AND NOT {matches(first, _CLEAR_TOTAL)})"
        )
        is_total = f"{matches(first, _CLEAR_TOTAL)} OR {matches(first, _TOTAL)} AND line >= {last}"
    else:
        undated = f"NOT coalesce({matches(cells[date_at], r'[0-9].{4,}|.{4,}[0-9]')}, false)"
        is_total = f"{matches(first, _TOTAL)} AND {undated}"
    headers = [
        f"{cell} = {DUCKDB.text(header)}"
        for cell, header in zip(cells, source.headers, strict=True)
        if not header.startswith("unnamed_")
    ]
    return case(
        [
            ("broken IS NOT NULL", "NULL"),
            (f"{first} IS NULL", "'blank'"),
            (is_total, "'total_row'"),
            (
                f"{matches(first, _REMARK)} AND ({alone} OR {matches(first, '-{3,}')}"
                f" AND {matches(cells[-1], '-{3,}')}) AND {len(cells)} > 1",
                "'remark_row'",
            ),
            (" AND ".join(headers[:5]) or "false", "'remark_row'"),
        ],
        "NULL",
    )


def suspect_sql(source: Source, date_at: int | None, id_at: int | None) -> str:
    """A cheap test that no such row passes unnoticed. It touches few columns, to keep scans quick."""
    if date_at is None:
        first = f"coalesce({', '.join(f'c{at}' for at in range(len(source.headers)))})"
        dated = "false"
    else:
        first, dated = "NULL" if id_at is None else f"c{id_at}", f"c{date_at} IS NOT NULL"
    odd = matches(first, rf"\s*({_TOTAL}|{_REMARK}|)\s*")
    return case([(dated, "false")], f"coalesce({odd}, true)")
