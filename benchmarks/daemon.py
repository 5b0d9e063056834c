"""`clickbait fly --unpaced` while it learns, with a station and a browser attached."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from benchmarks.browser import attached
from benchmarks.flying import Moment, flying
from benchmarks.harness import Bench, Figure
from benchmarks.teaching import taught

_TIMED_S = 15.0
_FRAMES = 2400  # more than can be flown in that time
_LOOP = "the paper's loop"
_RANDOM_GOOGLENET = (
    "import sys, torch, torchvision;"
    "torch.save(torchvision.models.googlenet(init_weights=False).state_dict(), sys.argv[1])"
)


@dataclass(frozen=True)
class Flown:
    first_frame_s: float
    frames_per_s: float
    events_per_s: float
    following: float  # targets, on average
    peak_mb: float


def run(bench: Bench) -> Iterator[Figure]:
    def rate(what: str, flown: Flown, at_least: float | None = None) -> Figure:
        what += f" ({flown.events_per_s:.0f} training events a second)"
        if bench.paper_loop is None:
            return Figure(what, flown.frames_per_s, "frames/s")
        ratio = flown.frames_per_s / bench.paper_loop.fps_while_learning
        return Figure(what, flown.frames_per_s, "frames/s", ratio, _LOOP, at_least=at_least)

    if bench.paper_loop:
        yield Figure(_LOOP, bench.paper_loop.fps_while_learning, "frames/s")
    usual = fly(bench, 720)
    yield Figure("first frame at the station", usual.first_frame_s, "s", at_most=2)
    yield rate("720p", usual, at_least=15)
    yield Figure("720p, peak memory", usual.peak_mb, "MB", at_most=600)
    yield rate("720p, no browser", fly(bench, 720, browser=False))
    many = fly(bench, 720, targets=8)
    cost = usual.frames_per_s / many.frames_per_s
    what = f"720p, 8 targets, {many.following:.1f} followed"
    yield Figure(what, many.frames_per_s, "frames/s", cost, "the cost of one", at_most=1.5)
    yield Figure("720p, 8 targets, peak memory", many.peak_mb, "MB", at_most=600)
    for height in (360, 2160):
        flown = fly(bench, height)
        yield rate(f"{height}p", flown)
        yield Figure(f"{height}p, peak memory", flown.peak_mb, "MB", at_most=600)
    weights = bench.folder() / "random.pth"
    subprocess.run([sys.executable, "-c", _RANDOM_GOOGLENET, weights], check=True)
    paper = fly(bench, 720, browser=False, paper_options=["--config", "paper", "--weights", weights])
    yield rate("720p, gap on GoogLeNet with random weights, no browser", paper, at_least=2)
    yield Figure("720p, gap, peak memory", paper.peak_mb, "MB")


def fly(bench: Bench, height: int, targets: int = 1, browser: bool = True, paper_options: list | None = None) -> Flown:
    """Whatever is not being followed is clicked. The clock starts when the first track does."""
    footage = bench.studio.footage(height, _FRAMES if height <= 720 else 400)
    options = paper_options or ["--target", taught(bench, footage, targets)]
    moments: list[Moment] = []
    timed: list[Moment] = []
    with (
        bench.station() as api,
        attached(f"http://127.0.0.1:{api.base_url.port}", bench.token) if browser else nullcontext(),
        flying(bench, api, footage.path, *options) as sortie,
    ):
        for moment in sortie.moments():
            moments.append(moment)
            sortie.click_what_is_not_followed(footage, targets)
            if (timed or moment.following) and moment.frame < len(footage.boxes) - 1:
                timed.append(moment)
            if timed and moment.at_s > timed[0].at_s + _TIMED_S:
                break
    if len(timed) < 2:
        raise RuntimeError("the flight ended before the target was followed")
    first, last = timed[0], timed[-1]
    return Flown(
        moments[0].at_s,
        (last.frame - first.frame) / (last.at_s - first.at_s),
        (last.training_events - first.training_events) / (last.at_s - first.at_s),
        statistics.mean(moment.following for moment in timed),
        max(moment.memory_mb for moment in moments),
    )
