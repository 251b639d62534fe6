import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import segmentry
from segmentry.simulate import batches
from segmentry.simulate.rail_passengers import HABITS, KINDS

# 2024-10-01 and 2024-02-10 are public holidays; Sunday 2024-09-29 was a working day.
TICKETS = """\
旅客编号,乘车日期,车次,订单号,购票人,出发站,到达站,席别,是否购买保险,是否打印发票
a,2024-10-01,G1,o1,a,北京南,蚌埠南,一等座,是,是
b,2024-10-01,G1,o1,a,北京南,蚌埠南,二等座,否,
a,2024-09-29,k5,o2,a,阜阳,赣州,硬座,否,是
a,2024-03-05,d7,o3,a,阜阳,汉口,,否,是
c,2024-02-10,Z9,o4,a,信阳,达州,软卧,是,否
d,2024-10-01,G1,o5,d,Beijing South,Bengbu,Business class,否,否
e,2024-03-05,C2,,,天津,北京南,二等座,否,否
f,2024-03-05,C2,,,天津,北京南,二等座,否,否
"""


@pytest.fixture
def tickets(tmp_path):
    (tmp_path / "tickets.csv").write_text(TICKETS, "utf-8")
    return tmp_path / "tickets.csv"


def rows(result):
    return result.customers.set_index("customer").sort_index()


def test_features_and_graph_by_hand(tickets):
    result = segmentry.fit("rail-passengers", tickets, k=2)
    found = rows(result)
    expected = {
        "trips": [3, 1, 1, 1, 1, 1],
        "companions": [1 / 3, 1, 0, 0, 0, 0],
        "high_speed": [2 / 3, 1, 0, 1, 1, 1],
        "major_city": [2 / 3, 1, 0, 1, 1, 1],
        "insurance": [1 / 3, 0, 1, 0, 0, 0],
        "invoice": [1, 0, 0, 0, 0, 0],
        "holiday": [1 / 3, 1, 1, 1, 0, 0],
        "premium": [1 / 2, 0, 1, 1, 0, 0],
    }
    for name, values in expected.items():
        assert found[name].tolist() == pytest.approx(values), name
    # a bought for b and rode with b (2), and bought for c (1). Alpha is 1/2 for a, else 3/4.
    pull = np.array([[0, 2 / 3 / 2, 1 / 3 / 2], [3 / 4, 0, 0], [3 / 4, 0, 0]])
    limit = np.linalg.solve(np.eye(3) - pull, np.array([1 / 2, 1 / 4, 1 / 4]) * [1 / 3, 0, 1])
    assert found.insurance_smoothed.tolist() == pytest.approx([*limit, 0, 0, 0], abs=0.004)
    assert (result.summary["graph"]["linked"], result.summary["graph"]["edges"]) == (3, 2)


def test_three_columns_are_enough(tickets):
    frame = pd.read_csv(tickets).iloc[:, :3]
    result = segmentry.fit("rail-passengers", frame, k=2)
    assert list(result.model.space.weights) == ["trips", "high_speed", "holiday"]
    assert "graph" not in result.summary
    assert any("who is linked to whom" in note for note in result.summary["notes"])


def test_an_agency_and_a_huge_order_link_nobody():
    count = 100_000
    records = pd.DataFrame({"customer": [f"p{i}" for i in range(count)], "date": "2024-03-05"})
    records = records.assign(train="G1", order="tour", buyer="p0", invoice=np.arange(count) % 2)
    family = {"customer": ["p1", "p2"], "date": "2024-05-01", "train": "K1", "order": "own"}
    records = pd.concat([records, pd.DataFrame(family).assign(buyer="p1", invoice=0)])
    graph = segmentry.fit("rail-passengers", records, k=2).summary["graph"]
    assert (graph["hubs"], graph["edges"], graph["linked"]) == (1, 1, 2)


@pytest.fixture(scope="module", params=[(24_000, 11), (40_000, 12)])
def simulated(request):
    (batch,) = batches("rail-passengers", *request.param)
    assert len(batch.records) == request.param[0]
    return batch, segmentry.fit("rail-passengers", batch.records)


def test_planted_kinds_are_recovered_and_the_graph_mends_thin_histories(simulated):
    batch, result = simulated
    planted = batch.planted.to_pandas().set_index("customer").planted.sort_index()
    assert adjusted_rand_score(planted, rows(result).segment) > 0.7
    thin = rows(result).query("trips <= 3")
    habits = np.array([KINDS[kind][-1] for kind in planted[thin.index]])
    own, smoothed = (
        np.sqrt(np.nanmean((thin[[habit + suffix for habit in HABITS]].to_numpy() - habits) ** 2))
        for suffix in ("", "_smoothed")
    )
    assert smoothed < 0.9 * own
    assert result.summary["graph"]["helped"]
    usual = rows(result).segment_name.groupby(planted).agg(lambda names: names.mode()[0])
    assert usual["premium business"] == "Premium business travellers"
    assert usual["business"] == "Business travellers"
    assert usual["balanced"] == "Balanced travellers"
    assert usual["homeward"].startswith("Holiday travellers")


def test_scoring_propagates_alike(simulated):
    batch, result = simulated
    scored = segmentry.score(result.model, batch.records)
    pd.testing.assert_frame_equal(rows(result), rows(scored), check_exact=True)


def test_mix_counts_each_passenger_once_a_train(simulated):
    batch, result = simulated
    riders = batch.records.to_pandas()[["customer", "train"]].drop_duplicates()
    expected = riders.merge(result.customers).groupby("train").segment.value_counts()
    levels = result.summary["mix"]["levels"]
    assert len(levels) > 25
    for train, counts in levels.items():
        assert {int(i): n for i, n in counts.items()} == expected[train].to_dict()


def test_mix_pools_small_trains_and_never_lists_ids(tickets):
    mix = segmentry.fit("rail-passengers", tickets, k=2).summary["mix"]
    assert (mix["levels"], sum(mix["pooled"].values())) == ({}, 6)
    with pytest.raises(segmentry.SegmentryError, match="holds ids"):
        segmentry.fit("rail-passengers", tickets, k=2, settings={"mix": "buyer"})


def test_the_demo_has_30_000_passengers():
    (batch,) = batches("rail-passengers")
    assert batch.records["customer"].to_pandas().nunique() == 30_000


def test_tracking_records_that_leave_nobody_says_so():
    records = next(batches("rail-passengers", 2_000)).records.to_pandas()
    settings = {"window": 200, "backtest": False}
    model = segmentry.fit(
        "rail-passengers", records, where="seat != 'roof'", settings=settings
    ).model
    with pytest.raises(segmentry.SegmentryError, match="No customers are left"):
        segmentry.track(model, records.assign(seat="roof"))
