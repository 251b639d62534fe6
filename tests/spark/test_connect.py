"""Through Spark Connect, to a server in another process."""

import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from spark.parity import assert_same, configured, untouched

import segmentry

pytestmark = pytest.mark.spark_matrix


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    import pyspark

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 2,
    }
    folder = tmp_path_factory.mktemp("connect")
    process = subprocess.Popen(
        [
            Path(pyspark.__file__).parent / "bin" / "spark-submit",
            *("--master", "local[2]"),
            *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
            *(word for key, value in settings.items() for word in ("--conf", f"{key}={value}")),
            "spark-internal",
        ],
        cwd=folder,
        env={**os.environ, "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"},
    )
    try:
        deadline = time.monotonic() + 180
        while not listens(port):
            assert process.poll() is None and time.monotonic() < deadline, "no server started"
            time.sleep(0.5)
        yield f"sc://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def listens(port):
    with closing(socket.socket()) as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_local_records_and_the_distributed_loop(server, records, monkeypatch):
    monkeypatch.setattr("segmentry.engines.spark.moving.PART_CELLS", 5_000)  # up and down in parts
    path, settings = records("rfm"), {"collect_limit": 0}
    found = segmentry.fit("rfm", path, remote=server, settings=settings)
    assert_same(found, segmentry.fit("rfm", path, settings=settings))


def test_a_frame_of_the_callers_session(server, records, embedded, tmp_path):
    from pyspark.sql.connect.session import SparkSession

    spark, study = SparkSession(server), "rail-passengers"
    frame = spark.read.csv(str(records(study)), header=True)
    with configured(spark, 7, ansi=False), untouched(spark):
        found = segmentry.fit(study, frame, customers_to=(tmp_path / "out").as_uri())
    spark.stop()
    assert_same(found, embedded(study))
    written = pd.read_parquet(tmp_path / "out").sort_values("customer", ignore_index=True)
    pd.testing.assert_frame_equal(written, found.customers)


def test_a_missing_file_is_one_message(server, tmp_path):
    with pytest.raises(segmentry.SegmentryError, match=r"^[^\n]*nothing\.csv[^\n]*$"):
        segmentry.fit("rfm", (tmp_path / "nothing.csv").as_uri(), remote=server)


def test_no_server_is_one_message_without_the_token(records):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and never listening
        address = f"sc://127.0.0.1:{ours.getsockname()[1]}/"
        with pytest.raises(segmentry.SegmentryError, match="No Spark Connect server") as error:
            segmentry.fit("rfm", records("rfm"), remote=f"{address};token=swordfish")
    assert address in str(error.value)
    assert "swordfish" not in str(error.value)
