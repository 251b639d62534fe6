"""The hot loops: plain functions over arrays, for float32 and float64.

`values` is (rows, features) and `centres` is (k, features), both C-ordered and of one precision.
An empty `weights` means that every row weighs 1. Rows are copied a few at a time into a tile,
feature by feature, so that each lane holds one row; the input is never copied whole.
"""

import numpy as np
from numba import uintp
from numpy import ndarray

from segmentry.kmeans.compiling import kernel
from segmentry.kmeans.lanes import (
    LANE_BYTES,
    load,
    minus,
    multiply_add,
    repeat,
    root,
    store,
    where_less,
)

TILE = 64
"""Rows in a tile: a whole number of lanes in either precision."""

SCAN = 2048
"""Rows whose bounds are checked before the doubtful ones are measured."""

SAFETY = 2e-5
"""Share of a distance that a bound gives up, to cover rounding in float32."""


@kernel
def _fill(tile: ndarray, values: ndarray, rows: ndarray, first: int, count: int) -> None:
    features = values.shape[1]
    whole = features - features % 4
    for f in range(0, whole, 4):
        for r in range(count):
            row, at = uintp(rows[uintp(first + r)]), f * TILE + r
            for step in range(4):
                tile[uintp(at + step * TILE)] = values[row, uintp(f + step)]
    for f in range(whole, features):
        for r in range(count):
            tile[uintp(f * TILE + r)] = values[uintp(rows[uintp(first + r)]), uintp(f)]


@kernel
def _two_nearest(tile: ndarray, count: int, centres: ndarray, found: ndarray) -> None:
    """Write three runs of TILE to `found`: the nearest centre, its squared distance, the next."""
    k, features = centres.shape
    for r in range(0, count, LANE_BYTES // tile.itemsize):
        best = second = repeat(tile, np.inf)
        which = repeat(tile, 0)
        # Two centres at a time share each load and hide the latency of the additions.
        for j in range(0, k, 2):
            partner = min(j + 1, k - 1)
            a = repeat(tile, 0)
            b = repeat(tile, 0 if partner > j else np.inf)
            for f in range(features):
                x = load(tile, f * TILE + r)
                gap = minus(x, repeat(tile, centres[uintp(j), uintp(f)]))
                a = multiply_add(gap, gap, a)
                gap = minus(x, repeat(tile, centres[uintp(partner), uintp(f)]))
                b = multiply_add(gap, gap, b)
            for distance, index in ((a, j), (b, partner)):
                loser = where_less(distance, best, best, distance)
                second = where_less(loser, second, loser, second)
                which = where_less(distance, best, repeat(tile, index), which)
                best = where_less(distance, best, distance, best)
        store(found, r, which)
        store(found, TILE + r, best)
        store(found, 2 * TILE + r, second)


@kernel
def nearest(values: ndarray, centres: ndarray, labels: ndarray, squares: ndarray) -> None:
    """Write each row's nearest centre, and its squared distances (2, rows) to the nearest two."""
    tile = np.zeros(TILE * values.shape[1], values.dtype)
    found = np.empty(3 * TILE, values.dtype)
    rows = np.empty(TILE, np.int32)
    for first in range(0, len(values), TILE):
        count = min(TILE, len(values) - first)
        for r in range(count):
            rows[r] = first + r
        _fill(tile, values, rows, 0, count)
        _two_nearest(tile, count, centres, found)
        for r in range(count):
            labels[uintp(first + r)] = found[r]
            squares[0, uintp(first + r)] = found[TILE + r]
            squares[1, uintp(first + r)] = found[2 * TILE + r]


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
    tile = np.zeros(TILE * features, values.dtype)
    found = np.empty(3 * TILE, values.dtype)
    rows = np.empty(SCAN + TILE, np.int32)
    movers = np.empty(TILE, np.int32)
    keep, widen = repeat(tile, 1 - SAFETY), repeat(tile, -1 - SAFETY)
    for start in range(0, len(values), SCAN):
        awake = 0
        for i in range(start, min(start + SCAN, len(values))):
            rows[uintp(awake)] = i
            awake += wake[uintp(i)] <= reach[uintp(labels[uintp(i)])]
        for first in range(0, awake, TILE):
            count = min(TILE, awake - first)
            _fill(tile, values, rows, first, count)
            _two_nearest(tile, count, centres, found)
            for r in range(0, count, LANE_BYTES // tile.itemsize):
                far = multiply_add(root(load(found, 2 * TILE + r)), keep, repeat(tile, 0))
                store(found, TILE + r, multiply_add(root(load(found, TILE + r)), widen, far))
            moved = 0
            for r in range(count):
                row, new = uintp(rows[uintp(first + r)]), np.int32(found[r])
                wake[row] = reach[uintp(new)] * (1 - 1e-6) + found[TILE + r]
                movers[uintp(moved)] = r
                moved += new != labels[row]
            for m in range(moved):
                r = movers[m]
                row = uintp(rows[uintp(first + r)])
                source, target = uintp(labels[row]), uintp(np.int32(found[uintp(r)]))
                labels[row] = target
                weight = weights[row] if weights.size else 1.0
                for f in range(features):
                    totals[target, f] += weight * values[row, f]
                totals[target, uintp(features)] += weight
                totals[target, uintp(features + 1)] += weight > 0
                if source < k:
                    for f in range(features):
                        totals[source, f] -= weight * values[row, f]
                    totals[source, uintp(features)] -= weight
                    totals[source, uintp(features + 1)] -= weight > 0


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
def squared_distances(values: ndarray, centres: ndarray, squares: ndarray) -> None:
    """Write the squared distance from each centre to each row, as (k, rows)."""
    k, features = centres.shape
    tile = np.zeros(TILE * features, values.dtype)
    found = np.empty(TILE, values.dtype)
    rows = np.empty(TILE, np.int32)
    for first in range(0, len(values), TILE):
        count = min(TILE, len(values) - first)
        for r in range(count):
            rows[r] = first + r
        _fill(tile, values, rows, 0, count)
        for j in range(k):
            for r in range(0, count, LANE_BYTES // tile.itemsize):
                square = repeat(tile, 0)
                for f in range(features):
                    gap = minus(load(tile, f * TILE + r), repeat(tile, centres[j, f]))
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
    features = values.shape[1]
    tile = np.zeros(TILE * features, values.dtype)
    found = np.empty(TILE, values.dtype)
    rows = np.empty(TILE, np.int32)
    for first in range(0, len(values), TILE):
        count = min(TILE, len(values) - first)
        for r in range(count):
            rows[r] = first + r
        _fill(tile, values, rows, 0, count)
        for g in range(len(ends)):
            for r in range(0, count, LANE_BYTES // tile.itemsize):
                total = repeat(tile, 0)
                for j in range(ends[g - 1] if g else 0, ends[g]):
                    square = repeat(tile, 0)
                    for f in range(features):
                        gap = minus(load(tile, f * TILE + r), repeat(tile, others[uintp(j), f]))
                        square = multiply_add(gap, gap, square)
                    total = multiply_add(root(square), repeat(tile, weights[uintp(j)]), total)
                store(found, r, total)
            for r in range(count):
                sums[first + r, g] = found[r]
