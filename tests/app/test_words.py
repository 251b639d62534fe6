"""The app's own words: controls in place of options, and labels in place of column names."""

import pytest

import segmentry
from segmentry.app.columns import Columns
from segmentry.app.controls import with_controls
from segmentry.language import speaking


@pytest.mark.parametrize(
    ("language", "sentence", "shown"),
    [
        ("en", "Try --set max_k=12.", "Try max_k=12 in “Other settings”."),
        ("en", "Name one with -c date=COLUMN.", "Name one with “Date” under “Columns”."),
        ("en", "Or pass --panel FILE.", "Or use the “Weights” screen."),
        ("en", "With --table NAME or --query SQL.", "With “Table” or “Query”."),
        ("en", "The id '--where' or A-c, 5 -k2 --odd", "The id '--where' or A-c, 5 -k2 --odd"),
        ("zh", "请用 -c customer=列名 指定。", "请用“字段对应”中的“客户”指定。"),
    ],
)
def test_a_sentence_names_the_control(language, sentence, shown):
    with speaking(language):
        assert with_controls(sentence) == shown


def test_a_condition_may_use_the_labels_and_figures_that_are_shown(orders):
    run = segmentry.fit("rfm", orders, k=3)
    columns, names = Columns(run.model), [*run.customers.columns, "unit price"]
    for typed, meant in {
        "net spend > 1,000.5 and Chance to buy<30%": "monetary > 1000.5 and buy_chance<0.3",
        "Days since last purchase < Purchases": "recency < frequency",
        "segment_name = 'Net spend 或' or unit price > 2": (
            "segment_name = 'Net spend 或' or `unit price` > 2"
        ),
        "Net spend > 30% and segment in (1,234)": "monetary > 30% and segment in (1,234)",
    }.items():
        assert columns.condition(typed, names) == meant
    with speaking("zh"):
        typed = f"{columns.example}且{columns.label('frequency')}≥3"
        assert columns.condition(typed, names) == "monetary > 100 and frequency≥3"
