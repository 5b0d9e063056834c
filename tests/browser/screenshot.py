"""Retakes docs/images/demo.png: `python -m tests.browser.screenshot`."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from clickbait.sources.sim import Flight
from tests.browser.driver import Operator
from tests.browser.processes import Station
from tests.processes import wait_for

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "demo.png"
# The map has a track by then, and the hiker is back in view after the camera has looked away.
CLICK_AT_FRAME, TAKE_AT_FRAME = 90, 560


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        profile = Path(scratch, "profile.toml")
        profile.write_text("[onboard]\nname = 'Kestrel'\n")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with Station(Path(scratch), "demo", "--no-browser", "--config", profile) as demo:
            operator = Operator(browser.new_page(viewport={"width": 1440, "height": 900}), demo, Flight()).log_in()
            screen = search(operator)
    Image.open(io.BytesIO(screen)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=8).save(
        PICTURE, optimize=True
    )
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1000} kB")


def search(operator):
    page = operator.page
    operator.button("Rename").click()
    operator.type_name("Red jacket")
    wait_for(lambda: operator.look().frame >= CLICK_AT_FRAME, "the time to click")
    operator.click_hiker()
    expect(page.locator(".contact-alert")).to_be_visible()
    wait_for(lambda: operator.look().frame >= TAKE_AT_FRAME, "the time for the picture")
    return page.screenshot(animations="disabled")


if __name__ == "__main__":
    main()
