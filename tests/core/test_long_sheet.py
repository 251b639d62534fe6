import math
from contextlib import closing
from io import BytesIO

import fastexcel
import openpyxl
import pyarrow as pa
import xlsxwriter

from segmentry.engines.duckdb import DuckDB
from segmentry.outputs.long_sheet import LongSheet

TEXTS = ["=1+1", " <b>&客群 @ ", "bell\a\r\n", "_x0007_", "</sheetData>", "007"]


def workbook(folder, count=100, **columns):
    with xlsxwriter.Workbook(saved := BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet().write_row(0, 0, columns)
    with closing(DuckDB(folder)) as local:
        local.connection.register("given", pa.table(columns))
        return BytesIO(LongSheet.of(local, "given", count).added_to(saved.getvalue(), 1))


def test_text_comes_back_as_it_was_up_to_excels_limit(tmp_path):
    saved = workbook(tmp_path, text=[*TEXTS, "😀" * 20_000])
    cells = fastexcel.read_excel(saved.getvalue()).load_sheet(0).to_arrow()
    assert cells["text"].to_pylist() == [*TEXTS, "😀" * 16_383]


def test_each_cell_has_its_type_and_place(tmp_path):
    saved = workbook(
        tmp_path,
        count=3,
        whole=[-3, None, 2**40, 0],
        flag=[True, False, None, True],
        text=[None, "=1+1", "@", "left out"],
        real=[1.25e-20, math.inf, 0.1 + 0.2, 0],
    )
    cells = openpyxl.load_workbook(saved, read_only=True).active
    assert [[(cell.value, cell.data_type) for cell in row] for row in cells][1:] == [
        [(-3, "n"), (True, "b"), (None, "n"), (1.25e-20, "n")],
        [(None, "n"), (False, "b"), ("=1+1", "s"), ("#NUM!", "e")],
        [(2**40, "n"), (None, "n"), ("@", "s"), (0.1 + 0.2, "n")],
    ]
