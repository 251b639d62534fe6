"""The forecast knows nothing of the future, is the same everywhere, and says when it can't tell."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from samples import simulated
from scipy.optimize import minimize
from scipy.special import betaln, gammaln
from sklearn.metrics import roc_auc_score

import segmentry
from segmentry.features import holdout, periods
from segmentry.forecasting.purchases import fit_purchases
from segmentry.forecasting.trial import auc, top_tenth

STORED = Path(__file__).parents[1] / "stored/format-1"
FORECAST = ["customer", "buy_chance", "expected_spend"]
AS_OF = pd.Timestamp("2024-07-01")


def fit(records, study="rfm", as_of=None, **settings):
    return segmentry.fit(study, records, k=3, as_of=as_of, settings={"backtest": False, **settings})


def log(customers, days, amounts=10.0):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    return pd.DataFrame({"customer": customers, "date": dates, "amount": amounts})


@pytest.fixture(scope="module")
def records():
    return simulated("rfm", 12_000)


@pytest.fixture(scope="module")
def run(records):
    return fit(records, as_of=AS_OF)


def activity_of(records, as_of, step):
    """The columns that the formula reads, by pandas."""
    past = records[records["date"] < as_of].assign(age=lambda r: (as_of - r["date"]).dt.days)
    past["step"] = (past["age"] - 1) // step
    bought, everything = past[past["amount"] > 0], past.groupby("customer")

    def steps(newest):
        return bought[bought["step"] < newest].groupby("customer")["step"].nunique()

    columns = {
        "recency": bought.groupby("customer")["age"].min(),
        "tenure": bought.groupby("customer")["age"].max(),
        "steps": steps(124),
        "steps_half": steps(62),
        "steps_quarter": steps(31),
        "steps_lately": steps(8),
        "records": everything.size(),
        "spend": everything["amount"].sum().clip(0),
        "spend_quarter": past[past["step"] < 31].groupby("customer")["amount"].sum().clip(0),
    }
    return pd.DataFrame(columns).dropna(subset="recency").fillna(0).astype(float)


def test_the_table_holds_the_formula_on_activity_measured_by_pandas(run, records):
    formula = run.model.forecast.formula
    assert formula.horizon == run.model.history_days // 4
    activity = activity_of(records, AS_OF, formula.step)
    found = run.customers.set_index("customer").loc[activity.index.astype(str)]
    for name, values in formula.predict(activity).items():
        np.testing.assert_allclose(found[name], values, atol=1e-9)


def test_it_foresees_the_later_records(run, records):
    days = run.summary["forecast"]["horizon"]
    later = records[records["date"].between(AS_OF, AS_OF + pd.Timedelta(days=days - 1))]
    customers = run.customers
    spent = customers["customer"].map(later.groupby(later["customer"].astype(str))["amount"].sum())
    bought = spent > 0
    simple = max(roc_auc_score(bought, s) for s in (-customers["recency"], customers["frequency"]))
    assert roc_auc_score(bought, customers["buy_chance"]) > simple
    assert 2 / 3 < customers["expected_spend"].sum() / spent.sum() < 3 / 2


def test_the_summary_adds_up_the_table(run):
    totals = run.customers.groupby("segment")[FORECAST[1:]].sum()
    for segment in run.summary["forecast"]["segments"]:
        found = [segment["expected_buyers"], segment["expected_spend"]]
        assert found == pytest.approx(totals.loc[segment["id"]].tolist())


def test_revenue_at_risk(run, records):
    days = run.model.forecast.formula.horizon
    each = activity_of(records, AS_OF, run.model.forecast.formula.step).query("steps >= 3")
    buying = each["tenure"] - each["recency"]
    gap = buying / (each["steps"] - 1)
    overdue = (each["recency"] > 2 * gap) & (each["recency"] <= 2 * days)
    expected = run.customers.set_index("customer")["expected_spend"][each.index.astype(str)].values
    lost = (each["spend"] * days / (buying + gap).clip(days) - expected).clip(0)[overdue]
    assert run.summary["forecast"]["overdue_regulars"] == overdue.sum() > 0
    assert run.summary["forecast"]["at_risk"] == pytest.approx(lost.sum(), abs=1)


def test_later_records_and_the_order_of_rows_change_nothing(records):
    quiet = records[~records["date"].between(AS_OF - pd.Timedelta(days=5), AS_OF, "left")]
    whole = fit(quiet, as_of=AS_OF)
    cut = fit(quiet[quiet["date"] < AS_OF].sample(frac=1, random_state=0), as_of=AS_OF)
    assert whole.model.forecast == cut.model.forecast
    assert whole.customers[FORECAST].equals(cut.customers[FORECAST])


@pytest.mark.parametrize(
    ("study", "rows"), [("rfm", 6_000), ("energy-customers", 6_000), ("air-passengers", 60_000)]
)
def test_score_and_sql_give_the_fits_values(study, rows, tmp_path):
    raw = simulated(study, rows)
    fitted = fit(raw, study, sections=[])
    fitted.model.save(tmp_path / "model.json")
    model, keys = segmentry.load_model(tmp_path), fitted.model.study.keys
    columns = [*keys, *FORECAST[1:]]
    assert segmentry.score(model, raw).customers[columns].equals(fitted.customers[columns])
    named = pd.DataFrame({name: raw[column.header] for name, column in model.columns.items()})
    exported = duckdb.connect().register("records", named).sql(segmentry.to_sql(model)).df()
    assert exported.sort_values(keys)[columns].values.tolist() == (
        fitted.customers[columns].values.tolist()
    )


def test_rail_forecasts_trips():
    customers = fit(simulated("rail-passengers", 12_000), "rail-passengers").customers
    assert 0.15 < customers["expected_spend"].sum() / customers["trips"].sum() < 0.35


def test_a_refunded_ticket_is_no_trip():
    flown = simulated("air-passengers", 60_000)
    refunded = flown.iloc[::2].dropna()
    refunds = refunded.assign(discount=-refunded["discount"])
    plain, doubled = (
        fit(records, "air-passengers", sections=[]).summary["forecast"]["expected_spend"]
        for records in (flown, pd.concat([flown, refunded, refunds]))
    )
    assert doubled == pytest.approx(plain, rel=0.1)


def test_an_edit_keeps_the_forecast_and_a_refit_learns_another(run, records):
    edited = segmentry.edit(run, merge=[2, 3])
    assert edited.customers[FORECAST].equals(run.customers[FORECAST])
    assert edited.summary["forecast"]["at_risk"] == run.summary["forecast"]["at_risk"]
    again = segmentry.fit("rfm", records, previous=run, settings={"backtest": False})
    assert again.model.forecast.trial.first_day > run.model.forecast.trial.first_day


def test_a_model_of_the_first_release_has_none(records):
    scored = segmentry.score(STORED / "rfm", STORED / "rfm/records.parquet")
    assert "buy_chance" not in scored.customers
    assert "forecast" not in scored.summary
    assert "buy_chance" not in segmentry.to_sql(STORED / "rfm")


def test_a_horizon(run, records):
    week, year = (fit(records, as_of=AS_OF, horizon=days) for days in (7, 300))
    assert (week.summary["forecast"]["horizon"], year.summary["forecast"]["horizon"]) == (7, 300)
    assert year.model.forecast.trial.days == run.model.history_days // 3
    means = [r.customers["buy_chance"].mean() for r in (week, run, year)]
    assert means == sorted(means)


def without_forecast(result):
    assert result.summary["forecast"] is None
    assert "buy_chance" not in result.customers
    assert any("There is no forecast" in line for line in result.overview.findings)
    with pytest.raises(segmentry.SegmentryError, match="has no forecast"):
        segmentry.campaign(result, "x", top=5)
    return result.model.no_forecast


def test_it_says_why_there_is_none(records):
    random = np.random.default_rng(0)
    noise = log(random.integers(1, 2_000, 8_000), random.integers(0, 400, 8_000))
    noise["amount"] = random.gamma(2, 10, len(noise)).round(2)
    assert without_forecast(fit(noise)) == "no_skill"
    assert without_forecast(fit(noise[noise["date"] < "2024-01-20"])) == "short_history"
    assert without_forecast(fit(records, horizon=500)) == "short_history"
    assert without_forecast(fit(noise[noise["customer"] < 40])) == "few_customers"


def test_bills_that_come_like_clockwork():
    """Everybody pays every 30 days, so only the amount is left to foresee."""
    who, month = np.divmod(np.arange(200 * 24), 24)
    bills = log(who + 1, month * 30 + who % 30, 20.0 + who)
    customers = fit(bills, horizon=30).customers
    assert customers["buy_chance"].min() > 0.99
    # Each basket is drawn a little towards the usual one, which is 120.
    np.testing.assert_allclose(customers["expected_spend"], customers["monetary"] / 24, atol=12)


def test_one_freak_order_moves_nobody_else(run, records):
    regular = run.customers.nlargest(1, "frequency")["customer"].item()
    freak = records[records["customer"].astype(str) == regular].head(1)
    freak = freak.assign(date=AS_OF - pd.Timedelta(days=20), amount=9_876_543.0)
    totals = [
        result.customers.loc[result.customers["customer"] != regular, "expected_spend"].sum()
        for result in (run, fit(pd.concat([records, freak]), as_of=AS_OF))
    ]
    assert totals[1] == pytest.approx(totals[0], rel=0.1)


def test_a_sample_is_drawn_once_for_the_backtest_and_the_forecast(records, monkeypatch):
    for module in (holdout, periods):
        monkeypatch.setattr(module, "MANY_CUSTOMERS", 1_000)
    with segmentry.Workspace("rfm", records) as workspace:
        store, everyone, engine = workspace.store, workspace.features(), workspace.session.engine
        study = workspace.resolved.study
        assert periods.learning_sample(study, everyone) == holdout.REFIT_CUSTOMERS
        _, sample = store.sample(study, everyone, 500)
        assert store.sample(study, everyone, 500)[1] is sample
        limit = f"{16**6 * 500 // everyone.size:06x}"
        hashed = f"SELECT count(*) FROM {store.ledger.table} WHERE md5(customer) < '{limit}'"
        assert engine.rows(f"SELECT count(*) FROM {sample.table}") == engine.rows(hashed)


def test_the_top_of_a_campaign_and_what_it_could_detect(run):
    drawn = segmentry.campaign(run, "x", top=400, holdout=0.5)
    chosen = run.customers[run.customers["customer"].isin(drawn.assignment["customer"])]
    assert len(chosen) == 400
    assert chosen["expected_spend"].min() == run.customers["expected_spend"].nlargest(400).min()
    rate, least = chosen["buy_chance"].mean(), drawn.summary["detectable"]
    assert least["usual_buy_rate"] == pytest.approx(rate, abs=1e-3)
    assert least["buy_rate"] == pytest.approx(2.8 * np.sqrt(rate * (1 - rate) / 100), rel=0.1)


def test_the_model_of_purchases_has_the_highest_likelihood(records):
    each = activity_of(records, AS_OF, 5)
    x, t = each["steps"] - 1, each["tenure"]
    last = (t - each["recency"]).where(x > 0, 0)

    def loss(logs):
        r, alpha, a, b = np.exp(logs)
        rate = gammaln(r + x) - gammaln(r) + r * np.log(alpha) - betaln(a, b)
        stayed = betaln(a, b + x + 1) - (r + x) * np.log(alpha + t)
        stopped = betaln(a + 1, b + x) - (r + x) * np.log(alpha + last)
        return -np.sum(rate + np.logaddexp(stayed, stopped))

    found = fit_purchases({name: each[name].to_numpy() for name in each})
    best = minimize(loss, np.log([1, 50, 1, 3]), method="Nelder-Mead")
    assert loss(np.log([found.r, found.alpha, found.a, found.b])) < best.fun + 0.5


def test_measures_of_accuracy_with_ties():
    random = np.random.default_rng(0)
    scores, bought = random.integers(0, 5, 200), random.integers(0, 2, 200)
    assert auc(scores, bought) == pytest.approx(roc_auc_score(bought, scores))
    assert top_tenth(np.array([9, 5, 5] + [0] * 17), np.array([4.0, 2, 0] + [1] * 17)) == 5 / 23


def test_a_damaged_forecast_is_refused(run, tmp_path):
    fields = json.loads(run.model.to_json())
    fields["forecast"]["formula"]["purchases"]["alpha"] = 0
    (tmp_path / "model.json").write_text(json.dumps(fields))
    with pytest.raises(segmentry.SegmentryError) as caught:
        segmentry.load_model(tmp_path)
    assert caught.value.code == "damaged_model"


def test_cdnow_against_bg_nbd(data):
    """BG/NBD, by the lifetimes package, has an AUC of 0.804 here."""
    file, as_of = data / "ledgers/CDNOW_master.txt", "1998-02-15"
    customers = fit(file, as_of=as_of, horizon=136).customers
    raw = pd.read_csv(file, sep=r"\s+", dtype={"customer_id": str})
    later = raw[raw["date"] >= 19980215].groupby("customer_id")["dollar_value"].sum()
    spent = customers["customer"].map(later).fillna(0)
    assert roc_auc_score(spent > 0, customers["buy_chance"]) > 0.814
    assert customers["expected_spend"].sum() == pytest.approx(spent.sum(), rel=0.1)


def test_flights_against_flights_alone(data):
    file, as_of = data / "trades/au_parliament_flights.parquet", pd.Timestamp("2016-10-01")
    raw = pd.read_parquet(file).query("discount < 3")
    customers = fit(raw, "air-passengers", as_of, sections=[]).customers
    later = raw[pd.to_datetime(raw["date"]).between(as_of, "2016-11-30")]
    ends = np.sort(later[["origin", "destination"]].map(str.upper).to_numpy(), axis=1)
    flown = set(later["passenger"] + ends[:, 0] + "-" + ends[:, 1])
    back = (customers["customer"] + customers["route"]).isin(flown)
    assert roc_auc_score(back, customers["buy_chance"]) > roc_auc_score(
        back, customers["frequency"]
    )
