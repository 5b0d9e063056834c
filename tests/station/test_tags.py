"""A click's way from the browser to the aircraft and back."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from clickbait import protocol
from clickbait.records import Review, SetAside, Tag
from groundstation import limits
from groundstation.errors import StoreError
from groundstation.store import Store
from groundstation.store.tables import ORDERS
from tests.processes import wait_for
from tests.station.harness import FULL_JPEG, HEAT_PNG, PREVIEW_JPEG


def test_a_click_goes_from_the_screen_to_the_aircraft_and_comes_back_learned(any_station):
    aircraft, browser = any_station.aircraft(), any_station.browser()
    info = aircraft.preview(present=True)
    shown = browser.expect("frame")
    assert (shown["frame_id"], shown["jpeg"], shown["heat"]) == (info.frame_id, PREVIEW_JPEG, HEAT_PNG)
    [vehicle] = any_station.get("/vehicles")
    assert (vehicle["id"], vehicle["latest"]["frame_id"], vehicle["latest"]["present"]) == ("v1", info.frame_id, True)
    assert vehicle["latest"]["peak"] == {"x": 100, "y": 200}

    answer = any_station.tag(info.frame_id, x=100.5, target="hiker")
    tag_id = answer.json()["id"]
    assert answer.status_code == 201
    assert browser.expect("order")["order"]["applied"] is False
    assert [(tag["id"], tag["applied"]) for tag in any_station.get("/vehicles/v1/tags")] == [(tag_id, False)]

    teach = aircraft.handle(protocol.Teach, target_id="t1", picture=protocol.Picture(info, FULL_JPEG))
    assert teach == protocol.Teach(tag_id, Tag(tag_id, info.frame_id, "target", 100.5, 200, target="hiker"))
    learned = browser.expect("order")["order"]
    assert (learned["applied"], learned["error"], learned["target_id"]) == (True, None, "t1")
    assert any_station.get("/vehicles/v1/tags") == [learned]
    assert any_station.image(f"/frames/{info.frame_id}/image").size == (1280, 720)
    assert any_station.image(f"/frames/{info.frame_id}/heat").size == (16, 9)


def test_a_retry_is_harmless_and_another_tag_cannot_take_its_id(any_station):
    frame_id = any_station.aircraft().preview().frame_id
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: any_station.tag(frame_id, id="mine / é"), range(4)))
    assert sorted(answer.status_code for answer in answers) == [200, 200, 200, 201]
    assert any_station.tag(frame_id, id="mine / é", x=101).status_code == 409
    assert any_station.order("sensitivity", id="mine / é", sensitivity=1).status_code == 409
    assert [(tag["id"], tag["x"]) for tag in any_station.get("/vehicles/v1/tags")] == [("mine / é", 100)]
    other = any_station.aircraft("v2").preview().frame_id
    assert any_station.tag(other, "v2", id="mine / é").status_code == 201


def test_a_tag_that_makes_no_sense_is_refused_in_one_line(station):
    frame_id = station.aircraft().preview().frame_id
    elsewhere = station.aircraft("v2").preview().frame_id
    cases = [
        (station.tag("never-sent"), 404, "no frame"),
        (station.tag(elsewhere), 404, "another vehicle's"),
        (station.tag(frame_id, "nobody"), 404, "no vehicle"),
        (station.tag(frame_id, x=1280), 422, "outside the 1280x720 frame"),
        (station.tag(frame_id, y=None), 422, "needs x and y"),
        (station.tag(frame_id, kind="present"), 422, "whole frame"),
        (station.tag(frame_id, kind="maybe"), 422, "kind: "),
        (station.tag(frame_id, w=10), 422, "both w and h"),
        (station.tag(frame_id, x="left"), 422, "x: "),
        (station.tag(frame_id, z=1), 422, "z: "),
        (station.tag(frame_id, target="two\nlines"), 422, "one line"),
        (station.order("undo", tag_id="nothing"), 404, "no tag"),
        (station.order("sensitivity", sensitivity=2), 422, "sensitivity: "),
        (station.order("rename", target_id="t1", name=" "), 422, "name"),
        (station.order("land"), 422, "'land'"),
    ]
    for text, cause in [
        ("{", "must be JSON"),
        (f'{{"frame_id": "{frame_id}", "x": NaN, "y": 1}}', "finite"),
        (f'{{"frame_id": "{frame_id}", "x": 1, "y": 1, "target": "\\ud800"}}', "unicode"),
    ]:
        sent = station.http.post("/api/vehicles/v1/tags", content=text, headers={"Content-Type": "application/json"})
        cases.append((sent, 422, cause))
    for answer, status, cause in cases:
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    assert station.get("/vehicles/v1/orders") == []


def test_orders_wait_through_an_outage_and_a_restart_and_go_in_order(start, store_url):
    station = start(store_url)
    aircraft = station.aircraft()
    frame_id = aircraft.preview().frame_id
    aircraft.socket.close()
    wait_for(lambda: not station.get("/vehicles/v1")["online"])
    ids = [
        station.tag(frame_id, id="z").json()["id"],
        station.order("sensitivity", sensitivity=0).json()["id"],
        station.tag(frame_id, id="a", kind="absent", x=None, y=None).json()["id"],
        station.order("rename", target_id="t1", name="red jacket").json()["id"],
        station.order("undo", tag_id="z").json()["id"],
        station.order("delete", target_id="t1").json()["id"],
    ]
    station.stop()

    station = start(store_url)
    assert [(each["id"], each["online"], each["latest"]) for each in station.get("/vehicles")] == [("v1", False, None)]
    aircraft = station.aircraft()
    got = [aircraft.expect(protocol.Order) for _ in ids]
    assert [order.id for order in got] == ids
    assert got[1] == protocol.SetSensitivity(ids[1], 0.0)
    assert got[3:] == [
        protocol.RenameTarget(ids[3], "t1", "red jacket"),
        protocol.Undo(ids[4], "z"),
        protocol.DeleteTarget(ids[5], "t1"),
    ]
    aircraft.report(protocol.Handled("z"))
    assert station.aircraft().expect(protocol.Order).id == ids[1]
    assert [order["id"] for order in station.get("/vehicles/v1/orders", after=2, limit=2)] == ids[2:4]


def test_the_first_answer_stands_and_an_undone_tag_stays_applied(any_station):
    aircraft = any_station.aircraft()
    frame_id = aircraft.preview().frame_id
    for tag_id in ("learned", "set aside"):
        any_station.tag(frame_id, id=tag_id)
    aircraft.handle(protocol.Teach)
    aircraft.handle(protocol.Teach, error="damaged frame")
    aircraft.report(protocol.Handled("learned", error="said twice"))
    aircraft.report(protocol.Handled("an order of some other station"))
    any_station.order("undo", tag_id="learned")
    aircraft.handle(protocol.Undo)
    any_station.order("undo", tag_id="set aside")
    aircraft.handle(protocol.Undo, error="unknown")
    states = [(tag["applied"], tag["error"], tag["undone"]) for tag in any_station.get("/vehicles/v1/tags")]
    assert states == [(True, None, True), (True, "damaged frame", False)]


def test_a_tag_that_came_with_a_loaded_target_can_be_undone(station):
    station.aircraft().status(undoable=["from a file"])
    assert station.order("undo", tag_id="from a file").status_code == 201


def test_the_aircraft_is_sent_the_picture_that_it_no_longer_has(any_station):
    aircraft = any_station.aircraft()
    info = aircraft.preview()
    any_station.tag(info.frame_id, id="old")
    assert aircraft.expect(protocol.Teach).picture is None
    aircraft.send(protocol.NeedPicture("old"))
    assert aircraft.expect(protocol.Teach).picture == protocol.Picture(info, PREVIEW_JPEG)


def test_a_frame_just_shown_or_frozen_is_taggable_though_never_recorded(start, monkeypatch):
    monkeypatch.setattr("groundstation.archive._RECENT_FRAMES", 3)
    station = start(preview_budget_mb=0)
    aircraft, browser = station.aircraft(), station.browser()
    forgotten, frozen = aircraft.preview(), aircraft.preview()
    assert station.http.post(f"/api/frames/{frozen.frame_id}/hold").status_code == 204
    assert aircraft.expect(protocol.Hold).frame_id == frozen.frame_id
    aircraft.send(protocol.Still(protocol.Picture(frozen, FULL_JPEG)))
    assert browser.expect("still")["frame_id"] == frozen.frame_id
    shown = [aircraft.preview() for _ in range(5)][-2]
    assert station.tag(shown.frame_id).status_code == 201
    station.recorded(aircraft)
    assert "pruned" in station.tag(forgotten.frame_id).json()["detail"]
    station.stop()

    station = start(preview_budget_mb=0)
    assert station.tag(frozen.frame_id).status_code == 201
    assert station.image(f"/frames/{frozen.frame_id}/image").size == (1280, 720)
    assert station.image(f"/frames/{frozen.frame_id}/image", width=160).size == (160, 90)


@pytest.mark.parametrize(("limit", "cause"), [("WAITING_ORDERS", "already waiting"), ("WRITE_BURST", "a second")])
def test_too_many_orders_are_refused(start, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 3)
    monkeypatch.setattr(limits, "WRITES_PER_S", 0)
    station = start()
    frame_id = station.aircraft().preview().frame_id
    answers = [station.tag(frame_id) for _ in range(4)]
    assert [answer.status_code for answer in answers] == [201, 201, 201, 429]
    assert cause in answers[-1].json()["detail"]


def test_a_restore_marks_the_tags_that_it_takes_out_and_brings_back(station):
    aircraft = station.aircraft()
    aircraft.status()
    aircraft.see(info := aircraft.preview())
    station.tag(info.frame_id)
    station.http.patch("/api/contacts/c1", json={"verdict": "confirmed"})
    click, verdict = (aircraft.handle(protocol.Teach).id for _ in range(2))
    for answer, undone in [
        ({"withdrawn_tag_ids": [click, verdict, "unknown"]}, [True, True]),
        ({"reinstated_tag_ids": [click]}, [False, True]),
    ]:
        station.order("restore", target_id="t1", change=1)
        aircraft.handle(protocol.Restore, **answer)
        assert [tag["undone"] for tag in station.get("/vehicles/v1/tags")] == undone
    assert station.get("/contacts/c1")["verdict"] == "confirmed"  # a find is a find, whatever the model knows


def test_a_click_stays_marked_as_set_aside_until_the_aircraft_takes_it(start):
    def review(*tag_ids, **status):
        aircraft.status(review=Review([SetAside(tag_id, "t1", b"") for tag_id in tag_ids]), **status)
        aircraft.report(protocol.Handled("behind the review"))
        return [tag["id"] for tag in station.get("/vehicles/v1/tags") if tag["set_aside"]]

    station = start()
    aircraft = station.aircraft()
    for tag_id in ("insisted on", "wrong"):
        station.tag(aircraft.preview().frame_id, id=tag_id)
        aircraft.handle(protocol.Teach, target_id="t1")
    assert review("insisted on", "wrong", "from a file") == ["insisted on", "wrong"]
    station.stop()
    station = start()
    aircraft = station.aircraft()
    assert review("wrong") == review(targets=[]) == ["wrong"]


def test_a_tag_whose_failed_write_landed_keeps_its_number_and_is_sent(station, monkeypatch):
    write = Store.write

    async def land_and_fail(store, changes, durable=True):
        await write(store, changes, durable)
        if any(change.table is ORDERS for change in changes):
            raise StoreError("the answer was lost")

    aircraft = station.aircraft()
    frame_id = aircraft.preview().frame_id
    with monkeypatch.context() as patch:
        patch.setattr(Store, "write", land_and_fail)
        assert station.tag(frame_id, id="in doubt").status_code == 503
    assert station.tag(frame_id, id="next").json()["number"] == 2
    assert [aircraft.expect(protocol.Teach).id for _ in range(2)] == ["in doubt", "next"]
