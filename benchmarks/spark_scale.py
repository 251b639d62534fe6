"""A whole fit of many customers on two executors of 1 GB, and of four times as many.

    python benchmarks/spark_scale.py [--customers 4000000]

The executors make a table of simulated customers with four features in six overlapping groups.
The time runs from there to every customer's segment in Parquet, after a warm-up on a small table.
An executor that dies is replaced, so the lost ones are counted by their process ids.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from timing import best_time

import segmentry
from segmentry.engines.spark.starting import spark_session

GROUPS = 6
CENTRES = np.random.default_rng(0).normal(scale=3, size=(4, GROUPS))
PARTITION_CUSTOMERS = 1_000_000


def executors(spark):
    """The process ids of both, once each has taken a task."""
    query = "SELECT DISTINCT reflect('java.lang.ProcessHandle', 'current') FROM range(0, 8, 1, 8)"
    while len(found := {row[0] for row in spark.sql(query).collect()}) < 2:
        pass
    return found


def fit(spark, customers, folder):
    features = [
        f"array({', '.join(f'{centre}e0' for centre in own)})[id % {GROUPS}]"
        f" + randn({1000 * i}) AS x{i}"
        for i, own in enumerate(CENTRES)
    ]
    ids = spark.range(customers, numPartitions=max(customers // PARTITION_CUSTOMERS, 2))
    segmentry.fit(
        "table",
        ids.selectExpr("id AS customer", *features),
        k=GROUPS,
        customers_to=(folder / str(customers)).as_uri(),
        settings={"collect_limit": 0},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=4_000_000)
    base, seconds = parser.parse_args().customers, []
    with (
        tempfile.TemporaryDirectory() as name,
        spark_session("local-cluster[2,1,1024]", None, None, folder := Path(name)) as spark,
    ):
        fit(spark, base // 30, folder)
        for size in (base, 4 * base):
            before = executors(spark)
            seconds.append(best_time(lambda size=size: fit(spark, size, folder), 1)[0])
            lost = len(before - executors(spark))
            print(f"{size:,} customers: {seconds[-1]:.0f} s, {lost} executors lost", flush=True)
    print(f"Four times the customers take {seconds[1] / seconds[0]:.2f} times as long.")


if __name__ == "__main__":
    main()
