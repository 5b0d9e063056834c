"""`clickbait scan`, against bare decoding and the bare trunk."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import numpy as np
import onnxruntime

from benchmarks.footage import Footage
from benchmarks.harness import Bench, Cost, Figure
from benchmarks.teaching import taught
from clickbait.networks.cards import load_card
from clickbait.networks.runtime import FRAME_GRAPH, exported_trunk
from clickbait.networks.weights import cached_path

_FRAMES = {360: 600, 720: 600, 1080: 300, 2160: 120}  # by height
_TRUNK_INPUT = np.zeros((1, 352, 640, 3), np.uint8)  # the default working size of a 16:9 frame
_TRUNK_PASSES = 150
_BARE = "bare decoding and trunk"


def run(bench: Bench) -> Iterator[Figure]:
    for height, frames in _FRAMES.items():
        footage, usual = bench.studio.footage(height, frames), height == 720
        target = taught(bench, footage)
        cost, decoding, trunk = scan(bench, footage, target), bare_decoding(footage), bare_trunk()
        what, wall_ms = f"a {height}p frame", cost.wall_s * 1e3
        yield Figure(
            what, wall_ms, "ms", cost.wall_s / (decoding.wall_s + trunk.wall_s), _BARE, 1.25 if usual else None
        )
        yield Figure(f"{what}, CPU time", cost.cpu_s * 1e3, "ms", cost.cpu_s / (decoding.cpu_s + trunk.cpu_s), _BARE)
        if usual:
            yield from variations(bench, footage, target, cost)


def variations(bench: Bench, footage: Footage, target: Path, usual: Cost) -> Iterator[Figure]:
    def against_usual(what: str, cost: Cost, at_most: float | None = None) -> Figure:
        return Figure(what, cost.wall_s * 1e3, "ms", cost.wall_s / usual.wall_s, "the plain 720p frame", at_most)

    if bench.paper_loop:
        speed = bench.paper_loop.recognise_s / usual.wall_s
        yield Figure("720p frames", 1 / usual.wall_s, "a second", speed, "the paper's recognition", at_least=2)
    yield against_usual("720p, 4 targets", scan(bench, footage, taught(bench, footage, 4)))
    yield against_usual("720p, 8 targets", scan(bench, footage, taught(bench, footage, 8)), at_most=1.5)
    folder = bench.folder()
    extras = ["--annotated", folder / "a.mp4", "--sheet", folder / "a.jpg", "--contacts", folder / "a.kml"]
    yield against_usual("720p, with video, sheet and contacts", scan(bench, footage, target, *extras))
    minutes = 60 if bench.full else 1
    longer = bench.studio.footage(footage.height, minutes * 60 * bench.studio.frames_per_s)
    yield against_usual(f"720p, {minutes} min", scan(bench, longer, target))


def scan(bench: Bench, footage: Footage, target: Path, *options: object) -> Cost:
    words = ["scan", footage.path, "--target", target, "-o", bench.folder() / "finds.jsonl", *options]
    return bench.cost_of(*words).per_frame(bench.cost_of(*words, "--stop", 1), len(footage.boxes))


def bare_decoding(footage: Footage) -> Cost:
    """PyAV to BGR arrays, on all cores."""
    with av.open(str(footage.path)) as file:
        file.streams.video[0].thread_type = "AUTO"
        pictures, converter = file.decode(video=0), av.video.reformatter.VideoReformatter()
        return each_of(len(footage.boxes), lambda: converter.reformat(next(pictures), format="bgr24").to_ndarray())


def bare_trunk() -> Cost:
    """ONNX Runtime as it comes, on all cores."""
    card = load_card("mobilenetv3")
    trunk = onnxruntime.InferenceSession(exported_trunk(card, cached_path(card)) / FRAME_GRAPH)
    trunk.run(None, {"pixels": _TRUNK_INPUT})
    return each_of(_TRUNK_PASSES, lambda: trunk.run(None, {"pixels": _TRUNK_INPUT}))


def each_of(count: int, work: Callable[[], object]) -> Cost:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    for _ in range(count):
        work()
    return Cost((time.perf_counter() - wall_s) / count, (time.process_time() - cpu_s) / count)
