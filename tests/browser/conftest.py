"""Chromium and the demo are heavy, so the tests of a module share one of each."""

from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import groundstation
from clickbait.sources.sim import Flight
from tests.browser.driver import Operator
from tests.browser.processes import Station
from tests.processes import PATIENCE_S, wait_for

# It loops before the camera looks away, so the hiker is always in view.
FLIGHT = Flight(width=960, height=540, fps=8, frames=150)
_SIM = f"sim:width={FLIGHT.width},height={FLIGHT.height},fps={FLIGHT.fps}"
SOURCE, ENDLESS_SOURCE = f"{_SIM},frames={FLIGHT.frames}", f"{_SIM},frames=100000"


# Not for the whole session: Playwright's event loop would get in the way of other tests' own.
@pytest.fixture(scope="module")
def browser(program):
    built = Path(groundstation.__file__).with_name("static") / "index.html"
    assert built.exists(), "the page is not built: run scripts/setup"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    with Station(tmp_path_factory.mktemp("demo"), "demo", SOURCE, "--no-browser") as station:
        (vehicle,) = wait_for(lambda: station.get("/vehicles"), "the demo's aircraft")
        station.vehicle_id = vehicle["id"]
        yield station


@pytest.fixture
def sit_down(browser):
    """Opens a browser window on a station. A script error, or a request to anywhere else, fails the test."""
    contexts, faults = [], []

    def open_window(station, **options):
        options = {"viewport": {"width": 1366, "height": 768}, **options}
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        own = (station.url, f"blob:{station.url}", "data:")
        page.on("pageerror", lambda error: faults.append(error.stack or error))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return Operator(page, station, FLIGHT)

    yield open_window
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def untaught(demo):
    demo.forget_targets(demo.vehicle_id)
    return demo


@pytest.fixture
def operator(untaught, sit_down):
    """At live video, with nothing taught."""
    operator = sit_down(untaught).log_in()
    operator.expect_video("Live")
    return operator
