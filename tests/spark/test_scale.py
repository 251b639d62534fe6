"""What changes once customers are many: the hold-out leaves the cluster, and jobs stay as few."""

from functools import partial
from unittest.mock import patch

import pandas as pd
import pytest
from pyarrow import parquet
from spark.parity import assert_same

import segmentry
from segmentry.features import holdout, periods, store
from segmentry.simulate import batches

pytestmark = pytest.mark.spark_matrix


@pytest.fixture(autouse=True)
def _few_count_as_many(monkeypatch):
    for module in (holdout, periods):
        monkeypatch.setattr(module, "MANY_CUSTOMERS", 100)
    for module in (store, periods):
        monkeypatch.setattr(module, "REFIT_CUSTOMERS", 90)


@pytest.mark.parametrize("study", ["rfm", "air-passengers"])
def test_a_fetched_hold_out_gives_the_same_answer(spark, records, study):
    with segmentry.Workspace(study, records(study), k=3, engine="spark") as workspace:
        segments = workspace.describe(workspace.cluster())
        found = workspace.result(segments, workspace.evaluate(segments))
        engines = {held.engine.name for _, held in workspace.store.holdouts(segments.study)}
    assert engines == {"duckdb"}
    assert_same(found, segmentry.fit(study, records(study), k=3))


def test_a_fetched_hold_out_keeps_exclusions_copies_and_a_mix(spark, records, tmp_path):
    ids = pd.read_csv(records("rfm"), dtype=str)[["customer"]].dropna().head(200)
    ids.to_csv(left_out := tmp_path / "left_out.csv", index=False)
    settings = {"deduplicate": True, "mix_by": "channel"}
    run = partial(segmentry.fit, "rfm", records("rfm"), k=3, exclude=left_out, settings=settings)
    assert_same(run(engine="spark"), run())


def test_ten_times_the_customers_take_no_more_jobs(spark, tmp_path, monkeypatch):
    """Apart from the passes over the points, each one job, whose number depends on the shape."""
    from segmentry.engines.spark.points import SparkPoints

    launched = spark.sparkContext._jsc.sc().dagScheduler().numTotalJobs
    for module in (store, periods):
        monkeypatch.setattr(module, "REFIT_CUSTOMERS", 1_000)  # enough to learn a forecast

    def jobs(rows):
        path, out = tmp_path / f"{rows}.parquet", (tmp_path / f"out{rows}").as_uri()
        parquet.write_table(next(iter(batches("rfm", rows))).records, path)
        before, settings = launched(), {"collect_limit": 0}
        with patch.object(SparkPoints, "map", autospec=True, side_effect=SparkPoints.map) as passes:
            result = segmentry.fit("rfm", path.as_uri(), k=4, customers_to=out, settings=settings)
        assert result.model.forecast
        return launched() - before - passes.call_count

    assert jobs(80_000) <= jobs(8_000) <= 70
