"""The page on a small store and on a large one: loading, contacts and a recorded flight."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from msgspec.structs import replace

from benchmarks import station_stores
from benchmarks.browser import Page, chromium
from benchmarks.harness import Bench, Figure
from clickbait.protocol import ContactSeen
from clickbait.records import Location
from tests.station.harness import FOUND, Aircraft, StationProcess, contact

_SMALL_FRAMES = 10_000
_MOST_CONTACTS = 1000  # that the live view holds
_REPEATS = 5
_SIGHTINGS, _FRAMES = 30, 45
_REST_S = 0.3
_LOADED = "window.loadedMs = whenPainted(() => document.querySelector('.contact') && document.querySelector('.pin'))"
_FRAME = "document.querySelector('[data-state=recorded] .picture')?.dataset.frame"


def figures(bench: Bench) -> Iterator[Figure]:
    frames = 1_000_000 if bench.full else 100_000
    small = timings_ms(bench, _SMALL_FRAMES, station_stores.CONTACTS + 1)
    against = f"{_SMALL_FRAMES:,} and {station_stores.CONTACTS + 1}"
    for what, large_ms in timings_ms(bench, frames, _MOST_CONTACTS).items():
        what_on = f"{frames:,} frames and {_MOST_CONTACTS:,} contacts: {what}"
        yield Figure(what_on, large_ms, "ms", large_ms / small[what], against)


def timings_ms(bench: Bench, frames: int, contacts: int) -> dict[str, float]:
    folder = bench.folder()
    station_stores.fill(folder, None, frames)
    with closing(StationProcess(folder)) as station, chromium() as page:
        aircraft = station.aircraft()
        info = aircraft.preview()
        for number in range(contacts - station_stores.CONTACTS):
            aircraft.see(info, id=f"live-{number}", location=_somewhere(number), seen_at=time.time())
        page.call("Page.addScriptToEvaluateOnNewDocument", source=_LOADED)
        page.open(f"http://127.0.0.1:{station.port}", station.token)
        first_ms = page.evaluate("loadedMs")
        sighting_ms = _sighting_ms(page, aircraft, info.frame_id)
        frame_ms = _frame_ms(page, aircraft)
        rounds = [_look_around(page) for _ in range(_REPEATS)]
    medians = {what: median(each[what] for each in rounds) for what in rounds[0]}
    cpu_ms = {"the browser's CPU time for a sighting": sighting_ms, "the browser's CPU time for a frame": frame_ms}
    return {"first load": first_ms, **cpu_ms, **medians}


def _somewhere(seed: int) -> Location:
    spread = random.Random(seed).gauss
    return replace(FOUND, lat=spread(FOUND.lat, 0.003), lon=spread(FOUND.lon, 0.004))


def _sighting_ms(page: Page, aircraft: Aircraft, frame_id: str) -> float:
    time.sleep(3 * _REST_S)
    before_s = page.cpu_s()
    for revision in range(2, 2 + _SIGHTINGS):
        aircraft.report(ContactSeen(contact(frame_id, "live-0", revision, _somewhere(0), seen_at=time.time())))
        time.sleep(0.1)
    return (page.cpu_s() - before_s) * 1000 / _SIGHTINGS


def _frame_ms(page: Page, aircraft: Aircraft) -> float:
    before_s = page.cpu_s()
    for _ in range(_FRAMES):
        aircraft.preview(present=True)
        time.sleep(1 / 15)
    return (page.cpu_s() - before_s) * 1000 / _FRAMES


def _look_around(page: Page) -> dict[str, float]:
    def timed(action: str, condition: str) -> float:
        time.sleep(_REST_S)
        return page.evaluate(f"""{{
            const [$, start] = [(name) => document.querySelector(name), performance.now()];
            const [frame, painted] = [{_FRAME}, whenPainted(() => {condition})];
            {action};
            painted.then((at) => at - start);
        }}""")

    return {
        "opening a contact": timed("$('.contact button').click()", "$('.contact-detail img[src]')"),
        "back to the contacts": timed("$('[aria-label=\"Back to the contacts\"]').click()", "$('.contact')"),
        "opening the flight": timed("location.hash = 'flight=f'", f"{_FRAME} && $('.bar') && $('.map canvas')"),
        "stepping a frame": timed("$('[aria-label=\"Next frame\"]').click()", f"{_FRAME} !== frame"),
        "back to the live view": timed("location.hash = 'live'", "$('.live-view .pin')"),
    }
