"""Each kernel against NumPy, at sizes that end inside a lane, a tile and a scan."""

import numpy as np
import pytest
from kmeans import oracles
from kmeans.oracles import cloud, column, rng
from numpy.testing import assert_allclose, assert_array_equal

from segmentry.kmeans import kernels
from segmentry.kmeans.lloyd import sse, tally
from segmentry.kmeans.points import Block, LocalPoints, frozen

SHAPES = [(1, 1, 1), (7, 2, 2), (65, 3, 5), (130, 4, 4), (300, 7, 9), (4_500, 5, 6), (90, 49, 3)]
CLOSE = {np.float32: 1e-5, np.float64: 1e-12}


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture(params=SHAPES, ids=str)
def case(request, dtype):
    rows, features, k = request.param
    return cloud(rows, features, 1, dtype), cloud(k, features, 2, dtype)


def test_squared_distances(case, dtype):
    values, centres = case
    expected = oracles.squares(values, centres).T
    assert_allclose(Block(values).squared_distances(centres), expected, rtol=CLOSE[dtype])


def test_nearest_two(case, dtype):
    values, centres = case
    squares = np.column_stack([oracles.squares(values, centres), np.full(len(values), np.inf)])
    labels, first, second = Block(values).nearest(centres)
    assert_array_equal(labels, squares.argmin(1))
    assert_allclose([first, second], np.sort(squares, axis=1).T[:2], rtol=CLOSE[dtype])


def test_ties_go_to_the_lowest_index():
    centres = np.array([[2.0], [0.0], [2.0], [0.0], [4.0]])
    assert column(1, 0, 2, 3).nearest(centres)[0].tolist() == [0, 1, 0, 0]
    assert tally(column(1, 0, 2, 3), centres)[:, -1].tolist() == [3, 1, 0, 0, 0]


def test_bounds_never_hide_a_move(case, dtype):
    """One block keeps its memory while the centres creep, jump and swap."""
    values, centres = case
    weights = rng().integers(0, 4, len(values)).astype(float)
    block, draws = Block(values, weights), rng(3)
    for step in (0, 0.001, 0.01, 0.1, 0, 2, 0.01, None, 0.05):
        noise = draws.normal(size=centres.shape)
        centres = centres[::-1] if step is None else (centres + step * noise).astype(dtype)
        labels = oracles.squares(values, centres).argmin(1)
        expected = oracles.totals(values, weights, labels, len(centres))
        assert_allclose(tally(block, centres), expected, atol=1e-9)


def test_squared_error(case, dtype):
    values, centres = case
    weights = rng().random(len(values))
    found = sse(LocalPoints(Block(values, weights)), centres)
    assert found == pytest.approx(oracles.sse(values, centres, weights), rel=CLOSE[dtype])


def test_variance_far_from_the_origin(case):
    values = case[0] + 1_000
    expected = values.astype(float).var(0).mean()
    assert LocalPoints(Block(values)).variance() == pytest.approx(expected, rel=1e-9)


def test_means_leave_an_empty_cluster_in_place():
    totals = np.array([[6.0, 3.0, 3.0, 2.0], [0.0, 0.0, 0.0, 0.0]])
    moved = np.empty((2, 2))
    assert kernels.move_to_means(totals, np.array([[0.0, 0.0], [7.0, 8.0]]), moved) == (5.0, 1)
    assert moved.tolist() == [[2, 1], [7, 8]]


@pytest.mark.parametrize(("rows", "features"), [(1, 1), (65, 3), (200, 9)])
def test_distance_sums(rows, features):
    values, others, weights = cloud(rows, features), cloud(50, features, 1), rng().random(50)
    sums = np.empty((rows, 3))
    kernels.distance_sums(
        frozen(values), frozen(others), frozen(weights), np.array([1, 20, 50]), sums
    )
    expected = np.add.reduceat(oracles.distances(values, others) * weights, [0, 1, 20], axis=1)
    assert_allclose(sums, expected, rtol=1e-12)
