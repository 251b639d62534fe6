"""What keeps a table of many columns quick must leave its results as they were."""

import numpy as np
import pandas as pd
import pytest

import segmentry
from segmentry.engines.duckdb import DuckDB

ROWS = 2_500


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 10, (ROWS, 2)).round(2), columns=["x", "y"])
    return table.assign(customer=[f"C{i:04}" for i in range(ROWS)])


@pytest.fixture(scope="module")
def model(numbers):
    return segmentry.fit("table", numbers, k=2).model


@pytest.mark.parametrize(
    ("cell", "value"), [("$1,250.50", 1250.5), ("12%", 0.12), ("\xa0N/A", np.nan), ("NA", np.nan)]
)
def test_scoring_reads_a_late_cell_that_is_no_plain_number(numbers, model, cell, value, tmp_path):
    table = numbers.astype({"x": object})
    table.loc[ROWS - 9, "x"] = cell
    table.to_csv(path := tmp_path / "later.csv", index=False)
    expected = numbers["x"].mask(numbers.index == ROWS - 9, value)
    np.testing.assert_allclose(segmentry.score(model, path).customers["x"], expected)


def test_the_levels_of_all_text_columns_are_counted_in_one_query(numbers, monkeypatch):
    rng = np.random.default_rng(1)
    texts = {f"text{i}": rng.choice(["red", "Red", "blue", None], ROWS) for i in range(6)}
    table, queries, rows = numbers.assign(**texts), [], DuckDB.rows
    monkeypatch.setattr(DuckDB, "rows", lambda self, sql: queries.append(sql) or rows(self, sql))
    result = segmentry.fit("table", table, k=3)
    assert sum("__spelling" in sql for sql in queries) == 1
    for segment in result.summary["segments"]:
        members = table[result.customers["segment"] == segment["id"]]
        for name in texts:
            counts = members[name].str.lower().value_counts()
            expected = {"Red": counts.get("red", 0), "blue": counts.get("blue", 0)}
            assert segment["categories"][name] == expected
