"""The aircraft's link when what arrives is large, wrong or unexpected."""

import math
import time

import pytest
from msgspec.structs import replace
from websockets.exceptions import ConnectionClosed

from clickbait import protocol
from clickbait.records import Location, Pose
from groundstation import limits
from tests.processes import PATIENCE_S, wait_for
from tests.station.harness import FULL_JPEG, contact


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]


def test_a_probe_is_welcomed_and_leaves_no_trace(station):
    socket = station.socket(protocol.LINK_PATH)
    before = time.time()
    socket.send(protocol.encode(protocol.Probe(protocol.VERSION)))
    assert before <= protocol.decode_from_station(socket.recv(PATIENCE_S)).station_time <= time.time()
    with pytest.raises(ConnectionClosed):
        socket.recv(PATIENCE_S)
    assert station.get("/vehicles") == []


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        (protocol.Probe(99), "version 99"),
        (protocol.NeedPicture("x"), "opens with Hello"),
        (protocol.Hello(protocol.VERSION, "a/b", "", "f", "", "", "", ""), "an id is"),
    ],
)
def test_a_wrong_greeting_is_refused(station, first, cause):
    socket = station.socket(protocol.LINK_PATH)
    socket.send(protocol.encode(first))
    assert cause in protocol.decode_from_station(socket.recv(PATIENCE_S)).reason
    assert station.get("/vehicles") == []


@pytest.mark.parametrize("data", [b"\xc1", "text", protocol.encode({"type": "Report", "number": "one"})])
def test_a_malformed_message_gets_one_line_and_loses_nothing(station, caplog, data):
    aircraft = station.aircraft()
    station.tag(aircraft.preview().frame_id, id="waiting")
    aircraft.socket.send(data)
    reason = aircraft.expect(protocol.Refused).reason
    assert reason.startswith("malformed message")
    assert warnings(caplog) == [f"closed the link of 'Kestrel': {reason}"]
    assert station.aircraft().expect(protocol.Teach).id == "waiting"
    station.recorded(aircraft)


def test_an_oversized_message_gets_one_line(start, monkeypatch, caplog):
    monkeypatch.setattr("groundstation.listener.MAX_MESSAGE_BYTES", 10_000)
    aircraft = start().aircraft()
    with pytest.raises(ConnectionClosed):
        aircraft.preview(jpeg=bytes(10_001))
    [line] = wait_for(lambda: warnings(caplog))
    assert "oversized message" in line


def test_an_impossible_value_is_set_aside_and_the_link_goes_on(station, caplog):
    aircraft = station.aircraft()
    for _ in range(3):
        aircraft.preview(score=math.nan)
    aircraft.preview(at=-5.0)
    assert station.get("/vehicles/v1")["latest"] is None
    aircraft.send(protocol.Report(7, protocol.ContactSeen(contact(location=Location("located", 123.0, 49.0)))))
    aircraft.send(protocol.Report(8, protocol.ContactSeen(replace(contact(), sightings=2**63))))
    aircraft.report(protocol.ContactSeen(contact(id="sound")))  # the first to be acknowledged
    assert [each["id"] for each in station.get("/contacts")["contacts"]] == ["sound"]
    assert len(warnings(caplog)) == 4

    preview = aircraft.next_preview()
    aircraft.send(replace(preview, info=replace(preview.info, pose=Pose(49.0, -123.0, math.nan))))
    aircraft.expect(protocol.PreviewReceived)
    assert station.get("/vehicles/v1")["latest"]["pose"]["height_m"] is None


def test_a_report_in_pieces_lets_previews_pass(station):
    aircraft = station.aircraft()
    info = aircraft.info(1000)
    report = protocol.Report(0, protocol.ContactSeen(contact(info.frame_id), protocol.Picture(info, FULL_JPEG)))
    for piece in protocol.split(protocol.encode(report), lane=2, piece_bytes=4000):
        aircraft.send(piece)
        aircraft.expect(protocol.PieceReceived)
        aircraft.preview()
    assert aircraft.expect(protocol.Stored).number == 0
    assert station.http.get(f"/api/frames/{info.frame_id}/image").content == FULL_JPEG


def test_a_picture_too_large_to_store_is_scaled_and_not_lost(station, monkeypatch):
    monkeypatch.setattr(limits, "PICTURE_BYTES", len(FULL_JPEG) - 1)
    aircraft = station.aircraft()
    aircraft.see(info := aircraft.info(0))
    assert station.image(f"/frames/{info.frame_id}/image").size == (960, 540)


def test_a_new_link_replaces_one_that_only_seems_alive(station):
    old, new = station.aircraft(), station.aircraft()
    assert "same vehicle id" in old.expect(protocol.Refused).reason
    station.tag(new.preview().frame_id, id="for the new")
    assert new.expect(protocol.Teach).id == "for the new"
    assert station.get("/vehicles/v1")["online"]


def test_the_last_previews_before_a_stop_are_stored(start, store_url):
    station = start(store_url)
    aircraft = station.aircraft()
    last = [aircraft.preview() for _ in range(5)][-1]
    station.stop()
    station = start(store_url)
    assert station.get(f"/flights/{aircraft.flight_id}")["frames"] == 5
    assert station.image(f"/frames/{last.frame_id}/image").size == (320, 180)
