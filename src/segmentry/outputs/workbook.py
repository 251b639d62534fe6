"""The report's tables and the first customers, as a workbook. Text is always written as text."""

import re
import unicodedata
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import xlsxwriter

from segmentry.figures import Figure
from segmentry.language import t
from segmentry.outputs.long_sheet import LongSheet
from segmentry.report.overview import Overview
from segmentry.report.parts import Section, Table

WIDEST_COLUMN = 60


class _Book:
    def __init__(self) -> None:
        # In memory: XlsxWriter's own temporary files would hold customer data, and on a full
        # disk it leaves its archive open. ZIP64 is used only by a sheet that passes 2 GB.
        self.saved = BytesIO()
        options = {"in_memory": True, "use_zip64": True, "nan_inf_to_errors": True}
        self.book = xlsxwriter.Workbook(self.saved, options)
        self.bold = self.book.add_format({"bold": True})
        self.header = self.book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF5FB"})
        self.formats = {
            unit: self.book.add_format({"num_format": code})
            for unit, code in {
                "share": "0.0%",
                "whole": "#,##0",
                "money": "#,##0.00",
                "fine": "0.000",
            }.items()
        }

    def sheet(self, title: str) -> Any:
        name = base = re.sub(r"[\[\]:*?/\\']", " ", title)[:28].strip()
        while name.lower() in (sheet.name.lower() for sheet in self.book.worksheets()):
            name = f"{base} {len(self.book.worksheets())}"
        return self.book.add_worksheet(name)

    def tables(self, title: str, lead: Sequence[str], tables: Sequence[Table]) -> None:
        sheet, at = self.sheet(title), len(lead) + bool(lead)
        widths: dict[int, int] = {}
        for row, line in enumerate(lead):
            sheet.write_string(row, 0, line, self.bold if row == 0 else None)
        for table in tables:
            if table.title:
                sheet.write_string(at, 0, table.title, self.bold)
                at += 1
            grid: list[Sequence[str | Figure]] = [table.headers, *table.rows]
            for row, cells in enumerate(grid):
                for column, cell in enumerate(cells):
                    widths[column] = max(widths.get(column, 8), _width(str(cell)) + 3)
                    if not isinstance(cell, Figure):
                        sheet.write_string(at, column, cell, None if row else self.header)
                    elif cell.value is not None and cell.known:
                        sheet.write_number(at, column, float(cell.value), self._format(cell))
                at += 1
            at += 1
        for column, width in widths.items():
            sheet.set_column(column, column, min(width, WIDEST_COLUMN))

    def _format(self, cell: Figure) -> Any:
        if cell.unit in ("share", "money", "exact"):
            return self.formats["share" if cell.unit == "share" else "money"]
        value = float(cell.value or 0)
        return self.formats["whole" if value.is_integer() or abs(value) >= 100 else "fine"]

    def header_of(self, customers: LongSheet) -> None:
        sheet = self.sheet(t("Customers"))
        for column, header in enumerate(customers.headers):
            sheet.write_string(0, column, header, self.header)
            cells = (row[column] for row in customers.first_rows)
            widest = max((_width(cell) for cell in cells if isinstance(cell, str)), default=8)
            sheet.set_column(column, column, min(max(widest, _width(header)) + 3, WIDEST_COLUMN))
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(customers.rows), len(customers.headers) - 1)


def write_workbook(
    path: Path, overview: Overview, sections: Sequence[Section], customers: LongSheet, total: int
) -> None:
    """`customers` are the first of the `total`."""
    book = _Book()
    lead = [overview.headline, overview.verdict_title, *overview.findings, *overview.notes]
    lead += [t("Simulated data")] if overview.simulated else []
    if len(customers.rows) < total:
        lead.append(
            t(
                "This workbook lists {shown:,} of the {total:,} {total:customer|customers}. The "
                "customer table beside it has them all.",
                shown=len(customers.rows),
                total=total,
            )
        )
    book.tables(t("Segments"), lead, [overview.table()])
    for section in sections:
        tables = [block for block in [*section.blocks, *section.method] if isinstance(block, Table)]
        if tables or section.lists:
            book.tables(section.title, [section.title], [*tables, *section.lists])
    if customers.rows:
        book.header_of(customers)
    book.book.close()
    saved, last_sheet = book.saved.getvalue(), len(book.book.worksheets())
    path.write_bytes(customers.added_to(saved, last_sheet) if customers.rows else saved)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
