"""Ids, headers and labels stay text wherever they are shown."""

import csv
import json
from html.parser import HTMLParser

import duckdb
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from segmentry.cli.commands import app

SCRIPT = "</script><img src=x onerror=alert(1)>"
RICH = "<r>&</r>"  # XlsxWriter once took this for its own markup
NASTY = [
    "=1+1",
    SCRIPT,
    "a'b\"c",
    "'); DROP TABLE records; --",
    "\x1b[31m[bold]{0}%s${x}\\",
    "@SUM(A1)",
]
IDS = [
    *(f"{text}id" for text in NASTY),
    "-5",
    "+8613800000000",
    RICH,
    *(f"C{n}" for n in range(111)),
]
HEADERS = ["=cmd|x", f"{SCRIPT}{{files}}", "a'b\"c`[/x]{{7*7}}"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's [x] {y}")
    with (folder / "in'put.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [
            [id, n % 3 * 50 + n % 7, n % 3 * 9 + n % 5, NASTY[n % 6]] for n, id in enumerate(IDS)
        ]
        csv.writer(file).writerows([["customer", *HEADERS], *rows, ["=bad", "1"]])
    features = f"features={json.dumps(HEADERS)}"
    words = ["fit", "table", folder / "in'put.csv", "-k", 3, "--set", features, "--skip-bad-rows"]
    done = CliRunner().invoke(
        app, list(map(str, [*words, "-o", folder / "run"])), catch_exceptions=False
    )
    assert done.exit_code == 0, done.output
    (folder / "terminal.txt").write_text(done.output, "utf-8")
    return folder / "run"


def test_the_page_has_no_markup_from_the_data(run):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page = (run / "report.html").read_text("utf-8")
    parser.feed(page)
    assert "onerror=alert(1)" in page
    assert not [tag for tag, attributes in tags if "onerror" in attributes]
    # Plotly reads tags in its labels, once the page's JSON is unescaped.
    assert "\\u003cimg" not in page and "<img src=x" not in page


def test_the_terminal_gets_no_control_codes(run):
    assert "\x1b" not in (run.parent / "terminal.txt").read_text("utf-8")


def test_the_workbook_has_no_formulas(run):
    book = openpyxl.load_workbook(run / "segments.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {"=1+1id", RICH} <= {cell.value for cell in cells}
    assert not [cell.value for cell in cells if cell.data_type == "f" or cell.hyperlink]


def test_csv_is_inert_and_parquet_is_exact(run):
    with (run / "customers.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1id", "'@SUM(A1)id", "'=cmd|x", "'=1+1", "-5", "+8613800000000"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert "'=bad" in (run / "bad_rows.csv").read_text("utf-8-sig")
    with (run / "customers.parquet").open("rb") as file:
        assert set(pd.read_parquet(file)["customer"]) == set(IDS)


def test_exported_sql_gives_the_same_segments(run, cli):
    records = pd.read_csv(run.parent / "in'put.csv", dtype={"customer": str}).iloc[:-1]
    connection = duckdb.connect()
    connection.register("records", records)
    scored = connection.execute(cli("sql", run / "model.json").stdout).df()
    with (run / "customers.parquet").open("rb") as file:
        fitted = pd.read_parquet(file)
    assert dict(scored[["customer", "segment"]].values) == dict(
        fitted[["customer", "segment"]].values
    )
