import numpy as np
import pandas as pd
import pytest

import segmentry
from segmentry.features import graph_rounds


@pytest.mark.parametrize("rule", ["blend", "max"])
def test_the_joins_of_a_cluster_give_the_levels_found_in_memory(rule, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "customer": [f"c{i}" for i in range(600)],
            "full": rng.random(600),
            "gappy": np.where(rng.random(600) < 0.4, np.nan, rng.normal(size=600)),
            "visits": rng.integers(1, 10, 600).astype(float),
        }
    )
    source, target = rng.choice(table.customer, (2, 500))
    edges = pd.DataFrame({"source": source, "target": target, "weight": rng.integers(1, 5, 500)})

    def fit():
        settings = {"graph.rule": rule, "graph.evidence": "visits"}
        return segmentry.fit("table", table, k=2, edges=edges, settings=settings)

    in_memory = fit()
    monkeypatch.setattr(graph_rounds, "DuckDB", type("NoEngine", (), {}))
    joined = fit()
    pd.testing.assert_frame_equal(in_memory.customers, joined.customers, check_exact=True)
    assert in_memory.summary["graph"] == joined.summary["graph"]
    assert 0 < joined.customers.gappy_smoothed.isna().sum() < table.gappy.isna().sum()
