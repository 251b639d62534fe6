"""Fourteen months of a simulated airline's bookings: a year to measure, two months to check on.

Most passengers fly a route once or twice. The regulars fly it often or now and then, on high or
low fares, and last did so recently or a while ago: eight planted kinds. Others have stopped.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pyarrow as pa

from segmentry.simulate import Batch
from segmentry.simulate.drawing import dates, ids, in_batches, owners_of, picked

ROWS = 1_000_000
DAYS = 427

_ROUTES = {
    "PEK-SHA": 0.27,
    "CAN-PEK": 0.18,
    "PEK-SZX": 0.16,
    "SHA-SZX": 0.12,
    "CTU-PEK": 0.10,
    "CAN-SHA": 0.08,
    "HGH-PEK": 0.06,
    "KMG-XIY": 0.03,
}
# Each has its share of the regulars first.
_LAST_FLIGHT = {"recent": (0.6, (1, 21)), "quiet": (0.4, (33, 61))}
_FURTHER_FLIGHTS = {"frequent": (0.36, 27.0), "light": (0.64, 3.4)}
_FARE = {"high-fare": (0.42, 1.12), "low-fare": (0.58, 0.56)}
_REGULARS = 0.032

# name: share of passengers on a route, days since the last flight, least and further flights, fare
_KINDS = {
    " ".join(names): (_REGULARS * a * b * c, ago, 4, further, fare)
    for names in product(_LAST_FLIGHT, _FURTHER_FLIGHTS, _FARE)
    for (a, ago), (b, further), (c, fare) in [
        (_LAST_FLIGHT[names[0]], _FURTHER_FLIGHTS[names[1]], _FARE[names[2]])
    ]
} | {
    "stopped frequent": (0.006, (61, 200), 4, 18.0, 0.8),
    "stopped light": (0.040, (61, 240), 4, 2.0, 0.7),
    "bargain hunter": (0.006, (1, 120), 4, 2.0, 0.29),
    "occasional": (0.916, (1, DAYS + 1), 1, 0.42, 0.58),
}


def simulate(rows: int, seed: int) -> Iterator[Batch]:
    shares, ago, least, further, fare = (
        np.array(column) for column in zip(*_KINDS.values(), strict=True)
    )
    directions = [way for route in _ROUTES for way in (route, f"{route[4:]}-{route[:3]}")]
    for first, size, rng in in_batches(rows, seed):
        kind = rng.choice(len(_KINDS), size * 2 // 3 + 50, p=shares)
        flights = least[kind] + rng.poisson(further[kind] * rng.gamma(60, 1 / 60, len(kind)))
        owner = owners_of(flights, size)
        kind = kind[: owner[-1] + 1]
        passenger, route = _passengers_and_routes(len(kind), rng)

        last = DAYS - rng.integers(*ago[kind].T)
        earliest = np.where(least[kind] > 1, 0, np.maximum(last - 30, 0))
        day = last[owner] - (rng.random(size) * (last - earliest + 1)[owner]).astype(np.int64)
        day[np.flatnonzero(np.diff(owner, prepend=-1))] = last
        habit = fare[kind] * rng.lognormal(0, np.where(least[kind] > 1, 0.09, 0.3))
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


def _passengers_and_routes(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some neighbours in the list are one passenger on two routes."""
    passenger = np.arange(count)
    route = rng.choice(len(_ROUTES), count, p=list(_ROUTES.values()))
    again = (passenger % 2 == 1) & (route != np.roll(route, 1)) & (rng.random(count) < 0.3)
    return passenger - again, route
