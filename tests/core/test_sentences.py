"""Sentences that are shown only under conditions that make them true."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

import segmentry
from segmentry.evaluation.backtest import Backtest
from segmentry.evaluation.lift import LiftFindings, Outcomes, compare_arms
from segmentry.report.lift import lift_page
from segmentry.report.usual import backtest
from segmentry.simulate import batches


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    orders = (
        next(batches("rfm", 3_000)).records.to_pandas().rename(columns={"customer": "客户编号"})
    )
    path = tmp_path_factory.mktemp("orders") / "orders.csv"
    orders.assign(channel="线上商城").to_csv(path, index=False, encoding="gb18030")
    settings = {"weights": "entropy", "forecast": False}
    with segmentry.Workspace("rfm", path, k=3, settings=settings) as workspace:
        segmentation = workspace.describe(workspace.cluster())
        findings = workspace.evaluate(segmentation)
        return findings, workspace.result(segmentation, findings)


def test_notes_that_call_for_no_action_are_under_method(fitted, tmp_path):
    result = fitted[1]
    page = (result.save(tmp_path / "run") / "report.html").read_text("utf-8")
    first_screen, rest = page.split("</header>")
    for words in ("Entropy weights take", "orders.csv was read as"):
        assert any(words in note for note in result.summary["notes"])
        assert words in rest and words not in first_screen
    assert "other side of a boundary" in rest


def test_a_backtest_on_few_customers_does_not_claim_that_nothing_is_predicted(fitted):
    findings = fitted[0]

    def headline(r2):
        tested = replace(findings.backtest, r2=r2, predicts=False)
        return backtest.build(replace(findings, backtest=tested)).headline

    assert "predict nothing" in headline(0.01)
    assert "too few to tell" in headline(0.3)


def test_the_second_segment_is_not_called_the_top_one(fitted):
    findings = fitted[0]
    tested: Backtest = findings.backtest
    top = next(iter(tested.segments))
    segments = tested.segments | {top: replace(tested.segments[top], customers=2)}
    section = backtest.build(replace(findings, backtest=replace(tested, segments=segments)))
    texts = [section.headline, *(block for block in section.blocks if isinstance(block, str))]
    assert "top segment" in backtest.build(findings).headline
    assert not any("top segment" in text for text in texts)


def page_of(*buyers, differed=()):
    """Arms of 1,000 customers with so many buyers each, after a control group with 200."""
    bought = np.concatenate([np.arange(1_000) < n for n in (200, *buyers)]).astype(float)
    arm = np.repeat(np.arange(len(buyers) + 1), 1_000)
    outcomes = Outcomes(arm, np.zeros_like(arm), bought, bought, None)
    arms, confidence = compare_arms(outcomes, ["control", *"ABC"[: len(buyers)]], 0, [""])
    day = date(2024, 1, 1)
    return lift_page(
        LiftFindings(
            "",
            day,
            day,
            "money",
            "control",
            1_000,
            200,
            200.0,
            arms,
            [*differed],
            {},
            confidence,
            [],
        )
    )


def test_a_verdict_allows_for_the_number_of_arms():
    # 163 against 200 is 2.15 standard errors: clear for one arm, and short of 2.39 for three.
    assert page_of(163).verdict == "harmed"
    among_three = page_of(163, 200, 200)
    assert among_three.verdict == "unclear"
    assert "this narrow could be chance" in among_three.findings[0]


def test_a_headline_names_only_the_arms_of_which_it_is_true():
    assert page_of(100, 200).headline == "The campaign did harm in: A"
    assert page_of(300, 200, differed="B").headline == "The campaign worked for: A"
    assert "differed before" in page_of(300, 200, differed="A").headline


@pytest.mark.parametrize("scale", ["min-max", "rank", "z-score"])
def test_the_maps_arrows_follow_the_values_where_less_is_better(scale):
    rng = np.random.default_rng(0)
    size = rng.random(300)
    table = pd.DataFrame(
        {"delay": size, "spend": size + rng.random(300) / 9, "age": rng.random(300)}
    )
    settings = {"scale": scale, "features.delay.better": "low", "features.spend.better": "high"}
    settings["features.age.better"] = "high"
    result = segmentry.fit("table", table, k=2, settings=settings)
    chart = next(section for section in result.sections if section.key == "map").blocks[1]
    title = chart.figure["layout"]["xaxis"]["title"]["text"]
    assert "delay" in title and "spend" in title
    assert title.count("↑") in (0, 2)  # they grow together
