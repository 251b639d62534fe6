"""Three years of a simulated energy service company's sales, with each customer's quadrant."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from segmentry.simulate import Batch
from segmentry.simulate.drawing import dates, ids, in_batches, picked

ROWS = 30_000
CUSTOMERS = 1_226
DAYS = 1_095

# quadrant: share of customers, and which side of the middle its current and potential value lie
_QUADRANTS = {"I": (0.29, 1, 1), "II": (0.26, 1, -1), "III": (0.25, -1, 1), "IV": (0.20, -1, -1)}
_INDUSTRIES = ["steel", "chemicals", "textiles", "hotel", "mall", "office", "hospital", "school"]


def simulate(rows: int, seed: int) -> Iterator[Batch]:
    shares, *sides = (np.array(column) for column in zip(*_QUADRANTS.values(), strict=True))
    for first, size, rng in in_batches(rows, seed):
        count = max(size * CUSTOMERS // ROWS, 1)
        kind = rng.choice(len(shares), count, p=shares)
        current, potential = (side[kind] + rng.normal(0, 0.33, count) for side in sides)
        # Each habit follows one of the two values, loosely.
        pace, ticket, margin, price = current + rng.normal(0, 0.55, (4, count))
        trend, reliability, content = potential + rng.normal(0, 0.45, (3, count))

        busy = np.exp(0.5 * pace)
        further = rng.choice(count, size - count, p=busy / busy.sum())
        owner = np.concatenate([np.arange(count), further])
        tilt = 1.1 * trend[owner]
        day = (DAYS * np.log1p(rng.random(size) * np.expm1(tilt)) / tilt).astype(int)
        amount = 4_000 * np.exp(0.6 * ticket[owner]) * rng.lognormal(0, 0.45, size)
        cost = amount * 0.68 * np.exp(-0.13 * margin[owner]) * rng.lognormal(0, 0.12, size)
        quantity = amount / 0.7 * np.exp(-0.15 * price[owner]) * rng.lognormal(0, 0.15, size)
        cancelled = rng.random(size) < 1 / (1 + np.exp(2.9 + 1.2 * reliability[owner]))
        stars = np.clip(np.round(3.6 + 0.6 * content[owner] + rng.normal(0, 0.8, size)), 1, 5)
        industry = (rng.beta(2 - 0.5 * np.sign(current), 2, count) * len(_INDUSTRIES)).astype(int)
        nameless = (rng.random(size) < 0.003) & (np.arange(size) >= count)
        records = pa.table(
            {
                "customer": ids("E", first + owner, missing=nameless),
                "date": dates("2022-01-01", day),
                "amount": amount.round(2),
                "cost": pa.array(cost.round(2), mask=rng.random(size) < 0.03),
                "quantity": pa.array(quantity.round(), mask=rng.random(size) < 0.02),
                "cancelled": cancelled.astype(int),
                "satisfaction": pa.array(stars, mask=rng.random(size) < 0.45),
                "industry": picked(_INDUSTRIES, industry[owner]),
                "label": picked(list(_QUADRANTS), kind[owner]),
            }
        )
        # One row in 200 gives way to a second copy of another, as when two systems are merged.
        kept = np.arange(size)
        kept[size - size // 200 :] = rng.integers(0, size, size // 200)
        planted = pa.table(
            {
                "customer": ids("E", first + np.arange(count)),
                "planted": picked(list(_QUADRANTS), kind),
            }
        )
        yield Batch(records.take(kept[np.argsort(day[kept], kind="stable")]), planted)
