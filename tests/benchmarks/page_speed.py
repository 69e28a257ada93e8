"""How fast the playground trains and draws in a page, and how long it keeps a click waiting."""

import os
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

from measuring import verdict

from skiplab import show_table
from skiplab.playgrounds.in_page.page import page_html

AIM_SECONDS = 5
SIZES = {"32 blocks of width 16": "", "100 blocks of width 32": "depth=100&width=32"}

# The difference shows when the residual network has at most 5% wrong, and the plain at least 25%.
WATCH = """async () => {
    const number = id => parseInt(document.getElementById(id).textContent);
    let shown = null, longest = 0, last = performance.now();
    while (number("steps") < 1000 && performance.now() < 20000) {
        await new Promise(resume => setTimeout(resume));
        longest = Math.max(longest, performance.now() - last);
        last = performance.now();
        if (number("residual-score") <= 5 && number("plain-score") >= 25) shown ??= last / 1000;
    }
    return [1000 * number("steps") / performance.now(), shown, longest];
}"""


def report():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (chromium and find_spec("playwright")):
        print("\nThe playground in the page is left out. It needs Chromium and the `dev` extra.")
        return
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if cores:
        os.sched_setaffinity(0, {min(cores)})  # The browser inherits it.
    try:
        rows = measure(chromium)
    finally:
        if cores:
            os.sched_setaffinity(0, cores)
    print(f"\nThe playground in the page, on {'one core' if cores else 'all cores'}")
    show_table(["steps a second", "the difference shows, s", "longest wait, ms"], rows, ".1f")
    seconds = next(iter(rows.values()))[1]
    is_met = seconds != "not yet" and seconds <= AIM_SECONDS
    print(f"With 32 blocks, the difference shows within {AIM_SECONDS} s: {verdict(is_met)}")


def measure(chromium):
    from playwright.sync_api import sync_playwright

    rows = {}
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        file = Path(scratch, "playground.html")
        file.write_text(page_html({}), "utf-8")
        browser = driver.chromium.launch(executable_path=chromium)
        for name, settings in SIZES.items():
            page = browser.new_page()
            page.goto(f"{file.as_uri()}#{settings}")
            speed, seconds, wait = page.evaluate(WATCH)
            rows[name] = [speed, seconds or "not yet", wait]
            page.close()
    return rows
