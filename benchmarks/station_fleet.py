"""Scripted aircraft and browsers, flown against a running station."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field

import psutil
from websockets.exceptions import ConnectionClosed

from clickbait import protocol
from tests.station.harness import FULL_JPEG, Browser, Clients, StationProcess

FRAMES_PER_S = 10
_PREVIEW_BYTES = 60_000
_FRAMES_PER_TAG = 5


@dataclass
class Load:
    frames_sent: int
    tags_applied: int = 0
    to_aircraft_s: list[float] = field(default_factory=list)  # for each tag, from its POST
    to_browser_s: list[float] = field(default_factory=list)  # for each frame shown
    cpu_s: float = 0.0
    memory_bytes: int = 0


def fly(station: StationProcess, pairs: int, seconds: int) -> Load:
    """Each aircraft is watched by one browser, and tagged twice a second."""
    load = Load(pairs * seconds * FRAMES_PER_S)
    ids = [f"a{random.getrandbits(32):x}" for _ in range(pairs)]
    process = psutil.Process(station.process.pid)
    with ThreadPoolExecutor(2 * pairs) as threads, closing(Clients(station.port, station.token)) as operators:
        for vehicle_id in ids:
            browser = operators.browser()
            browser.send("watch", vehicle_ids=[vehicle_id])
            threads.submit(_watch, browser, vehicle_id, load)
        load.cpu_s = -sum(process.cpu_times()[:2])
        list(threads.map(lambda vehicle_id: _fly_one(station, vehicle_id, seconds, load), ids))
        load.cpu_s += sum(process.cpu_times()[:2])
    load.memory_bytes = process.memory_info().rss
    load.tags_applied = sum(tag["applied"] for each in ids for tag in station.get(f"/vehicles/{each}/tags"))
    return load


def _fly_one(station: StationProcess, vehicle_id: str, seconds: int, load: Load) -> None:
    with closing(Clients(station.port, station.token)) as clients:
        aircraft, jpeg = clients.aircraft(vehicle_id), random.randbytes(_PREVIEW_BYTES)
        started_s = time.perf_counter() + random.random() * _FRAMES_PER_TAG / FRAMES_PER_S
        for index in range(seconds * FRAMES_PER_S):
            time.sleep(max(0.0, started_s + index / FRAMES_PER_S - time.perf_counter()))
            info = aircraft.preview(jpeg=jpeg, at=time.time())
            if index % _FRAMES_PER_TAG == 0:
                time.sleep(0.5 / FRAMES_PER_S)  # a click comes between frames
                posted_s = time.perf_counter()
                clients.tag(info.frame_id, vehicle_id, id=info.frame_id).raise_for_status()
                teach = aircraft.expect(protocol.Teach)
                load.to_aircraft_s.append(time.perf_counter() - posted_s)
                aircraft.report(protocol.Handled(teach.id, picture=protocol.Picture(info, FULL_JPEG)))


def _watch(browser: Browser, vehicle_id: str, load: Load) -> None:
    with suppress(ConnectionClosed):
        while True:
            frame = browser.expect("frame")
            if frame["vehicle_id"] == vehicle_id:
                load.to_browser_s.append(time.time() - frame["captured_at"])
            browser.send("ack")
            browser.heard.clear()
