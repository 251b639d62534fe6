import numpy as np
import pandas as pd
import pytest
from kmeans import oracles
from kmeans.oracles import cloud, groups, ordered, rng
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from segmentry import KMeans, silhouette_score
from segmentry.kmeans.silhouette import silhouette
from segmentry.kmeans.starts import STARTS

EXCUSED = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "a random start differs between weighted and repeated rows, as in scikit-learn's KMeans",
)


@parametrize_with_checks([KMeans(2)], expected_failed_checks=lambda _: EXCUSED)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def both(values, start, weights=None, **options):
    ours = KMeans(len(start), init=start, refine=False, **options)
    theirs = cluster.KMeans(len(start), init=start, n_init=1, **options)
    return ours.fit(values, sample_weight=weights), theirs.fit(values, sample_weight=weights)


def assert_agree(ours, theirs, close):
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=close)
    assert ours.cluster_centers_.dtype == theirs.cluster_centers_.dtype
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=close)
    assert ours.n_iter_ == theirs.n_iter_


@pytest.mark.parametrize(("dtype", "close"), [(np.float64, 1e-10), (np.float32, 1e-4)])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("options", [{}, {"tol": 0}, {"tol": 0.01}, {"max_iter": 3}], ids=str)
@pytest.mark.parametrize(("features", "k"), [(2, 3), (5, 8), (20, 5)])
def test_agrees_with_scikit_learn(dtype, close, weighted, options, features, k):
    values = groups([300] * 4, features, apart=3, seed=k)[0].astype(dtype)
    weights = rng().random(1_200).astype(dtype) if weighted else None
    assert_agree(*both(values, values[:k], weights, **options), close)


def test_agrees_across_several_blocks():
    values = groups([50_000] * 3, 3, apart=4)[0]
    assert_agree(*both(values, values[:4], max_iter=15), 1e-10)


@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_when_a_cluster_runs_empty(weighted):
    values = cloud(500, 3)
    start = np.vstack([values[:3], [[99, 99, 99]]])
    assert_agree(*both(values, start, rng().random(500) if weighted else None), 1e-10)


def test_agrees_up_to_order_when_several_run_empty():
    values = cloud(500, 2)
    ours, theirs = both(values, np.vstack([values[:2], np.full((3, 2), 99)]))
    assert_allclose(ordered(ours.cluster_centers_), ordered(theirs.cluster_centers_))


def test_predict_transform_and_score_agree():
    values, later, weights = cloud(300, 4), cloud(100, 4, 1), rng().random(100)
    ours, theirs = both(values, values[:5])
    assert_array_equal(ours.predict(later), theirs.predict(later))
    assert_allclose(ours.transform(later), theirs.transform(later))
    expected = theirs.score(later, sample_weight=weights)
    assert ours.score(later, sample_weight=weights) == pytest.approx(expected)


def test_in_a_pipeline():
    values, truth = groups([80] * 4)
    frame = pd.DataFrame(values * [1, 1_000], columns=["visits", "spend"])
    pipeline = make_pipeline(StandardScaler(), KMeans("auto", random_state=0))
    pipeline.set_output(transform="pandas")
    assert oracles.same_partition(pipeline.fit_predict(frame), truth)
    assert pipeline[-1].verdict_ == "natural"
    table = pipeline.transform(frame)
    assert list(table) == ["kmeans0", "kmeans1", "kmeans2", "kmeans3"]


def test_more_groups_than_auto_tries():
    with pytest.warns(UserWarning, match="n_clusters=14"):
        KMeans("auto", random_state=0).fit(groups([50] * 14)[0])


def test_canopy_sets_k():
    values, truth = groups([150] * 6)
    model = KMeans("auto", init="canopy", refine=False, random_state=0).fit(values)
    assert (model.n_clusters_, model.verdict_) == (6, "natural")
    assert oracles.same_partition(model.labels_, truth)


def test_weights_equal_repeats():
    values, times = cloud(300, 3), rng().integers(0, 4, 300)
    model = KMeans(5, init=values[:5], refine=False, tol=0)
    weighted = model.fit(values, sample_weight=times).cluster_centers_, model.inertia_
    model.fit(values.repeat(times, axis=0))
    assert_allclose(model.cluster_centers_, weighted[0])
    assert model.inertia_ == pytest.approx(weighted[1])


@pytest.mark.parametrize("init", STARTS)
def test_a_weightless_row_moves_no_centre(init):
    model = KMeans(2, init=init, random_state=0)
    model.fit([[1], [1], [5], [5], [100]], sample_weight=[1, 1, 1, 1, 0])
    assert sorted(model.cluster_centers_.ravel()) == [1, 5]


@pytest.mark.parametrize(("k", "rows"), [(6, 140_000), ("auto", 2_000)])
def test_threads_change_nothing(monkeypatch, k, rows):
    values, fits = groups([rows // 4] * 4, 3, apart=3)[0], []
    for threads in "13":
        monkeypatch.setenv("SEGMENTRY_THREADS", threads)
        fits.append(KMeans(k, random_state=0).fit(values))
    assert_array_equal(fits[0].cluster_centers_, fits[1].cluster_centers_)
    assert_array_equal(fits[0].labels_, fits[1].labels_)
    assert fits[0].inertia_ == fits[1].inertia_


@pytest.mark.parametrize("init", [*STARTS, cloud(4, 3, 1)], ids=[*STARTS, "array"])
def test_inputs_are_untouched_and_labels_match_centres(init):
    values, weights = cloud(400, 3), rng().random(400)
    model = KMeans(4, init=init, random_state=0).fit(values, sample_weight=weights)
    assert_array_equal(values, cloud(400, 3))
    assert_array_equal(weights, rng().random(400))
    assert values.flags.writeable
    assert isinstance(init, str) or np.array_equal(init, cloud(4, 3, 1))
    assert_array_equal(model.labels_, oracles.squares(values, model.cluster_centers_).argmin(1))
    assert model.inertia_ == pytest.approx(oracles.sse(values, model.cluster_centers_, weights))


@pytest.mark.parametrize("seed", range(4))
def test_refining_a_given_start_never_raises_the_sse(seed):
    values = cloud(20_000, 2, seed)
    plain, refined = (KMeans(7, values[:7], refine, random_state=0) for refine in (False, True))
    assert refined.fit(values).inertia_ <= plain.fit(values).inertia_
    assert_array_equal(refined.labels_, refined.predict(values))


@pytest.mark.parametrize("init", STARTS)
def test_too_few_profiles_warn(init):
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        KMeans(3, init=init, random_state=0).fit([[1], [1], [1], [2], [2], [2]])
    model = KMeans(3, init=init, random_state=0).fit([[1], [1], [1], [2], [3]])
    assert sorted(model.cluster_centers_.ravel()) == [1, 2, 3]


def test_twelve_far_rows_among_a_million():
    values = cloud(1_000_012, 2, dtype=np.float32)
    values[-12:] += 1_000
    labels = KMeans(2, random_state=0).fit_predict(values)
    assert np.flatnonzero(labels == labels[-1]).tolist() == list(range(1_000_000, 1_000_012))
    assert silhouette_score(values, labels, sample_size=1_000, random_state=0) > 0.99
    assert silhouette(values, labels, 1_000).by_cluster.min() > 0.99


@pytest.mark.parametrize(
    ("model", "values", "message"),
    [
        (KMeans(4), cloud(3, 2), "n_samples=3 should be >= n_clusters=4"),
        (KMeans(2, init=cloud(3, 2)), cloud(9, 2), r"init has shape \(3, 2\)"),
        (KMeans(2, init="best"), cloud(9, 2), "'init' parameter"),
        (KMeans(1), [[0.0], [np.nan]], "NaN"),
        (KMeans(1), [[0.0], [1e200]], "too large"),
    ],
)
def test_bad_input_is_named(model, values, message):
    with pytest.raises(ValueError, match=message):
        model.fit(values)


@pytest.fixture(scope="module")
def airline(data):
    values = pd.read_csv(data / "tables/airline_members.csv").to_numpy()
    return (values - values.mean(0)) / values.std(0)


@pytest.mark.parametrize("init", STARTS)
def test_every_start_reaches_the_published_airline_sse(airline, init):
    assert KMeans(5, init=init, random_state=0).fit(airline).inertia_ <= 135_382


def test_the_airline_members_second_optimum_is_rare(airline):
    """Breathing alone, judged on the small sample alone, ends at 137,078 once in twelve fits."""
    errors = [KMeans(5, random_state=seed).fit(airline).inertia_ for seed in range(40)]
    assert sum(error > 135_382 for error in errors) <= 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "k", "reference"),
    [
        ("s1", 15, 8.917650e12),
        ("s3", 15, 1.688960e13),
        ("a2", 35, 2.028674e10),
        ("unbalance", 8, 2.144921e11),
        ("birch1", 100, 9.277286e13),
    ],
)
def test_benchmark_sets_reach_the_reference_sse(data, name, k, reference, seed):
    values = np.loadtxt(data / f"benchmarks/{name}.data.gz")
    assert KMeans(k, random_state=seed).fit(values).inertia_ <= reference * 1.0005
