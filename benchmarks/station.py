"""The ground station: its start, every HTTP route on a small and a large store, and a fleet of eight.

SQLite's large store has a million frames. MongoDB is measured if `mongod` is on PATH, and fills more slowly, so its
large store has a hundred thousand unless the run is --full.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from statistics import median, quantiles

from benchmarks import station_fleet, station_routes, station_stores
from benchmarks.harness import Bench, Figure
from tests.station.harness import HEAT_PNG, StationProcess, write_mbtiles
from tests.station.mongod import Mongod

SMALL_FRAMES = 10_000
LARGE_FRAMES = 1_000_000
_TURNS = 21
_DOOMED_IDS = [f"doomed{turn}" for turn in range(_TURNS)]
_DOOMED_FRAMES = 600
_FLEET = 8


def run(bench: Bench) -> Iterator[Figure]:
    yield _start(bench)
    yield from _store(bench, "SQLite", lambda: None, LARGE_FRAMES)
    if executable := shutil.which("mongod"):
        with Mongod(executable, bench.folder()) as server:
            yield from _store(bench, "MongoDB", server.new_url, LARGE_FRAMES if bench.full else LARGE_FRAMES // 10)


def _start(bench: Bench) -> Figure:
    own_s, bare_s = [], []
    for _ in range(3):
        started_s = time.perf_counter()
        with closing(StationProcess(bench.folder())) as station:
            station.get("/vehicles")
            own_s.append(time.perf_counter() - started_s)
        started_s = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import os, fastapi, uvicorn; os._exit(0)"], check=True)
        bare_s.append(time.perf_counter() - started_s)
    ratio = median(own_s) / median(bare_s)
    return Figure("`clickbait station` to its first answer", median(own_s), "s", ratio, "importing FastAPI and uvicorn")


def _store(bench: Bench, name: str, new_url: Callable[[], str | None], large_frames: int) -> Iterator[Figure]:
    tiles = write_mbtiles(bench.folder() / "map.mbtiles", [(0, 0, 0, HEAT_PNG)])
    with ExitStack() as stack:
        stations = {}
        for frames in (large_frames, SMALL_FRAMES):
            folder, url = bench.folder(), new_url()
            station_stores.fill(folder, url, frames)
            station_stores.add_short_flights(folder, url, _DOOMED_IDS, _DOOMED_FRAMES)
            words = ["--tiles", tiles, *(["--store", url] if url else [])]
            stations[frames] = stack.enter_context(closing(StationProcess(folder, *words)))
        yield from routes(f"{name}, {large_frames:,} frames", stations)
        yield from fleet(f"{name}, {_FLEET} aircraft", stations[large_frames], 30 if bench.full else 8)


def routes(name: str, stations: dict[int, StationProcess]) -> Iterator[Figure]:
    """`stations` are by their number of frames, the large one first."""
    if missing := station_routes.untimed(stations[SMALL_FRAMES]):
        raise RuntimeError(f"no timing for {', '.join(sorted(missing))}")
    for call in station_routes.CALLS:
        # In turns, so that whatever else the machine does weighs on both alike.
        each = [station_routes.timings_s(station, call, frames, _DOOMED_IDS) for frames, station in stations.items()]
        large_s, small_s = map(median, zip(*zip(*each, strict=True), strict=True))
        at_most = 2 if call.must_scale else None
        yield Figure(f"{name}: {call.route}", large_s * 1000, "ms", large_s / small_s, f"{SMALL_FRAMES:,}", at_most)


def fleet(name: str, station: StationProcess, seconds: int) -> Iterator[Figure]:
    one, many = (station_fleet.fly(station, pairs, seconds) for pairs in (1, _FLEET))
    applied, shown = many.tags_applied, len(many.to_browser_s)
    yield Figure(f"{name}: tags applied", applied, "tags", applied / len(many.to_aircraft_s), "posted", at_least=1)
    yield Figure(f"{name}: frames shown", shown, "frames", shown / many.frames_sent, "sent")
    measures: dict[tuple[str, str], Callable[[station_fleet.Load], float]] = {
        ("POST to aircraft, median", "ms"): lambda load: median(load.to_aircraft_s) * 1000,
        ("POST to aircraft, 95th percentile", "ms"): lambda load: _high(load.to_aircraft_s) * 1000,
        ("aircraft to browser, median", "ms"): lambda load: median(load.to_browser_s) * 1000,
        ("aircraft to browser, 95th percentile", "ms"): lambda load: _high(load.to_browser_s) * 1000,
        ("the station's CPU for each frame, tags included", "ms"): lambda load: load.cpu_s / load.frames_sent * 1000,
        ("the station's memory", "MB"): lambda load: load.memory_bytes / 2**20,
    }
    for (what, unit), measure in measures.items():
        yield Figure(f"{name}: {what}", measure(many), unit, measure(many) / measure(one), "one aircraft")


def _high(values: list[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1]
