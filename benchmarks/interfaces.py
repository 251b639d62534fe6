"""Each estimator, start and kind of input, on simulated data at two sizes.

python benchmarks/interfaces.py
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import sklearn.cluster
from timing import best_time, blobs

import segmentry
from segmentry.kmeans.starts import STARTS
from segmentry.simulate import batches


def show(title, works, repeats=2):
    times = "  ".join(f"{name} {best_time(work, repeats)[0]:.3f}" for name, work in works.items())
    print(f"{title}: {times}", flush=True)


def estimators(rows):
    values = blobs(rows, 6, 8, seed=rows)
    show(
        f"{rows:,} x 6, fit",
        {s: partial(segmentry.KMeans(8, s, random_state=0).fit, values) for s in STARTS},
    )
    ours = segmentry.KMeans(8, random_state=0).fit(values)
    peer = sklearn.cluster.KMeans(8, random_state=0).fit(values)
    few = np.where(np.arange(rows) < 400, ours.labels_, -1)
    seeded = segmentry.SeededKMeans().fit(values, few)
    works = {
        "auto": partial(segmentry.KMeans("auto", random_state=0).fit, values),
        "seeded fit": partial(seeded.fit, values, few),
        "seeded predict": partial(seeded.predict, values),
        "predict": partial(ours.predict, values),
        "scikit-learn's": partial(peer.predict, values),
        "transform": partial(ours.transform, values),
        "scikit-learn's transform": partial(peer.transform, values),
    }
    show(f"{rows:,} x 6", works)


def inputs(rows, folder):
    table = pa.concat_tables(batch.records for batch in batches("rfm", rows))
    frame = pl.from_arrow(table).with_columns(channel=pl.lit("门店"))
    frame.write_csv(folder / "utf8.csv")
    frame.write_parquet(folder / "records.parquet")
    frame.write_excel(folder / "records.xlsx")
    (folder / "gb18030.csv").write_bytes((folder / "utf8.csv").read_text("utf-8").encode("gb18030"))
    given = {"pandas": frame.to_pandas(), "Polars": frame, "Arrow": table}
    given |= {path.name: path for path in sorted(folder.glob("*.*"))}
    show(
        f"fit rfm, {rows:,} rows",
        {name: partial(segmentry.fit, "rfm", data) for name, data in given.items()},
    )
    result = segmentry.fit("rfm", table)
    show("  then", {"save": partial(result.save, folder / "run", overwrite=True)})


if __name__ == "__main__":
    for size in (20_000, 2_000_000):
        estimators(size)
    for size in (50_000, 500_000):
        with tempfile.TemporaryDirectory() as name:
            inputs(size, Path(name))
