"""A store that stops taking writes shows on the page, acknowledges nothing, and recovers."""

from contextlib import contextmanager

from tests.station.mongod import Mongod
from tests.system.rig import Page, Rig


def rides_out(rig, outage):
    rig.fly()
    first = rig.applied(rig.click())
    with Page(rig.port) as page:
        with outage():
            path, tag = rig.aim()
            assert rig.http.post(path, json=tag).status_code == 503
            rig.wait(lambda: page.station_problems, "the problem to show")
            frame = rig.vehicle()["latest"]["frame"]
            rig.vehicle(lambda each: each["latest"]["frame"] > frame + 20 and each["latest"]["present"])
            found_by = rig.vehicle()["latest"]["captured_at"]
        rig.wait(lambda: not page.station_problems, "the problem to clear")
    second = rig.applied(rig.click())
    assert [each["id"] for each in rig.get(path)] == [first["id"], second["id"]]
    rig.wait(lambda: any(each["first_seen_at"] <= found_by for each in rig.contacts()), "the outage's contact")


def test_the_stations_disk_fills(rig):
    rides_out(rig, rig.station.disk_full)


def test_mongodb_stops(program, launch, video, tmp_path):
    @contextmanager
    def stopped():
        server.kill()
        yield
        server.start()

    with Mongod(program("mongod"), tmp_path / "mongod") as server:
        rig = Rig(launch, tmp_path, server.new_url(), video)
        rig.start_station()
        with rig.http:
            rides_out(rig, stopped)


def test_the_aircrafts_disk_fills(rig):
    daemon = rig.fly()
    rig.vehicle()
    with daemon.disk_full():
        tag = rig.click()
        rig.vehicle(lambda each: any("disk is full" in problem for problem in each["status"]["problems"]))
        rig.wait(rig.contacts, "a contact, although the aircraft cannot store it")
        assert not rig.get(f"/vehicles/{tag['vehicle_id']}/tags")[0]["applied"]
    rig.applied(tag)
    rig.vehicle(lambda each: not each["status"]["problems"])
