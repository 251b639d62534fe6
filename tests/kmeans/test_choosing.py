"""Choosing k, the verdict and stability. benchmarks/verdict.py measures the error rates."""

import numpy as np
import pytest
from kmeans import oracles
from kmeans.oracles import cloud, column, groups, rng
from sklearn.metrics import calinski_harabasz_score

from segmentry.kmeans.choosing import choose_k, judge
from segmentry.kmeans.curve import kink, sketch, trace
from segmentry.kmeans.lloyd import Clusters, lloyd
from segmentry.kmeans.points import Block, LocalPoints
from segmentry.kmeans.rules import RULES
from segmentry.kmeans.search import Search
from segmentry.kmeans.separation import Terrain
from segmentry.kmeans.stability import stability
from segmentry.kmeans.starts.plus_plus import plus_plus

CLOUDS = {
    "Gaussian": cloud(500, 3),
    "small and wide": cloud(40, 10),
    "uniform line": rng().random((300, 1)),
    "skewed": rng().lognormal(size=(800, 2)),
    "heavy tails": rng().standard_t(1.5, (800, 2)),
    "counts": rng().poisson(1.0, (800, 2)).astype(float),
    "logged counts": np.log1p(rng().geometric(0.5, (800, 1))),
    "three levels beside a number": np.column_stack(
        [rng().integers(3, size=800), cloud(800, 1) / 9]
    ),
    "ratings that agree": np.round(cloud(800, 1) + cloud(800, 4, 1) / 20),
    "one far row": np.vstack([cloud(500, 2), [[90, 90]]]),
}


def chosen(values, **options):
    choice = choose_k(Block(values), Search(), rng(), **options)
    return len(choice.clusters.centres), choice.verdict, choice.beyond


def curve_of(*errors):
    return {k: Clusters(np.zeros((k, 1)), sse, 0) for k, sse in enumerate(errors, 1)}


@pytest.mark.parametrize("name", CLOUDS)
def test_one_cloud_has_no_natural_groups(name):
    _, verdict, beyond = chosen(CLOUDS[name])
    assert verdict != "natural"
    assert beyond is None


@pytest.mark.parametrize(
    "sizes", [[60, 60], [900, 100], [400, 200, 60], [80] * 7, range(50, 350, 30)], ids=str
)
def test_groups_six_sd_apart_are_found(sizes):
    assert chosen(groups(sizes, 3, apart=6)[0]) == (len(sizes), "natural", None)


def test_groups_in_whole_numbers_are_found():
    assert chosen(groups([200] * 4, apart=7)[0].round()) == (4, "natural", None)


def test_the_finest_of_nested_groups():
    values, _ = groups([100] * 3, apart=7)
    assert chosen(np.vstack([values, values + 200])) == (6, "natural", None)


def test_an_outlier_does_not_hide_the_groups():
    assert chosen(np.vstack([groups([200] * 3)[0], [[300, 300]]]))[1] == "natural"


@pytest.mark.parametrize(("count", "most"), [(12, 8), (9, 8), (25, 10), (5, 2)])
def test_groups_beyond_the_range_are_counted(count, most):
    k, _, beyond = chosen(groups([60] * count)[0], most=most)
    assert k <= most
    assert beyond == count


@pytest.mark.parametrize(
    ("values", "k"),
    [([7], 1), ([7, 7, 7], 1), ([1, 2], 2), ([1, 2] * 99, 2), ([1, 1, 2, 2, 3, 3], 3)],
)
@pytest.mark.parametrize("rule", ["verdict", *RULES])
def test_few_profiles(values, k, rule):
    choice = choose_k(column(*values), Search(), rng(), rule=rule)
    assert (len(choice.clusters.centres), choice.clusters.sse) == (k, 0)
    assert choice.verdict != "natural"
    assert np.isfinite([choice.kink, choice.valley.level, *choice.stability]).all()


@pytest.mark.parametrize(("k", "natural"), [(1, False), (3, True), (4, False), (14, False)])
def test_a_given_k_gets_the_same_tests(k, natural):
    sample = Block(groups([200] * 3)[0])
    choice = judge(sample, Search()(sample, k, rng()), rng())
    assert (choice.verdict == "natural") == natural
    assert len(choice.stability) == k


def test_centres_that_miss_the_groups_are_not_natural():
    sample = Block(groups([200] * 3)[0])
    stuck = lloyd(LocalPoints(sample), np.array([[10, 0.5], [10, -0.5], [0, 5]]))
    assert judge(sample, stuck, rng()).verdict == "unstable"


def test_a_slow_start_runs_only_for_the_chosen_k():
    calls = []

    def start(sample, k, rng):
        calls.append(k)
        return plus_plus(sample, k, rng)

    choose_k(Block(groups([100] * 4)[0]), Search(start), rng())
    assert calls == [4]


@pytest.mark.parametrize("rule", RULES)
def test_the_rules_find_clear_groups(rule):
    assert chosen(groups([100] * 5)[0], rule=rule)[0] == 5


def test_kink_and_elbow_by_hand():
    curve = curve_of(*np.exp([9.0, 6, 3, 2, 1]))
    assert [kink(curve, k) for k in (1, 2, 3, 4)] == pytest.approx([0, 1, 3, 1])
    assert RULES["elbow"](column(0), curve) == pytest.approx({2: 1, 3: 2, 4: 1, 5: 0})


def test_calinski_harabasz_agrees_with_scikit_learn():
    sample = Block(groups([90, 60, 30])[0])
    curve = trace(sample, [2, 3], rng())
    for k, score in RULES["calinski-harabasz"](sample, curve).items():
        labels = sample.nearest(curve[k].centres)[0]
        assert score == pytest.approx(calinski_harabasz_score(sample.values, labels))


def test_merging_gives_the_true_sse_of_clear_groups():
    values, truth = groups([50, 70, 90], apart=30)
    means = [values[truth == j].mean(0) for j in range(3)]
    rough = sketch(Block(values), 3, 12, rng())
    assert rough[3].sse == pytest.approx(oracles.sse(values, means), rel=0.02)


def test_the_valley_matches_plain_counts():
    values, _ = groups([3_000, 1_000], apart=4)
    along = values[:, 1] / 4
    start, middle, end = (np.sum(np.abs(along - at) <= 0.125) for at in (0, 0.5, 1))
    valley = Terrain(Block(values)).valley(np.array([[0.0, 0], [0, 4]]))
    assert valley.level == pytest.approx((middle + 1) / (min(start, end) + 1), rel=0.02)
    assert valley.certainty == pytest.approx((end - middle) / np.sqrt(end + middle), rel=0.02)


def test_stability_is_low_for_a_split_group():
    values, _ = groups([500, 500], apart=40)
    overlap = stability(Block(values), np.array([[0, 0], [0.8, 40], [-0.8, 40]]), rng())
    assert overlap[1:].max() < 0.75
    assert stability(Block(values), np.array([[0, 0], [0, 40]]), rng()).tolist() == [1, 1]
