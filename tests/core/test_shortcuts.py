"""The shortcuts for many records give the customers that the plain query gives."""

import numpy as np
import pandas as pd
import pytest

from segmentry import Workspace
from segmentry.features import shortcuts
from segmentry.simulate import write_records


@pytest.fixture
def always(monkeypatch):
    monkeypatch.setattr(shortcuts, "MANY_RECORDS", 1)
    monkeypatch.setattr(shortcuts, "_PROBED_RECORDS", 1_000)
    monkeypatch.setattr(shortcuts, "_FIRST_ROWS", 10)
    monkeypatch.setattr(shortcuts, "_HASHES_AT_ONCE", 700)


def measured(study, data):
    with Workspace(study, data) as workspace:
        customers, store = workspace.features(), workspace.store
        columns = store.engine.columns(f"SELECT * FROM {customers.activity} ORDER BY ALL")
        return customers, pd.DataFrame(columns), store.ledger.scope


def test_screening_changes_no_customer_and_no_total(tmp_path, request):
    write_records("air-passengers", tmp_path / "bookings.csv", 30_000)
    plain, expected, _ = measured("air-passengers", tmp_path / "bookings.csv")
    request.getfixturevalue("always")
    screened, found, _ = measured("air-passengers", tmp_path / "bookings.csv")
    assert plain.seen and not screened.seen
    assert screened.reconciliation == plain.reconciliation
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("last_order", ["A1999", "A4", None])
def test_orders_are_counted_once_wherever_one_repeats(always, last_order):
    random = np.random.default_rng(0)
    orders = pd.DataFrame(
        {
            "order": [*(f"A{i}" for i in range(1999)), last_order],
            "customer": [f"C{i % 105}" for i in range(2000)],
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(2000) % 300, "D"),
            "amount": random.integers(1, 500, 2000),
        }
    )
    _, found, scope = measured("rfm", orders)
    assert scope.columns["order"].is_unique == (last_order == "A1999")
    expected = orders.fillna("none").groupby("customer")["order"].nunique()
    assert found.set_index("customer")["frequency"].to_dict() == expected.to_dict()
