import numpy as np
import pandas as pd
import pytest

import segmentry


def oracle(own, weights, alpha, rule="blend"):
    """The rule, run to its limit on a dense matrix. Whoever has no neighbour keeps their value."""
    weights = weights + weights.T
    np.fill_diagonal(weights, 0)
    lonely = weights.sum(1) == 0
    W = (weights + np.diag(lonely)) / (weights.sum(1) + lonely)[:, None]
    x = own
    for _ in range(200):
        x = (1 - alpha) * own + alpha * (W @ x)
        x = np.maximum(own, x) if rule == "max" else x
    return x


@pytest.fixture(scope="module")
def network():
    """Two groups, most of whose edges stay inside them."""
    rng = np.random.default_rng(0)
    group = np.arange(400) % 2
    table = pd.DataFrame(
        {
            "customer": [f"c{i:03}" for i in range(400)],
            "x": 10.0 * group + rng.normal(size=400),
            "y": rng.random(400),
            "visits": rng.integers(1, 10, 400).astype(float),
        }
    )
    source = rng.integers(0, 400, 700)
    target = (source + 2 * rng.integers(0, 200, 700)) % 400
    weight = rng.integers(1, 5, 700)
    ids = table.customer.to_numpy()
    edges = pd.DataFrame({"source": ids[source], "target": ids[target], "weight": weight})
    matrix = np.zeros((400, 400))
    np.add.at(matrix, (source, target), weight)
    return table, edges, matrix


def fit(table, edges, **settings):
    settings = {key.replace("graph_", "graph."): value for key, value in settings.items()}
    return segmentry.fit("table", table, k=2, edges=edges, settings=settings)


def rows(result):
    return result.customers.set_index("customer").sort_index()


@pytest.mark.parametrize(
    ("rule", "evidence"), [("blend", "visits"), ("blend", None), ("max", "visits")]
)
def test_rules_agree_with_the_oracle(network, rule, evidence):
    table, edges, matrix = network
    found = rows(fit(table, edges, graph_rule=rule, graph_evidence=evidence))
    alpha = 0.3 if rule == "max" else 3 / (table.visits.to_numpy() + 3) if evidence else 0.5
    for name in "xy":
        own = table[name].to_numpy()
        expected = oracle(own, matrix, alpha, rule)
        assert found[f"{name}_smoothed"].to_numpy() == pytest.approx(
            expected, abs=np.ptp(own) / 250
        )
        assert found[name].to_numpy() == pytest.approx(own)
    assert ("visits_smoothed" in found) == (evidence is None)


def test_order_and_direction_of_edges_do_not_matter(network):
    table, edges, _ = network
    turned = edges.rename(columns={"source": "target", "target": "source"})
    again = fit(table.sample(frac=1, random_state=1), turned.sample(frac=1, random_state=2))
    pd.testing.assert_frame_equal(rows(fit(table, edges)), rows(again), check_exact=True)


def test_the_check_tells_a_useful_graph_from_a_random_one(network):
    table, edges, _ = network
    useful = fit(table, edges, graph_features="x").summary
    assert useful["graph"]["helped"]
    assert useful["graph"]["guesses"]["x"]["with_graph"] < 2.5
    assert useful["graph"]["guesses"]["x"]["without"] == pytest.approx(5, abs=0.7)
    mixed = edges.assign(target=np.random.default_rng(1).permutation(edges.target))
    useless = fit(table, mixed, graph_features="x").summary
    assert useless["graph"]["helped"] is False
    assert any("did not help" in note for note in useless["notes"])


def test_gaps_take_the_neighbours_value_and_constants_stay_constant():
    table = pd.DataFrame({"customer": list("abcdef"), "x": [None, 4, 1, 9, 6, None], "same": 1 / 3})
    table["y"] = [1.0, 2, 3, 4, 5, 6]
    edges = pd.DataFrame({"source": ["a", "c"], "target": ["b", "nobody"]})
    found = rows(fit(table, edges, features="x,y,same", scale="min-max"))
    assert found.x_smoothed.tolist() == pytest.approx([4, 4, 1, 9, 6, np.nan], nan_ok=True)
    assert found.same_smoothed.nunique() == 1


def test_a_skewed_feature_spreads_as_its_logarithm_even_in_a_batch_that_is_not_skewed(network):
    table, edges, matrix = network
    table = table.assign(x=np.exp(table.y * 12))
    result = fit(table, edges)
    expected = oracle(np.log1p(table.x.to_numpy()), matrix, 0.5)
    assert np.log1p(rows(result).x_smoothed.to_numpy()) == pytest.approx(expected, abs=0.05)
    pair = table[:2].assign(x=[0.0, np.e**3 - 1])
    edge = pd.DataFrame({"source": ["c000"], "target": ["c001"]})
    scored = rows(segmentry.score(result.model, pair, edges=edge))
    assert np.log1p(scored.x_smoothed).tolist() == pytest.approx([1, 2], abs=0.012)


def test_scoring_takes_edges_exactly_when_the_fit_did(network, tmp_path):
    table, edges, _ = network
    result = fit(table, edges)
    result.model.save(tmp_path / "model.json")
    scored = segmentry.score(tmp_path / "model.json", table, edges=edges)
    pd.testing.assert_frame_equal(rows(result), rows(scored), check_exact=True)
    with pytest.raises(segmentry.SegmentryError, match="--edges FILE"):
        segmentry.score(tmp_path / "model.json", table)
    with pytest.raises(segmentry.SegmentryError, match="without an edge file"):
        segmentry.score(fit(table, None).model, table, edges=edges)


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"weight": -2}, {}, "weight -2"),
        ({"target": "stranger"}, {}, "No edge joins"),
        ({}, {"graph_evidence": "visit"}, "can't use 'visit'"),
        ({}, {"graph_link": "friend"}, "'friend', which is not a role"),
    ],
)
def test_refuses_a_graph_that_cannot_be_meant(network, changes, settings, message):
    table, edges, _ = network
    with pytest.raises(segmentry.SegmentryError, match=message):
        fit(table, edges.assign(**changes), **settings)


def test_rows_with_a_second_key_are_neighbours_only_within_it():
    records = pd.DataFrame(
        {"customer": list("abab"), "shop": list("xxyy"), "amount": [10, 40, 100, 100]}
    ).assign(date="2024-01-01")
    edges = pd.DataFrame({"source": ["a"], "target": ["b"]})
    settings = {"keys": "customer,shop", "scale": "z-score"}
    found = segmentry.fit("rfm", records, k=2, edges=edges, settings=settings).customers
    smoothed = found.sort_values(["shop", "customer"]).monetary_smoothed.tolist()
    assert smoothed == pytest.approx([20, 30, 100, 100], abs=0.12)


def test_twitch_friendships(data):
    nodes, edges = (pd.read_csv(data / "graph" / f"{name}.csv") for name in ("nodes", "edges"))
    result = segmentry.fit(
        "table",
        data / "graph" / "nodes.csv",
        k=3,
        edges=data / "graph" / "edges.csv",
        columns={"customer": "new_id"},
        settings={"graph.hub": 1000},
    )
    matrix = np.zeros((len(nodes), len(nodes)))
    np.add.at(matrix, (edges["from"], edges["to"]), 1)
    days = nodes.sort_values("new_id").days.to_numpy(float)
    found = result.customers.astype({"customer": int}).sort_values("customer")
    assert found.days_smoothed.to_numpy() == pytest.approx(oracle(days, matrix, 0.5), abs=5)
    assert result.summary["graph"]["edges"] == len(edges)


def test_an_edge_file_is_read_as_the_user_says(network, tmp_path):
    table, edges, _ = network
    (path := tmp_path / "edges.csv").write_text(
        edges.assign(weight=edges.weight.map("{},000".format)).to_csv(sep=";", index=False)
    )
    found = segmentry.fit("table", table, k=2, edges=path, decimal="comma")
    assert rows(found).equals(rows(fit(table, edges)))
    path.write_text("source,target,weight\nc001,c002,1\nc003,c004,many\n")
    with pytest.raises(segmentry.SegmentryError, match=r"(?s)line 3 .* mend this file itself"):
        segmentry.fit("table", table, k=2, edges=path, skip_bad_rows=True)


def test_an_unknown_header_of_edges_is_announced(network, tmp_path):
    (path := tmp_path / "edges.csv").write_text("Ann,Bo\nc001,c002\nc003,c004\n")
    notes = fit(network[0], path).summary["notes"]
    assert any("edges.csv was taken for a header" in note for note in notes)
