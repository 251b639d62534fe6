import pandas as pd
import pytest

import segmentry
from segmentry.simulate import batches


@pytest.mark.parametrize(
    ("study", "rows", "window"), [("rail-passengers", 3_000, 300), ("air-passengers", 30_000, 365)]
)
def test_a_history_in_parts_is_the_whole_one_in_order(study, rows, window, monkeypatch):
    records = next(batches(study, rows)).records
    settings = {"window": window, "backtest": False, "forecast": False}
    model = segmentry.fit(study, records, k=3, settings=settings).model
    whole = segmentry.track(model, records)
    monkeypatch.setattr("segmentry.segments.history_parts.ROWS_AT_ONCE", 10)
    monkeypatch.setattr("segmentry.segments.history_parts.MOST_PARTS", 3)
    parts = segmentry.track(model, records)
    pd.testing.assert_frame_equal(parts.history, whole.history)
    assert parts.summary["tracking"] == whole.summary["tracking"]
    order = [*model.study.keys, "as_of"]
    assert parts.history.equals(parts.history.sort_values(order, ignore_index=True))
