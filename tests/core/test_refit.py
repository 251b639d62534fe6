import json

import pandas as pd
import pytest
from samples import groups, segments_of, simulated

import segmentry
from segmentry import SegmentryError

CENTRES = [(0, 0), (40, 0), (0, 40)]


def ids_by_group(result):
    customers = result.customers
    return customers.groupby(customers["customer"].str[:2])["segment"].agg(set).to_dict()


def test_a_refit_on_one_month_of_a_years_history_is_refused():
    days = pd.date_range("2024-01-01", "2024-12-31")
    orders = pd.DataFrame({"customer": days.day_of_year % 40, "date": days, "amount": days.day})
    model = segmentry.fit("rfm", orders, k=2, settings={"backtest": False}).model
    with pytest.raises(SegmentryError, match="span 31 days, but the model measures 366"):
        segmentry.fit("rfm", orders.tail(31), previous=model)


def test_ids_and_names_survive_a_refit_a_split_and_a_merge(tmp_path):
    table = groups(CENTRES)
    first = segmentry.fit("table", table)
    folder = first.save(tmp_path / "1")
    model = json.loads((folder / "model.json").read_text())
    model["segments"][0] |= {"name": "Mine", "action": "Call them"}
    (folder / "model.json").write_text(json.dumps(model))

    table = pd.concat([table, groups(CENTRES[:1], 5, seed=1, first=100)], ignore_index=True)
    second = segmentry.fit("table", table, previous=folder)
    assert ids_by_group(second) == ids_by_group(first)
    assert second.segments.set_index("id").loc[1, ["name", "action"]].tolist() == [
        "Mine",
        "Call them",
    ]
    assert second.summary["changes"]["causes"] == {"stayed": 180, "new": 5, "gone": 0}

    apart = table.copy()
    apart.loc[60:84, "y"] += 40
    third = segmentry.fit("table", apart, k=4, previous=second.save(tmp_path / "2"))
    (parent,) = ids_by_group(first)["g1"]
    assert ids_by_group(third) == ids_by_group(first) | {"g1": {parent, 4}}
    assert third.summary["changes"]["events"] == [{"kind": "split", "segment": 4, "other": parent}]
    assert "has split" in third.overview.findings[0]

    fourth = segmentry.fit("table", table, k=3, previous=third.save(tmp_path / "3"))
    assert fourth.summary["changes"]["events"] == [
        {"kind": "merged", "segment": 4, "other": parent}
    ]
    fifth = segmentry.fit("table", apart, k=4, previous=fourth.save(tmp_path / "4"))
    assert sorted(fifth.model.names) == [1, 2, 3, 5]


def test_newcomers_far_away_are_a_new_segment_and_take_no_old_id(tmp_path):
    first = segmentry.fit("table", groups(CENTRES))
    crowd = groups([(0, 0)] * 3 + [(70, 10)], 200, first=500)[600:]
    second = segmentry.fit(
        "table", pd.concat([groups(CENTRES), crowd]), k=4, previous=first.save(tmp_path / "1")
    )
    assert ids_by_group(second) == ids_by_group(first) | {"g3": {4}}
    assert second.summary["changes"]["events"] == [{"kind": "new", "segment": 4, "other": None}]


def test_moves_are_put_down_to_the_customer_or_the_model(tmp_path):
    orders = simulated("rfm", 8_000, seed=2)
    first = segmentry.fit("rfm", orders, k=4, as_of="2024-09-01")
    refit = segmentry.fit("rfm", orders, previous=first.save(tmp_path / "1"))
    earlier, frozen, now = map(segments_of, (first, segmentry.score(first.model, orders), refit))
    both = [(earlier[c], frozen[c], now[c]) for c in now if c in earlier]
    causes = refit.summary["changes"]["causes"]
    assert causes["customer_changed"] == sum(a != b == c for a, b, c in both) > 0
    assert causes["model_changed"] == sum(a == b != c for a, b, c in both) > 0
    assert (causes["new"], causes["gone"]) == (len(now) - len(both), len(earlier) - len(both))
    assert refit.model.space == first.model.space
    assert refit.model.history_days == first.model.history_days


def test_a_refit_cannot_change_what_the_centres_mean():
    table = groups(CENTRES)
    model = segmentry.fit("table", table, k=3).model
    with pytest.raises(SegmentryError, match="keeps the earlier run's scale"):
        segmentry.fit("table", table, previous=model, settings={"scale": "rank"})
    with pytest.raises(SegmentryError, match="of the study 'table', not 'rfm'"):
        segmentry.fit("rfm", table, previous=model)


def test_a_month_later_on_online_retail(data, tmp_path):
    path = data / "ledgers" / "online_retail.parquet"
    first = segmentry.fit("rfm", path, as_of="2011-11-10")
    refit = segmentry.fit("rfm", path, previous=first.save(tmp_path / "run")).customers
    frozen = segmentry.score(first.model, path).customers
    assert (refit["segment_name"] == frozen["segment_name"]).mean() >= 0.8


def test_a_segment_that_is_shared_out_is_not_said_to_have_merged():
    def people(middle):
        places = {"a": 0, "b": 40, "m": middle[0], "n": middle[1]}
        return pd.concat(
            groups([(x, 0)], 60 if who in "ab" else 20, seed).assign(
                customer=lambda g, who=who: who + g["customer"]
            )
            for seed, (who, x) in enumerate(places.items())
        )

    settings = {"features": "x"}
    first = segmentry.fit("table", people((20, 20)), k=3, settings=settings)
    second = segmentry.fit("table", people((0, 40)), k=2, previous=first)
    (event,) = second.summary["changes"]["events"]
    assert event["kind"] == "dispersed"
    assert sorted(event["parts"].values()) == [0.5, 0.5]


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_refit_replaces_a_name_that_has_become_false_unless_the_user_reworded_it(
    tmp_path, is_edited
):
    table = groups(CENTRES)
    first = segmentry.fit("table", table)
    folder = (segmentry.edit(first, rule={"Top": "y > 41.5"}) if is_edited else first).save(
        tmp_path / "1"
    )
    moved = table.assign(x=table["x"].where(table["x"] < 20, table["x"] - 55))
    high = first.customers.set_index("customer").loc["g1-0", "segment"]
    old = first.model.names[high]

    again = segmentry.fit("table", moved, previous=folder)
    (now,) = [segment for segment in again.summary["segments"] if segment["id"] == high]
    assert now["name"] != old and now["claim"]["holds"]
    assert any(old in note and now["name"] in note for note in again.summary["notes"])

    model = json.loads((folder / "model.json").read_text())
    next(s for s in model["segments"] if s["id"] == high)["action"] = "Call them"
    (folder / "model.json").write_text(json.dumps(model))
    kept = segmentry.fit("table", moved, previous=folder)
    assert kept.segments.set_index("id").loc[high, ["name", "action"]].tolist() == [
        old,
        "Call them",
    ]
    assert high in kept.summary["names"]["no_longer_true"]
