from itertools import product

import numpy as np
import pytest
from kmeans import oracles
from kmeans.oracles import cloud, column, groups, ordered, rng
from numpy.testing import assert_allclose, assert_array_equal

from segmentry.kmeans.points import Block
from segmentry.kmeans.starts import STARTS
from segmentry.kmeans.starts.canopy import ANY_K, Canopy, leaders
from segmentry.kmeans.starts.density import density
from segmentry.kmeans.starts.drawing import pair_distances
from segmentry.kmeans.starts.octants import farthest_pair, octants
from segmentry.kmeans.starts.plus_plus import plus_plus
from segmentry.kmeans.starts.single_pass import single_pass

AWKWARD = {
    "one row": np.ones((1, 2)),
    "all equal": np.ones((40, 3)),
    "three profiles": np.tile(np.eye(3), (300, 1)),
    "nearly all equal": np.vstack([np.zeros((2_000, 2)), cloud(6, 2)]),
    "one feature": cloud(200, 1),
    "wide, float32": cloud(30, 70, dtype=np.float32),
}


@pytest.mark.parametrize("name", STARTS)
@pytest.mark.parametrize("rows", AWKWARD)
def test_every_start_gives_k_centres(name, rows):
    values = AWKWARD[rows]
    for k in (1, 2, 5, 24):
        centres = STARTS[name](Block(values), k, rng())
        assert centres.shape == (k, values.shape[1])
        assert np.isfinite(centres).all()


@pytest.mark.parametrize("name", STARTS)
def test_every_start_ignores_weightless_rows(name):
    values = cloud(400, 3)
    weights = np.arange(400) % 2.0
    values[weights == 0] += 1_000
    assert np.abs(STARTS[name](Block(values, weights), 6, rng())).max() < 10


@pytest.mark.parametrize("name", ["k-means++", "canopy", "density", "single-pass"])
def test_a_start_in_each_clear_group(name):
    values, truth = groups([400, 300, 200, 200, 150], apart=20)
    centres = STARTS[name](Block(values), 5, rng())
    assert oracles.same_partition(Block(values).nearest(centres)[0], truth)


def test_plus_plus_matches_numpy():
    values, weights, draws = cloud(200, 3), rng().random(200), rng(5)
    chosen = [draws.choice(200, p=weights / weights.sum())]
    while len(chosen) < 8:
        chances = oracles.squares(values, values[chosen]).min(1) * weights
        trials = draws.choice(200, 4, p=chances / chances.sum())
        chosen.append(min(trials, key=lambda t: oracles.sse(values, values[[*chosen, t]], weights)))
    assert_array_equal(plus_plus(Block(values, weights), 8, rng(5)), values[chosen])


def test_random_rows_are_distinct_and_follow_the_weights():
    rows = column(0, 1, 2, weights=[8, 1, 1])
    assert sorted(STARTS["random"](rows, 3, rng()).ravel()) == [0, 1, 2]
    firsts = [STARTS["random"](rows, 1, rng(seed)).item() for seed in range(400)]
    assert firsts.count(0) / 400 == pytest.approx(0.8, abs=0.06)


def test_mean_pair_distance():
    """Two standard normal values lie 2/√π apart on average."""
    mean = pair_distances(Block(cloud(20_000, 1)), rng()).mean()
    assert mean == pytest.approx(2 / np.sqrt(np.pi), rel=0.05)


@pytest.mark.parametrize("features", [1, 2, 3, 12])
def test_farthest_pair_is_exact(features):
    for values in (cloud(500, features), rng().random((500, features))):
        one, other = farthest_pair(Block(values))
        assert np.linalg.norm(one - other) == pytest.approx(oracles.distances(values, values).max())


def test_eight_octants_by_hand():
    """The farthest pair is 12 apart around (1, 2, 3), so the inner sphere has radius 3."""
    values = np.array([[-5.0, 2, 3], [7, 2, 3], [1, 3, 3], [2, 2, 4]])
    expected = [1, 2, 3] + np.sqrt(3) * np.array(list(product((-1, 1), repeat=3)))
    assert_allclose(ordered(octants(Block(values), 8, rng())), expected)


def test_fewer_starts_take_the_heaviest_orthants():
    values = np.array([[-4.0, -4], [4, 4], [1, -1], [2, -1], [-1, 1]])
    starts = octants(Block(values, np.array([1, 9, 1, 1, 5.0])), 2, rng())
    assert_allclose(starts, [[2, 2], [-2, 2]])


def test_density_matches_numpy():
    values, k = rng().exponential(size=(400, 2)), 5
    weights = rng(1).random(400)
    pairs, between = (
        pair_distances(Block(values, weights), rng()),
        oracles.distances(values, values),
    )
    crowd = (between <= np.quantile(pairs, 1 / 20)) @ weights
    sparser = np.array([weights[crowd <= own].sum() for own in crowd])
    dense = np.flatnonzero(sparser >= 0.1 * weights.sum())
    chosen = [crowd.argmax()]
    while len(chosen) < k:
        far = max(dense, key=lambda row: between[row, chosen].min())
        reach = min(pairs.mean(), between[far, chosen].min() / 2)
        chosen.append(max(dense[between[far, dense] <= reach], key=crowd.__getitem__))
    assert len(set(chosen)) == k
    assert_array_equal(density(Block(values, weights), k, rng()), values[chosen])


def test_single_pass_matches_numpy():
    values, weights, draws = cloud(700, 2), rng().random(700) + 0.5, rng()
    rows, mass = values[:150], weights[:150]
    runs = [oracles.lloyd(rows, plus_plus(Block(rows, mass), 3, draws), mass) for _ in range(10)]
    centres, labels = min(runs, key=lambda run: oracles.sse(rows, run[0], mass))
    for first in range(150, 700, 150):
        mass = np.append(np.bincount(labels, mass), weights[first : first + 150])
        rows = np.vstack([centres, values[first : first + 150]])
        centres, labels = oracles.lloyd(rows, centres, mass)
    assert mass.sum() == pytest.approx(weights.sum())
    assert_allclose(ordered(single_pass(Block(values, weights), 3, rng())), ordered(centres))


@pytest.mark.parametrize("batch", [1, 2, 4])
def test_canopies_by_hand_in_any_partitions(batch):
    rows = column(1, 2, 5, 6)
    assert leaders(rows, 3.1, batch).ravel().tolist() == [1, 5]
    found = Canopy(t1=4.1, t2=3.1).cover(rows, ANY_K, rng())
    assert [rows.values[inside, 0].tolist() for inside in found.members(rows)] == [
        [1, 2, 5],
        [1, 2, 5, 6],
    ]


@pytest.mark.parametrize("batch", [1, 7, 512, 5_000])
def test_batches_give_the_sequential_leaders(batch):
    values = cloud(1_200, 3)
    expected = [values[0]]
    for row in values:
        if oracles.distances([row], expected).min() > 1.1:
            expected.append(row)
    assert_array_equal(leaders(Block(values), 1.1, batch), expected)


def test_a_leader_needs_one_percent_of_the_weight():
    def count(weight):
        return len(Canopy(t2=2)(column(0, 10, 99, weights=[50, 50, weight]), ANY_K, rng()))

    assert (count(1), count(2)) == (2, 3)


@pytest.mark.parametrize("k", [3, 5, 7, 9])
def test_automatic_thresholds_find_k_despite_outliers(k):
    values, _ = groups([200] * k, features=3, seed=k)
    values[100:103] += cloud(3, 3) * 30
    assert len(Canopy()(Block(values), ANY_K, rng())) == k


def test_a_given_k_sets_t2():
    sample = Block(cloud(2_000, 3))
    found = Canopy(t2=50).cover(sample, 6, rng())
    assert found.t2 < found.t1 < 50
    assert_array_equal(Canopy(t2=found.t2)(sample, ANY_K, rng()), found.leaders)
    assert len(found.leaders) == 6
