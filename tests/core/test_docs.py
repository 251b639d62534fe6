"""The manual's examples run, its links lead somewhere, and it names every setting."""

import re
import shlex
from pathlib import Path

import pytest
from samples import simulated

import segmentry
from segmentry.features.measures import MEASURES
from segmentry.sql.functions import FUNCTIONS
from segmentry.study import Feature, Role, Study

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_commands(cli, lines):
    for line in lines:
        command, _, target = line.partition(" > ")
        done = cli(*shlex.split(command, comments=True)[1:])
        assert done.exit_code == 0, f"{line}: {done.stderr}"
        if target:
            Path(target).write_bytes(done.stdout_bytes)


def test_the_tutorial(cli):
    run_commands(cli, "".join(blocks("docs/tutorial.md", "bash")).splitlines())
    assert segmentry.load_model("december").names == segmentry.load_model("september").names


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readme(cli, page):
    simulated("rfm", 3_000).to_csv("orders.csv", index=False)
    lines = "".join(blocks(page, "bash")).splitlines()
    run_commands(cli, [line for line in lines if line.startswith("segmentry")])
    assert Path("run/report.html").exists()


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("docs/python.md", "python")), names)
    assert names["kmeans"].n_clusters_ == 4
    assert names["later"].customers.equals(names["result"].customers)


def test_the_example_study(tmp_path):
    (tmp_path / "own.toml").write_text(blocks("docs/study-file.md", "toml")[0])
    result = segmentry.fit(tmp_path / "own.toml", simulated("rfm", 4_000))
    assert any(name.startswith("Big baskets") for name in result.model.names.values())


def test_the_reference_names_every_setting():
    words = set(re.findall(r"`\[*(\w+)", (ROOT / "docs/study-file.md").read_text("utf-8")))
    settings = {*Study.model_fields, *Feature.model_fields, *Role.model_fields}
    assert {*settings, *MEASURES, *FUNCTIONS} - words == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
