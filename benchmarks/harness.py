"""What a suite is given, and what it reports."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import httpx

from benchmarks.footage import Studio

COMMAND = [sys.executable, "-m", "clickbait"]


@dataclass(frozen=True)
class Figure:
    """An aim applies to the ratio if there is one, and otherwise to the value."""

    what: str
    value: float
    unit: str
    ratio: float | None = None
    against: str = ""  # what the ratio is to, measured in this same run
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_most is None and self.at_least is None:
            return None
        judged = self.value if self.ratio is None else self.ratio
        return (self.at_most is None or judged <= self.at_most) and (self.at_least is None or judged >= self.at_least)


@dataclass(frozen=True)
class PaperLoop:
    recognise_s: float
    train_s: float
    fps_while_learning: float


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float

    def per_frame(self, start: "Cost", frames: int) -> "Cost":
        """Of a run over `frames`, where `start` is the cost of the same run over one."""
        return Cost((self.wall_s - start.wall_s) / (frames - 1), (self.cpu_s - start.cpu_s) / (frames - 1))


class Bench:
    def __init__(self, scratch: Path, video: Path | None, peer: Path | None, full: bool) -> None:
        self.full = full  # the largest inputs too, however long they take
        self.studio = Studio(scratch, video)
        self.token = os.environ["CLICKBAIT_TOKEN"] = secrets.token_urlsafe()
        self._scratch, self._peer = scratch, peer

    def folder(self) -> Path:
        """A new, empty one, which is removed when the run ends."""
        return Path(mkdtemp(dir=self._scratch))

    @cached_property
    def paper_loop(self) -> PaperLoop | None:
        if self._peer is None:
            return None
        on_all_cores = {key: value for key, value in os.environ.items() if not key.endswith("_NUM_THREADS")}
        return PaperLoop(**json.loads(subprocess.check_output([sys.executable, self._peer], env=on_all_cores)))

    def time_command(self, *words: object) -> float:
        """Seconds that `clickbait WORDS` takes."""
        return self.cost_of(*words).wall_s

    def cost_of(self, *words: object) -> Cost:
        started_s = time.perf_counter()
        with (
            TemporaryFile("w+") as errors,
            subprocess.Popen([*COMMAND, *map(str, words)], stdout=subprocess.DEVNULL, stderr=errors) as process,
        ):
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                errors.seek(0)
                raise RuntimeError(f"clickbait {words[0]} failed: {errors.read()}")
        return Cost(time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime)

    @contextmanager
    def station(self, *options: object) -> Iterator[httpx.Client]:
        """`clickbait station` on loopback, and a client of its /api."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        words = [*COMMAND, "station", "--port", port, "--data", self.folder(), *options]
        headers = {"Authorization": f"Bearer {self.token}"}
        with (
            subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}/api", headers=headers, trust_env=False, timeout=60) as api,
        ):
            try:
                while process.poll() is None:
                    with suppress(httpx.TransportError):
                        api.get("/vehicles")
                        break
                    time.sleep(0.02)
                yield api
            finally:
                process.terminate()
