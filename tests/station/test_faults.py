"""A store that is slow, full, stopped, damaged or too new."""

import resource
import sqlite3
import threading
from contextlib import closing

import pymongo
import pytest

from clickbait import protocol
from clickbait.errors import ClickbaitError
from groundstation.errors import StoreError
from groundstation.store import Store, sqlite
from groundstation.store.tables import SPANS
from tests.processes import PATIENCE_S, free_port, wait_for
from tests.station.harness import FULL_JPEG, contact
from tests.station.mongod import Mongod


def survives(station, break_store, mend_store, cause):
    aircraft, browser = station.aircraft(), station.browser()
    station.tag(aircraft.preview().frame_id, id="before").raise_for_status()
    station.recorded(aircraft)

    break_store()
    assert cause in browser.expect("station")["station"]["problems"][0]
    info = aircraft.preview()
    assert browser.expect("frame", lambda frame: frame["frame_id"] == info.frame_id)
    report = protocol.Report(99, protocol.ContactSeen(contact(info.frame_id), protocol.Picture(info, FULL_JPEG)))
    aircraft.send(report)
    refused = station.tag(info.frame_id, id="during")
    assert (refused.status_code, cause in refused.json()["detail"]) == (503, True)
    *_, last = [aircraft.preview(jpeg=bytes(10 * 2**20)) for _ in range(6)]  # more than the station remembers
    assert not any(isinstance(message, protocol.Stored) for message in aircraft.heard)

    mend_store()
    browser.expect("snapshot", lambda told: told["complete"] and not told["station"]["problems"])
    station.tag(info.frame_id, id="during").raise_for_status()
    aircraft.send(report)
    assert aircraft.expect(protocol.Stored).number == 99
    assert [aircraft.expect(protocol.Teach).id for _ in range(2)] == ["before", "during"]
    assert [tag["id"] for tag in station.get("/vehicles/v1/tags")] == ["before", "during"]
    assert len(station.get("/contacts")["contacts"]) == 1
    # Previews from during the trouble waited for the store.
    wait_for(lambda: station.get(f"/flights/{aircraft.flight_id}")["last_at"] == last.captured_at)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_disk_that_takes_no_more_shows_acknowledges_nothing_and_recovers(launch):
    station = launch()

    def allow(size_bytes):
        resource.prlimit(station.process.pid, resource.RLIMIT_FSIZE, (size_bytes, resource.RLIM_INFINITY))

    survives(station, lambda: allow(1), lambda: allow(resource.RLIM_INFINITY), "disk full")


def test_a_stopped_mongodb_shows_acknowledges_nothing_and_recovers(start, program, tmp_path):
    with Mongod(program("mongod"), tmp_path / "mongod") as server:
        station = start(server.new_url())
        survives(station, server.kill, server.start, "cannot reach MongoDB")
        station.stop()


def test_a_batch_that_was_written_in_part_is_whole_on_the_timeline(station, monkeypatch):
    write, failures = Store.write, [StoreError("stopped between two collections")]

    async def stop_short(store, changes, durable=True):
        if failures and any(change.table is SPANS for change in changes):
            await write(store, [change for change in changes if change.table is not SPANS], durable)
            raise failures.pop()
        await write(store, changes, durable)

    monkeypatch.setattr(Store, "write", stop_short)
    aircraft = station.aircraft()
    aircraft.preview(present=True)
    station.recorded(aircraft)
    assert (failures, len(station.get(f"/flights/{aircraft.flight_id}/map")["positives"])) == ([], 1)


def test_the_disks_last_space_is_left_for_tags(start, monkeypatch):
    free_bytes = [2**20]
    monkeypatch.setattr(sqlite.SqliteDatabase, "free_bytes", lambda _: free_bytes[0])
    station = start(reserve_mb=2)
    assert "no video is recorded" in wait_for(lambda: station.get("/station")["problems"])[0]
    aircraft = station.aircraft()
    aircraft.preview()
    assert station.tag(aircraft.preview().frame_id).status_code == 201
    assert wait_for(lambda: station.get("/flights")["flights"])[0]["frames"] == 0
    free_bytes[0] = 2**30
    station.recorded(aircraft)
    assert station.get("/station")["problems"] == []


def test_previews_that_are_slow_to_store_hold_up_neither_video_nor_tags(station, monkeypatch):
    stuck, freed = threading.Event(), threading.Event()
    statement = sqlite._statement

    def slowly(change):
        if change.table.disposable:
            stuck.set()
            freed.wait(PATIENCE_S * 2)
        return statement(change)

    monkeypatch.setattr(sqlite, "_statement", slowly)
    aircraft, browser = station.aircraft(), station.browser()
    aircraft.preview()
    assert stuck.wait(PATIENCE_S)
    info = aircraft.preview()
    browser.expect("frame", lambda frame: frame["frame_id"] == info.frame_id)
    assert station.tag(info.frame_id).status_code == 201
    aircraft.handle(protocol.Teach, picture=protocol.Picture(info, FULL_JPEG))
    freed.set()
    station.recorded(aircraft)


def test_what_was_acknowledged_outlives_kill_9(launch, start, store_url):
    station = launch(*(["--store", store_url] if store_url else []))
    aircraft = station.aircraft()
    aircraft.see(aircraft.info(100))
    info = aircraft.preview()
    station.tag(info.frame_id, id="last words").raise_for_status()
    station.process.kill()
    station.process.wait()

    station = start(store_url)
    assert [tag["id"] for tag in station.get("/vehicles/v1/tags")] == ["last words"]
    assert station.image(f"/frames/{info.frame_id}/image").size == (320, 180)
    assert station.image("/contacts/c1/picture").size == (256, 256)
    assert station.get(f"/flights/{aircraft.flight_id}/frames")["frames"][0]["frame_id"] == info.frame_id


def test_a_newer_format_is_refused(start, store_url, tmp_path):
    start(store_url).stop()
    if store_url:
        with pymongo.MongoClient(store_url) as client:
            client.get_default_database().format.update_one({}, {"$set": {"version": 99}})
    else:
        with closing(sqlite3.connect(tmp_path / "data" / "station.sqlite")) as connection:
            connection.execute("PRAGMA user_version = 99")
    with pytest.raises(ClickbaitError, match=r"has format 99.*upgrade"):
        start(store_url)


def test_a_store_that_cannot_be_opened_is_refused_without_its_password(start, tmp_path, monkeypatch):
    monkeypatch.setattr("groundstation.store.mongodb._CONNECT_TIMEOUT_MS", 50)
    for url, cause in [
        (f"mongodb://user:s3cret@127.0.0.1:{free_port()}/db", "cannot reach MongoDB at 127.0.0.1"),
        ("mongodb://user:s3cret@127.0.0.1:port", "not a usable MongoDB URL"),
        ("mongodb://user:s3cret/x@127.0.0.1", "not a usable MongoDB URL"),
        ("postgres://user:s3cret@127.0.0.1", "starts with mongodb://"),
    ]:
        with pytest.raises(ClickbaitError, match=cause) as refused:
            start(url)
        assert "s3cret" not in str(refused.value)
    damaged = tmp_path / "data" / "station.sqlite"
    damaged.write_bytes(b"not a database" * 100)
    with pytest.raises(ClickbaitError, match=r"station\.sqlite: file is not a database"):
        start()
    assert damaged.read_bytes() == b"not a database" * 100


def test_the_previews_file_may_be_deleted(start, tmp_path):
    station = start()
    aircraft = station.aircraft()
    plain, tagged = aircraft.preview(), aircraft.preview()
    station.tag(tagged.frame_id)
    station.stop()
    (tmp_path / "data" / "previews.sqlite").unlink()
    station = start()
    assert [station.http.get(f"/api/frames/{each.frame_id}/image").status_code for each in (plain, tagged)] == [
        404,
        200,
    ]
