"""Contacts, the map and past flights."""

import json
import math
import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
from playwright.sync_api import expect

from tests.browser.conftest import FLIGHT
from tests.browser.processes import Station
from tests.processes import wait_for
from tests.sources.simulated import write_video
from tests.station.harness import StationProcess

# Counts the notes that the page plays, across reloads, and lets the test cut the live socket.
_LISTEN = """
    const start = OscillatorNode.prototype.start, Socket = WebSocket;
    OscillatorNode.prototype.start = function (at) {
        sessionStorage.notes = +(sessionStorage.notes ?? 0) + 1;
        start.call(this, at);
    };
    window.WebSocket = class extends Socket { constructor(...given) { super(...given); window.socket = this } };
"""

# Positives are orange, and negatives a bluish grey.
_MAP_DOTS = """() => {
    const canvas = document.querySelector(".map canvas");
    const bytes = canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    const any = test => bytes.some((red, at) => at % 4 == 0 && bytes[at + 3] > 200 && test(red, bytes[at + 2]));
    return { positive: any((red, blue) => red > blue), negative: any((red, blue) => red < blue) };
}"""


def contacts_of_this_target(demo):
    ids = {target["id"] for target in demo.targets(demo.vehicle_id)}
    return [contact for contact in demo.get("/contacts")["contacts"] if contact["target_id"] in ids]


def find_hiker(operator, demo):
    operator.click_hiker()
    return wait_for(lambda: contacts_of_this_target(demo), "a contact")[-1]


def test_a_new_contact_alerts_once_by_sight_and_sound(untaught, sit_down):
    operator = sit_down(untaught)
    page = operator.page
    page.add_init_script(_LISTEN)
    operator.log_in().expect_video("Live")
    expect(page.locator(".sound-locked")).to_be_visible()
    contact = find_hiker(operator, untaught)

    expect(page.locator(".contact-alert")).to_contain_text("New contact")
    expect(page).to_have_title(re.compile("New contact"))
    wait_for(lambda: page.evaluate("sessionStorage.notes"), "the chime")
    operator.button("Close the alert").click()

    # The hiker may well become further contacts. This one must never be announced again.
    again, row = page.locator(f".contact-alert[data-id='{contact['id']}']"), f".contact[data-id='{contact['id']}']"
    untaught.api.patch(f"/contacts/{contact['id']}", json={"note": "revised"})
    expect(page.locator(row)).to_contain_text("revised")
    assert again.count() == 0

    untaught.forget_targets(untaught.vehicle_id)
    page.reload()
    operator.expect_video("Live")
    page.keyboard.press("0")  # unlocks sound
    notes = page.evaluate("sessionStorage.notes")
    with page.expect_websocket():
        page.evaluate("socket.close()")
    expect(page.locator(".problems")).to_be_empty()
    operator.watch(3)
    expect(page.locator(row)).to_be_visible()
    assert page.locator(".contact-alert").count() == 0
    assert page.evaluate("sessionStorage.notes") == notes


def test_a_contact_is_mapped_copied_confirmed_exported_and_dismissed(operator, demo):
    page = operator.page
    contact_id = find_hiker(operator, demo)["id"]
    contact = lambda: demo.get(f"/contacts/{contact_id}")  # noqa: E731
    for shape in [".aircraft .arrow", ".footprint", ".pin.located", ".error-circle", ".leaflet-control-scale"]:
        expect(page.locator(f".map {shape}").last).to_be_visible()
    expect(page.locator(".grid-line")).to_be_attached()

    page.locator(f".contact[data-id='{contact_id}']").click()
    expect(page.locator(".pin.chosen")).to_be_visible()
    expect(page.locator(".contact-detail img")).to_have_js_property("naturalWidth", 256)
    for form, pattern in [("Degrees", r"47\.21\d+.*9\.04\d+"), ("Deg, min", "47°"), ("MGRS", "32T")]:
        page.get_by_role("button", name=form).click()
        wait_for(lambda: re.search(pattern, page.evaluate("navigator.clipboard.readText()")), form)  # noqa: B023

    before = len(operator.tags())
    operator.button("Confirm").click()
    assert operator.learned(before)["contact_id"] == contact_id
    expect(page.locator(".pin.chosen.confirmed")).to_be_visible()

    operator.button("Back to the contacts").click()
    operator.button("Confirmed").click()
    operator.button("Export").click()
    with page.expect_download() as download:
        operator.button("GeoJSON").click()
    assert download.value.suggested_filename == "contacts.geojson"
    (exported,) = [each["properties"] for each in json.loads(download.value.path().read_text())["features"]]
    assert exported["id"] == contact_id
    expect(page.locator(".contact .name")).to_have_text(exported["name"])

    page.locator(f".contact[data-id='{contact_id}']").click()
    page.get_by_title("See the whole frame").click()
    expect(page.locator("dialog .highlight")).to_be_visible()
    operator.button("Close").click()
    operator.button("Dismiss").click()
    assert operator.learned(before + 1)["kind"] == "not"
    assert contact()["verdict"] == "dismissed"


def test_a_past_flight_is_browsed_filtered_and_tagged(operator, demo):
    page = operator.page
    operator.watch(20)  # a whole second of the flight in which nothing is found
    operator.click_hiker()
    wait_for(lambda: demo.get("/flights")["flights"][0]["positives"] >= 3, "stored positives")
    stored = lambda sight: demo.get(f"/frames/{sight.frame_id}")  # noqa: E731

    page.get_by_role("link", name="Flights").click()
    operator.expect_video("Recorded")
    first = operator.look()
    assert not stored(first)["present"]
    expect(page.locator(".bar.positive").first).to_be_visible()
    expect(page.locator(".bars .tag").first).to_be_visible()
    expect(page.locator(".map .aircraft .arrow")).to_be_visible()

    page.keyboard.press(".")
    assert stored(operator.next_sight(first))["captured_at"] > stored(first)["captured_at"]
    second = operator.look()
    wait_for(lambda: page.evaluate(_MAP_DOTS) == {"positive": True, "negative": True}, "both kinds of result")
    page.keyboard.press("p")
    wait_for(lambda: page.evaluate(_MAP_DOTS) == {"positive": True, "negative": False}, "the map to be filtered")
    positive = operator.next_sight(second)
    page.keyboard.press(".")
    following = operator.next_sight(positive)
    assert stored(positive)["present"] and stored(following)["present"]
    expect(page.locator(".detection, .highlight").first).to_be_visible()

    page.keyboard.press("p")
    page.get_by_role("slider", name="Timeline").click(position={"x": 2, "y": 30})
    wait_for(lambda: not operator.look().detections, "the start of the flight")
    before = len(operator.tags())
    sight = operator.click_hiker()
    assert operator.learned(before)["frame_id"] == sight.frame_id
    expect(page.locator(".mark")).to_have_text("Learned")

    with page.expect_response("**/timeline?from_at=*") as closer:
        operator.button("Show less of the flight").click()
    assert closer.value.json()["buckets"]
    operator.button("Play").click()
    operator.watch(3)


def test_offline_tiles_and_a_find_that_cannot_be_located(sit_down, tmp_path):
    """The log gives the aircraft's position but neither lens nor gimbal, so a find is only seen from there."""
    video = write_video(tmp_path / "flight.mp4", (FLIGHT.frame(index // 8).image for index in range(40)), fps=4)
    cues = (
        f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n"
        "[latitude: 47.218000] [longitude: 9.042000] [rel_alt: 50.000 abs_alt: 500.000]\n"
        for n in range(10)
    )
    video.with_suffix(".srt").write_text("\n".join(cues))
    (tmp_path / "profile.toml").write_text(f"[station]\ntiles = '{write_tiles(tmp_path / 'map.mbtiles')}'\n")

    with Station(tmp_path, "demo", video, "--no-browser", "--config", tmp_path / "profile.toml") as demo:
        operator = sit_down(demo).log_in()
        page = operator.page
        expect(page.locator(".leaflet-tile-loaded").first).to_have_js_property("naturalWidth", 256)
        expect(page.locator(".leaflet-control-attribution")).to_have_text("<i>Survey</i> & co")
        operator.expect_video("Live")
        truth = FLIGHT.box(2)
        page.mouse.click(*operator.look().at(truth.x / FLIGHT.width, truth.y / FLIGHT.height))

        page.locator(".contact", has_text="Seen from here").first.click()
        expect(page.locator(".pin.seen_from.chosen")).to_contain_text("Seen from here")
        expect(page.locator(".contact-detail")).to_contain_text("where the aircraft was, not where the find is")
        assert page.locator(".pin.located, .error-circle").count() == 0


def test_a_flight_is_deleted_with_its_contacts_once_it_has_ended(sit_down, tmp_path):
    with closing(StationProcess(tmp_path)) as station:
        aircraft = station.aircraft()
        aircraft.see(aircraft.preview(present=True))
        station.recorded(aircraft)
        url = f"http://127.0.0.1:{station.port}"
        operator = sit_down(SimpleNamespace(url=url))
        page = operator.page
        page.goto(f"{url}/#token={station.token}")
        page.get_by_role("link", name="Flights").click()
        expect(operator.button("Delete this flight")).to_be_disabled()
        aircraft.socket.close()

        for answer in ["Cancel", "Delete"]:
            operator.button("Delete this flight").click()
            expect(page.locator("dialog")).to_contain_text("its contacts are deleted for good")
            operator.button(answer).click()
        expect(page.locator("dialog")).to_contain_text("may only be out of range")
        assert len(station.get("/flights")["flights"]) == 1
        operator.button("Delete").click()

        expect(page.locator(".no-flight")).to_have_text("No flight is recorded yet.")
        assert station.get("/flights")["flights"] == []
        page.get_by_role("link", name="Live").click()
        expect(page.locator(".contacts")).to_contain_text("What the aircraft finds is listed here.")


def write_tiles(path, lat=47.218, lon=9.042, zoom=15):
    column = int((lon + 180) / 360 * 2**zoom)
    row_from_south = int((1 + math.asinh(math.tan(math.radians(lat))) / math.pi) / 2 * 2**zoom)
    png = cv2.imencode(".png", np.full((256, 256, 3), (170, 215, 190), np.uint8))[1].tobytes()
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("CREATE TABLE metadata (name, value)")
        file.execute("INSERT INTO metadata VALUES ('attribution', '&lt;i&gt;Survey&lt;/i&gt; &amp; co')")
        file.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        file.execute("INSERT INTO tiles VALUES (?, ?, ?, ?)", (zoom, column, row_from_south, png))
    return path
