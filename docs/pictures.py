"""Redraw the manual's pictures from simulated data. It needs Chromium on the PATH.

python docs/pictures.py [NAME ...]      such as rfm.zh, app or verdict; by default all
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import segmentry
from segmentry.report.charts import COLOURS
from segmentry.study import BUILT_IN

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import User, started

IMAGES = Path(__file__).parent / "images"
WIDTH = 1180
DOTS = 900
GROUPS = np.array([[-3.6, -1.2], [-1.2, 1.4], [1.2, -1.3], [3.6, 1.2]])
POPULATIONS = {
    "natural": lambda rng: GROUPS[rng.integers(4, size=DOTS)] + rng.normal(0, 0.5, (DOTS, 2)),
    "constructed": lambda rng: rng.normal(size=(DOTS, 2)) @ [[1.9, 0.6], [0, 0.35]],
    "unstable": lambda rng: rng.normal(size=(DOTS, 2)),
}
CAPTIONS = {
    "natural": "Gaps separate the groups.",
    "constructed": "There are no gaps, but the borders stay put.",
    "unstable": "The borders move from sample to sample.",
}


def report(browser, folder, name):
    """The first screen of a demo's report."""
    study, _, lang = name.partition(".")
    demo = [sys.executable, "-m", "segmentry", "demo", study, "--lang", lang or "en", "-o", folder]
    subprocess.run(demo, check=True)
    page = browser.new_context(offline=True, viewport={"width": WIDTH, "height": 900}).new_page()
    page.goto((folder / "report.html").as_uri(), timeout=180_000)
    height = page.locator("nav").evaluate("nav => nav.offsetTop")
    return page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height}, full_page=True)


def app(browser, folder, name):
    locale = "zh-CN" if name.endswith(".zh") else "en"
    with started(folder) as running:
        window = {"width": 1400, "height": 700}
        user = User(browser.new_context(locale=locale, viewport=window), running)
        user.page.locator(".tile[value=rfm]").click()
        user.evaluated()
        user.page.locator("#saving:not([data-late])").wait_for()
        return user.page.screenshot()


def two_samples(verdict):
    """Two scatter plots of one population, each in four segments that get this verdict."""
    first_centres = None
    for seed in (1, 3):
        points = POPULATIONS[verdict](np.random.default_rng(seed))
        table = pd.DataFrame(points, columns=["x", "y"])
        result = segmentry.fit("table", table, k=4, settings={"scale": "none"})
        assert result.summary["verdict"] == verdict, f"{verdict} is {result.summary['verdict']}"
        found = result.customers
        centres = found.groupby("segment")[["x", "y"]].mean()
        first_centres = centres if first_centres is None else first_centres
        colours = linear_sum_assignment(cdist(centres, first_centres))[1][found["segment"] - 1]
        dots = "".join(
            f'<circle cx="{x:.2f}" cy="{-y:.2f}" r=".07" fill="{COLOURS[colour]}"/>'
            for x, y, colour in zip(found["x"], found["y"], colours, strict=True)
        )
        yield f'<svg viewBox="-5.5 -3.2 11 6.4" style="background: #f4f6f9">{dots}</svg>'


def verdicts(browser, folder, name):
    cells = ["<p></p>", "<p>One sample of customers</p>", "<p>Another sample</p>"]
    for verdict, caption in CAPTIONS.items():
        cells += [f"<p><b>{verdict}</b><br>{caption}</p>", *two_samples(verdict)]
    page = browser.new_context(offline=True, viewport={"width": WIDTH, "height": 900}).new_page()
    page.set_content(
        '<main style="display: grid; grid: auto 1fr 1fr / 110px 1fr 1fr 1fr; gap: 8px;'
        ' grid-auto-flow: column; padding: 12px; align-items: center; font: 15px sans-serif">'
        f"{''.join(cells)}</main>"
    )
    return page.locator("main").screenshot()


PICTURES = {
    **dict.fromkeys([*BUILT_IN, "rfm.zh"], report),
    **dict.fromkeys(["app", "app.zh"], app),
    "verdict": verdicts,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for name in sys.argv[1:] or PICTURES:
            picture = PICTURES[name](chromium, Path(scratch) / name, name)
            (IMAGES / f"{name}.png").write_bytes(picture)
