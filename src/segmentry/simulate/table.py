"""A simulated table of a shop's members, one row each."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from segmentry.simulate import Batch
from segmentry.simulate.drawing import ids, in_batches, picked

ROWS = 5_000

# name: share, age, yearly spend, visits, share bought on discount, chance of leaving
_KINDS = {
    "student": (0.25, 23, 400, 9, 0.55, 0.30),
    "family": (0.35, 40, 2_400, 42, 0.35, 0.08),
    "premium": (0.15, 47, 7_500, 14, 0.08, 0.05),
    "retired": (0.25, 68, 900, 30, 0.20, 0.12),
}
_CITIES = ["Beijing", "Shanghai", "Guangzhou", "Chengdu", "Wuhan", "Xi'an"]


def simulate(rows: int, seed: int) -> Iterator[Batch]:
    shares, age, spend, visits, discounted, leaving = map(
        np.array, zip(*_KINDS.values(), strict=True)
    )
    for first, size, rng in in_batches(rows, seed):
        kind = rng.choice(len(_KINDS), size, p=shares)
        customer = ids("M", first + np.arange(size))
        ages = np.maximum(rng.normal(age[kind], 5), 18).astype(int)
        records = pa.table(
            {
                "customer": customer,
                "age": pa.array(ages, mask=rng.random(size) < 0.02),
                "spend": (spend[kind] * rng.lognormal(0, 0.4, size)).round(2),
                "visits": rng.poisson(visits[kind] * rng.gamma(25, 1 / 25, size)),
                "discount_share": rng.beta(
                    30 * discounted[kind], 30 * (1 - discounted[kind])
                ).round(3),
                "city": picked(_CITIES, rng.integers(len(_CITIES), size=size)),
                "churned": (rng.random(size) < leaving[kind]).astype(int),
            }
        )
        yield Batch(
            records, pa.table({"customer": customer, "planted": picked(list(_KINDS), kind)})
        )
