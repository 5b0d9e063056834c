"""The daemon over an hour of video with the target in view, and over an hour without it."""

import json
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import httpx

from benchmarks.flying import Moment, flying
from benchmarks.footage import Footage
from benchmarks.harness import Bench, Figure
from benchmarks.teaching import clicks_file

_HOUR_S = 3600
_TAUGHT_FRAMES, _TESTED_FRAMES = 150, 300


def run(bench: Bench) -> Iterator[Figure]:
    flight, target = bench.studio.footage(720, _TESTED_FRAMES), bench.folder() / "before.target"
    bench.cost_of("teach", flight.path, "--clicks", clicks_file(bench, flight), "--stop", _TAUGHT_FRAMES, "-o", target)
    before = scores(bench, flight, target)
    frames = _HOUR_S * bench.studio.frames_per_s
    # A little more than the hour, so that the daemon is still there to be asked for its target.
    for name, film in (("without", bench.studio.elsewhere), ("with", bench.studio.footage)):
        what = f"an hour {name} the target"
        with bench.station() as api, flying(bench, api, film(720, frames + 600).path, "--target", target) as sortie:
            moments = []
            for moment in sortie.moments(every_s=1):
                moments.append(moment)
                if moment.frame >= frames:
                    break
            after = saved_target(bench, api, sortie.vehicle)
        yield from steadiness(what, moments)
        for measure, value in scores(bench, flight, after).items():
            yield Figure(f"{what}: then {measure}", value, f"a frame; {before[measure]:.3g} before")


def steadiness(what: str, moments: Sequence[Moment]) -> Iterator[Figure]:
    def tenth(number: int) -> list[Moment]:
        return [each for each in moments if number <= 10 * each.frame / moments[-1].frame < number + 1]

    early_mb, late_mb = (statistics.median(each.memory_mb for each in tenth(number)) for number in (1, 9))
    yield Figure(f"{what}: training events", moments[-1].training_events - moments[0].training_events, "")
    yield Figure(f"{what}: peak memory", max(each.memory_mb for each in moments), "MB", at_most=600)
    yield Figure(f"{what}: memory in its last tenth", late_mb, "MB", late_mb / early_mb, "that in its second")


def saved_target(bench: Bench, api: httpx.Client, vehicle: dict) -> Path:
    order = {"type": "save", "target_id": vehicle["status"]["targets"][0]["id"]}
    api.post(f"/vehicles/{vehicle['id']}/orders", json=order).raise_for_status()
    while not (library := api.get("/targets").json()):
        time.sleep(0.1)
    path = bench.folder() / "after.target"
    path.write_bytes(api.get(f"/targets/{library[0]['id']}/file").raise_for_status().content)
    return path


def scores(bench: Bench, flight: Footage, target: Path) -> dict[str, float]:
    """On the part of the flight that it was not first taught on, and on the video without the target."""

    def detections(footage: Footage, start: int) -> list[list[dict]]:
        output = bench.folder() / "finds.jsonl"
        bench.cost_of("scan", footage.path, "--target", target, "--start", start, "-o", output)
        return [json.loads(line)["detections"] for line in output.read_text().splitlines()]

    own, boxes = detections(flight, _TAUGHT_FRAMES), flight.boxes[_TAUGHT_FRAMES:]
    hits = sum(
        any(box.contains(each["x"], each["y"], 12) for each in found)
        for found, box in zip(own, boxes, strict=True)
        if box
    )
    return {
        "found": hits / sum(box is not None for box in boxes),
        "false": (sum(map(len, own)) - hits) / len(own),
        "alarms elsewhere": statistics.mean(map(len, detections(bench.studio.elsewhere(720, 1), 0))),
    }
