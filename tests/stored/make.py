"""Store runs of the current format, from simulated records, for later releases to open.

python tests/stored/make.py [FOLDER]      by default tests/stored/format-N

Run it once, when a format is released, and commit the result. It refuses a folder that exists.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import segmentry
from segmentry.model import FORMAT_VERSION

sys.path.insert(0, str(Path(__file__).parents[1]))
from samples import simulated

ROWS = {
    "air-passengers": 20_000,
    "cargo-agents": 2_000,
    "energy-customers": 1_500,
    "rail-passengers": 1_500,
    "rfm": 3_000,
    "table": 200,
    "ticket-agents": 4_000,
}
NEVER_READ_AGAIN = ["report.html", "segments.xlsx", "customers.csv"]
CAMPAIGN_DAYS = 90


def store(result, records, folder):
    result.save(folder)
    records.to_parquet(folder / "records.parquet", compression="zstd", index=False)
    for name in NEVER_READ_AGAIN:
        (folder / name).unlink(missing_ok=True)


def as_exported(orders):
    """With cancelled orders, a second currency and guests, which the model has to remember."""
    rng = np.random.default_rng(0)
    return orders.assign(
        status=rng.choice(["completed", "cancelled"], len(orders), p=[0.9, 0.1]),
        currency=rng.choice(["USD", "EUR"], len(orders), p=[0.8, 0.2]),
        customer=orders["customer"].mask(rng.random(len(orders)) < 0.05, "Guest"),
    )


def make(folder):
    records = {study: simulated(study, rows) for study, rows in ROWS.items()}
    all_orders = records["rfm"]
    last = all_orders["date"].max()
    first = last - pd.Timedelta(days=CAMPAIGN_DAYS - 1)
    orders = records["rfm"] = all_orders[all_orders["date"] < first]

    for study, rows in records.items():
        k = 6 if study == "rfm" else None
        store(segmentry.fit(study, rows, k=k, simulated=True), rows, folder / study)

    edited = segmentry.edit(
        folder / "rfm",
        merge=[2, 3],
        split=4,
        rule={"Wholesale": "monetary > 2000"},
        rename={1: "贵宾 VIP"},
        action={1: "Call them every month."},
    )
    store(edited, orders, folder / "edited")
    store(segmentry.fit("rfm", orders, mix="channel", simulated=True), orders, folder / "mix")

    export, answers = as_exported(orders), {"currency": "USD", "rate.EUR": "1.08"}
    answered = segmentry.fit("rfm", export, answers=answers, lang="zh", simulated=True)
    store(answered, export, folder / "answered")

    drawn = segmentry.campaign(folder / "edited", name="Autumn", holdout="20%", arms=["A", "B"])
    drawn.save(folder / "campaign")
    lift = segmentry.lift(folder / "campaign", all_orders, first.date(), last.date())
    store(lift, all_orders, folder / "lift")


if __name__ == "__main__":
    default = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    target = Path(sys.argv[1]) if sys.argv[1:] else default
    if target.exists():
        sys.exit(f"{target} exists, and stored runs are never made again.")
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch))
        shutil.copytree(scratch, target)
