"""Exports in which rows could be lost or misread in silence: each is read whole, or asks."""

import io
import zipfile
from datetime import date, timedelta

import openpyxl
import pytest

import segmentry
from segmentry.errors import SegmentryError
from segmentry.questions import OpenQuestions, merged
from segmentry.reading import ReadOptions

HEADER = ["order_id", "customer", "date", "item", "amount"]
ROWS = [
    [f"S{n}", str(100 + n % 7), str(date(2023, 1, 1) + timedelta(9 * n)), "cola", 10 + n]
    for n in range(60)
]
AMOUNTS = [row[4] for row in ROWS]
DATES = [row[2] for row in ROWS]


def csv(rows, header=HEADER):
    return "".join(",".join(map(str, row)) + "\n" for row in [header, *rows] if row)


def changed(column, cells):
    return [[*r[:column], cells.get(n, r[column]), *r[column + 1 :]] for n, r in enumerate(ROWS)]


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def questions(reads, *arguments, **options):
    with pytest.raises(OpenQuestions) as raised:
        reads(*arguments, **options)
    return raised.value.questions


def test_a_folder_lists_what_was_read_and_what_was_not(reads, write, tmp_path):
    write(csv(ROWS[:20]), "2023.csv")
    write(zipped({"in/2024.csv": csv(ROWS[20:]), "__MACOSX/._2024.csv": b"\0"}), "2024.zip")
    write("What this is, in words.\nAnd more, of them, too.\n", "README.txt")
    write("sku,name,weight\n1,cola,3\n", "products.csv")
    write(b"7z", "2022.7z")
    found = reads(tmp_path)
    assert sorted(found.values["amount"]) == AMOUNTS
    assert found.notes == (
        "Read: 2023.csv, 2024.zip/in/2024.csv.",
        "Not read: 2022.7z, README.txt, products.csv.",
    )


def test_a_zip_may_hold_a_workbook_and_a_list_of_customers(reads, write):
    people = "customer,city,age\n" + "".join(f"{n},Oslo,30\n" for n in range(500))
    path = write(zipped({"a.csv": people, "b.xlsx": workbook({"s": [HEADER, *ROWS]})}), "x.zip")
    assert reads(path).values["amount"] == AMOUNTS


@pytest.mark.parametrize("names", [("2023", "2024"), ("Jan", "February"), ("九月", "十月")])
def test_a_series_of_sheets_is_one_table(reads, write, names):
    sheets = {names[0]: [HEADER, *ROWS[:25]], names[1]: [HEADER, *ROWS[25:]], "Key": [["a", "b"]]}
    found = reads(write(workbook(sheets), "b.xlsx"))
    assert found.values["amount"] == AMOUNTS
    assert found.notes[1] == "Not read: b.xlsx [Key]."


def test_a_sheet_or_file_with_no_header_goes_on_from_the_first(reads, write):
    book = write(workbook({"Sales": [HEADER, *ROWS[:25]], "More": ROWS[25:]}), "b.xlsx")
    files = [write(csv(ROWS[:25]), "a.csv"), write(csv(ROWS[25:], None), "b.csv")]
    assert reads(book).values["amount"] == reads(files).values["amount"] == AMOUNTS


def test_a_sheet_with_another_header_is_a_question(reads, write):
    sheets = {"2023": [HEADER, *ROWS[:25]], "2024": [[*HEADER[:4], "zz"], *ROWS[25:]]}
    path = write(workbook(sheets), "b.xlsx")
    (question,) = questions(reads, path)
    assert (question.evidence["rows"], question.evidence["headers"]) == (35, ["zz"])
    assert reads(path, **question.choices[0].keywords).values["amount"] == AMOUNTS
    assert reads(path, **question.choices[-1].keywords).values["amount"] == AMOUNTS[:25]


def test_a_table_is_not_confused_with_its_dictionary(reads, write):
    key = [["Variable", "Meaning"], ["spend", "Money"], ["visits", "Count"]]
    table = [["id", "spend", "visits"], [1, 5, 2], [2, 7, 3]]
    assert reads(write(workbook({"Key": key, "Data": table})), "table").values["spend"] == [5, 7]


def test_a_newer_error_value_in_a_workbook(reads, write):
    with zipfile.ZipFile(io.BytesIO(workbook({"s": [HEADER, *changed(3, {4: "#REF!"})]}))) as book:
        parts = {name: book.read(name).replace(b"#REF!", b"#SPILL!") for name in book.namelist()}
    assert reads(write(zipped(parts), "b.xlsx")).values["amount"] == AMOUNTS


@pytest.mark.parametrize(
    "cells",
    [
        {5: '"Big pizza', 40: 'pizza 14"'},
        {5: '"', 6: '"'},
        {5: '"', 9: '"a, b"', 30: '"'},
        {9: '"x'},
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_stray_quotes_hide_no_rows(reads, write, cells, ending):
    assert reads(write(csv(changed(3, cells)).replace("\n", ending))).values["amount"] == AMOUNTS


def test_an_address_of_several_lines_is_one_cell(reads, write):
    rows = changed(3, {5: '"1 Main St,\nFlat 2, Leeds, LS1, UK"'})
    assert reads(write(csv(rows))).values["amount"] == AMOUNTS


def subtotals(label):
    rows = []
    for customer in sorted({row[1] for row in ROWS}):
        own = [row for row in ROWS if row[1] == customer]
        rows += [*own, ["", label.format(customer), own[-1][2], "", sum(r[4] for r in own)]]
    return rows


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        ([*ROWS, ["", "Total", DATES[-1], "", sum(AMOUNTS)]], 1),
        ([["Total", "", DATES[-1], "", sum(AMOUNTS)], *ROWS], 1),
        ([*ROWS, ["", "合计", DATES[-1], "", 1]], 1),
        (subtotals("{} Total"), 7),
        ([*subtotals("{} 汇总"), ["", "总计", DATES[-1], "", sum(AMOUNTS)]], 8),
        ([*subtotals("{} Total"), ["", "Total", DATES[-1], "", sum(AMOUNTS)]], 8),
    ],
)
def test_dated_totals_are_no_customers(reads, write, rows, count):
    found = reads(write(csv(rows)))
    assert (sorted(found.values["amount"]), found.set_aside) == (AMOUNTS, {"total_row": count})


@pytest.mark.parametrize("name", ["Total", "Groupe Total", "华信会计"])
def test_a_customer_whose_name_ends_like_a_total_stays(reads, write, name):
    assert reads(write(csv(changed(1, {3: name, 59: name})))).values["amount"] == AMOUNTS


def test_points_between_thousands(column):
    euros = [f"{n:,} €".replace(",", ".") for n in range(900, 1300, 7)]
    assert column("number", euros) == list(range(900, 1300, 7))
    assert column("number", ["1,035", "300", "12"]) == [1035, 300, 12]
    assert column("number", ["1.035", "2.500"]) == [1.035, 2.5]
    with pytest.raises(OpenQuestions, match="decimal='comma'"):
        column("number", ["300", "12"] * 1500 + ["1.035"])


@pytest.mark.parametrize("options", [{}, {"date_format": "DD/MM/YYYY"}])
def test_dates_that_a_spreadsheet_has_turned(reads, write, options):
    days = list(map(date.fromisoformat, DATES))
    cells = {n: f"{d:%Y-%d-%m}" if d.day <= 12 else f"{d:%d/%m/%Y}" for n, d in enumerate(days)}
    found = reads(write(csv(changed(2, cells))), **options)
    assert found.values["date"] == DATES
    assert "put back" in found.notes[0]


def test_two_honest_formats_are_not_turned(reads, write):
    cells = {n: f"{date.fromisoformat(day):%d/%m/%Y}" for n, day in enumerate(DATES[:30])}
    assert reads(write(csv(changed(2, cells)))).values["date"] == DATES


def test_an_underscore_makes_no_number(column):
    with pytest.raises(SegmentryError, match="'18_25'"):
        column("number", ["1.5"] * 2500 + ["18_25"])


def test_bands_among_numbers_are_categories(reads, write):
    sizes = ["1", "2", "3", "4"] * 10 + ["5+"] * 3
    path = write("id,size\n" + "".join(f"{n},{size}\n" for n, size in enumerate(sizes)))
    assert reads(path, "table").values["size"] == sizes


def test_a_line_cut_inside_a_character_can_be_skipped(reads, write):
    text = "date,amount,customer\n" + "2024-01-01,3,张三\n" * 9
    found = reads(write(text.encode()[:-2]), skip_bad_rows=True)
    assert (found.values["customer"], found.unreadable) == (["张三"] * 8, 1)


def test_garbled_text_is_a_question(reads, write):
    text = "客戶編號,交易日期,金額\n陳大文,2024-01-01,1\n"
    path = write(text, encoding="big5")
    (question,) = questions(reads, path)
    assert question.choices[0].keywords == {"encoding": "big5"}
    assert reads(path, encoding="big5").values["customer"] == ["陳大文"]
    damaged = (text + "A,2024-01-01,1\n" * 300).encode() + b"\xe9,2024-01-01,1\n"
    assert questions(reads, write(damaged))[0].code == "garbled_text"


@pytest.mark.parametrize("word", ["😀", "é", "ß→☃", "™", "Ã©", "中", "\ue000", "£", "\u200b!"])
def test_valid_utf8_is_never_misread(reads, write, word):
    assert reads(write(csv(changed(1, {50: f"a{word}"})))).values["customer"][50] == f"a{word}"


def test_all_questions_come_at_once_and_their_answers_are_remembered(reads, write):
    lines = "customer;date;amount\nA;01/02/2024;1.234\nB;03/04/2024;2.500\n"
    path = write(lines + "C;03/04/2024;free\nD;1\n")
    asked = questions(reads, path)
    codes = ["ambiguous_day_or_month", "ambiguous_decimal_mark", "broken_line"]
    assert [question.code for question in asked] == codes
    options = merged({}, *(question.choices[-1].keywords for question in asked))
    expected = {
        "customer": ["A", "B"],
        "date": ["2024-01-02", "2024-03-04"],
        "amount": [1234, 2500],
    }
    assert reads(path, **options).values == expected
    answers = ReadOptions(**options).remembered
    assert reads(write(lines), answers=answers).values == expected
    plain = reads(write("customer,date,amount\nA,31/01/2024,1.5\n"), answers=answers).values
    assert (plain["date"], plain["amount"]) == (["2024-01-31"], [1.5])


@pytest.mark.parametrize(
    "name",
    [
        *("inch_open_close.csv", "ditto.csv", "total_with_date.csv", "subtotals.csv"),
        *("excel_swapped.csv", "folder_zip", "sheet_no_header.xlsx", "spill.xlsx"),
    ],
)
def test_exports_of_the_same_orders(reads, data, name):
    def rows(path):
        values = reads(path).values
        return sorted(zip(values["customer"], values["date"], values["amount"], strict=True))

    assert rows(data / "exports" / name) == rows(data / "exports" / "base.csv")


@pytest.mark.parametrize(
    "form",
    [
        *("%a %b %d 09:05:07 CST %Y", "%Y/%m/%d 星期三", "'%Y-%m-%d", "`%Y-%m-%d 09:05:07"),
        *("%Y_%m_%d", "%d/%m/%Y - 09:05", "%Y년 %m월 %d일", "%d %b '%y", "%d-%m月-%y"),
    ],
)
def test_more_ways_to_write_a_date(column, form):
    assert column("date", [date.fromisoformat(day).strftime(form) for day in DATES]) == DATES


def test_turned_dates_as_serial_numbers(column):
    cells = [
        str((date(d.year, d.day, d.month) - date(1899, 12, 30)).days)
        if d.day <= 12
        else f"{d:%d/%m/%Y}"
        for d in map(date.fromisoformat, DATES)
    ]
    assert column("date", cells) == DATES


@pytest.mark.parametrize(
    "cell", ["Rs.1,500", "Rs. 1500.00", "Rp1.500", "1.500 ₫", "₱1,500.00", "`1500.00", "CN¥1500"]
)
def test_more_ways_to_write_an_amount(column, cell):
    assert column("number", [cell]) == [1500]


@pytest.mark.parametrize(
    "text",
    [
        csv(ROWS) + "-" * 40 + "\n共60笔记录\n已收入:0笔,0.00元\n导出时间:[2024-01-02]\n",
        csv(ROWS) + '\n\n"Orders"\n"Copyright (c) 2023 A, inc."\n"Confidential"\n',
        csv(ROWS) + "总交易单数,总金额\n`60,`100.00\n",
        csv([["订单", "客户", "日期", "商品", "金额"], *ROWS]),
        "".join(f'"{line}"\n' for line in csv(ROWS).splitlines()),
        csv(ROWS).replace(",", "^"),
        csv(ROWS).replace(",", "\x01"),
    ],
    ids=["Alipay", "Salesforce", "WeChat Pay", "two headers", "wrapped lines", "carets", "Hive"],
)
def test_more_layouts(reads, write, text):
    assert reads(write(text)).values["amount"] == AMOUNTS


def test_a_record_that_is_cut_short_is_no_footer(reads, write):
    (question,) = questions(reads, write(csv(ROWS) + "\nS9,2024-01-01\n"))
    assert question.code == "broken_line"


def test_merged_cells_cover_their_rows_and_an_amount_counts_once(reads, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], ["customer id", "date", "item", "amount"], [7, "2024-01-01", "a", 5]]:
        book.active.append([None, *row])
    for row in [[None, None, "b", None], [8, "2024-02-01", "c", 2], [None, None, "d", 3]]:
        book.active.append([None, *row])
    for cells in ("B3:B4", "C3:C4", "E3:E4", "B5:B6", "C5:C6", "B1:E1"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "b.xlsx")
    assert reads(tmp_path / "b.xlsx").values == {
        "customer": ["7", "7", "8", "8"],
        "date": ["2024-01-01"] * 2 + ["2024-02-01"] * 2,
        "amount": [5, None, 2, 3],
    }


@pytest.mark.parametrize("label", ["", "All shops"])
def test_a_last_row_of_sums_is_no_customer(reads, write, label):
    rows = [[f"c{n}", n * n, n % 4, int(n == 3)] for n in range(20)]
    header, sums = ["id", "spend", "visits", "complaints"], [label, 2470, 30, 1]
    found = reads(write(csv([*rows, sums], header)), "table")
    assert (len(found.values["spend"]), found.set_aside) == (20, {"total_row": 1})
    assert reads(write(csv([*rows, ["c", 40, 2, 1]], header)), "table").set_aside == {}


def test_lines_keep_their_numbers_across_a_large_file(reads, write):
    plain, quoted = "S1,7,2024-01-01,5% off,1\n", 'S1,7,2024-01-01,"a, b",1\n'
    broken = 'S1,7,2024-01-01,"a\nb",1\n'
    text = csv([]) + plain * 30_000 + quoted * 30_000 + broken * 15_000 + plain * 30_000
    path = write(text + "S1,7,2024-01-01,x,free\n" + plain * 30_000)
    (question,) = questions(reads, path)
    assert question.evidence["place"].startswith("line 120002 of")
    assert len(reads(path, skip_bad_rows=True).values["amount"]) == 135_000


def test_an_id_typed_in_wide_digits_is_the_same_customer(column):
    assert column("id", ["１００１", "1001"]) == ["1001", "1001"]


def test_columns_that_wait_for_one_answer_ask_once(reads, write):
    assert len(questions(reads, write("id;a;b\nA;1.234;2.500\nB;7;8\n"), "table")) == 1


def test_a_model_remembers_how_to_read(write):
    def export(name, months):
        days = [(n, 1 + n % 12, months[n % len(months)]) for n in range(300)]
        lines = [f"客戶{n % 41};{d:02}/{m:02}/2024;{1 + n % 9}.{100 + n}\n" for n, d, m in days]
        return write("customer;date;amount\n" + "".join(lines), name, "big5")

    options = {"encoding": "big5", "decimal": "comma", "date_format": "DD/MM/YYYY"}
    model = segmentry.fit("rfm", export("a.csv", [1, 2, 3, 4, 5]), k=2, **options).model
    later = export("b.csv", [2, 3, 4, 5, 6])
    found = segmentry.score(model, later).customers
    assert found.equals(segmentry.score(model, later, **options).customers)
    assert found.customer[0].startswith("客戶")
    assert found.monetary.min() > 1000
