"""Poses from an autopilot as it flies. All that is ever sent is a heartbeat and requests for message streams."""

import math
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, Dict, Optional

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.records import Pose
from clickbait.settings.camera import CameraSettings
from clickbait.sources.base import Source
from clickbait.sources.telemetry.base import Telemetry, with_pixel_aspect
from clickbait.sources.telemetry.links import Link, opener
from clickbait.sources.telemetry.mavlink import Aircraft, dialect, is_aircraft, message_id
from clickbait.sources.telemetry.timeline import Timeline

_RATES_HZ = {
    "GLOBAL_POSITION_INT": 5,
    "ATTITUDE": 10,
    "GPS_RAW_INT": 2,
    "GIMBAL_DEVICE_ATTITUDE_STATUS": 10,
    "CAMERA_FOV_STATUS": 1,
    "HOME_POSITION": 0.2,
}
_ESSENTIAL = ("GLOBAL_POSITION_INT", "ATTITUDE", "GPS_RAW_INT")
# For firmware older than ArduPilot 4.0, which only has groups of messages.
_GROUP_RATES_HZ = {
    dialect.MAV_DATA_STREAM_POSITION: 5,
    dialect.MAV_DATA_STREAM_EXTRA1: 10,
    dialect.MAV_DATA_STREAM_EXTENDED_STATUS: 2,
    dialect.MAV_DATA_STREAM_EXTRA3: 4,
}
_ASK_EVERY_S = 3.0
_RETRY_AFTER_S = 1.0
_SILENT_AFTER_S = 3.0
_REDIAL_AFTER_S = 10.0  # a TCP peer that lost power never says goodbye
_KEPT_S = 60.0
_GPS_STATUS_GRACE_S = 2.0
_TIMING_ERROR_S = 0.1
_OWN_SYSTEM_AT_FIRST = 254  # 255 is the pilot's ground station, whose heartbeat holds off a failsafe


class LiveTelemetry(Telemetry):
    live = True

    def __init__(self, spec: str, video: Optional[Source], camera: CameraSettings) -> None:
        self.name = f"MAVLink on {spec}"
        self._video, self._camera = video, camera
        self._open = opener(spec)
        self._lock = threading.Lock()
        self._timeline = Timeline()
        self._aircraft: Optional[Aircraft] = None
        self._other_system: Optional[int] = None
        self._heard_at = -math.inf
        self._fault: Optional[str] = None
        self._closed = threading.Event()
        # A port in use is the user's to fix now; an autopilot that is not there yet may still come.
        link = self._open() if spec.lower().startswith(("udp:", "udpin:")) else None
        self._thread = threading.Thread(target=self._run, args=(link,), name="telemetry", daemon=True)
        self._thread.start()

    def attach(self, frame: Frame) -> Frame:
        return replace(frame, pose=self._pose_at((frame.captured_at or time.time()) - self._camera.video_delay_s))

    def latest(self) -> Optional[Pose]:
        return self._pose_at(time.time())

    @property
    def problem(self) -> Optional[str]:
        if time.monotonic() - self._heard_at > _SILENT_AFTER_S:
            return f"no telemetry from {self.name}" + (f": {self._fault}" if self._fault else "")
        pose = self.latest()
        if pose is None or pose.lat is None:
            return "no position fix"
        if self._aircraft and self._other_system and self._camera.mavlink_system is None:
            systems = f"{self._aircraft.system}, not {self._other_system}"
            return f"two aircraft are on the link and positions are from {systems}; set mavlink_system under [camera]"
        return None

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _pose_at(self, moment: float) -> Optional[Pose]:
        with self._lock:
            return with_pixel_aspect(self._timeline.pose_at(moment, _TIMING_ERROR_S), self._video)

    def _run(self, link: Optional[Link]) -> None:
        while link or not self._closed.is_set():
            try:
                with closing(link or self._open()) as opened:
                    link = None
                    self._converse(opened)
            except (OSError, ClickbaitError) as error:
                self._fault = getattr(error, "strerror", None) or str(error)
                self._closed.wait(_RETRY_AFTER_S)

    def _converse(self, link: Link) -> None:
        talk = _Conversation(link)
        began_at = time.monotonic()
        while not self._closed.is_set():
            for message in talk.receive():
                self._fault = None
                if self._hear(message):
                    self._heard_at = time.monotonic()
                    talk.note(message)
            talk.speak(self._aircraft)
            if link.can_go_dead and time.monotonic() - max(self._heard_at, began_at) > _REDIAL_AFTER_S:
                return

    def _hear(self, message: Any) -> bool:
        now = time.time()
        if message.get_type() != "HEARTBEAT":
            with self._lock:
                self._timeline.forget_before(now - _KEPT_S)
                return self._aircraft is not None and self._aircraft.hear(message, now)
        if not is_aircraft(message):
            return False
        system = message.get_srcSystem()
        if self._aircraft is None and self._camera.mavlink_system in (None, system):
            self._aircraft = Aircraft(system, message.get_srcComponent(), self._timeline, now + _GPS_STATUS_GRACE_S)
        if self._aircraft is None or system != self._aircraft.system:
            self._other_system = system
            return False
        return True


class _Conversation:
    """One connection's decoding, and the little that we say on it."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._codec = dialect.MAVLink(link, _OWN_SYSTEM_AT_FIRST, dialect.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._codec.robust_parsing = True
        self._counts: Dict[str, int] = Counter()
        self._version_1 = False
        self._beat_at = self._asked_at = -math.inf
        self._asked_in_vain = False

    def receive(self) -> list:
        data = self._link.read()
        with suppress(dialect.MAVError):
            return (data and self._codec.parse_buffer(data)) or []
        return []

    def note(self, message: Any) -> None:
        """A message from our own aircraft."""
        self._counts[message.get_type()] += 1
        if message.get_type() == "HEARTBEAT":
            self._version_1 = message.get_msgbuf()[0] == dialect.PROTOCOL_MARKER_V1
            self._link.answer_last_sender()

    def speak(self, aircraft: Optional[Aircraft]) -> None:
        now, codec = time.monotonic(), self._codec
        if aircraft is not None:
            codec.srcSystem = aircraft.system
        if now - self._beat_at >= 1 and (aircraft or self._link.speaks_first):
            self._beat_at = now
            kind, autopilot = dialect.MAV_TYPE_ONBOARD_CONTROLLER, dialect.MAV_AUTOPILOT_INVALID
            codec.heartbeat_send(kind, autopilot, 0, 0, dialect.MAV_STATE_ACTIVE, force_mavlink1=self._version_1)
        if aircraft is None or not self._counts["HEARTBEAT"] or now - self._asked_at < _ASK_EVERY_S:
            return
        # A ground station on the same link may slow the streams again, and a reboot stops them.
        first = self._asked_at == -math.inf
        slow = any(self._counts[name] < _RATES_HZ[name] * _ASK_EVERY_S / 3 for name in _ESSENTIAL)
        if first or slow:
            self._ask(aircraft, by_groups=self._asked_in_vain or self._version_1)
        self._asked_at, self._asked_in_vain = now, first or slow
        self._counts.clear()

    def _ask(self, aircraft: Aircraft, by_groups: bool) -> None:
        to, old = (aircraft.system, aircraft.component), self._version_1
        for name, rate_hz in _RATES_HZ.items():
            request = dialect.MAV_CMD_SET_MESSAGE_INTERVAL, 0, message_id(name), 1e6 / rate_hz, 0, 0, 0, 0, 0
            self._codec.command_long_send(*to, *request, force_mavlink1=old)
        for group, rate_hz in _GROUP_RATES_HZ.items() if by_groups else ():
            self._codec.request_data_stream_send(*to, group, rate_hz, 1, force_mavlink1=old)
