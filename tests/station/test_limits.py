"""Past a limit comes a quick refusal that names it, and the station goes on."""

import http.client
import io
import resource
import struct
import zipfile
import zlib

import psutil
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed

from clickbait import protocol
from groundstation import limits
from tests.processes import PATIENCE_S, wait_for
from tests.station.harness import FULL_JPEG, encoded

MIB = limits.MIB


def begin(station, path, size_bytes):
    """A POST whose body is promised and not sent."""
    connection = http.client.HTTPConnection("127.0.0.1", station.port, timeout=PATIENCE_S)
    connection.request("POST", path, headers={**station.headers, "Content-Length": str(size_bytes)})
    return connection


def answer_on(connection):
    answer = connection.getresponse()
    text = answer.read().decode()
    connection.close()
    return answer.status, text


def png_claiming(side_px):
    small = encoded(Image.new("RGB", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side_px, side_px) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


def zip_claiming(size_bytes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", bytes(MIB))
        archive.filelist[0].file_size = size_bytes
    return buffer.getvalue()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_what_is_too_large_is_refused_within_a_cap_on_memory_and_time(launch):
    station = launch()
    process = psutil.Process(station.process.pid)
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + 200 * MIB,) * 2)
    process.rlimit(resource.RLIMIT_CPU, (int(sum(process.cpu_times()[:2])) + 5,) * 2)

    for path, limit_bytes in [
        ("/api/vehicles/v1/tags", limits.BODY_BYTES),
        ("/api/photos", limits.PHOTO_BYTES),
        ("/api/targets?name=x", limits.TARGET_FILE_BYTES),
    ]:
        status, text = answer_on(begin(station, path, limit_bytes + 1))
        assert (status, "is limited to" in text) == (413, True)
    for path, content, status, cause in [
        ("/api/vehicles/v1/tags", iter([b" " * 2**14] * 5), 413, "a request is limited to 64 KiB"),
        ("/api/vehicles/v1/tags", b"[" * 60_000, 400, "parsing the body"),
        ("/api/photos", png_claiming(9000), 413, "80 megapixels"),
        ("/api/photos", png_claiming(2**30), 413, "80 megapixels"),
        ("/api/targets?name=x", zip_claiming(2**30), 422, "unpacks to more than"),
    ]:
        answer = station.http.post(path, content=content, headers={"Content-Type": "application/json"})
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    for client, limit_bytes in [
        (station.browser(), limits.BODY_BYTES),
        (station.aircraft(), protocol.MAX_MESSAGE_BYTES),
    ]:
        client.socket.socket.sendall(b"\x82\xff" + struct.pack(">Q", limit_bytes + 1))  # a frame's header alone
        with pytest.raises(ConnectionClosed, match=f"limit of {limit_bytes} bytes"):
            while True:
                client.socket.recv(PATIENCE_S)
    assert station.tag(station.aircraft().preview().frame_id).status_code == 201


def test_uploads_that_stall_hold_up_no_click_and_lose_their_turn(station, monkeypatch):
    monkeypatch.setattr(limits, "STALLED_BODY_S", 0.2)
    stalled = [begin(station, "/api/photos", 1000) for _ in range(limits.UPLOADS_AT_ONCE)]
    assert [answer_on(connection) for connection in stalled] == [(408, '{"detail":"nothing arrived for 0.2 s"}')] * 2

    monkeypatch.setattr(limits, "STALLED_BODY_S", PATIENCE_S)
    stalled = [begin(station, "/api/photos", 1000) for _ in range(limits.UPLOADS_AT_ONCE + 1)]
    assert station.tag(station.aircraft().preview().frame_id).status_code == 201
    for connection in stalled:
        connection.close()
    assert station.http.post("/api/photos", content=FULL_JPEG).status_code == 201


def test_too_many_requests_at_once_are_refused_until_one_ends(station, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_AT_ONCE", 1)
    unfinished = begin(station, "/api/photos", 1000)
    wait_for(lambda: station.http.get("/api/station").status_code == 429)
    unfinished.close()
    wait_for(lambda: station.http.get("/api/station").status_code == 200)


def test_an_aircraft_past_the_limit_is_told_so_but_one_that_redials_is_not(station, monkeypatch):
    monkeypatch.setattr(limits, "AIRCRAFT", 1)
    station.aircraft("v1").preview()
    assert "limit of 1 aircraft" in station.aircraft("v2").expect(protocol.Refused).reason
    station.aircraft("v1").preview()
    assert [vehicle["id"] for vehicle in station.get("/vehicles")] == ["v1"]
