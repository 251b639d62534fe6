"""Functions of expressions, against Python's own string methods and a calendar."""

import random
import string

import duckdb
import pandas as pd
import pytest

import segmentry
from segmentry.sql.dialect import DUCKDB, Typed
from segmentry.sql.expressions import Scope


@pytest.mark.parametrize(
    ("function", "oracle"), [("starts_with", str.startswith), ("contains", str.__contains__)]
)
def test_list_entries_are_plain_text(function, oracle):
    rng = random.Random(0)
    letters = string.punctuation + "aB 京"
    texts = ["".join(rng.choices(letters, k=3)) for _ in range(300)]
    for _ in range(20):
        entries = ["".join(rng.choices(letters, k=rng.randint(1, 2))) for _ in range(4)]
        scope = Scope(DUCKDB, {"x": Typed("x", "text")}, {"entries": entries})
        sql = f"SELECT {scope.condition(f'{function}(x, entries)')} FROM unnest(?) t(x)"
        assert duckdb.execute(sql, [texts]).fetchall() == [
            (any(oracle(text.lower(), entry.lower()) for entry in entries),) for text in texts
        ]


def test_a_holiday_can_be_grouped_by():
    days = ["2024-10-01", "2024-10-15"]  # National Day, and an ordinary Tuesday
    orders = pd.DataFrame(
        {"customer": range(20), "date": days[:1] * 12 + days[1:] * 8, "amount": range(1, 21)}
    )
    settings = {
        "derive.day": "'off' if holiday(date, 'CN') else 'work'",
        "mix": "day",
        "sections": ["mix"],
    }
    levels = segmentry.fit("rfm", orders, k=2, settings=settings).summary["mix"]["levels"]
    assert {day: sum(sizes.values()) for day, sizes in levels.items()} == {"off": 12, "work": 8}
