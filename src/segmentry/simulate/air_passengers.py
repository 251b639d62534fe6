"""Fourteen months of a simulated airline's bookings: a year to measure, two months to check on.

Most passengers fly a route once or twice. The regulars fly it often or now and then, on high or
low fares, and last did so recently or a while ago: eight planted kinds. Others have stopped,
whatever fare they paid.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from segmentry.simulate import Batch
from segmentry.simulate.drawing import dates, ids, in_batches, owners_of, picked

ROWS = 1_000_000
DAYS = 427

# share of passengers, and fare level
_ROUTES = {
    "PEK-SHA": (0.27, 1.06),
    "CAN-PEK": (0.18, 1.02),
    "PEK-SZX": (0.16, 1.03),
    "SHA-SZX": (0.12, 0.98),
    "CTU-PEK": (0.10, 0.96),
    "CAN-SHA": (0.08, 0.95),
    "HGH-PEK": (0.06, 0.97),
    "KMG-XIY": (0.03, 0.88),
}
# share of the light and of the frequent; days since the last flight: least, likeliest and most
_SPELLS = {
    "recent": ((0.012, 0.007), (1, 1, 31)),
    "quiet": ((0.008, 0.0045), (22, 50, 61)),
    "stopped": ((0.030, 0.007), (61, 61, 300)),
}
_FURTHER_FLIGHTS = {"light": 3.4, "frequent": 27.0}
_FARES = {"high-fare": (0.42, 1.12), "low-fare": (0.58, 0.56)}

# name: share of passengers on a route, days since the last flight, least and further flights, fare
_KINDS = {
    f"{spell} {pace} {fares}": (share * part, ago, 4, further, fare)
    for spell, (shares, ago) in _SPELLS.items()
    for share, (pace, further) in zip(shares, _FURTHER_FLIGHTS.items(), strict=True)
    for fares, (part, fare) in _FARES.items()
} | {
    "bargain hunter": (0.006, (1, 1, 200), 4, 2.0, 0.29),
    "occasional": (0.9255, (1, 1, DAYS), 1, 0.42, 0.58),
}


def simulate(rows: int, seed: int) -> Iterator[Batch]:
    shares, ago, least, further, fare = (
        np.array(column) for column in zip(*_KINDS.values(), strict=True)
    )
    traffic, level = np.array(list(_ROUTES.values())).T
    directions = [way for route in _ROUTES for way in (route, f"{route[4:]}-{route[:3]}")]
    for first, size, rng in in_batches(rows, seed):
        kind = rng.choice(len(_KINDS), size * 2 // 3 + 50, p=shares)
        flights = least[kind] + rng.poisson(further[kind] * rng.gamma(60, 1 / 60, len(kind)))
        owner = owners_of(flights, size)
        kind = kind[: owner[-1] + 1]
        passenger, route = _passengers_and_routes(len(kind), traffic, rng)

        regular = least[kind] > 1
        last = DAYS - rng.triangular(*ago[kind].T).astype(np.int64)
        last = np.where(regular, last, rng.integers(DAYS, size=len(kind)))
        earliest = np.where(regular, 0, np.maximum(last - 30, 0))
        day = last[owner] - (rng.random(size) * (last - earliest + 1)[owner]).astype(np.int64)
        day[np.flatnonzero(np.diff(owner, prepend=-1))] = last
        habit = fare[kind] * level[route] * rng.lognormal(0, np.where(regular, 0.09, 0.3))
        paid = habit[owner] * rng.lognormal(0, 0.16, size)

        by_day = np.argsort(day.astype(np.int16), kind="stable")
        owner = owner[by_day]
        customer = ids("P", first + passenger, 9)
        records = pa.table(
            {
                "customer": customer.take(pa.array(owner, mask=rng.random(size) < 0.003)),
                "date": dates("2023-11-01", day[by_day]),
                "route": picked(directions, 2 * route[owner] + rng.integers(2, size=size)),
                "discount": np.clip(np.rint(paid[by_day] * 20) / 20, 0.1, 2.5),
            }
        )
        planted = pa.table(
            {
                "customer": customer,
                "route": picked(list(_ROUTES), route),
                "planted": picked(list(_KINDS), kind),
            }
        )
        yield Batch(records, planted)


def _passengers_and_routes(
    count: int, traffic: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Some neighbours in the list are one passenger on two routes."""
    passenger = np.arange(count)
    route = rng.choice(len(_ROUTES), count, p=traffic)
    again = (passenger % 2 == 1) & (route != np.roll(route, 1)) & (rng.random(count) < 0.3)
    return passenger - again, route
