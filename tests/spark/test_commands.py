"""Spark as the command line starts it, in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import segmentry

matrix = pytest.mark.spark_matrix


def assert_saved(folder, expected):
    summary = json.loads((folder / "summary.json").read_text("utf-8"))
    assert summary == {**expected.summary, "engine": "spark"}
    pd.testing.assert_frame_equal(
        pd.read_parquet(folder / "customers.parquet"), expected.customers, check_exact=True
    )


def test_spark_agrees_with_the_embedded_engine_and_stays_quiet(shell, tmp_path, records):
    words = ["--engine", "spark", "--set", "collect_limit=0", "--set", "backtest=false"]
    done = shell("fit", "rfm", records("rfm"), "-k", 4, "-o", "run", *words)
    assert done.returncode == 0, done.stderr
    settings = {"collect_limit": 0, "backtest": False}
    assert_saved(tmp_path / "run", segmentry.fit("rfm", records("rfm"), k=4, settings=settings))
    assert [line for line in done.stderr.splitlines() if " s] " not in line] == []
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "duckdb", "master": "yarn"}, "all need Spark, but --engine is duckdb"),
        ({"master": "yarn", "remote": "sc://127.0.0.1:1"}, "Give only one"),
        ({"engine": "hive"}, "no engine 'hive'"),
        ({"engine": "spark", "memory": "50%"}, "--memory can't be '50%'"),
    ],
)
def test_conflicting_options_are_refused(records, options, message):
    with pytest.raises(segmentry.SegmentryError, match=message):
        segmentry.fit("rfm", records("rfm"), **options)


def test_missing_pyspark_says_what_to_install(records, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("segmentry.engines.spark.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    with pytest.raises(segmentry.SegmentryError, match=r"pip install .pyspark"):
        segmentry.fit("rfm", records("rfm"), engine="spark")


@matrix
def test_a_java_error_in_our_own_session_is_one_message(shell, tmp_path):
    (tmp_path / "damaged.parquet").write_bytes(b"PAR1 and nothing more")
    done = shell("fit", "rfm", (tmp_path / "damaged.parquet").as_uri())
    assert done.returncode == 2, done.stderr
    assert "Traceback" not in done.stderr


@matrix
def test_missing_java_is_one_message(shell, tmp_path, records):
    done = shell(
        "fit", "rfm", records("rfm"), "--engine", "spark", env={"JAVA_HOME": str(tmp_path)}
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: Spark needs Java 17")


@matrix
def test_a_misspelt_master_is_one_message(shell, records):
    done = shell("fit", "rfm", records("rfm"), "--master", "local[two]")
    assert done.returncode == 2
    assert "local[two]" in done.stderr
    assert len(done.stderr.splitlines()) == 1


@matrix
def test_a_job_under_spark_submit(tmp_path, records, embedded):
    import pyspark

    (tmp_path / "job.py").write_text("from segmentry.cli import main\n\nmain()\n")
    submit = Path(pyspark.__file__).parent / "bin" / "spark-submit"
    job = ["job.py", "fit", "table", records("table"), "--engine", "spark", "-o", "run"]
    subprocess.run(
        [submit, "--master", "local[2]", *job],
        cwd=tmp_path,
        env={**os.environ, "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"},
        check=True,
    )
    assert_saved(tmp_path / "run", embedded("table"))
