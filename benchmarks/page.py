"""The operator's page in a real browser: a click and the live video here, and the rest in `page_records`."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median, quantiles

import httpx

from benchmarks import page_records
from benchmarks.browser import Page, attached
from benchmarks.harness import COMMAND, Bench, Figure
from clickbait.records import Box
from clickbait.sources.sim import Flight

_CLICKS = 40
_PRESS_S = 0.1  # a finger's; the picture stands still meanwhile, so the click names a frame at least this old
_BETWEEN_CLICKS_S = 0.25
_WATCHED_FRAMES = 60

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
_WATCH_FRAMES = f"""new Promise((resolve) => {{
    let left = {_WATCHED_FRAMES};
    const frames = new MutationObserver(() => --left || resolve());
    frames.observe(document.querySelector(".picture"), {{ attributeFilter: ["data-frame-id"] }});
}})"""


@dataclass(frozen=True)
class Watched:
    clicks_ms: dict[str, list[float]]
    frame_ms: float


@dataclass(frozen=True)
class Video:
    name: str
    source: str
    width: int
    box_in: Callable[[int], Box | None]


def run(bench: Bench) -> Iterator[Figure]:
    videos = [Video("the demo", "sim:frames=280", Flight().width, Flight().box)]
    for height in (360, 720, 2160):
        footage = bench.studio.footage(height, 300 if height <= 720 else 100)
        videos.append(Video(f"{height}p", str(footage.path), footage.width, footage.boxes.__getitem__))
    demo = None
    for video in videos:
        watched = watch(bench, video, _CLICKS if demo is None or bench.full else _CLICKS // 2)
        demo = demo or watched
        for which, times_ms in watched.clicks_ms.items():
            what = f"{video.name}: {which} click to its heat map"
            usual_ms, slow_ms = median(times_ms), quantiles(times_ms, n=20, method="inclusive")[-1]
            yield Figure(f"{what}, median", usual_ms, "ms", usual_ms / median(demo.clicks_ms[which]), "the demo's")
            yield Figure(f"{what}, 95th percentile", slow_ms, "ms", at_most=150)
        what = f"{video.name}: the browser's CPU time for a frame"
        yield Figure(what, watched.frame_ms, "ms", watched.frame_ms / demo.frame_ms, "the demo's")
    yield from page_records.figures(bench)


def watch(bench: Bench, video: Video, clicks: int) -> Watched:
    with _demo(bench, video.source) as (url, api), attached(url, bench.token) as page:
        page.wait_for("document.querySelector('.picture')")
        clicks_ms: dict[str, list[float]] = {"a first": [], "a further": []}
        for _ in range(clicks):
            _forget_targets(api, page)
            for times_ms in clicks_ms.values():
                times_ms.append(_time_click(page, video))
        before_s = page.cpu_s()
        page.evaluate(_WATCH_FRAMES)
        return Watched(clicks_ms, (page.cpu_s() - before_s) * 1000 / _WATCHED_FRAMES)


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
