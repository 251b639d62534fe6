"""What an export means is the same on both engines."""

import pandas as pd
import pytest
from purchases import ANSWERS, awkward, measured

import segmentry

pytestmark = pytest.mark.spark_matrix


def test_overlapping_files_with_every_trouble(spark, tmp_path):
    records = awkward(0)
    records[records.date < "2024-09"].to_csv(tmp_path / "a.csv", index=False)
    records[records.date >= "2024-06"].to_csv(tmp_path / "b.csv", index=False)
    embedded = measured(tmp_path, answers=ANSWERS)
    for data in (tmp_path, tmp_path.as_uri()):
        found = measured(data, answers=ANSWERS, engine="spark")
        assert (found.rfm, found.meaning) == (embedded.rfm, embedded.meaning)
        assert found.reconciliation == embedded.reconciliation


def test_overlapping_parquet_files_in_a_remote_folder_count_once(spark, tmp_path):
    records = awkward(0)
    for folder, part in [("a", records.date < "2024-09"), ("b", records.date >= "2024-06")]:
        (tmp_path / folder).mkdir()
        records[part].to_parquet(tmp_path / folder / "orders.parquet", index=False)
    found = measured(tmp_path.as_uri(), answers=ANSWERS, engine="spark")
    assert found.rfm == measured(records, answers=ANSWERS).rfm


def test_rows_that_repeat_across_the_parts_of_one_spark_job_all_count(spark, tmp_path):
    twice = pd.concat([awkward(0)] * 2)
    writer = spark.createDataFrame(twice).coalesce(1).write
    writer.option("maxRecordsPerFile", len(twice) // 2).parquet(url := (tmp_path / "in").as_uri())
    assert len(list(tmp_path.rglob("*.parquet"))) == 2
    found = measured(url, answers=ANSWERS, engine="spark")
    assert found.rfm == measured(twice, answers=ANSWERS).rfm


def test_the_exported_query_agrees_with_score(spark):
    model = segmentry.fit("rfm", awkward(0), k=3, answers=ANSWERS).model
    records = awkward(1, cancelled="VOIDED", guest="walk-in")
    spark.createDataFrame(records).createOrReplaceTempView("records")
    found = spark.sql(segmentry.to_sql(model, "spark")).select("customer", "segment").collect()
    scored = segmentry.score(model, records).customers
    assert dict(found) == dict(zip(scored.customer, scored.segment, strict=True))
