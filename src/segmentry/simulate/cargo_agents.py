"""Sixty weeks of a simulated cargo terminal's security inspections."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy import ndarray

from segmentry.simulate import Batch
from segmentry.simulate.drawing import dates, ids, in_batches, owners_of, picked

ROWS = 5_300
AGENTS = 160
DAYS = 420
LABELLED = 0.15
PLANNED = 0.03

_GRADES = ["good", "medium", "poor"]
_OUTCOMES = ["released", "handed over", "returned", "held"]

# Grade, share of agents, relative number of consignments, pieces in one, the chances that a piece
# is opened on suspicion and that it is dangerous, and the chance that an opening stops the cargo.
# A poor agent is often opened or often dangerous, and seldom both.
_KINDS = (
    (0, 0.30, 2.0, 50.0, 0.008, 0.0005, 0.03),
    (1, 0.44, 0.9, 32.0, 0.030, 0.0030, 0.10),
    (2, 0.14, 0.6, 24.0, 0.170, 0.0030, 0.30),
    (2, 0.12, 0.7, 28.0, 0.015, 0.0300, 0.10),
)


def simulate(rows: int, seed: int) -> Iterator[Batch]:
    grades, shares, busy, load, suspicion, danger, stopping = map(
        np.array, zip(*_KINDS, strict=True)
    )
    for first, size, rng in in_batches(rows, seed):
        agents = max(size * AGENTS // ROWS, min(size, 12))
        kind = rng.choice(len(_KINDS), agents, p=shares)
        activity = busy[kind] * rng.lognormal(0, 0.5, agents)
        owner = owners_of(1 + rng.multinomial(size - agents, activity / activity.sum()), size)
        own, habit = kind[owner], rng.lognormal(0, 0.3, (3, agents))[:, owner]
        pieces = np.ceil(load[own] * habit[0] * rng.lognormal(0, 0.7, size)).astype(int)
        dangerous = rng.binomial(pieces, np.minimum(danger[own] * habit[1], 1))
        opened = dangerous + rng.binomial(
            pieces - dangerous, np.minimum(suspicion[own] * habit[2], 1)
        )
        stopped = (opened > 0) & (rng.random(size) < np.where(dangerous, 0.7, stopping[own]))
        outcome = np.where(
            dangerous,
            rng.choice([1, 2, 3], size, p=[0.55, 0.2, 0.25]),
            rng.choice([1, 2, 3], size, p=[0.05, 0.65, 0.3]),
        )
        planned = (opened == 0) & (rng.random(size) < PLANNED)
        opened[planned] = np.ceil(pieces[planned] / 5)
        day = rng.integers(DAYS, size=size)
        # Every agent has a record with an id in the last weeks, so none has left the window.
        latest = np.diff(owner, prepend=-1) > 0
        day[latest] = rng.integers(DAYS - 90, DAYS, agents)
        nameless = ~latest & (rng.random(size) < 0.005)
        unlabelled = ~_labelled(grades[kind], rng)[owner]
        records = pa.table(
            {
                "customer": ids("AG", first + owner, missing=nameless),
                "date": dates("2024-01-01", day),
                "pieces": pieces,
                "opened": opened,
                "dangerous": dangerous,
                "outcome": picked(_OUTCOMES, outcome * stopped, rng.random(size) < 0.01),
                "planned": planned.astype(int),
                "label": picked(_GRADES, grades[own], unlabelled),
            }
        )
        planted = pa.table(
            {
                "customer": ids("AG", first + np.arange(agents)),
                "planted": picked(_GRADES, grades[kind]),
            }
        )
        yield Batch(records.take(np.argsort(day, kind="stable")), planted)


def _labelled(grades: ndarray, rng: np.random.Generator) -> ndarray:
    """Equally many agents of each grade, as someone who is asked for examples would give."""
    chosen = np.zeros(len(grades), bool)
    each = max(round(len(grades) * LABELLED / len(_GRADES)), 1)
    for grade in range(len(_GRADES)):
        chosen[rng.permutation(np.flatnonzero(grades == grade))[:each]] = True
    return chosen
