"""Deleting a recorded flight takes all of it, nothing else, and never one that is in the air."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from clickbait import protocol
from groundstation import eraser
from groundstation.contacts import Contacts
from groundstation.errors import StoreError
from groundstation.store import open_store, tables
from tests.processes import PATIENCE_S, wait_for
from tests.station.harness import FULL_JPEG, PREVIEW_JPEG


def fly(station, flight_id, jpeg=PREVIEW_JPEG):
    """A short flight with a learned click and a confirmed contact."""
    aircraft = station.aircraft(flight_id=flight_id)
    aircraft.status()
    clicked, seen, *_ = [aircraft.preview(jpeg=jpeg) for _ in range(5)]
    station.tag(clicked.frame_id, id=f"click in {flight_id}")
    aircraft.handle(protocol.Teach, picture=protocol.Picture(clicked, FULL_JPEG))
    aircraft.see(seen, id=f"c-{flight_id}")
    station.http.patch(f"/api/contacts/c-{flight_id}", json={"verdict": "confirmed"}).raise_for_status()
    aircraft.handle(protocol.Teach)
    return aircraft


def lose(station, aircraft):
    aircraft.socket.close()
    wait_for(lambda: not station.get("/vehicles/v1")["online"])


def delete(station, flight_id, **params):
    answer = station.http.delete(f"/api/flights/{flight_id}", params=params)
    return answer.status_code, answer.text


def stored(folder, store_url):
    async def read():
        async with open_store(folder, store_url, read_only=True) as store:
            return {table.name: await store.find(table) for table in tables.ALL if table is not tables.HEARTBEAT}

    return asyncio.run(read())


def test_all_of_one_flight_goes_and_what_it_taught_can_still_be_undone(any_station, store_url, tmp_path, monkeypatch):
    monkeypatch.setattr(eraser, "_BATCH_ROWS", 4)
    any_station.recorded(fly(any_station, "doomed"))
    aircraft, browser = fly(any_station, "next"), any_station.browser()
    wait_for(lambda: len(stored(tmp_path / "data", store_url)["previews"]) == 12)
    before = stored(tmp_path / "data", store_url)

    assert delete(any_station, "doomed")[0] == 204
    assert stored(tmp_path / "data", store_url) == {
        name: [row for row in rows if name == "orders" or "doomed" not in repr(row)] for name, rows in before.items()
    }
    assert [contact["id"] for contact in browser.expect("snapshot")["contacts"]] == ["c-next"]
    assert any_station.http.get("/api/frames/doomed-1/image").status_code == 404
    assert delete(any_station, "doomed")[0] == 404
    for tag in any_station.get("/vehicles/v1/tags", limit=2):
        assert any_station.order("undo", tag_id=tag["id"]).status_code == 201
        assert aircraft.handle(protocol.Undo).tag_id == tag["id"]


def test_a_flight_that_may_be_in_the_air_stays(station):
    aircraft = fly(station, "f")
    status, why = delete(station, "f", force=True)
    assert (status, "still on this flight" in why) == (409, True)
    lose(station, aircraft)
    status, why = delete(station, "f")
    assert (status, "out of range" in why) == (409, True)

    station.tag("f-4").raise_for_status()
    later = station.aircraft(flight_id="later")
    status, why = delete(station, "f")
    assert (status, "yet to learn" in why) == (409, True)
    station.recorded(aircraft)
    later.handle(protocol.Teach)
    assert delete(station, "f")[0] == 204


def test_frames_that_were_not_yet_stored_do_not_bring_it_back(start, monkeypatch, tmp_path):
    monkeypatch.setattr("groundstation.recorder._BATCH_EVERY_S", PATIENCE_S)
    station = start()
    lose(station, fly(station, "f"))
    assert delete(station, "f", force=True)[0] == 204
    assert station.get("/vehicles/v1")["latest"] is None
    assert station.tag("f-5").status_code == 404
    station.stop()
    assert {name for name, rows in stored(tmp_path / "data", None).items() if rows} == {"vehicles", "orders"}


def test_an_aircraft_that_returns_meanwhile_stops_the_deletion(station, monkeypatch):
    begun, returned, forget = threading.Event(), threading.Event(), eraser.Fleet.forget

    async def slowly(fleet, flight_id):
        await forget(fleet, flight_id)
        begun.set()
        await asyncio.to_thread(returned.wait, PATIENCE_S)

    monkeypatch.setattr(eraser.Fleet, "forget", slowly)
    lose(station, fly(station, "f"))
    with ThreadPoolExecutor() as thread:
        deleting = thread.submit(delete, station, "f", force=True)
        assert begun.wait(PATIENCE_S)
        station.aircraft(flight_id="f").status()
        returned.set()
    assert deleting.result()[0] == 409
    assert station.image("/contacts/c-f/picture").size == (256, 256)


def test_a_deletion_that_failed_is_finished_by_asking_again_and_frees_the_disk(start, monkeypatch, tmp_path):
    async def fail(*_):
        raise StoreError("the store is down")

    station = start()
    lose(station, fly(station, "f", jpeg=bytes(2 * 2**20)))
    station.stop()
    previews = tmp_path / "data" / "previews.sqlite"
    assert previews.stat().st_size > 10 * 2**20
    station = start()
    with monkeypatch.context() as patch:
        patch.setattr(Contacts, "delete_of", fail)
        assert delete(station, "f", force=True)[0] == 503
    assert delete(station, "f", force=True)[0] == 204
    assert station.get("/contacts")["contacts"] == station.get("/flights")["flights"] == []
    assert sum(path.stat().st_size for path in previews.parent.glob("*.sqlite")) < 2**20
