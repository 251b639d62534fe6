"""The rows of the workbook's sheet of customers.

XlsxWriter takes microseconds for each cell, and a wide table has millions. So it writes only the
header. The rows are spelt here in SpreadsheetML, the numbers by DuckDB, and added to its file.
"""

import re
from dataclasses import dataclass
from functools import cache
from html import escape
from io import BytesIO
from itertools import groupby
from typing import Any
from zipfile import ZipFile

from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from segmentry.engines.duckdb import DuckDB
from segmentry.sql.dialect import DUCKDB

LONGEST_TEXT = 32_767
"""Excel's limit, in units of UTF-16."""

_ROW = "@"
"""Stands for the row's number in the cells that DuckDB spells."""

# What XML can't hold is written _x0007_, so text that already looks like that is escaped too.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


@dataclass(frozen=True)
class LongSheet:
    headers: list[str]
    first_rows: list[tuple[Any, ...]]
    """A few rows' values, to set the columns' widths by."""
    rows: list[str]
    """The XML of each row below the header."""

    @classmethod
    def of(cls, local: DuckDB, source: str, count: int) -> "LongSheet":
        """The first `count` rows of a table of text, numbers and flags."""
        cursor = local.execute(f"FROM {source} LIMIT {min(count, 200)}")
        types = {name: str(kind) for name, kind, *_ in cursor.description}
        return cls(list(types), cursor.fetchall(), _rows(local, f"{source} LIMIT {count}", types))

    def added_to(self, workbook: bytes, sheet_number: int) -> bytes:
        """The workbook, with these rows under the header of one of its sheets."""
        corner = xl_rowcol_to_cell(len(self.rows), len(self.headers) - 1)
        with ZipFile(BytesIO(workbook)) as old, ZipFile(saved := BytesIO(), "w") as new:
            for entry in old.infolist():
                xml = old.read(entry).decode()
                if entry.filename == f"xl/worksheets/sheet{sheet_number}.xml":
                    xml = re.sub('(?<=<dimension ref=")[^"]*', f"A1:{corner}", xml)
                    head, end, tail = xml.partition("</sheetData>")
                    xml = "".join([head, *self.rows, end, tail])
                new.writestr(entry, xml, compresslevel=1)
        return saved.getvalue()


def _rows(local: DuckDB, source: str, types: dict[str, str]) -> list[str]:
    """Each text is fetched as it is, and each run of other columns as one string of cells."""
    columns = [
        (xl_col_to_name(i), DUCKDB.name(n), kind) for i, (n, kind) in enumerate(types.items())
    ]
    parts: list[tuple[str | None, str]] = []
    for is_text, run in groupby(columns, lambda column: column[2] == "VARCHAR"):
        if is_text:
            parts += [(letter, name) for letter, name, _ in run]
        else:
            parts.append((None, f"concat({', '.join(_cell_sql(*column) for column in run)})"))
    fetched = local.rows(f"SELECT {', '.join(sql for _, sql in parts)} FROM {source}")
    content, rows = cache(_text_content), []
    for number, values in enumerate(fetched, 2):
        cells = [
            f'<c r="{letter}{number}" {content(value)}</c>'
            if letter
            else value.replace(_ROW, str(number))
            for (letter, _), value in zip(parts, values, strict=True)
            if value is not None
        ]
        rows.append(f'<row r="{number}">{"".join(cells)}</row>')
    return rows


def _cell_sql(letter: str, column: str, kind: str) -> str:
    """NULL for an empty cell."""
    start = f'<c r="{letter}{_ROW}"'
    if kind == "BOOLEAN":
        return f"""'{start} t="b"><v>' || CAST({column} AS INTEGER) || '</v></c>'"""
    return (
        f"CASE WHEN isfinite({column}) THEN concat('{start}><v>', {column}, '</v></c>')"
        f""" WHEN {column} IS NOT NULL THEN '{start} t="e"><v>#NUM!</v></c>' END"""
    )


def _text_content(text: str) -> str:
    text = text.encode("utf-16-le")[: 2 * LONGEST_TEXT].decode("utf-16-le", "ignore")
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    return f't="inlineStr"><is><t xml:space="preserve">{text}</t></is>'
