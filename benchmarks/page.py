"""The operator's page in a real browser: a click, the live video, loading, a long flight and many contacts."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from benchmarks.browser import Page, attached
from benchmarks.harness import COMMAND, Bench, Figure
from clickbait.records import Box
from clickbait.sources.sim import Flight

_CLICKS = 40
_PRESS_S = 0.1  # a finger's; the picture stands still meanwhile, so the click names a frame at least this old
_BETWEEN_CLICKS_S = 0.25

# The browser reports when marked text reached the screen. This text is added in the same frame as the change.
_WHEN_PAINTED = """window.whenPainted = (isThere) => new Promise((resolve) => {
    const changes = new MutationObserver(() => {
        if (!isThere()) return;
        changes.disconnect();
        const mark = Object.assign(document.createElement("p"), { textContent: "x", elementTiming: "mark" });
        Object.assign(mark.style, { position: "fixed", top: 0 });
        const paints = new PerformanceObserver((list) => {
            paints.disconnect();
            mark.remove();
            resolve(list.getEntries()[0].renderTime);
        });
        paints.observe({ type: "element" });
        document.body.append(mark);
    });
    changes.observe(document, { attributes: true, childList: true, characterData: true, subtree: true });
})"""
# A picture's heat map came with it, from a model that had learned `data-clicks` clicks.
_TIME_CLICK = """{
    const [picture, heat] = [".picture", "canvas.heat"].map((name) => document.querySelector(name));
    const before = +picture.dataset.clicks;
    const painted = whenPainted(() => +picture.dataset.clicks > before && !heat.hidden);
    const released = new Promise((resolve) => addEventListener("pointerup", resolve, { once: true, capture: true }));
    window.elapsedMs = Promise.all([painted, released]).then(([at, { timeStamp }]) => at - timeStamp);
    null;
}"""
_ON_SCREEN = """{
    const picture = document.querySelector(".picture");
    [+picture.dataset.frame, picture.getBoundingClientRect().toJSON()];
}"""


@dataclass(frozen=True)
class Video:
    name: str
    source: str
    width: int
    box_in: Callable[[int], Box | None]


def run(bench: Bench) -> Iterator[Figure]:
    yield from _click_figures(bench, Video("the demo", "sim:frames=280", Flight().width, Flight().box))


def _click_figures(bench: Bench, video: Video) -> Iterator[Figure]:
    with _demo(bench, video.source) as (url, api), attached(url, bench.token) as page:
        page.wait_for("document.querySelector('.picture')")
        page.evaluate(_WHEN_PAINTED)
        firsts, furthers = [], []
        for _ in range(_CLICKS):
            _forget_targets(api, page)
            firsts.append(_time_click(page, video))
            furthers.append(_time_click(page, video))
    for which, times_ms in (("first", firsts), ("further", furthers)):
        slow_ms = statistics.quantiles(times_ms, n=20, method="inclusive")[-1]
        yield Figure(f"{which} click to heat map, {video.name}: median", statistics.median(times_ms), "ms")
        yield Figure(f"{which} click to heat map, {video.name}: 95th percentile", slow_ms, "ms", at_most=150)


@contextmanager
def _demo(bench: Bench, source: str) -> Iterator[tuple[str, httpx.Client]]:
    words = [*COMMAND, "demo", source, "--no-browser", "--port", "0", "--data", str(bench.folder())]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(found[0] for line in demo.stdout or () if (found := re.search(r"http://[\d.:]+", line)))
            headers = {"Authorization": f"Bearer {bench.token}"}
            with httpx.Client(base_url=f"{url}/api", headers=headers, trust_env=False) as api:
                yield url, api
        finally:
            demo.kill()


def _forget_targets(api: httpx.Client, page: Page) -> None:
    (vehicle,) = api.get("/vehicles").json()
    for target in vehicle["status"]["targets"]:
        api.post(f"/vehicles/{vehicle['id']}/orders", json={"type": "delete", "target_id": target["id"]})
    page.wait_for("document.querySelector('.picture').dataset.clicks === '0'")


def _time_click(page: Page, video: Video) -> float:
    """Milliseconds from letting go of the button until the heat map that knows of this click is on the screen."""
    box = None
    while box is None:
        time.sleep(_BETWEEN_CLICKS_S)
        frame, picture = page.evaluate(_ON_SCREEN)
        box = video.box_in(frame)
    scale = picture["width"] / video.width
    at = picture["x"] + box.x * scale, picture["y"] + box.y * scale
    page.mouse("Pressed", *at)
    page.evaluate(_TIME_CLICK)
    time.sleep(_PRESS_S)
    page.mouse("Released", *at)
    return page.evaluate("elapsedMs")
