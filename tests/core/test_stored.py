"""Run folders that released versions wrote, from simulated records. Never regenerate them."""

from pathlib import Path

import pandas as pd
import pytest

import segmentry
from segmentry.study import BUILT_IN

RUNS = sorted(path.parent for path in (Path(__file__).parents[1] / "stored").glob("*/*/model.json"))
each_run = pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")


def test_every_study_is_stored():
    assert [run.name for run in RUNS if run.parent.name == "format-1"] == BUILT_IN


@each_run
def test_a_stored_model_scores_as_it_did(run):
    stored = pd.read_parquet(run / "customers.parquet")
    scored = segmentry.score(run, run / "records.parquet").customers
    free = ~stored["pinned"] if "pinned" in stored else slice(None)
    shared = [column for column in stored if column not in ("pinned", "doubtful")]
    pd.testing.assert_frame_equal(scored.loc[free, shared], stored.loc[free, shared])


@each_run
def test_a_stored_run_is_explained_and_refitted(run):
    model, stored = segmentry.load_model(run), pd.read_parquet(run / "customers.parquet")
    found = segmentry.explain(run, stored["customer"][0])[0]
    assert found.segment.name == stored["segment_name"][0]
    settings = {"backtest": False, "sections": []}
    refit = segmentry.fit(run.name, run / "records.parquet", previous=run, settings=settings)
    assert refit.model.names == model.names
    assert refit.summary["changes"]["causes"]["stayed"] == len(stored)
