"""`clickbait fly` on a recording, with an operator who clicks through the station's API."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.footage import Footage
from benchmarks.harness import COMMAND, Bench

_CLICK_EVERY_S = 1.5
_ASK_EVERY_S = 0.2  # asking costs the cores that are being timed


@dataclass(frozen=True)
class Moment:
    at_s: float  # since the command was given
    frame: int
    memory_mb: float
    following: int  # targets
    training_events: int


class Sortie:
    def __init__(self, process: psutil.Popen, api: httpx.Client, started_s: float) -> None:
        self._process, self._api, self._started_s = process, api, started_s
        self._clicked_s = 0.0
        self.vehicle: dict[str, Any] = {}

    def moments(self, every_s: float = _ASK_EVERY_S) -> Iterator[Moment]:
        """From the first frame at the station until the daemon ends."""
        while self._process.poll() is None:
            online = [each for each in self._api.get("/vehicles").json() if each["online"] and each["latest"]]
            with suppress(psutil.Error):
                for self.vehicle in online:
                    yield Moment(
                        time.perf_counter() - self._started_s,
                        self.vehicle["latest"]["frame"],
                        self._process.memory_info().rss / 1e6,
                        sum(target["tracking"] == "following" for target in self._targets()),
                        sum(target["training_events"] for target in self._targets()),
                    )
            time.sleep(every_s if self.vehicle else 0.02)
        if self._process.returncode:
            raise RuntimeError("clickbait fly failed")

    def click_what_is_not_followed(self, footage: Footage, targets: int) -> None:
        latest = self.vehicle["latest"]
        box = footage.boxes[latest["frame"]]
        if box is None or time.perf_counter() < self._clicked_s + _CLICK_EVERY_S:
            return
        followed = {target["name"] for target in self._targets() if target["tracking"] == "following"}
        for number, place in enumerate(footage.places(box, targets)):
            if (name := f"target {number}") not in followed:
                tag = {"frame_id": latest["frame_id"], "x": place.x, "y": place.y, "w": place.w, "h": place.h}
                self._api.post(f"/vehicles/{self.vehicle['id']}/tags", json={**tag, "target": name}).raise_for_status()
                self._clicked_s = time.perf_counter()

    def _targets(self) -> list[dict[str, Any]]:
        return (self.vehicle["status"] or {}).get("targets", [])


@contextmanager
def flying(bench: Bench, api: httpx.Client, video: Path, *options: object) -> Iterator[Sortie]:
    link = f"ws://127.0.0.1:{api.base_url.port}"
    words = [*COMMAND, "fly", video, "--station", link, "--data", bench.folder(), "--unpaced", *options]
    started_s = time.perf_counter()
    with psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL) as process:
        try:
            yield Sortie(process, api, started_s)
        finally:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
