"""What the Spark tests share."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentry.simulate import write_records

ROWS = 8_000


def dirty_records(study, path):
    """Besides the simulation's own dirt: padded and blank cells, and rows in no order."""
    write_records(study, path, ROWS)
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    rng = np.random.default_rng(0)
    for column in rows:
        padded = rng.random(len(rows)) < 0.02
        rows.loc[padded, column] = " " + rows.loc[padded, column] + "  "
        rows.loc[rng.random(len(rows)) < 0.003, column] = ""
    rows.sample(frac=1, random_state=0).to_csv(path, index=False)
    return path


def assert_same(found, expected):
    """Every customer's row, the model's centres and every figure, to the last bit."""
    assert (found.summary["engine"], expected.summary["engine"]) == ("spark", "duckdb")
    pd.testing.assert_frame_equal(found.customers, expected.customers, check_exact=True)
    assert found.model.centres == expected.model.centres
    assert {**found.summary, "engine": "duckdb"} == expected.summary


@contextmanager
def configured(spark, partitions=2, ansi=True, zone="Asia/Shanghai"):
    settings = {
        "spark.sql.shuffle.partitions": partitions,
        "spark.sql.adaptive.coalescePartitions.enabled": False,
        "spark.sql.ansi.enabled": ansi,
        "spark.sql.session.timeZone": zone,
    }
    before = {key: spark.conf.get(key) for key in settings}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)


@contextmanager
def untouched(spark):
    """The session's settings and tables are the same afterwards."""

    def state():
        return spark.conf.getAll, spark.sql("SHOW TABLES").collect()

    before = state()
    yield
    assert state() == before


def put(session, columns):
    """A table on Spark from a few rows, by the way that local records take."""
    name = session.local.fresh_name()
    session.local.connection.from_arrow(pa.table(columns)).create(name)
    return session.engine.adopt(name)
