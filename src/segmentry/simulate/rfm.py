"""Two years of a simulated shop's orders."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from segmentry.simulate import Batch
from segmentry.simulate.drawing import dates, ids, in_batches, owners_of, picked

ROWS = 70_000
DAYS = 730

# name: share of customers, further orders, typical order, and the days on which they buy
_KINDS = {
    "champion": (0.11, 22.0, 110.0, (0, 730)),
    "regular": (0.25, 4.5, 50.0, (300, 730)),
    "slipping": (0.17, 4.5, 80.0, (0, 520)),
    "new": (0.17, 0.5, 40.0, (650, 730)),
    "lapsed": (0.30, 0.5, 30.0, (0, 560)),
}


def simulate(rows: int, seed: int) -> Iterator[Batch]:
    shares, further, ticket, active = (
        np.array(column) for column in zip(*_KINDS.values(), strict=True)
    )
    for first, size, rng in in_batches(rows, seed):
        kind = rng.choice(len(_KINDS), size // 4 + 50, p=shares)
        orders = 1 + rng.poisson(further[kind] * rng.gamma(4, 1 / 4, len(kind)))
        owner = owners_of(orders, size)
        own, size = kind[owner], len(owner)
        habit = rng.lognormal(0, 0.45, len(kind))[owner]
        amount = ticket[own] * habit * rng.lognormal(0, 0.4, size)
        amount[rng.random(size) < 0.015] *= -0.5
        online = rng.random(size) < np.array([0.3, 0.5, 0.3, 0.85, 0.6])[own]
        day = rng.integers(*active[own].T)
        records = pa.table(
            {
                "order": ids("O", first + np.arange(size), 9),
                "customer": ids("C", first + owner, missing=rng.random(size) < 0.01),
                "date": dates("2023-01-01", day),
                "amount": amount.round(2),
                "channel": picked(["store", "online"], online.astype(int)),
            }
        )
        seen = np.arange(owner[-1] + 1)
        planted = pa.table(
            {"customer": ids("C", first + seen), "planted": picked(list(_KINDS), kind[seen])}
        )
        yield Batch(records.take(np.argsort(day, kind="stable")), planted)
