"""The pre-flight check. It tries each part as a flight would, and changes neither the journal nor the station."""

import asyncio
import itertools
import shutil
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator, List, Literal, Optional, Tuple

from msgspec.structs import replace

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.geo import why_not_located
from clickbait.onboard.address import Unwelcome, dial, parse_address
from clickbait.onboard.journal import is_in_use
from clickbait.onboard.link import LINK_ERRORS, explain
from clickbait.onboard.memory import read_target_file
from clickbait.onboard.wire import greet
from clickbait.records import Tag
from clickbait.session import Session
from clickbait.settings import Settings
from clickbait.sources import Source, open_source, read_frames
from clickbait.sources.telemetry import open_telemetry

_SAMPLE_FRAMES = 8
_TIMED_S, _TIMED_FRAMES = 3.0, 60
_SEARCH_HEIGHT_M = 50.0  # the check is made on the ground
_GPU_DEVICES = ("/dev/nvhost-gpu", "/dev/nvgpu", "/dev/nvidia0")


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warn", "FAIL"]
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class Setup:
    data: Path
    source: Optional[str] = None
    telemetry: Optional[str] = None
    station: Optional[str] = None
    token: Optional[str] = field(default=None, repr=False)
    target_file: Optional[Path] = None


_BUSY = Finding("warn", "not checked, because the daemon is running", "stop it (systemctl stop clickbait) and repeat")


class Doctor:
    def __init__(self, settings: Settings, setup: Setup) -> None:
        self._settings = settings
        self._setup = setup
        self._wait_s = settings.onboard.link_timeout_s
        # A second reader would take the running daemon's packets, and its share of the processor.
        self._busy = is_in_use(setup.data)
        self._source: Optional[Source] = None
        self._frames: List[Frame] = []
        self._session: Optional[Session] = None
        self._clock_ahead_s: Optional[float] = None

    def examine(self) -> Iterator[Tuple[str, Finding]]:
        checks: List[Tuple[str, Callable[[], Finding], str]] = [
            ("camera", self._camera, "correct SOURCE, and check the camera's cable and power"),
            ("telemetry", self._telemetry, "correct --telemetry, and check that nothing else has its port"),
            ("weights", self._weights, "run `clickbait models fetch` where there is internet, with these settings"),
            ("device", self._device, ""),
            ("disk", self._disk, "choose a --data folder that this user may write"),
            ("link", self._link, "copy the pairing link that the station prints, in quotes"),
            ("clock", self._clock, ""),
            ("frame rate", self._frame_rate, "correct the learner's settings"),
        ]
        for name, check, remedy in checks:
            try:
                yield name, check()
            except (ClickbaitError, OSError) as error:
                yield name, Finding("FAIL", str(error), remedy)

    def _camera(self) -> Finding:
        if self._setup.source is None:
            return Finding("warn", "not checked", "give the SOURCE that you will fly with")
        if self._busy:
            return _BUSY
        with open_source(self._setup.source) as source:
            self._source, self._frames = source, _sample(source, self._wait_s)
            if not self._frames:
                remedy = "start the camera, and check that it sends to this computer's address and port"
                return Finding("FAIL", source.problem or f"no video from {source.name}", remedy)
        last = self._frames[-1]
        detail = f"{source.name}, {last.width}x{last.height}"
        if all(frame.damaged for frame in self._frames):
            remedy = "send each packet twice, or use RTSP or tcp:// (docs/video.md, Lost packets)"
            return Finding("warn", f"{detail}, losing packets", remedy)
        if all(frame.image[::8, ::8].std(axis=(0, 1)).max() < 2 for frame in self._frames):
            return Finding("warn", f"{detail}, and the picture is blank", "take off the lens cap; check the exposure")
        return Finding("ok", detail)

    def _telemetry(self) -> Finding:
        if self._busy:
            return _BUSY
        with open_telemetry(self._setup.telemetry, self._source, self._settings.camera) as telemetry:
            frame = telemetry.attach(self._frames[-1]) if self._frames else None
            size = (frame.width, frame.height) if frame else (1280, 720)
            deadline_s = time.monotonic() + self._wait_s
            while True:
                pose = telemetry.latest() if telemetry.live else frame.pose if frame else None
                aloft = replace(pose, height_m=_SEARCH_HEIGHT_M) if pose and pose.height_m is not None else pose
                obstacle = why_not_located(aloft, *size, self._settings.camera)
                if not (obstacle and telemetry.live and time.monotonic() < deadline_s):
                    break
                time.sleep(0.1)
            name = telemetry.name or "the source's own"
            if pose is None and telemetry.name is None:
                return Finding("warn", "none, so finds will not be on the map", "give --telemetry")
            if pose is None or pose.lat is None:
                remedy = "check the autopilot's port and baud rate, and wait outdoors for a fix"
                return Finding("FAIL" if telemetry.live else "warn", telemetry.problem or "no position", remedy)
        if obstacle:
            return Finding("warn", f"{name}: {obstacle}", "describe the lens and the mount under [camera]")
        return Finding("ok", f"{name}, at {pose.lat:.5f}, {pose.lon:.5f}")

    def _weights(self) -> Finding:
        self._session = Session(self._settings, live=True)
        detail = f"{self._session.learner.backbone} for {self._settings.learner} is on this computer"
        if self._setup.target_file is not None:
            try:
                self._session.load(read_target_file(self._setup.target_file))
            except ClickbaitError as error:
                return Finding("FAIL", str(error), "save or teach the target again")
        return Finding("ok", detail)

    def _device(self) -> Finding:
        if self._session is None:
            return Finding("warn", "not checked", "put the weights right first")
        device = self._session.learner.device
        has_gpu = any(Path(path).exists() for path in _GPU_DEVICES)
        if has_gpu and "cpu" in device.lower() and self._settings.device != "cpu":
            remedy = "install NVIDIA's builds of onnxruntime-gpu and torch, and give Docker --runtime nvidia"
            return Finding("warn", f"{device}, although this computer has a GPU", remedy)
        return Finding("ok", device)

    def _disk(self) -> Finding:
        data = self._setup.data.absolute()
        folder = next(each for each in (data, *data.parents) if each.exists())
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(b"0")
        free_gb = shutil.disk_usage(folder).free / 1e9
        detail = f"{free_gb:.1f} GB free for {data}"
        if free_gb >= 1:
            return Finding("ok", detail)
        return Finding("warn" if free_gb >= 0.2 else "FAIL", detail, "free 1 GB, or choose --data on another disk")

    def _link(self) -> Finding:
        if self._setup.station is None:
            return Finding("warn", "not checked", "give --station")
        address = parse_address(self._setup.station, self._setup.token, self._settings.onboard.allow_unencrypted)

        async def probe() -> float:
            connection = await dial(address, self._wait_s)
            try:
                asked_s = time.monotonic()
                welcome = await greet(connection, protocol.Probe(protocol.VERSION), self._wait_s)
                round_trip_s = time.monotonic() - asked_s
                if welcome.station_time is not None:
                    self._clock_ahead_s = time.time() - round_trip_s / 2 - welcome.station_time
                return round_trip_s
            finally:
                await connection.close()

        try:
            round_trip_s = asyncio.run(probe())
        except Unwelcome:
            raise
        except LINK_ERRORS as error:
            remedy = "start the station with --host 0.0.0.0, and check the radio and the firewall"
            return Finding("FAIL", f"{address}: {explain(error)}", remedy)
        secrecy = "encrypted" if address.encrypted else "unencrypted"
        return Finding("ok", f"{address}, {secrecy}, {round_trip_s * 1000:.0f} ms there and back")

    def _clock(self) -> Finding:
        remedy = "set it (sudo date -u -s 'YYYY-MM-DD HH:MM:SS'), or finds will carry the wrong time"
        now = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())
        if self._clock_ahead_s is None:
            if time.time() < Path(__file__).stat().st_mtime - 86400:
                return Finding("FAIL", f"{now} is before this program was installed", remedy)
            return Finding("warn", f"{now}, with no station to compare", "check it against your watch")
        off_s = abs(self._clock_ahead_s)
        if off_s <= 2:
            return Finding("ok", f"{now}, as the station has it")
        side = "ahead of" if self._clock_ahead_s > 0 else "behind"
        return Finding("FAIL" if off_s > 60 else "warn", f"{now}, {off_s:.0f} s {side} the station", remedy)

    def _frame_rate(self) -> Finding:
        if self._busy:
            return _BUSY
        if self._session is None:
            return Finding("warn", "not checked", "put the weights right first")
        whole = [frame for frame in self._frames if not frame.damaged]
        frames = whole or list(read_frames("sim", stop=_SAMPLE_FRAMES))
        session, first = self._session, frames[0]
        name = next((target.id for target in session.targets()), None)
        session.apply(Tag("doctor", "doctor", "target", first.width / 2, first.height / 2, target=name), first)
        session.step(first)  # the first pass sets up the device
        started_s, count = time.monotonic(), 0
        # There and back, so that the tracker meets no cut.
        for frame in itertools.islice(itertools.cycle(frames + frames[::-1]), _TIMED_FRAMES):
            session.step(frame)
            count += 1
            if time.monotonic() - started_s > _TIMED_S:
                break
        rate = count / (time.monotonic() - started_s)
        detail = f"{rate:.1f} frames/s on {'the camera' if whole else 'a simulated flight'}, with a target clicked"
        if rate >= 5:
            return Finding("ok", detail)
        return Finding("warn", detail, "use the board's profile and its full power mode (sudo nvpmodel -m 0)")


def _sample(source: Source, wait_s: float) -> List[Frame]:
    """The first few frames, or those that came in time."""
    patience = threading.Timer(wait_s, source.close)
    if source.live:
        patience.start()
    try:
        return list(source.frames(0, _SAMPLE_FRAMES))
    finally:
        patience.cancel()
