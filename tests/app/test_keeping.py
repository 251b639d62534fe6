"""What the app keeps opens again: after a restart, with other records, and in a later release."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from requesting import Project, request
from samples import simulated

import segmentry
from segmentry.app.folder import UPLOADS

STORED = Path(__file__).parent / "stored" / "format-1"
"""As release 0.2.0 wrote it. Never make it again."""


@pytest.fixture
def stored(app, request):
    """A copy that the running app has not seen."""
    shutil.copytree(STORED / UPLOADS, app.folder / UPLOADS, dirs_exist_ok=True)
    name = request.node.name[:40]
    shutil.copytree(STORED / "orders", app.folder / name)
    return Project(app, name)


def fitted(app, name, study, records):
    records.to_csv(app.folder / f"{name}.csv", index=False)
    request(app, "/new/files", {"inputs": f"{name}.csv"})
    (project := Project(app, name)).send("data", inputs=f"{name}.csv", study=study)
    return project


def restarted(project):
    """The same folder under a name that the server has nothing in memory for."""
    project.html("segments")
    shutil.copytree(project.path, project.app.folder / (name := f"{project.path.name}-copy"))
    return Project(project.app, name)


def test_a_stored_project_opens_with_its_edits_and_results(stored):
    segmentry.SavedWorkspace(STORED / "orders/run").close()  # or the records would stand in for it
    customers = pd.read_csv(STORED / "orders/run/customers.csv")
    sizes = customers["segment_name"].value_counts()
    page = stored.text("segments")
    assert f"{len(customers)} customers in {len(sizes)} segments" in page
    assert {"VIP 贵宾", "Big"} <= set(sizes.index)
    assert all(name in page for name in [*sizes.index, "Call them."])
    assert "Simulated shop" in request(stored.app, "/").text
    assert 'value="amount &lt; 5000"' in stored.html("data")
    assert "--merge 3,4" in stored.text("downloads")
    sent = len(pd.read_csv(STORED / "orders/campaign-Winter/send.csv"))
    for result, words in {
        "compare": "Use 3 segments",
        "later": "Since the earlier run",
        "history": "Month by month",
        "campaign-Winter": f"{sent} to contact",
        "lift": "Against the control group",
    }.items():
        assert words in stored.text(f"results/{result}")
    model = (stored.path / "run/model.json").read_bytes()
    assert model == (STORED / "orders/run/model.json").read_bytes()

    stored.send("move", position=8)
    assert "Undone" in stored.text("segments")
    after = pd.read_csv(stored.path / "run/customers.csv")
    assert after["segment"].equals(customers["segment"])


def test_a_project_of_a_later_release_is_listed_and_keeps_its_uploads(app, stored):
    fields = json.loads((stored.path / "project.json").read_bytes())
    (stored.path / "project.json").write_text(json.dumps(fields | {"format_version": 99}))
    assert "later version" in stored.text("segments")
    assert stored.address in request(app, "/").text
    request(app, "/new/files", {"inputs": f"{UPLOADS}/december.csv"})
    Project(app, "december").send("delete")
    assert (app.folder / UPLOADS / "december.csv").exists()
    shutil.rmtree(stored.path)


@pytest.mark.parametrize(
    ("study", "rows", "screen"),
    [
        ("air-passengers", 40_000, "routes"),
        ("cargo-agents", 6_000, "grading"),
        ("energy-customers", 3_000, "mapping"),
    ],
)
def test_a_project_reopens_as_it_was_without_its_records(app, study, rows, screen):
    project = fitted(app, f"own-{study}", study, simulated(study, rows))
    pages = [project.text(name) for name in ("segments", screen, "later")]
    again = restarted(project)
    (app.folder / f"own-{study}.csv").unlink()
    assert [again.text(name) for name in ("segments", screen, "later")] == pages


def test_edits_never_pass_to_the_segments_of_a_replaced_file(app, orders):
    project = fitted(app, "monthly", "rfm", orders[:3_000])
    project.send("segments/reword", segment=2, rename="Regulars")
    first_screen, _, _ = project.text("segments").partition("What the names mean")
    project = restarted(project)
    orders.to_csv(app.folder / "monthly.csv", index=False)
    assert project.text("segments").startswith(first_screen)
    project.send("move", position=1)
    assert "now gives other segments" in project.text("segments")
    project.send("move", position=2)
    assert project.text("segments").startswith(first_screen)

    project.send("data", inputs="monthly.csv", study="rfm")
    page = project.text("segments")
    assert segmentry.fit("rfm", orders).overview.headline in page
    assert "Regulars" not in page


def test_the_same_upload_is_kept_once(ask):
    names = [json.loads(ask("/uploads?name=twice.csv", method="PUT", body=b).text) for b in "abab"]
    assert [name["file"] for name in names] == [f"{UPLOADS}/twice{n}.csv" for n in ("", "-2")] * 2
