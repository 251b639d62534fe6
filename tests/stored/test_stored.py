"""Runs and campaigns that released versions wrote. `make.py` adds a format; never remake one."""

import json
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from browsing import User, started

import segmentry
from segmentry.study import BUILT_IN

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
RUNS = [path.parent for folder in FORMATS for path in sorted(folder.glob("*/model.json"))]
each_run = pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)


def customers_of(run):
    return pd.read_parquet(run / "customers.parquet")


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def unpinned(stored):
    """Scoring pins no labels, so it repeats the fit only for the other customers."""
    return ~stored["pinned"] if "pinned" in stored else slice(None)


@each_format
def test_every_study_is_stored(folder):
    for study in BUILT_IN:
        version = read_json(folder / study / "model.json")["format_version"]
        assert folder.name == f"format-{version}"


@each_run
def test_a_stored_model_scores_as_it_did(run):
    stored = customers_of(run)
    scored = segmentry.score(run, run / "records.parquet").customers
    free, shared = unpinned(stored), stored.columns.difference(["pinned", "doubtful"])
    pd.testing.assert_frame_equal(scored.loc[free, shared], stored.loc[free, shared])


@each_run
def test_its_query_gives_the_stored_segments(run):
    model, stored = segmentry.load_model(run), customers_of(run)
    raw, keys = pd.read_parquet(run / "records.parquet"), model.study.keys
    connection = duckdb.connect()
    connection.register(
        "records", raw.rename(columns={c.header: n for n, c in model.columns.items()})
    )
    connection.register("customers", stored)
    found = connection.sql(segmentry.to_sql(model)).df().sort_values(keys, ignore_index=True)
    free, columns = unpinned(stored), [*keys, "segment", "segment_name"]
    assert found.loc[free, columns].values.tolist() == stored.loc[free, columns].values.tolist()


@each_run
def test_a_stored_run_is_explained_and_refitted(run):
    model, stored = segmentry.load_model(run), customers_of(run)
    found = segmentry.explain(run, stored["customer"][0])[0]
    assert found.segment.name == stored["segment_name"][0]
    settings = {"backtest": False, "sections": []}
    records = run / "records.parquet"
    refit = segmentry.fit(model.study.name, records, previous=run, settings=settings)
    assert refit.model.names == model.names
    assert refit.summary["changes"]["causes"]["stayed"] == len(stored)


@each_run
def test_a_stored_run_is_edited(run):
    stored, summary = customers_of(run), read_json(run / "summary.json")
    edited = segmentry.edit(run, action={1: "Ring them."})
    pd.testing.assert_frame_equal(edited.customers[stored.columns], stored)
    kept = ["rows", "money"]
    if (run / "measurements.zip").exists():
        kept += ["verdict", "backtest", "forecast"]
    assert {key: edited.summary.get(key) for key in kept} == {key: summary.get(key) for key in kept}


@each_format
def test_words_typed_into_a_stored_model_are_used_everywhere(folder, tmp_path):
    run = shutil.copytree(folder / "rfm", tmp_path / "run")
    words = {"name": "贵宾 O'Neil {x}", "action": "Call {them} <b>now</b>."}
    model = read_json(run / "model.json")
    model["segments"][0].update(words)
    (run / "model.json").write_text(json.dumps(model, ensure_ascii=False), "utf-8-sig")
    stored, records = customers_of(run), run / "records.parquet"
    members = stored.loc[stored["segment"] == 1, "customer"].tolist()
    for result in (
        segmentry.score(run, records),
        segmentry.fit("rfm", records, previous=run),
        segmentry.edit(run, merge=[2, 3]),
    ):
        assert words.items() <= result.summary["segments"][0].items()
        named = result.customers["segment_name"] == words["name"]
        assert result.customers.loc[named, "customer"].tolist() == members
    orders = pd.read_parquet(records).astype({"date": "datetime64[s]"})
    later = orders.assign(date=orders["date"] + pd.Timedelta(days=90))
    history = segmentry.track(run, pd.concat([orders, later]), every="month").history
    assert set(history.loc[history["segment"] == 1, "segment_name"]) == {words["name"]}
    assert segmentry.explain(run, members[0])[0].segment.name == words["name"]
    drawn = segmentry.campaign(run, name="Spring", segment=words["name"])
    assert sorted(drawn.assignment["customer"]) == members


@each_format
def test_the_app_opens_a_stored_run(folder, browser, tmp_path):
    run = shutil.copytree(folder / "rfm", tmp_path / "stored")
    with started(tmp_path) as app:
        user = User(browser.new_context(), app)
        user.press("stored")
        user.evaluated()
        assert user.segments == list(segmentry.load_model(run).names.values())
        assert user.faults == []


def test_a_stored_campaign_is_drawn_and_measured_as_it_was():
    for folder in FORMATS[1:]:  # the first format had no campaigns
        record = read_json(folder / "campaign/campaign.json")
        arms = [arm for arm in record["arms"] if arm != "control"]
        drawn = segmentry.campaign(
            folder / "edited", name=record["name"], holdout=record["holdout"], arms=arms
        )
        assignment = pd.read_csv(folder / "campaign/assignment.csv")
        assert drawn.assignment.values.tolist() == assignment.values.tolist()

        summary = read_json(folder / "lift/summary.json")
        records, period = folder / "lift/records.parquet", (summary["from"], summary["to"])
        lifts = segmentry.lift(folder / "campaign", records, *period).summary["lifts"]
        assert lifts == [pytest.approx(lift) for lift in summary["lifts"]]
