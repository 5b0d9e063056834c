"""Times the station: `python -m tests.station.benchmark [--store URL] [--frames N]`, on an otherwise idle machine."""

import asyncio
import multiprocessing
import random
import statistics
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import click
import psutil
from websockets.exceptions import ConnectionClosed

from clickbait import protocol
from clickbait.records import Detection, Point, Pose, Result
from groundstation.records import Flight, Frame, StoredContact
from groundstation.store import flights, open_store
from groundstation.store.database import Put
from groundstation.store.tables import CONTACTS, FLIGHTS
from tests.station.harness import FOUND, FULL_JPEG, HIKER, START_AT, Clients, StationProcess, contact

SMALL_FRAMES = 10_000
AIRCRAFT = BROWSERS = 8
FRAMES_PER_S = 10
PREVIEW_BYTES = 60_000


async def fill(folder, store_url, count):
    """One flight at ten frames a second, in which one frame in fifty is positive, and 200 contacts."""

    def frame(index):
        found = [Detection(100, 200, 30, 40, 0.9, "hiker", "t1")] * (index % 50 == 0)
        result = Result(index, bool(found), random.random(), Point(100, 200), found)
        where = (START_AT + index / FRAMES_PER_S, 1280, 720, Pose(49 + index * 1e-7, -123.0, 50.0, 90.0))
        seen = {"present": result.present, "result": result, "targets": [HIKER], "locations": [FOUND] * len(found)}
        return Frame(f"f-{index}", "f", index, *where, vehicle_id="v1", **seen)

    folder.mkdir()
    async with open_store(folder, store_url) as store:
        await store.write([Put(FLIGHTS, Flight("f", "v1", "Kestrel", "", "", "", START_AT))])
        await store.write([Put(CONTACTS, StoredContact.of(contact(id=f"c{n}"), flight_id="f")) for n in range(200)])
        for first in range(0, count, 5000):
            await flights.add_frames(store, [frame(index) for index in range(first, min(first + 5000, count))])


def report_reads(stations_by_frames):
    requests = {
        "a page of results": "/flights/f/frames?at={middle}",
        "a page of positives": "/flights/f/frames?at={middle}&positives=true",
        "the timeline": "/flights/f/timeline",
        "the map": "/flights/f/map",
        "the list of flights": "/flights",
        "an export": "/exports/geojson?flight_id=f",
    }

    def time_one(path, frames, station):
        started_s = time.perf_counter()
        station.http.get("/api" + path.format(middle=START_AT + frames / FRAMES_PER_S / 3)).raise_for_status()
        return time.perf_counter() - started_s

    print("Median time with {:,} frames, with {:,}, and their ratio".format(*(each for each, _ in stations_by_frames)))
    for name, path in requests.items():
        # In turns, so that whatever else the machine does weighs on both alike.
        rounds = [[time_one(path, *each) for each in stations_by_frames] for _ in range(41)]
        small_s, large_s = map(statistics.median, zip(*rounds, strict=True))
        print(f"  {name:20} {small_s * 1000:6.1f} ms {large_s * 1000:6.1f} ms {large_s / small_s:5.2f}")


def fly(port, token, vehicle_id, seconds):
    """Send previews, and tag one each second. Returns the time from each POST until the aircraft has the tag."""
    waits_s = []
    with closing(Clients(port, token)) as clients:
        aircraft, jpeg = clients.aircraft(vehicle_id), random.randbytes(PREVIEW_BYTES)
        started_s = time.perf_counter() + random.random()
        for index in range(seconds * FRAMES_PER_S):
            time.sleep(max(0.0, started_s + index / FRAMES_PER_S - time.perf_counter()))
            info = aircraft.preview(jpeg=jpeg, at=time.time())
            if index % FRAMES_PER_S == 0:
                posted_s = time.perf_counter()
                clients.tag(info.frame_id, vehicle_id).raise_for_status()
                teach = aircraft.expect(protocol.Teach)
                waits_s.append(time.perf_counter() - posted_s)
                aircraft.report(protocol.Handled(teach.id, picture=protocol.Picture(info, FULL_JPEG)))
    return waits_s


def watch(browser, vehicle_id, delays_s):
    browser.send("watch", vehicle_ids=[vehicle_id])
    with suppress(ConnectionClosed):
        while True:
            captured_at = browser.expect("frame")["captured_at"]
            delays_s.append(time.time() - captured_at)
            browser.send("ack")
            browser.heard.clear()


def report_load(station, seconds):
    vehicle_ids, delays_s = [f"v{number}" for number in range(AIRCRAFT)], []
    for number in range(BROWSERS):
        threading.Thread(target=watch, args=(station.browser(), vehicle_ids[number], delays_s), daemon=True).start()
    process = psutil.Process(station.process.pid)
    before_s = sum(process.cpu_times()[:2])
    with multiprocessing.get_context("spawn").Pool(1) as apart:
        waits_s = apart.apply(fly_all, (station.port, station.token, vehicle_ids, seconds))
    busy = (sum(process.cpu_times()[:2]) - before_s) / seconds
    applied = sum(tag["applied"] for each in vehicle_ids for tag in station.get(f"/vehicles/{each}/tags"))
    print(f"{AIRCRAFT} aircraft at {FRAMES_PER_S} frames a second, {BROWSERS} browsers, {seconds} s")
    print(f"  tags applied: {applied} of {len(waits_s)}")
    print(f"  frames shown: {len(delays_s)} of {seconds * FRAMES_PER_S * BROWSERS}")
    for name, values in (("POST to aircraft", waits_s), ("aircraft to browser", delays_s)):
        median, high = statistics.median(values), statistics.quantiles(values, n=20)[-1]
        print(f"  {name}: {median * 1000:.1f} ms median, {high * 1000:.1f} ms at the 95th percentile")
    print(f"  the station: {busy:.0%} of one core, {process.memory_info().rss / 2**20:.0f} MB")


def fly_all(port, token, vehicle_ids, seconds):
    with ThreadPoolExecutor(len(vehicle_ids)) as threads:
        return [
            wait for waits in threads.map(lambda each: fly(port, token, each, seconds), vehicle_ids) for wait in waits
        ]


@click.command()
@click.option("--store", metavar="URL", help="mongodb://HOST:PORT of a scratch server; new databases are left on it.")
@click.option("--frames", default=1_000_000, show_default=True, help="The size of the large store.")
@click.option("--seconds", default=30, show_default=True, help="How long the fleet flies.")
def main(store, frames, seconds):
    def launch(folder, count):
        store_url = store and f"{store.rstrip('/')}/benchmark_{uuid.uuid4().hex[:8]}"
        asyncio.run(fill(folder, store_url, count))
        return closing(StationProcess(folder, *(["--store", store_url] if store else [])))

    with (
        tempfile.TemporaryDirectory() as scratch,
        launch(Path(scratch, "large"), frames) as large,
        launch(Path(scratch, "small"), SMALL_FRAMES) as small,
    ):
        report_reads([(SMALL_FRAMES, small), (frames, large)])
        report_load(large, seconds)


if __name__ == "__main__":
    main()
