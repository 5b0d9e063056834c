"""Fans frames and updates out to browsers. Publishing never waits, and nothing queues without bound."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from groundstation import limits
from groundstation.errors import TooManyError
from groundstation.records import Shot

FRAMES_IN_FLIGHT = 3
WAITING_UPDATES = 1000


class Browser:
    """What one browser has yet to be sent: the newest frame of each vehicle, and the newest state of each thing."""

    def __init__(self, newest_frames: dict[str, bytes]) -> None:
        self.needs_snapshot = True
        self.has_news = asyncio.Event()
        self._newest_frames = newest_frames
        self._frames = dict(newest_frames)
        self._updates: dict[tuple[str, str], str] = {}
        self._watched: set[str] | None = None
        self._unacknowledged = 0

    def offer_frame(self, vehicle_id: str, packet: bytes) -> None:
        if self._watched is None or vehicle_id in self._watched:
            self._frames[vehicle_id] = packet  # it keeps its place in the line, so vehicles take turns
            self.has_news.set()

    def offer_update(self, key: tuple[str, str], text: str) -> None:
        self._updates[key] = text
        self.has_news.set()
        if len(self._updates) > WAITING_UPDATES:
            self.resync()

    def resync(self) -> None:
        self._updates.clear()
        self.needs_snapshot = True
        self.has_news.set()

    def watch(self, vehicle_ids: list[str]) -> None:
        self._watched = set(vehicle_ids)
        self._frames = {each: packet for each, packet in self._newest_frames.items() if each in self._watched}
        self.has_news.set()

    def acknowledge(self) -> None:
        self._unacknowledged = max(0, self._unacknowledged - 1)
        self.has_news.set()

    def take(self) -> str | bytes | None:
        """Updates go first. Frames wait here, where a newer one replaces them, and not in the socket's buffers."""
        if self._updates:
            return self._updates.pop(next(iter(self._updates)))
        if self._frames and self._unacknowledged < FRAMES_IN_FLIGHT:
            self._unacknowledged += 1
            return self._frames.pop(next(iter(self._frames)))
        return None


class Hub:
    def __init__(self) -> None:
        self._browsers: set[Browser] = set()
        self._newest_frames: dict[str, bytes] = {}

    @contextmanager
    def joined(self) -> Iterator[Browser]:
        if len(self._browsers) >= limits.BROWSERS:
            raise TooManyError(f"the station already serves its limit of {limits.BROWSERS} browsers")
        browser = Browser(self._newest_frames)
        self._browsers.add(browser)
        try:
            yield browser
        finally:
            self._browsers.remove(browser)

    def publish(self, subject: str, key: str, message: dict[str, Any]) -> None:
        """A later message with the same subject and key replaces one that is still waiting."""
        text = msgspec.json.encode({"type": subject, **message}).decode()
        for browser in self._browsers:
            browser.offer_update((subject, key), text)

    def publish_frame(self, vehicle_id: str, shot: Shot, captured_clock_s: float) -> None:
        jpeg, heat_png = shot.images.jpeg, shot.images.heat_png or b""
        sizes = {"jpeg_bytes": len(jpeg), "heat_bytes": len(heat_png)}
        header = msgspec.json.encode(
            {**msgspec.structs.asdict(shot.frame), "captured_clock_s": captured_clock_s, **sizes}
        )
        packet = b"".join((len(header).to_bytes(4, "big"), header, jpeg, heat_png))
        self._newest_frames[vehicle_id] = packet
        for browser in self._browsers:
            browser.offer_frame(vehicle_id, packet)

    def withdraw_frame(self, vehicle_id: str) -> None:
        self._newest_frames.pop(vehicle_id, None)

    def resync(self) -> None:
        for browser in self._browsers:
            browser.resync()
