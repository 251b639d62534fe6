"""How long a person waits in the app, timed through Chromium, on simulated purchases.

python benchmarks/app.py [--customers 100000 2000000] [--repeats 3]

Each time runs from the person's action until the page shows its result. "At rest" waits until the
last change has been evaluated and saved; "at once" interrupts that. Every other screen and download
is timed once, with the CPU time that the server spent on it, which is read from Linux's /proc.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from segmentry.simulate import write_records

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import User, started

ROWS_PER_CUSTOMER = 6.2

# Playwright looks at a page less and less often, so the page itself says when it has changed.
CLICK_AND_WAIT = """button => new Promise((done) => {
    const page = document.querySelector("main"), began = performance.now();
    new MutationObserver(() => {
        if (!page.isConnected) requestAnimationFrame(() => done((performance.now() - began) / 1e3));
    }).observe(document.body, { childList: true });
    button.click();
})"""
WAIT_FOR_PREVIEW = """() => new Promise((done) => {
    setInterval(() => document.querySelector("body:not(.busy) #study") && done(), 10);
})"""


@contextmanager
def timed(times):
    began = time.perf_counter()
    yield
    times.append(time.perf_counter() - began)


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def reported(user, name):
    began, spent = time.perf_counter(), cpu_seconds(user.app.process)
    yield
    seconds, spent = time.perf_counter() - began, cpu_seconds(user.app.process) - spent
    print(f"  {name}: {seconds:.2f} s, with {spent:.2f} s of the server's CPU", flush=True)


def saved(user):
    user.page.get_by_text("Saved", exact=True).wait_for()


def click(user, name):
    return user.find("button", name).evaluate(CLICK_AND_WAIT)


def first_minute(browser, home, repeats):
    """The first page, and then an upload with no pause for the engines to load."""
    write_records("rfm", records := home / "orders.csv", 70_000)
    first, upload = [], []
    for repeat in range(repeats + 1):
        context, began = browser.new_context(), time.perf_counter()
        with started(home / f"first{repeat}") as app:
            user = User(context, app)
            first.append(time.perf_counter() - began)
            with timed(upload):
                user.field("Upload files").set_input_files(records)
                user.page.evaluate(WAIT_FOR_PREVIEW)
                click(user, "Find segments")
            assert user.segments
            context.close()
    # The first round may compile the kernels, which happens once on a machine.
    print(f"First page, from the command: {median(first[1:]):.2f} s")
    print(f"70,000 rows, from upload to segments: {median(upload[1:]):.2f} s")


def one_project(browser, home, customers, repeats):
    (folder := home / str(customers)).mkdir()
    write_records("rfm", records := folder / "orders.csv", round(customers * ROWS_PER_CUSTOMER))
    with visited(browser, folder) as user:
        user.press("Use a file in this folder")
        user.field("orders.csv").check()
        user.press("Continue")
        print(f"About {customers:,} customers")
        with reported(user, "finding the segments"):
            user.press("Find segments")
        with reported(user, "their findings and run folder"):
            saved(user)
        print(f"  {user.heading}")
        changes(user, repeats)
        saved(user)
        screens(user)
        later_work(user, records)
    with visited(browser, folder) as user:
        with reported(user, "opening it after a restart"):
            user.follow("orders")
        with reported(user, "its findings"):
            user.evaluated()


@contextmanager
def visited(browser, folder):
    with started(folder) as app, browser.new_context() as context:
        user = User(context, app)
        user.page.set_default_timeout(600_000)
        yield user
        assert user.faults == []


def changes(user, repeats):
    def merge():
        for name in user.segments[-2:]:
            user.field(f"Select {name}").check()
        return click(user, "Merge")

    def rename():
        user.press(f"Rename {user.segments[0]}")
        user.field("Name").fill(f"Best {time.monotonic_ns()}")
        return click(user, "Save")

    actions = {
        "another k": lambda: click(user, "More segments"),
        "split": lambda: click(user, f"Split {user.segments[1]}"),
        "merge": merge,
        "rename": rename,
    }
    for name, action in actions.items():
        at_rest, at_once = [], []
        for _ in range(repeats):
            saved(user)
            at_rest.append(action())
            at_once.append(action())
        print(f"  {name}: {median(at_rest):.2f} s at rest, {median(at_once):.2f} s at once")


def screens(user):
    def follow(*links):
        for link in links:
            with reported(user, link):
                user.follow(link)

    def download(*links):
        for link in links:
            with reported(user, link):
                user.download(link)

    follow("Data", "Segments", "Customers", "Net spend", "Next")
    download("Download this list")
    user.field("Search by id").fill("77")
    with reported(user, "a search"):
        user.press("Apply filters")
    with reported(user, "one customer"):
        user.follow(re.compile("77"))
    follow("Over time", "Campaigns", "Downloads")
    download("customers.csv", "segments.xlsx", "DuckDB", "Download all")


def later_work(user, records):
    def press(name):
        with reported(user, name):
            user.press(name)

    user.follow("Segments")
    user.press("Compare")
    press("Compare")
    user.follow("Campaigns")
    user.field("Campaign name").fill("Spring")
    press("Draw the list")
    user.field("Records after the campaign").set_input_files(records)
    user.field("First day").fill("2024-11-01")
    user.field("Last day").fill("2024-11-30")
    press("Measure the result")
    user.follow("Over time")
    user.press("Find segments")
    saved(user)
    press("Show the history")
    user.follow("Over time")
    user.field("Later records").set_input_files(records)
    user.field("orders.csv").first.uncheck()
    press("See who moved")
    assert "Later period" in user.text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, nargs="*", default=[100_000, 2_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        first_minute(chromium, Path(home), asked.repeats)
        for size in asked.customers:
            one_project(chromium, Path(home), size, asked.repeats)
