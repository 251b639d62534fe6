import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import segmentry


def oracle(X, form="standard"):
    H = entropy(X, axis=0) / np.log(len(X))
    merit = 1 - H if form == "standard" else H
    return merit / merit.sum()


def test_worked_example():
    weights = segmentry.entropy_weights([[0, 1], [1, 1], [1, 1], [1, 100]])
    assert weights == pytest.approx([0.1905, 0.8095], abs=5e-5)


@pytest.mark.parametrize("form", ["standard", "prose"])
def test_agrees_with_scipy_in_any_unit_and_leaves_its_input(form):
    X = np.random.default_rng(0).poisson([0.3, 2, 20], (200, 3)).astype(float)
    given = X * [1e306, 1, 1e-300]
    before = given.copy()
    assert segmentry.entropy_weights(given, form) == pytest.approx(oracle(X, form))
    assert (given == before).all()


def test_constant_columns_get_no_weight():
    assert segmentry.entropy_weights([[0, 7, 1], [0, 7, 2]]).tolist() == [0, 0, 1]
    assert segmentry.entropy_weights([[0, 7], [0, 7]]).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, -4]], r"X\[1, 1\] is -4"),
        ([[np.nan, 2], [3, 4]], r"X\[0, 0\] is nan"),
        ([[1, 2]], r"shape is \(1, 2\)"),
        ([1, 2, 3], r"shape is \(3,\)"),
        ([["a", 1], ["b", 2]], "table of numbers"),
    ],
)
def test_refuses_what_has_no_entropy(X, message):
    with pytest.raises(segmentry.SegmentryError, match=message):
        segmentry.entropy_weights(X)


@pytest.mark.parametrize(
    ("features", "form"),
    [("a,b,c,d", "standard"), ("a,b,c,flag", "prose"), ("a,b,flag", "standard")],
)
def test_a_study_switches_form_when_one_of_four_would_take_over(features, form):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    table["flag"] = (rng.random(300) < 0.03).astype(float)
    settings = {"weights": "entropy", "scale": "z-score", "features": features}
    result = segmentry.fit("table", table, k=2, settings=settings)
    X = table[features.split(",")].to_numpy()
    weights = [result.model.space.weights[name] for name in features.split(",")]
    assert weights == pytest.approx(oracle(X - X.min(0), form), abs=1e-6)
    assert any(f"the {form} form" in note[:45] for note in result.summary["notes"])
