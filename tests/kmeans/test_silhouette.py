import numpy as np
import pytest
from kmeans.oracles import cloud, distances, groups, rng
from numpy.testing import assert_allclose
from sklearn import metrics

import segmentry
from segmentry.kmeans.silhouette import silhouette


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_agrees_with_scikit_learn(dtype):
    values, labels = groups([700, 300, 40, 1], features=5, apart=3)
    values, names = values.astype(dtype), np.array(["d", "b", "c", "a"])[labels]
    expected = metrics.silhouette_score(values.astype(float), names)
    assert segmentry.silhouette_score(values, names) == pytest.approx(expected, abs=1e-9)


def test_each_cluster_and_duplicate_rows():
    values, labels = cloud(200, 2).round(), rng().integers(3, size=200)
    scores = metrics.silhouette_samples(values, labels)
    found = silhouette(values, labels)
    assert_allclose(found.by_cluster, [scores[labels == j].mean() for j in range(3)], atol=1e-7)
    assert found.error == 0


def test_weighted_rows_stand_for_others_like_them():
    """Not for copies of themselves, whose distance of 0 would flatter the score."""
    values, labels = groups([40, 30], apart=3)
    weights = rng().uniform(1, 5, 70)
    between, same = distances(values, values), labels[:, None] == labels
    inside, outside = (
        np.average(between, axis=1, weights=weights * part)
        for part in (same & ~np.eye(70, dtype=bool), ~same)
    )
    expected = np.average((outside - inside) / np.maximum(inside, outside), weights=weights)
    assert silhouette(values, labels, weights=weights).mean == pytest.approx(expected)


def test_the_stated_error_is_the_real_one():
    values, labels = groups([2_000, 800, 200], apart=3)
    exact = metrics.silhouette_score(values, labels)
    runs = [silhouette(values, labels, 300, rng(seed)) for seed in range(60)]
    real = np.sqrt(np.mean([(run.mean - exact) ** 2 for run in runs]))
    assert real == pytest.approx(np.mean([run.error for run in runs]), rel=0.25)


@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 1, 2]])
def test_refuses_labels_that_have_no_silhouette(labels):
    with pytest.raises(ValueError, match="Number of labels"):
        segmentry.silhouette_score(cloud(3, 2), labels)
