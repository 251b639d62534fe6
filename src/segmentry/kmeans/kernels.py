"""The hot loops: plain functions over arrays, for float32 and float64.

`values` is (rows, features) and `centres` is (k, features), both C-ordered and of one precision.
An empty `weights` means that every row weighs 1. Rows are copied a few at a time into a tile,
feature by feature, so that each lane holds one row; the input is never copied whole.
"""

from typing import Any

import numba
import numpy as np
from numpy import ndarray

from segmentry.kmeans.compiling import inlined, kernel
from segmentry.kmeans.lanes import (
    LANE_BYTES,
    load,
    lowest_bit,
    minus,
    multiply_add,
    prefetch,
    repeat,
    root,
    store,
    transpose_four,
    where_less,
)

uintp: Any = numba.uintp
"""An unsigned index spares Numba its check for negative ones."""

TILE = 64
"""Rows in a tile: a whole number of lanes in either precision."""

PITCH = TILE + 16
"""From one feature of a tile to the next. At a power of two, they would evict each other."""

SCAN = 8192
"""Rows whose bounds are checked before the doubtful ones are measured."""

SAFETY = 2e-5
"""Share of a distance that a bound gives up, to cover rounding in float32."""


@inlined
def _fill(tile: ndarray, values: ndarray, rows: ndarray, first: int) -> None:
    """Copy the TILE rows that are listed from `rows[first]` on."""
    features = values.shape[1]
    for r in range(0, TILE, 4):
        at = uintp(first + r)
        a, b = rows[at] * features, rows[at + uintp(1)] * features
        c, d = rows[at + uintp(2)] * features, rows[at + uintp(3)] * features
        if features >= 4:
            for start in range(0, features, 4):
                f = min(start, features - 4)
                transpose_four(values, (a + f, b + f, c + f, d + f), tile, f * PITCH + r, PITCH)
        else:
            for f in range(features):
                for step, row in enumerate((a, b, c, d)):
                    tile[uintp(f * PITCH + r + step)] = values.flat[uintp(row + f)]


@kernel
def _fill_from(tile: ndarray, values: ndarray, rows: ndarray, first: int) -> int:
    """Copy the rows from `first` on, and return how many there were. `rows` is working space."""
    count = min(TILE, len(values) - first)
    for r in range(TILE):
        rows[r] = first + min(r, count - 1)
    _fill(tile, values, rows, 0)
    return count


@inlined
def _two_squares(tile: ndarray, r: int, centres: ndarray, j: int, partner: int) -> Any:
    """For the lanes from row `r`: the squared distances to two centres, or to one and infinity.

    Two at a time share each load and hide the latency of the additions.
    """
    # A stride that LLVM can't know stops it unrolling the loop, which spills the sums to memory.
    pitch = len(tile) // centres.shape[1]
    a = repeat(tile, 0)
    b = repeat(tile, 0 if partner > j else np.inf)
    f, at = 0, r
    while at < len(tile):
        x = load(tile, at)
        gap = minus(x, repeat(tile, centres[uintp(j), uintp(f)]))
        a = multiply_add(gap, gap, a)
        gap = minus(x, repeat(tile, centres[uintp(partner), uintp(f)]))
        b = multiply_add(gap, gap, b)
        f, at = f + 1, at + pitch
    return a, b


@inlined
def _two_nearest(tile: ndarray, r: int, centres: ndarray) -> Any:
    """For the lanes from row `r`: the nearest centre, its squared distance, and the next one's."""
    k = len(centres)
    best = second = repeat(tile, np.inf)
    which = repeat(tile, 0)
    for j in range(0, k, 2):
        partner = min(j + 1, k - 1)
        a, b = _two_squares(tile, r, centres, j, partner)
        near, far = where_less(b, a, b, a), where_less(a, b, b, a)
        winner = where_less(b, a, repeat(tile, partner), repeat(tile, j))
        loser = where_less(best, near, near, best)
        second = where_less(far, second, far, second)
        second = where_less(loser, second, loser, second)
        which = where_less(near, best, winner, which)
        best = where_less(near, best, near, best)
    return which, best, second


@kernel
def nearest(values: ndarray, centres: ndarray, labels: ndarray, squares: ndarray) -> None:
    """Write each row's nearest centre, and its squared distances (2, rows) to the nearest two."""
    tile = np.empty(PITCH * values.shape[1], values.dtype)
    found = np.empty(3 * TILE, values.dtype)
    rows = np.empty(TILE, np.int32)
    for first in range(0, len(values), TILE):
        count = _fill_from(tile, values, rows, first)
        for r in range(0, count, LANE_BYTES // tile.itemsize):
            which, best, second = _two_nearest(tile, r, centres)
            store(found, r, which)
            store(found, TILE + r, best)
            store(found, 2 * TILE + r, second)
        for r in range(count):
            labels[uintp(first + r)] = found[uintp(r)]
            squares[0, uintp(first + r)] = found[uintp(TILE + r)]
            squares[1, uintp(first + r)] = found[uintp(2 * TILE + r)]


@kernel
def _travel(reach: ndarray, before: ndarray, centres: ndarray) -> None:
    """Add to each cluster's reach its centre's move and the longest move of any other."""
    k, features = centres.shape
    moves = np.zeros(k)
    longest = runner_up = 0.0
    for j in range(k):
        for f in range(features):
            moves[j] += (np.float64(centres[j, f]) - before[j, f]) ** 2
            before[j, f] = centres[j, f]
        moves[j] = np.sqrt(moves[j])
        runner_up = max(runner_up, min(longest, moves[j]))
        longest = max(longest, moves[j])
    for j in range(k):
        reach[j] += (moves[j] + (runner_up if moves[j] == longest else longest)) * (1 + SAFETY)


@kernel
def reassign(
    values: ndarray,
    weights: ndarray,
    centres: ndarray,
    before: ndarray,
    reach: ndarray,
    labels: ndarray,
    wake: ndarray,
    totals: ndarray,
) -> None:
    """Move rows to their nearest centres and update `totals` (k, features + 2) to match.

    A row of `totals` holds a cluster's weighted sums, its weight and its count of weighted rows.
    The label k means not yet assigned.

    By the triangle inequality a row keeps its centre until the centres have travelled as far as
    the gap between its two nearest (Hamerly, "Making k-means even faster"). `reach` is how far
    they have travelled for each cluster, and `wake` is the reach at which a row is measured again.
    """
    k, features = centres.shape
    _travel(reach, before, centres)
    tile = np.empty(PITCH * features, values.dtype)
    found = np.empty(2 * TILE, values.dtype)
    rows = np.zeros(SCAN + 2 * TILE, np.int32)
    lanes = LANE_BYTES // tile.itemsize
    fetched = lanes if features * tile.itemsize > 16 else 0  # narrow rows arrive unasked
    keep, widen = repeat(tile, 1 - SAFETY), repeat(tile, -1 - SAFETY)
    for start in range(0, len(values), SCAN):
        awake = _list_awake(wake, reach, labels, start, rows)
        for first in range(0, awake, TILE):
            count = min(TILE, awake - first)
            _fill(tile, values, rows, first)
            for r in range(0, count, lanes):
                for ahead in range(first + TILE + r, first + TILE + r + fetched):
                    at = rows[uintp(ahead)] * features
                    prefetch(values, at)
                    prefetch(values, at + features // 2)
                    prefetch(values, at + features - 1)
                which, best, second = _two_nearest(tile, r, centres)
                far = multiply_add(root(second), keep, repeat(tile, 0))
                store(found, r, which)
                store(found, TILE + r, multiply_add(root(best), widen, far))
            movers = np.int64(0)
            for r in range(count):
                new = np.int32(found[uintp(r)])
                found[uintp(TILE + r)] += reach[uintp(new)] * (1 - 1e-6)
                movers |= np.int64(new != labels[uintp(rows[uintp(first + r)])]) << r
            for r in range(count):
                wake[uintp(rows[uintp(first + r)])] = found[uintp(TILE + r)]
            while movers:
                r = lowest_bit(movers)
                movers &= movers - 1
                row = uintp(rows[uintp(first + r)])
                source, target = uintp(labels[row]), uintp(np.int32(found[uintp(r)]))
                labels[row] = target
                weight = weights[row] if weights.size else 1.0
                _add(totals, target, tile, r, weight)
                if source < k:
                    _add(totals, source, tile, r, -weight)


@kernel
def _list_awake(wake: ndarray, reach: ndarray, labels: ndarray, start: int, rows: ndarray) -> int:
    """List the rows whose bounds have run out, among the next SCAN.

    They are marked in a word first. A store whose address depends on a test stalls every later
    load where speculation is restricted, as on most cloud machines, and costs five times as much.
    """
    awake, stop = 0, min(start + SCAN, len(wake))
    for first in range(start, stop, 64):
        marks = np.int64(0)
        for r in range(min(64, stop - first)):
            row = uintp(first + r)
            marks |= np.int64(wake[row] <= reach[uintp(labels[row])]) << r
        while marks:
            rows[uintp(awake)] = first + lowest_bit(marks)
            marks &= marks - 1
            awake += 1
    return awake


@inlined
def _add(totals: ndarray, cluster: int, tile: ndarray, r: int, weight: float) -> None:
    features = totals.shape[1] - 2
    for f in range(features):
        totals[cluster, uintp(f)] += weight * tile[uintp(f * PITCH + r)]
    totals[cluster, uintp(features)] += weight
    totals[cluster, uintp(features + 1)] += np.sign(weight)


@kernel
def move_to_means(totals: ndarray, centres: ndarray, moved: ndarray) -> tuple[float, int]:
    """Write each cluster's mean to `moved`. Returns the squared shift and how many are empty."""
    k, features = centres.shape
    shift, empty = 0.0, 0
    for j in range(k):
        vacant = totals[j, features + 1] == 0
        empty += vacant
        for f in range(features):
            moved[j, f] = centres[j, f] if vacant else totals[j, f] / totals[j, features]
            shift += (moved[j, f] - centres[j, f]) ** 2
    return shift, empty


@kernel
def squared_error(values: ndarray, weights: ndarray, centres: ndarray, labels: ndarray) -> float:
    """The weighted sum of squared distances from rows to their own centres."""
    total = 0.0
    for i in range(len(values)):
        own, square = uintp(labels[i]), 0.0
        for f in range(values.shape[1]):
            square += (np.float64(values[i, f]) - centres[own, f]) ** 2
        total += square * (weights[i] if weights.size else 1.0)
    return total


@kernel
def moments(flat: ndarray, origin: ndarray, sums: ndarray) -> None:
    """Add differences from `origin`, and their squares, to `sums` (2, len(origin)).

    `flat` is the rows end to end and `origin` is one row many times over, so the loop is long.
    """
    for first in range(0, len(flat), len(origin)):
        for i in range(min(len(origin), len(flat) - first)):
            gap = np.float64(flat[uintp(first + i)]) - origin[uintp(i)]
            sums[0, uintp(i)] += gap
            sums[1, uintp(i)] += gap * gap


@kernel
def squared_distances(values: ndarray, centres: ndarray, squares: ndarray) -> None:
    """Write the squared distance from each centre to each row, as (k, rows)."""
    k, features = centres.shape
    tile = np.empty(PITCH * features, values.dtype)
    found = np.empty(TILE, values.dtype)
    rows = np.empty(TILE, np.int32)
    for first in range(0, len(values), TILE):
        count = _fill_from(tile, values, rows, first)
        for j in range(k):
            for r in range(0, count, LANE_BYTES // tile.itemsize):
                square = repeat(tile, 0)
                for f in range(features):
                    gap = minus(load(tile, f * PITCH + r), repeat(tile, centres[j, f]))
                    square = multiply_add(gap, gap, square)
                store(found, r, square)
            for r in range(count):
                squares[j, uintp(first + r)] = found[r]


@kernel
def distance_sums(
    values: ndarray, others: ndarray, weights: ndarray, ends: ndarray, sums: ndarray
) -> None:
    """Write each row's weighted sum of distances to each group of `others`, as (rows, groups).

    Group g is `others[ends[g - 1]:ends[g]]`.
    """
    tile = np.empty(PITCH * values.shape[1], values.dtype)
    found = np.empty(TILE, values.dtype)
    rows = np.empty(TILE, np.int32)
    for first in range(0, len(values), TILE):
        count = _fill_from(tile, values, rows, first)
        for g in range(len(ends)):
            for r in range(0, count, LANE_BYTES // tile.itemsize):
                total = repeat(tile, 0)
                for j in range(ends[g - 1] if g else 0, ends[g], 2):
                    partner = min(j + 1, ends[g] - 1)
                    a, b = _two_squares(tile, r, others, j, partner)
                    total = multiply_add(root(a), repeat(tile, weights[uintp(j)]), total)
                    if partner > j:
                        total = multiply_add(root(b), repeat(tile, weights[uintp(partner)]), total)
                store(found, r, total)
            for r in range(count):
                sums[first + r, g] = found[r]
