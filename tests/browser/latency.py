"""Times a first click until its heat map is painted, on loopback: `python -m tests.browser.latency [CLICKS]`."""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from clickbait.sources.sim import Flight
from tests.browser.driver import Operator
from tests.browser.processes import Station

# An aircraft that knows no target sends no heat map, so the first one to appear is the click's doing.
_STOPWATCH = """() => {
    const heat = document.querySelector("canvas.heat");
    window.elapsedMs = new Promise(resolve => addEventListener("pointerup", ({ timeStamp }) => {
        const stop = () => requestAnimationFrame(() => resolve(performance.now() - timeStamp));
        const watcher = new MutationObserver(() => heat.hidden || (watcher.disconnect(), stop()));
        watcher.observe(heat, { attributes: true });
    }, { once: true, capture: true }));
}"""


def main(clicks=40):
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with Station(Path(scratch), "demo", "sim:frames=280", "--no-browser") as demo:
            operator = Operator(browser.new_page(), demo, Flight()).log_in()
            operator.expect_video("Live")
            times_ms = [time_click(operator, demo.get("/vehicles")[0]["id"]) for _ in range(clicks)]
    median, slow = statistics.median(times_ms), statistics.quantiles(times_ms, n=20, method="inclusive")[-1]
    print(f"clicks={clicks} median_ms={median:.0f} p95_ms={slow:.0f}")


def time_click(operator, vehicle_id):
    operator.station.forget_targets(vehicle_id)
    expect(operator.page.locator("canvas.heat")).to_be_hidden()
    operator.press_on_hiker()
    operator.page.evaluate(_STOPWATCH)
    operator.page.mouse.up()
    elapsed_ms = operator.page.evaluate("window.elapsedMs")
    expect(operator.page.locator(".target:not(.draft)")).to_be_visible()
    return elapsed_ms


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
