"""Separators, encodings, and what stands around the table."""

import csv
import gzip

import pytest

from segmentry.errors import SegmentryError
from segmentry.reading import ReadOptions
from segmentry.reading.grid import read_grids

HEADER = "customer,date,amount\n"
BODY = "A,2024-01-31,10.5\nB,2024-02-01,20\nC,2024-03-15,30\n"
CLEAN = HEADER + BODY
VALUES = {
    "customer": ["A", "B", "C"],
    "date": ["2024-01-31", "2024-02-01", "2024-03-15"],
    "amount": [10.5, 20, 30],
}

FORMS = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "customer id   order date   amount\n" + BODY.replace(",", "     "),
    "sep line": "sep=~\n" + CLEAN.replace(",", "~"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "mixed endings": CLEAN.replace("\n", "\r\n", 2),
    "no last ending": CLEAN.strip(),
    "titles": 'Sales report\n"Shop, north",,\nExported:,2024-04-01\n\n' + CLEAN,
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n,,\n \n\n"),
    "units": HEADER + ",,(EUR)\n" + BODY,
    "padded": CLEAN.replace(",", " , ").upper(),
    "quoted": '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing on the header only": HEADER.replace("\n", ",,\n") + BODY,
    "header of two lines": 'customer,date,"amount\n(EUR)"\n' + BODY,
    "wrapped header from Excel": 'customer,date,"amount\n(EUR)"\r\n' + BODY.replace("\n", "\r\n"),
    "title with another ending": "Sales\n\n" + CLEAN.replace("\n", "\r\n"),
    "padded blank row": CLEAN + " , , \n",
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16, big end first": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-be"),
    "utf-16 in gzip": gzip.compress(CLEAN.replace("\n", "\r").encode("utf-16")),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_read_like_the_clean_file(reads, write, form):
    assert reads(write(FORMS[form])).values == VALUES


@pytest.mark.parametrize(
    ("encoding", "header", "name"),
    [
        ("gb18030", "用户编号,缴费日期,缴费金额（元）", "张三"),
        ("gb18030", "客户编号,订单日期,金额", "D"),
        ("utf-16-le", "客户,日期,金额", "上海"),
        ("cp1252", "Numéro client,Date,Montant", "Hélène Müller"),
        ("utf-8", "customer,date,amount", "ß→☃ 😀"),
        ("utf-16", "客户,日期,金额", "上海"),
    ],
)
def test_encodings(reads, write, encoding, header, name):
    path = write(f"{header}\n{BODY}{name},2024-01-01,1\n", encoding=encoding)
    assert reads(path).values["customer"] == ["A", "B", "C", name]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_late_chinese_is_found_and_lines_keep_their_numbers(reads, write, ending):
    text = (HEADER + BODY * 2000 + "上海浦东,2024-01-01,3\n" * 5).replace("\n", ending)
    assert reads(write(text, encoding="gb18030")).values["customer"][-1] == "上海浦东"
    with pytest.raises(SegmentryError, match="line 6007 of"):
        reads(write(text + "李四,soon,3", encoding="gb18030"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_a_file_that_ends_inside_a_character(reads, write, encoding):
    text = HEADER + "张三丰,2024-01-01,3\n" * 3000 + "李四"
    with pytest.raises(SegmentryError, match="cut off"):
        reads(write(text.encode(encoding)[:-1]))


def test_a_late_change_of_encoding_is_named(reads, write):
    path = write((HEADER + "é" + BODY * 2000).encode() + "é,2024-01-01,1\n".encode("cp1252"))
    assert "records.csv was read as cp1252 text." in reads(path).notes
    with pytest.raises(SegmentryError, match="not utf-8 text"):
        reads(path, encoding="utf-8")
    assert reads(path, encoding="cp1252").values["customer"][-1] == "é"
    with pytest.raises(SegmentryError, match="no encoding 'zip'"):
        reads(path, encoding="zip")


@pytest.mark.parametrize("study", ["rfm", "table"])
@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("Total,,60.5\n", "total_row"),
        (",合计,60.5\n", "total_row"),
        ("\nGrand Total,60.5\n", "total_row"),
        ("(3 rows affected)\n", "remark_row"),
        ("备注：单位为元,,\n", "remark_row"),
        (HEADER, "remark_row"),
    ],
)
def test_totals_and_remarks_are_set_aside_and_counted(reads, write, study, extra, reason):
    found = reads(write(CLEAN + extra), study)
    assert found.values["amount"] == VALUES["amount"]
    assert found.set_aside == {reason: 1}


@pytest.mark.parametrize("extra", [",,60.5\n", " , ,¥60.50\n"])
def test_a_sum_with_neither_id_nor_date_is_a_total(reads, write, extra):
    found = reads(write(CLEAN + ",2024-04-01,7\nD,,8\n" + extra))
    assert (found.values["amount"], found.set_aside) == ([10.5, 20, 30, 7, 8], {"total_row": 1})


def test_an_average_does_not_make_a_customer_of_the_total_above_it(reads, write):
    found = reads(write("id,spend\nA,1\nB,3\nTotal,4\nAverage,2\n"), "table")
    assert (found.values["spend"], found.set_aside) == ([1, 3], {"total_row": 2})


@pytest.mark.parametrize("study", ["rfm", "table"])
def test_a_customer_may_be_called_total(reads, write, study):
    found = reads(write(CLEAN.replace("B,", "Total,")), study)
    assert (found.values["customer"], found.set_aside) == (["A", "Total", "C"], {})


def test_no_header(reads, write):
    found = reads(write(BODY), columns={"customer": "1", "date": "2", "amount": "3"})
    assert found.values == VALUES
    assert "no header" in found.notes[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name,2019,2020\nAnn,3,4\nBo,5,6\n", ["name", "2019", "2020"]),
        ("0,1,2\n1.5,2,3\n4,5,6\n", ["0", "1", "2"]),
        (",spend\n0,5\n1,6\n", ["unnamed_1", "spend"]),
        ("a,A,__row,,a\n1,2,3,4,5\n6,7,8,9,0\n", ["a", "A (2)", "_row", "unnamed_4", "a (3)"]),
        ("1.5,2\n3,4\n", ["column_1", "column_2"]),
        ("Ann,Bo\nBo,Cy\n", ["column_1", "column_2"]),
        ("spend\n1\n2\n", ["spend"]),
        ("rowid,b\n7,2\n9,4\n", ["rowid", "b"]),
    ],
)
def test_headers_get_safe_and_distinct_names(reads, write, text, names):
    found = reads(write(text), "table")
    assert list(found.columns) == names
    assert found.values["__row"] == [1, 2]


@pytest.mark.parametrize(
    ("text", "line", "why"),
    [
        (HEADER + "A,2024-01-01,1\n" * 663 + "B,2024-01-01,1,9\n", 665, "4 cells where 3"),
        (CLEAN + "D,2024-01-01,1,9\n" * 100, 5, "4 cells where 3"),
        (CLEAN + "D,2024-01", 5, "cut off"),
        (CLEAN + 'D,2024-01-01,"1', 5, "quote"),
        (HEADER + '"A\nB",2024-01-01,1\n\nC,"2024-01-01\n' + BODY, 5, "2 cells"),
        ("Title\n\n" + HEADER + '"A\nB",2024-01-01,1\nC,2024-01-01,x\n', 6, "'x'"),
    ],
    ids=["one more cell", "a new column", "cut off", "cut in a quote", "stray quote", "a value"],
)
def test_a_bad_line_is_named(reads, write, text, line, why):
    with pytest.raises(SegmentryError, match=f"line {line} of .*records.csv.*{why}"):
        reads(write(text))


@pytest.mark.parametrize("odd", ["A,1\n", "A,2024-01-01,1,2\n", "\0" * 9_000_000], ids=range(3))
def test_an_odd_line_where_two_threads_meet_is_not_lost(reads, write, odd):
    long_row = "A" * 985 + ",2024-01-01,10\n"
    head = HEADER + long_row * 1999 + long_row[len(HEADER) - 1 :]
    assert len(head) == 2_000_001
    with pytest.raises(SegmentryError, match="ine 2002 of"):
        reads(write(head + odd + BODY * ("\n" in odd)))


def test_line_breaks_in_cells_of_a_large_file(reads, write):
    row = '"' + "A,and a letter,b\n" * 60 + 'B",2024-01-01,2\n'
    assert reads(write(HEADER + row * 4500)).values["amount"] == [2] * 4500


def test_skipped_rows_are_counted_and_saved(reads, write):
    bad = ['=D,"2024-01-01', "E,never,2", "F,2024-01-01,3,4"]
    found = reads(write(HEADER + "\n".join(bad) + "\n" + BODY), skip_bad_rows=True)
    assert (found.values, found.unreadable) == (VALUES, 3)
    with found.bad_rows.open(encoding="utf-8-sig") as file:
        saved = [(row["line"], row["column"], row["text"]) for row in csv.DictReader(file)]
    assert saved == [("2", "", "'" + bad[0]), ("3", "date", bad[1]), ("4", "", bad[2])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no records"),
        (HEADER, "no records"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "can't be opened as a workbook"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (gzip.compress((HEADER + BODY * 90_000).encode())[:-40], "damaged"),
        (b"<html><table>", "not a table"),
        (b'[{"customer": 1}]', "not a table"),
        (bytes(range(256)), "Save it as CSV"),
    ],
    ids=range(9),
)
def test_what_is_no_table_is_refused(reads, write, content, message):
    with pytest.raises(SegmentryError, match=message):
        reads(write(content))


def test_a_grid_keeps_blank_and_ragged_rows(write):
    grids = read_grids(write("专家;张三\n\n;A; B \nA;1;1/3\n", "panel.csv"), ReadOptions())
    assert grids == {"panel": [["专家", "张三"], [""], ["", "A", "B"], ["A", "1", "1/3"]]}
