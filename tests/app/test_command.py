"""What a newcomer to the command tries first."""

import pandas as pd

import segmentry


def test_records_in_place_of_the_study_get_an_example(cli):
    done = cli("fit", "orders.csv")
    assert (done.exit_code, "segmentry fit rfm orders.csv" in done.stderr) == (2, True)


def test_another_k_from_a_run_folder_is_that_of_a_fit(cli, orders, tmp_path):
    segmentry.fit("rfm", orders, k=3).save(tmp_path / "run")
    assert cli("edit", "run", "-k", 5, "-o", "five").exit_code == 0
    expected = segmentry.fit("rfm", orders, k=5).save(tmp_path / "fit") / "customers.csv"
    assert (tmp_path / "five/customers.csv").read_bytes() == expected.read_bytes()
    assert "Give -k alone" in cli("edit", "run", "-k", 5, "--split", 1).stderr


def test_a_first_lift_takes_the_first_free_name(cli, orders, saved, tmp_path):
    ids = orders["customer"].dropna().unique()[:200]
    arms = saved(pd.DataFrame({"customer": ids, "arm": ["send", "control"] * 100}), "arms.csv")
    cli("lift", arms, saved(orders), "--from", "2024-12-02", "--to", "2024-12-29")
    assert [path.name for path in tmp_path.glob("segmentry-*")] == ["segmentry-lift"]
