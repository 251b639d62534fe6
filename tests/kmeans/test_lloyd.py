"""Lloyd's loop, and what the search builds on it."""

import threading

import numpy as np
import pytest
from kmeans import oracles
from kmeans.oracles import cloud, column, groups, rng
from numpy.testing import assert_allclose, assert_array_equal

from segmentry.kmeans import norm_bound
from segmentry.kmeans.farthest import farthest
from segmentry.kmeans.lloyd import labels, lloyd
from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.refine import refine
from segmentry.kmeans.search import draw_samples
from segmentry.kmeans.threads import spread


def test_weighted_lloyd_matches_numpy():
    values, weights = cloud(600, 3), rng().random(600)
    found = lloyd(LocalPoints(Block(values, weights)), values[:5])
    centres, _ = oracles.lloyd(values, values[:5], weights)
    assert_allclose(found.centres, centres, atol=1e-12)
    assert found.sse == pytest.approx(oracles.sse(values, centres, weights))


def test_pinned_rows_stay_and_pull_their_centres():
    values, truth = groups([100, 100, 100])
    pins = np.where(np.arange(300) < 30, (truth + 1) % 3, -1).astype(np.int32)
    start = np.array([values[truth == j].mean(0) for j in range(3)])
    points = LocalPoints(Block(values, pins=pins))
    found = lloyd(points, start)
    centres, expected = oracles.lloyd(values, start, pins=pins)
    assert_allclose(found.centres, centres, atol=1e-12)
    assert_array_equal(labels(points, found.centres), expected)
    assert_array_equal(expected[:30], pins[:30])


def test_an_empty_cluster_moves_to_the_farthest_row():
    found = lloyd(LocalPoints(column(0, 1, 2, 30)), np.array([[1.0], [-100.0]]))
    assert found.centres.tolist() == [[1], [30]]


def test_farthest_merges_equal_rows_and_skips_weightless_ones():
    rows = column(1, 9, 9, 5, 100, 0, weights=[1, 2, 3, 1, 0, 1])
    far = farthest(LocalPoints(rows), np.zeros((1, 1)), 3)
    assert far.values.ravel().tolist() == [9, 5]
    assert (far.weights.tolist(), far.total_weight) == ([5, 1], 8)


@pytest.mark.parametrize("seed", range(8))
def test_refining_never_raises_the_sse(seed):
    values = rng(seed).exponential(size=(300, 1 + seed % 4)).round(seed % 3)
    sample = Block(values, rng(seed).random(300))
    started = lloyd(LocalPoints(sample), values[: 2 + seed])
    refined = refine(sample, started, rng(seed), 0.0)
    assert refined.centres.shape == started.centres.shape
    assert refined.sse == pytest.approx(oracles.sse(values, refined.centres, sample.weights))
    assert refined.sse <= started.sse


def test_refining_escapes_a_bad_start():
    values, truth = groups([50] * 9)
    stuck = lloyd(LocalPoints(Block(values)), values[truth == 0][:9])
    refined = refine(Block(values), stuck, rng(), 0.0)
    assert not oracles.same_partition(Block(values).nearest(stuck.centres)[0], truth)
    assert oracles.same_partition(Block(values).nearest(refined.centres)[0], truth)


def test_samples_hold_far_rows_at_their_true_weight():
    values = cloud(50_000, 2)
    values[-3:] += 500
    points = LocalPoints.sampled(Block(values), rng(), rows=2_000)
    small = draw_samples(points, rng(), rows=1_000).small
    assert len(small) <= 1_400
    assert small.mass.sum() == pytest.approx(50_000)
    assert small.mass[small.values[:, 0] > 400].tolist() == [1, 1, 1]


@pytest.mark.parametrize("weighted", [False, True])
def test_the_norm_bound_changes_nothing(weighted):
    values = np.round(cloud(3_000, 3) * 4) / 4  # on a grid, as a study's points are; many ties
    weights = rng().integers(0, 3, 3_000).astype(float) if weighted else None
    plain = lloyd(LocalPoints(Block(values, weights)), values[:7])
    bounded = lloyd(LocalPoints(Block(values, weights)), values[:7], tally=norm_bound.tally)
    assert_array_equal(bounded.centres, plain.centres)
    assert (bounded.sse, bounded.iterations) == (plain.sse, plain.iterations)


def test_the_norm_bound_counts_what_it_skips():
    """The rows at 1 and 2 need no second distance; those at -6 and 9 do."""
    points = LocalPoints(column(1, -6, 9, 2))
    assert norm_bound.skipped_share(points, np.array([[1.5], [10.0]])) == 2 / 8


def test_threads_keep_the_order_and_pass_on_errors(monkeypatch):
    monkeypatch.setenv("SEGMENTRY_THREADS", "3")
    together = threading.Barrier(3, timeout=30)
    assert spread(lambda n: (together.wait(), n * n)[1], range(6)) == [0, 1, 4, 9, 16, 25]
    with pytest.raises(ZeroDivisionError):
        spread(lambda n: 1 // n, [3, 2, 1, 0])
