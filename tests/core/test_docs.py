"""The manual's examples run, its links lead somewhere, and it names every setting."""

import json
import re
import shlex
from pathlib import Path

import pytest
import typer
from samples import simulated

import segmentry
from segmentry.cli.commands import app
from segmentry.features.measures import MEASURES
from segmentry.sql.functions import FUNCTIONS
from segmentry.study import Feature, Role, Study

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    """The page's own commands, each on one line."""
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("segmentry")]


def run_commands(cli, lines):
    for line in lines:
        _, *words = shlex.split(line, comments=True)
        words, target = (words[:-2], words[-1]) if ">" in words else (words, None)
        done = cli(*words)
        assert done.exit_code == 0, f"{line}: {done.stderr}"
        if target:
            Path(target).write_bytes(done.stdout_bytes)


def test_the_tutorial(cli):
    run_commands(cli, commands("docs/tutorial.md"))
    refitted, edited = (segmentry.load_model(run).names for run in ("december", "final"))
    assert refitted.keys() == edited.keys()
    assert (refitted[1], refitted[7]) == ("VIP", "Wholesale")
    assert json.loads(Path("autumn-lift/summary.json").read_bytes())["verdict"] == "unclear"


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readme(cli, page):
    simulated("rfm", 3_000).to_csv("orders.csv", index=False)
    run_commands(cli, commands(page))
    assert Path("run/report.html").exists()


@pytest.mark.parametrize(
    ("page", "last_made"),
    [
        ("monthly", "score.sql"),
        ("shaping", "chosen/model.json"),
        ("forecast", "run/model.json"),
        ("campaigns", "winter-lift/report.html"),
    ],
)
def test_the_guides(cli, page, last_made):
    orders = simulated("rfm", 3_000)
    orders.to_csv("orders.csv", index=False)
    orders.rename(columns={"channel": "department"}).to_csv("lines.csv", index=False)
    run_commands(cli, commands(f"docs/{page}.md"))
    exec("\n".join(blocks(f"docs/{page}.md", "python")), {})
    assert Path(last_made).stat().st_size > 0


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("docs/python.md", "python")), names)
    assert names["kmeans"].n_clusters_ == 4
    assert names["in_dollars"].summary["rows"]["used"] == 4_000
    assert names["later"].customers.equals(names["result"].customers)


def test_the_example_study(tmp_path):
    (tmp_path / "own.toml").write_text(blocks("docs/study-file.md", "toml")[0])
    result = segmentry.fit(tmp_path / "own.toml", simulated("rfm", 4_000))
    assert any(name.startswith("Big baskets") for name in result.model.names.values())


def test_the_reference_names_every_setting():
    words = set(re.findall(r"`\[*(\w+)", (ROOT / "docs/study-file.md").read_text("utf-8")))
    settings = {*Study.model_fields, *Feature.model_fields, *Role.model_fields}
    assert {*settings, *MEASURES, *FUNCTIONS} - words == set()


def test_every_option_is_in_the_manual_and_every_option_shown_exists():
    parameters = [p for c in typer.main.get_command(app).commands.values() for p in c.params]
    spellings = [{*p.opts} for p in parameters if p.opts[0].startswith("-")]
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))
    assert [names for names in spellings if not names & named] == []
    lines = " ".join(line for page in PAGES for line in commands(page))
    assert set(re.findall(r" (--?[a-z][a-z-]*)", lines)) <= set().union(*spellings)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r'(?:\]\(|src=")([^)"#]*)#?([^)"]*)', page.read_text("utf-8"))
    for file, anchor in links:
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
