"""A quarter's simulated ticket sales between airlines (C), agents (A) and passengers (P)."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy import ndarray

from segmentry.simulate import Batch
from segmentry.simulate.drawing import dates, ids, in_batches, owners_of, picked

ROWS = 600_000
DAYS = 91
AIRLINES = 3
DIRECT_SALES = 0.08
SALES_PER_CLIENT = 4

# name: share of agents, records, share of them that buy from an airline, share of sales that go to
# agents, appetite for other agents' tickets, sales per passenger, fare, share of international
_KINDS = {
    "large wholesaler": (0.06, 330, 0.30, 0.90, 0.02, 1.2, 760, 0.04),
    "large online": (0.06, 430, 0.26, 0.02, 0.20, 1.0, 690, 0.06),
    "large international": (0.06, 210, 0.25, 0.06, 0.10, 5.0, 3900, 0.88),
    "medium corporate": (0.24, 52, 0.24, 0.04, 0.25, 4.0, 1350, 0.10),
    "small domestic": (0.39, 13, 0.01, 0.02, 3.00, 1.0, 720, 0.02),
    "small international": (0.19, 12, 0.01, 0.02, 3.00, 1.0, 3100, 0.90),
}


def simulate(rows: int, seed: int) -> Iterator[Batch]:
    shares, busy, stocking, wholesale, appetite, repeats, fare, abroad = (
        np.array(column) for column in zip(*_KINDS.values(), strict=True)
    )
    for first, size, rng in in_batches(rows, seed):
        kind = rng.choice(len(_KINDS), size // 40 + size.bit_length() * 10, p=shares)
        counts = 2 + rng.poisson(busy[kind] * rng.lognormal(-0.05, 0.5, len(kind)))
        owner = owners_of(counts, size)
        kind, counts = kind[: owner[-1] + 1], np.bincount(owner)

        restock, to_agent, international = (
            rng.random(size) < _habit(usual[kind], rng)[owner]
            for usual in (stocking, wholesale, abroad)
        )
        direct = rng.random(size) < DIRECT_SALES
        restock, to_agent = restock & ~direct, to_agent & ~direct
        wanted = appetite[kind] * counts
        clients = rng.choice(len(kind), size, p=wanted / wanted.sum())
        start = (np.cumsum(counts) - counts)[owner]
        other = clients[start + rng.integers(counts[owner] // SALES_PER_CLIENT + 1)]
        to_agent &= other != owner
        regulars = np.where(repeats[kind] > 1, counts / repeats[kind], 20 * counts)
        passenger = 20 * (first + start)
        passenger += (rng.random(size) * regulars[owner]).astype(np.int64)

        agents = ids("A", first + np.arange(len(kind)))
        airlines = ids("C", 1 + rng.integers(AIRLINES, size=size), 2)
        customers = ids("P", passenger, 10, missing=rng.random(size) < 0.004)
        buyer = pc.if_else(to_agent, agents.take(other), customers)
        price = (fare[kind] * rng.lognormal(0, 0.22, len(kind)))[owner]
        price *= rng.lognormal(0, 0.3, size) * np.where(restock, 0.95, 1)
        price[rng.random(size) < 0.01] *= -1
        day = rng.integers(DAYS, size=size)
        records = pa.table(
            {
                "date": dates("2024-04-01", day),
                "seller": pc.if_else(restock | direct, airlines, agents.take(owner)),
                "buyer": pc.if_else(restock, agents.take(owner), buyer),
                "price": price.round(-1).astype(np.int64),
                "tickets": 1 + rng.poisson(np.where(restock, 3.0, 0.3)),
                "international": international.astype(np.int8),
            }
        )
        planted = pa.table({"customer": agents, "planted": picked(list(_KINDS), kind)})
        yield Batch(records.take(np.argsort(day.astype(np.int8), kind="stable")), planted)


def _habit(usual: ndarray, rng: np.random.Generator) -> ndarray:
    """Each agent's own rate, scattered about its kind's."""
    return rng.beta(9 * usual, 9 * (1 - usual))
