"""What browsers are sent, also when they are slow."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed

from clickbait import protocol
from groundstation import hub, limits
from tests.processes import wait_for
from tests.station.harness import target_file


def test_a_new_browser_is_told_everything(any_station):
    aircraft = any_station.aircraft()
    aircraft.status()
    info = aircraft.preview()
    aircraft.see(info)
    any_station.tag(info.frame_id)
    any_station.http.post("/api/targets?name=dog", content=target_file()).raise_for_status()
    browser = any_station.browser()
    assert browser.snapshot == {
        "type": "snapshot",
        "complete": True,
        "station": any_station.get("/station"),
        "vehicles": any_station.get("/vehicles"),
        "orders": any_station.get("/vehicles/v1/orders"),
        "contacts": any_station.get("/contacts")["contacts"],
        "targets": any_station.get("/targets"),
    }
    assert all(browser.snapshot.values())
    assert browser.expect("frame")["frame_id"] == info.frame_id
    aircraft.socket.close()
    assert browser.expect("vehicle", lambda told: not told["vehicle"]["online"])["vehicle"]["status"]["targets"]


def test_a_frames_age_counts_its_time_onboard_and_at_the_station(station):
    aircraft, early = station.aircraft(), station.browser()
    before_s = early.sync()["clock_s"]
    aircraft.preview(age_s=500.0)  # whatever the aircraft's own clock says
    after_s = early.sync()["clock_s"]
    captured_s = early.expect("frame")["captured_clock_s"]
    assert before_s - 500 <= captured_s <= after_s - 500
    assert station.browser().expect("frame")["captured_clock_s"] == captured_s


def test_a_slow_browser_skips_frames_but_misses_no_tag(station):
    aircraft, slow = station.aircraft(), station.browser()
    for _ in range(hub.FRAMES_IN_FLIGHT):
        aircraft.preview()
        slow.expect("frame")
    skipped = [aircraft.preview().frame_id for _ in range(20)]
    tag_ids = [station.tag(frame_id).json()["id"] for frame_id in skipped]
    assert [slow.expect("order")["order"]["id"] for _ in tag_ids] == tag_ids
    slow.send("ack")
    assert slow.expect("frame")["frame_id"] == skipped[-1]


def test_a_browser_far_behind_gets_a_snapshot_in_place_of_a_queue():
    fan_out = hub.Hub()
    with fan_out.joined() as browser:
        browser.needs_snapshot = False
        for revision in range(5000):
            fan_out.publish("contact", "same", {"revision": revision})
        assert (browser.take(), browser.take()) == ('{"type":"contact","revision":4999}', None)
        assert not browser.needs_snapshot
        for number in range(hub.WAITING_UPDATES + 1):
            fan_out.publish("contact", str(number), {})
        assert (browser.needs_snapshot, browser.take()) == (True, None)


def test_a_browser_gets_frames_only_of_what_it_watches(station):
    first, second, browser = station.aircraft("v1"), station.aircraft("v2"), station.browser()
    browser.send("watch", vehicle_ids=["v2"])
    browser.sync()
    unwatched, watched = first.preview(), second.preview()
    assert browser.expect("frame")["frame_id"] == watched.frame_id
    first.status()
    told = browser.expect("vehicle", lambda told: told["vehicle"]["id"] == "v1")
    assert told["vehicle"]["latest"]["pose"]["lat"] == unwatched.pose.lat
    browser.send("watch", vehicle_ids=["v1"])
    assert browser.expect("frame")["vehicle_id"] == "v1"


def test_eight_aircraft_and_eight_browsers_lose_no_tag(any_station):
    fleet = [any_station.aircraft(f"v{number}") for number in range(8)]
    browsers = [any_station.browser() for _ in range(8)]
    tag_ids = {f"{aircraft.id}-{number}" for aircraft in fleet for number in range(4)}

    def fly(aircraft):
        for number in range(4):
            info, *_ = [aircraft.preview() for _ in range(5)]
            any_station.tag(info.frame_id, aircraft.id, id=f"{aircraft.id}-{number}").raise_for_status()
            assert aircraft.handle(protocol.Teach).id == f"{aircraft.id}-{number}"

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(fly, fleet))
    for browser in browsers:
        learned = [browser.expect("order", lambda told: told["order"]["applied"]) for _ in tag_ids]
        assert {told["order"]["id"] for told in learned} == tag_ids
    for aircraft in fleet:
        any_station.recorded(aircraft)


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "malformed"), ("x" * 70_000, "limit of 65536 bytes")], ids=["bad", "large"]
)
def test_a_bad_message_closes_that_socket_alone(station, text, cause):
    bad, good = station.browser(), station.browser()
    bad.socket.send(text)
    with pytest.raises(ConnectionClosed, match=cause):
        bad.expect("pong")
    assert good.sync()


def test_browsers_past_the_limit_are_told_so_until_one_leaves(station, monkeypatch):
    def admitted():
        try:
            return station.browser()
        except ConnectionClosed as closed:
            assert "limit of 1 browsers" in str(closed)

    monkeypatch.setattr(limits, "BROWSERS", 1)
    first = admitted()
    assert admitted() is None
    first.socket.close()
    assert wait_for(admitted).snapshot["complete"]
