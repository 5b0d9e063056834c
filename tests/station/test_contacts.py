"""Contacts arrive once, and verdicts teach the aircraft."""

import pytest
from PIL import Image

from clickbait import protocol
from clickbait.records import Box, Tag
from tests.station.harness import START_AT, contact, encoded


@pytest.fixture
def seen(any_station):
    """An aircraft that has reported the contact c1."""
    aircraft = any_station.aircraft()
    aircraft.status()
    aircraft.see(aircraft.preview(present=True))
    return aircraft


def judge(station, **body):
    return station.http.patch("/api/contacts/c1", json=body).raise_for_status().json()


def test_revisions_in_any_order_and_twice_make_one_contact(any_station):
    aircraft, browser = any_station.aircraft(), any_station.browser()
    first, better = aircraft.info(1), aircraft.info(2)
    aircraft.report(protocol.ContactSeen(contact(better.frame_id, revision=3)))
    judge(any_station, note="by the <b>creek</b>")
    for info, revision in [(first, 1), (better, 2), (first, 1)]:
        aircraft.see(info, revision=revision)
    [stored] = any_station.get("/contacts")["contacts"]
    assert (stored["revision"], stored["frame_id"], stored["note"]) == (3, better.frame_id, "by the <b>creek</b>")
    assert stored["coordinates"]["degrees"] == "49.277000, -122.917000"
    assert any_station.image("/contacts/c1/picture").size == (256, 256)
    aircraft.see(better, revision=4)
    assert browser.expect("contact", lambda told: told["contact"]["revision"] == 4)["contact"]["note"] == stored["note"]


def test_the_picture_shows_the_find(station):
    frame = Image.new("RGB", (640, 360), "green")  # half the size of the source frame
    frame.paste("red", (490, 90, 510, 110))
    aircraft = station.aircraft()
    aircraft.see(aircraft.info(0), encoded(frame), box=Box(1000, 200, 40, 40))
    picture = station.image("/contacts/c1/picture", size=90)
    assert [picture.getpixel((x, 45))[0] > 200 for x in (15, 45, 75)] == [False, True, False]
    aircraft.see(aircraft.info(1), revision=2, box=Box(1279, 0, 2000, 2000))
    assert station.image("/contacts/c1/picture").size == (256, 256)


def test_a_verdict_teaches_and_a_change_of_mind_undoes_it(any_station, seen):
    for _ in range(2):
        confirmed = judge(any_station, verdict="confirmed")
    yes = seen.handle(protocol.Teach)
    assert yes.tag == Tag(yes.id, confirmed["frame_id"], "target", 100, 200, 30, 40, "t1")

    assert judge(any_station, verdict="dismissed", note="a bag")["verdict"] == "dismissed"
    no = seen.handle(protocol.Teach)
    assert (no.tag.kind, seen.handle(protocol.Undo).tag_id) == ("not", yes.id)

    assert judge(any_station, verdict="open")["note"] == "a bag"
    assert seen.handle(protocol.Undo).tag_id == no.id
    assert [tag["undone"] for tag in any_station.get("/vehicles/v1/tags")] == [True, True]


def test_changes_of_mind_while_offline_leave_one_tag_standing(any_station, seen):
    seen.socket.close()
    for verdict in ("confirmed", "dismissed", "confirmed"):
        judge(any_station, verdict=verdict)
    orders = any_station.get("/vehicles/v1/orders")
    undone = [order["tag_id"] for order in orders if order["type"] == "undo"]
    assert len(undone) == len(set(undone)) == 2
    assert [order["kind"] for order in orders if order["type"] == "tag" and order["id"] not in undone] == ["target"]


def test_undoing_a_verdicts_tag_reopens_the_contact(any_station, seen):
    judge(any_station, verdict="dismissed")
    any_station.order("undo", tag_id=seen.handle(protocol.Teach).id)
    assert any_station.get("/contacts/c1")["verdict"] == "open"


def test_a_verdict_does_not_bring_a_deleted_target_back(start):
    station = start()
    aircraft = station.aircraft()
    aircraft.status()
    aircraft.see(aircraft.preview())
    station.order("delete", target_id="t1")
    judge(station, verdict="confirmed")
    aircraft.handle(protocol.DeleteTarget)
    aircraft.status(targets=[])
    station.stop()
    station = start()
    assert judge(station, verdict="dismissed")["verdict"] == "dismissed"
    assert station.get("/vehicles/v1/tags") == []


def test_a_find_at_the_frames_edge_can_be_confirmed(station):
    aircraft = station.aircraft()
    aircraft.see(aircraft.info(0), box=Box(1280, -2, 0.5, 900))
    judge(station, verdict="confirmed")
    tag = aircraft.expect(protocol.Teach).tag
    assert (tag.x, tag.y, tag.w, tag.h) == (1279, 0, 1, 720)


def test_contacts_page_newest_first_and_filter(any_station, seen):
    earlier = any_station.aircraft("v2", "out-of-range")
    later = any_station.aircraft("v2")
    for number in range(2, 6):
        later.see(earlier.info(number), id=f"c{number}", seen_at=START_AT + number)
    judge(any_station, verdict="dismissed")

    def ids(**params):
        page = any_station.get("/contacts", limit=2, **params)
        rest = ids(**{**params, "cursor": page["next"]}) if page["next"] else []
        return [each["id"] for each in page["contacts"]] + rest

    assert ids() == ["c5", "c4", "c3", "c2", "c1"]
    assert ids(flight_id="out-of-range") == ids(verdict="open") == ["c5", "c4", "c3", "c2"]
    exported = any_station.get("/exports/geojson")["features"]
    assert [each["properties"]["id"] for each in exported] == ["c2", "c3", "c4", "c5"]
    assert len(any_station.get("/exports/geojson", verdict="dismissed", flight_id=seen.flight_id)["features"]) == 1
    for each in any_station.get("/exports"):
        answer = any_station.http.get(f"/api/exports/{each['format']}")
        assert f'filename="contacts{each["suffix"]}"' in answer.headers["Content-Disposition"]
    assert any_station.http.get("/api/exports/shp").status_code == 404
