import shlex
from functools import partial

import pytest
from browsing import User, started
from requesting import request
from samples import simulated


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    with started(tmp_path_factory.mktemp("app") / "work") as running:
        yield running


@pytest.fixture
def visitor(browser):
    """Opens tabs, and holds at the end that none had a script error."""
    users = []

    def visit(app, context=None, **options):
        users.append(User(context or browser.new_context(**options), app))
        return users[-1]

    yield visit
    for user in users:
        user.page.context.close()
    assert [fault for user in users for fault in user.faults] == []


@pytest.fixture
def user(visitor, app):
    return visitor(app)


@pytest.fixture(scope="session")
def orders():
    return simulated("rfm", 4_000)


@pytest.fixture
def saved(tmp_path):
    """Write a frame as a CSV file for someone to upload."""

    def save(frame, name="orders.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.fixture
def repeat(cli, monkeypatch):
    """Run the commands that a page shows, and return the folder that the last one wrote."""

    def run(user):
        monkeypatch.chdir(user.app.folder)
        for line in user.page.locator("#command").inner_text().splitlines():
            program, *words = shlex.split(line)
            done = cli(*words, "--overwrite")
            assert (program, done.exit_code) == ("segmentry", 0), done.stderr
        return user.app.folder / words[words.index("--output") + 1]

    return run


@pytest.fixture
def agrees(repeat):
    """Hold the downloads of the run in force against those of the command that repeats it."""

    def check(user):
        user.follow("Downloads")
        folder = repeat(user)
        for name in ("customers.csv", "model.json"):
            assert user.download(name).read_bytes() == (folder / name).read_bytes()
        return folder

    return check


@pytest.fixture
def ask(app):
    return partial(request, app)
