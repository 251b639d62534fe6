"""From a file to a measured campaign, in Chromium."""

import io
import json
import re
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pandas as pd
from browsing import started
from samples import groups
from servers import PASSWORD

import segmentry

MARKUP = "<img src=x onerror=alert(1)>{{ 7*7 }}"


def segmented(user, *files):
    user.upload(*files)
    user.press("Find segments")
    return user


def set_k(user, k):
    user.field("Number of segments").fill(str(k))
    user.page.keyboard.press("Enter")
    user.rest()


def test_shaping_the_segments(user, orders, saved, agrees, repeat):
    user.upload(saved(orders))
    assert user.field("Study").input_value() == "rfm"
    assert orders["order"][0] in user.find("region", "Preview").inner_text()
    user.press("Find segments")
    set_k(user, 4)
    user.press("More segments")
    assert user.segments == list(segmentry.fit("rfm", orders, k=5).model.names.values())

    user.press("Compare")
    user.field("Numbers to compare").fill("3, 4")
    user.press("Compare")
    assert (
        user.download("compare.html").read_bytes() == (repeat(user) / "compare.html").read_bytes()
    )
    user.press("Use 4 segments")
    user.press("Features")
    user.field("Weight of Net spend").fill("3")
    user.press("Apply")
    for name in user.segments[:2]:
        user.field(f"Select {name}").check()
    user.press("Merge")
    assert len(user.segments) == 3
    user.press(f"Split {user.segments[0]}")
    user.press(f"Rename {user.segments[0]}")
    user.field("Name").fill(MARKUP)
    user.press("Save")
    before = user.segments
    assert (len(before), before[0]) == (4, MARKUP)

    user.press("Add a rule")
    user.field("Name").fill("Big")
    user.field("Condition").fill("spend > 900")
    user.press("Add the segment")
    assert "spend" in user.alert
    assert user.field("Name").input_value() == "Big"
    user.field("Condition").fill("Net spend > 900")
    user.press("Add the segment")
    assert "Big" in user.segments
    user.page.keyboard.press("Control+z")
    user.rest()
    assert user.segments == before
    user.press("Redo")
    user.evaluated()
    user.page.locator(".chart").first.scroll_into_view_if_needed()
    user.page.locator(".chart .main-svg").first.wait_for()

    folder = agrees(user)
    assert segmentry.load_model(folder).study.features["monetary"].weight == 3
    assert user.download("DuckDB").read_bytes() == segmentry.to_sql(folder).encode()
    with ZipFile(user.download("Download all")) as archive:
        assert sorted(archive.namelist()) == sorted(path.name for path in folder.iterdir())
    with user.page.expect_popup() as report:
        user.find("link", "Open").click()
    report.value.locator(".chart .main-svg").first.wait_for()
    assert MARKUP in report.value.inner_text("body")


def test_customers(user, orders, saved):
    records = orders.replace({"customer": {orders["customer"][0]: MARKUP}})
    expected = segmentry.fit("rfm", records).customers
    segmented(user, saved(records)).follow("Customers")
    user.follow("Net spend")
    user.follow("Next")
    ranked = expected.sort_values(["monetary", "customer"], ascending=[False, True])
    ids = user.page.get_by_role("rowheader")
    assert ids.all_inner_texts() == ranked["customer"][50:100].tolist()

    user.field("Condition").fill("Purchases >= 3")
    user.field("Segment").select_option("2")
    user.rest()
    listed = pd.read_csv(user.download("Download this list"))
    assert listed["customer"].tolist() == list(
        ranked.query("segment == 2 and frequency >= 3")["customer"]
    )
    user.field("Condition").fill("frequency >")
    user.press("Apply filters")
    assert "frequency >" in user.alert

    user.follow("Clear")
    user.field("Search by id").fill("nobody'--")
    user.press("Apply filters")
    assert "Nobody matches" in user.text
    user.field("Search by id").fill("<IMG")
    user.press("Apply filters")
    user.follow(MARKUP)
    own = expected.set_index("customer").loc[MARKUP]
    assert f"{MARKUP} is in segment {own.segment}, {own.segment_name}." in user.text
    assert f"Expected spend\n\n{own.expected_spend:,.2f}" in user.text
    user.page.go_back()
    user.rest()
    assert user.field("Search by id").input_value() == "<IMG"


def test_questions_joins_exclusions_conditions_and_a_mix(user, orders, saved, agrees):
    records = orders.dropna().assign(sku=lambda frame: frame.index % 6, currency="USD")
    records.loc[records.index[::4], "currency"] = "EUR"
    products = pd.DataFrame({"code": range(6), "aisle": list("AABBCC")})
    left_out = records[["customer"]].drop_duplicates()[:30]
    user.upload(saved(records))
    user.page.get_by_text("Conditions, exclusions and joins").click()
    user.field("Condition").fill("colour = 'red'")
    user.field("Customers to leave out").set_input_files(saved(left_out, "staff.csv"))
    user.press("Join a table")
    user.field("Table to join").set_input_files(saved(products, "products.csv"))
    user.find("combobox", "Key in the records").select_option("sku")
    user.field("Its name in that table, if different").fill("code")
    user.find("radio", re.compile("Convert them")).check()
    user.page.get_by_label("EUR =").fill("2")
    user.press("Find segments")
    assert "colour" in user.alert

    user.page.reload()
    assert user.field("Condition").input_value() == "colour = 'red'"
    assert user.find("checkbox", re.compile("Convert them.* EUR = 2")).first.is_checked()
    user.field("Condition").fill("channel = 'store'")
    user.press("Find segments")
    kept = records[~records["customer"].isin(left_out["customer"])].query("channel == 'store'")
    kept = kept[kept["customer"].isin(kept.query("amount > 0")["customer"])]
    revenue = (kept["amount"] * kept["currency"].map({"USD": 1, "EUR": 2})).sum()
    assert user.heading.startswith(f"{kept['customer'].nunique():,} customers")
    assert f"{revenue:,.0f} in all" in user.text

    user.press("Mix")
    user.field("Column").select_option("aisle")
    user.press("Apply")
    assert "aisle=A" in pd.read_csv(agrees(user) / "customers.csv").columns


def test_a_table_whose_features_are_chosen(user, saved, agrees):

    table = groups([(0, 0, 0), (9, 9, 0), (0, 9, 0)]).rename(columns={"x": "Sepal.Length"})
    segmented(user, saved(table, "flowers.csv")).press("Features")
    user.field("z").uncheck()
    user.field("Weight of Sepal.Length").fill("2")
    user.press("Apply")
    study = segmentry.load_model(agrees(user)).study
    assert {name: study.features[name].weight for name in study.clustered} == {
        "Sepal.Length": 2,
        "y": 1,
    }


def test_a_later_month_a_campaign_and_its_result(user, orders, saved, repeat):
    is_later = orders["date"] >= "2024-12-01"
    later = saved(orders[is_later], "december.csv")
    segmented(user, saved(orders[~is_later])).follow("Over time")
    user.press("Find segments")
    user.field("Later records").set_input_files(later)
    user.press("See who moved")
    scored = repeat(user) / "customers.csv"
    assert user.download("customers.csv").read_bytes() == scored.read_bytes()
    moved = (
        pd.read_csv(scored).dropna(subset="previous_segment").query("segment != previous_segment")
    )
    user.follow("List who moved")
    assert f"of {len(moved)}" in user.text
    user.follow("Over time")
    user.press("Show the history")
    assert user.download("history.csv").read_bytes() == (repeat(user) / "history.csv").read_bytes()

    user.follow("Campaigns")
    user.follow(re.compile("to 2024-12-30"))
    user.field("Campaign name").fill("January")
    user.press("Draw the list")
    assert user.download("send.csv").read_bytes() == (repeat(user) / "send.csv").read_bytes()
    assert len(pd.read_csv(user.download("assignment.csv"))) == len(pd.read_csv(scored))
    user.follow("Campaigns")
    user.field("Campaign name").fill("Winter sale")
    user.page.get_by_role("checkbox").first.check()
    user.field("Control group (%)").fill("30")
    user.field("Versions").fill("A, B")
    user.press("Draw the list")
    send = (repeat(user) / "send.csv").read_bytes()
    assert user.download("Download the list").read_bytes() == send
    assert user.heading == f"{len(pd.read_csv(io.BytesIO(send)))} to contact"

    user.field("Records after the campaign").set_input_files(later)
    user.field("First day").fill("2024-12-02")
    user.field("Last day").fill("2025-06-01")
    user.press("Measure the result")
    assert "2024-12-30" in user.alert
    user.field("Last day").fill("2024-12-29")
    user.press("Measure the result")
    measured = json.loads((repeat(user) / "summary.json").read_bytes())
    assert json.loads(user.download("summary.json").read_bytes()) == measured


def test_a_database_whose_password_is_not_kept(user, orders, postgres, agrees):
    database, rows = postgres.fresh(), orders.dropna()[:600]
    values = (f"('{r.customer}', '{r.date:%F}', {r.amount})" for r in rows.itertuples())
    database.run(
        "CREATE TABLE sales (customer TEXT, date DATE, amount DECIMAL(12, 2))",
        f"INSERT INTO sales VALUES {', '.join(values)}",
        "CREATE TABLE staff (name TEXT)",
    )
    user.press("Connect to a database")
    user.field("Database URL").fill(database.url)
    user.field("Password").fill("wrong")
    user.press("Connect")
    assert "Can't connect" in user.alert
    user.field("Password").clear()
    user.press("Connect")
    user.find("radio", "sales").check()
    user.press("Connect")
    user.press("Find segments")
    assert user.heading == segmentry.fit("rfm", rows).overview.headline
    agrees(user)
    files = (path for path in user.app.folder.rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)


def test_an_uploaded_database_file(user, orders, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        orders.to_sql("sales", database, index=False)
        orders[:5].to_sql("drafts", database, index=False)
    user.upload(tmp_path / "shop.db")
    user.find("radio", "sales").click()
    user.rest()
    assert user.heading == "Check the data"
    assert re.search(r"sales(-2)?\.parquet", user.text)


def test_a_run_of_the_command_opens_and_is_left_as_it_was(user, orders, agrees):
    run = segmentry.fit("rfm", orders, k=3).save(user.app.folder / "from-the-command")
    before = (run / "model.json").read_bytes()
    user.home()
    user.press("from-the-command")
    user.press("More segments")
    user.press(f"Split {user.segments[0]}")
    assert len(segmentry.load_model(agrees(user)).segments) == 5
    user.press("Delete the project")
    user.press("Delete")
    assert (run / "model.json").read_bytes() == before
    assert not (user.app.folder / "from-the-command-project").exists()


def test_two_tabs_cannot_overwrite_each_other(user, visitor, orders, saved):
    segmented(user, saved(orders))
    other = visitor(user.app, user.page.context)
    other.page.goto(user.page.url)
    set_k(user, 3)
    other.press(f"Rename {other.segments[0]}")
    other.field("Name").fill("Mine")
    other.press("Save")
    assert "changed in another tab" in other.alert
    assert other.field("Name").input_value() == "Mine"
    other.press("Show the latest")
    assert other.segments == user.segments


def test_work_survives_a_kill_and_long_work_can_be_cancelled(visitor, orders, saved, tmp_path):
    with started(tmp_path / "work") as first:
        user = segmented(visitor(first), saved(orders))
        headline = user.heading
        user.press("Compare")
        user.field("Numbers to compare").fill("40-50")
        user.page.get_by_role("dialog").get_by_role("button", name="Compare").click()
        user.press("Cancel")
        assert "Cancelled" in user.page.locator("#toast").inner_text()
        assert not list(first.folder.glob("*/compare"))
        user.press("Close")
        user.press(f"Rename {user.segments[0]}")
        user.field("Name").fill("VIP")
        user.press("Save")
        first.process.kill()
        first.process.wait()
        user.follow("Customers")
        assert "isn't answering" in user.alert
    with started(tmp_path / "work") as second:
        user = visitor(second)
        user.follow("orders")
        assert (user.heading, user.segments[0]) == (headline, "VIP")
        user.page.get_by_text("Saved", exact=True).wait_for()
        assert segmentry.load_model(second.folder / "orders" / "run").segments[0].name == "VIP"
        user.press("Undo")
        assert "VIP" not in user.segments
