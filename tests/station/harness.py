"""A real station on a real port, and a scripted aircraft and browser to talk to it."""

import asyncio
import io
import itertools
import json
import os
import re
import sqlite3
import subprocess
import sys
import threading
import uuid
from concurrent.futures import Future
from contextlib import ExitStack, closing

import httpx
import numpy as np
from PIL import Image
from websockets.sync.client import connect

from clickbait import protocol, targetfile
from clickbait.records import Box, Contact, Detection, Location, Point, Pose, Result, TargetStatus
from clickbait.settings.station import StationSettings
from groundstation.server import serving
from tests.processes import PATIENCE_S, wait_for

START_AT = 1_800_000_000.0
HIKER = TargetStatus("t1", "hiker", "following", Box(100, 200, 30, 40), "a-tag", 0.5, 1, 10)
FOUND = Location("located", 49.277, -122.917, 4.0)


def encoded(picture, format_name="JPEG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, format_name, **options)
    return buffer.getvalue()


def decoded(data):
    return Image.open(io.BytesIO(data))


PREVIEW_JPEG = encoded(Image.new("RGB", (320, 180), "green"))
FULL_JPEG = encoded(Image.new("RGB", (1280, 720), "green"))
HEAT_PNG = encoded(Image.new("L", (16, 9), 128), "PNG")


def target_file(size_bytes=100):
    arrays = {"examples": np.random.default_rng(0).integers(256, size=size_bytes, dtype=np.uint8)}
    target = targetfile.StoredTarget("t1", "dog", {"a-tag": "target"}, 1, arrays)
    return targetfile.encode(targetfile.TargetFile("instant", "tiny", [target]))


def write_mbtiles(path, tiles, **metadata):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE metadata (name, value)")
        connection.execute("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)")
        connection.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
        connection.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", tiles)
    return str(path)


def contact(frame_id="f", id="c1", revision=1, location=FOUND, box=None, target="hiker", seen_at=START_AT):
    box = box or Box(100, 200, 30, 40)
    return Contact(id, revision, "t1", target, seen_at, seen_at + revision, revision, location, frame_id, box, 0.9)


class Clients:
    """Clients of the station at one address."""

    def __init__(self, port, token):
        self.port, self.token = port, token
        self.headers = {"Authorization": f"Bearer {token}"}
        self._stack = ExitStack()
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=self.headers, timeout=PATIENCE_S, trust_env=False, verify=False
        )

    def socket(self, path, **options):
        options = {"additional_headers": self.headers, "max_size": None, "max_queue": None, "proxy": None, **options}
        return self._stack.enter_context(
            connect(f"ws://127.0.0.1:{self.port}{path}", open_timeout=PATIENCE_S, **options)
        )

    def aircraft(self, vehicle_id="v1", flight_id=None):
        return Aircraft(self.socket(protocol.LINK_PATH), vehicle_id, flight_id or uuid.uuid4().hex)

    def browser(self):
        offers = ["clickbait", f"bearer.{self.token.encode().hex()}"]
        origin = f"http://127.0.0.1:{self.port}"
        return Browser(self.socket("/api/live", additional_headers={}, subprotocols=offers, origin=origin))

    def get(self, path, **params):
        return self.http.get(f"/api{path}", params=params).raise_for_status().json()

    def image(self, path, **params):
        return decoded(self.http.get(f"/api{path}", params=params).raise_for_status().content)

    def tag(self, frame_id, vehicle_id="v1", **fields):
        body = {"frame_id": frame_id, "kind": "target", "x": 100, "y": 200, **fields}
        return self.http.post(f"/api/vehicles/{vehicle_id}/tags", json=body)

    def order(self, type, vehicle_id="v1", **fields):
        return self.http.post(f"/api/vehicles/{vehicle_id}/orders", json={"type": type, **fields})

    def recorded(self, aircraft):
        """Wait until all of this aircraft's previews are in the store."""
        path = f"/api/flights/{aircraft.flight_id}"
        wait_for(lambda: self.http.get(path).json().get("frames") == aircraft.frames_sent)

    def close(self):
        self._stack.close()
        self.http.close()


class RunningStation(Clients):
    """Runs in a thread of its own."""

    def __init__(self, folder, store_url=None, **settings):
        started = Future()

        async def main():
            self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
            try:
                async with serving(StationSettings(**settings), folder, port=0, store_url=store_url) as address:
                    started.set_result(address)
                    await self._stop.wait()
            except Exception as error:
                started.set_exception(error)

        self._thread = threading.Thread(target=asyncio.run, args=[main()], daemon=True)
        self._thread.start()
        self.address = started.result(PATIENCE_S)
        super().__init__(self.address.port, self.address.token)

    def stop(self):
        if self._thread.is_alive():
            self.close()
            self._loop.call_soon_threadsafe(self._stop.set)
            self._thread.join(PATIENCE_S)
            assert not self._thread.is_alive()


class StationProcess(Clients):
    """The real command."""

    def __init__(self, folder, *words):
        command = [sys.executable, "-m", "clickbait", "station", "--port", "0", "--data", folder, *words]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.banner = ""
        while "Data folder" not in self.banner:
            line = self.process.stdout.readline()
            assert line, self.banner
            self.banner += line
        port, token = re.search(r":(\d+)(?:/#token=(\w+))?\n", self.banner).groups()
        super().__init__(int(port), token or os.environ["CLICKBAIT_TOKEN"])

    def close(self):
        super().close()
        with self.process:
            self.process.kill()


class Aircraft:
    def __init__(self, socket, vehicle_id, flight_id):
        self.socket, self.id, self.flight_id = socket, vehicle_id, flight_id
        self.frames_sent = 0
        self.heard = []
        self._numbers = itertools.count(1)
        self._assembler = protocol.Assembler()
        self.send(protocol.Hello(protocol.VERSION, vehicle_id, "Kestrel", flight_id, "sim", "instant", "tiny", "cpu"))
        self.expect(protocol.Welcome)

    def send(self, message):
        self.socket.send(protocol.encode(message))

    def expect(self, kind):
        """The oldest message of this kind that has not been taken yet."""
        while not any(isinstance(each, kind) for each in self.heard):
            message = protocol.decode_from_station(self.socket.recv(PATIENCE_S))
            if isinstance(message, protocol.Piece):
                self.send(protocol.PieceReceived())
                whole = self._assembler.add(message)
                message = whole and protocol.decode_from_station(whole)
            self.heard.append(message)
        return self.heard.pop(next(index for index, each in enumerate(self.heard) if isinstance(each, kind)))

    def info(self, frame, at=None):
        pose = Pose(49 + frame * 1e-5, -123.0, 50.0)
        at = START_AT + frame / 10 if at is None else at
        return protocol.FrameInfo(f"{self.flight_id}-{frame}", self.flight_id, frame, at, 1280, 720, pose)

    def next_preview(self, present=False, jpeg=PREVIEW_JPEG, age_s=0.0, at=None, score=None):
        info = self.info(self.frames_sent, at)
        score = (0.9 if present else 0.1) if score is None else score
        detections = [Detection(100, 200, 30, 40, score, "hiker", "t1")] * present
        result = Result(info.frame, present, score, Point(100, 200), detections)
        self.frames_sent += 1
        return protocol.Preview(info, jpeg, HEAT_PNG, result, [HIKER], [FOUND] * present, None, age_s)

    def preview(self, **details):
        """Show one more frame, and return its info."""
        preview = self.next_preview(**details)
        self.send(preview)
        assert self.expect(protocol.PreviewReceived).frame_id == preview.info.frame_id
        return preview.info

    def status(self, targets=(HIKER,), undoable=(), review=None):
        self.send(protocol.Status(list(targets), 0.5, list(undoable), 10.0, 1.0, [], review))
        self.preview()  # its answer shows that the status was heard

    def report(self, event):
        number = next(self._numbers)
        self.send(protocol.Report(number, event))
        assert self.expect(protocol.Stored).number == number

    def handle(self, kind, **answer):
        """Take the next order of this kind, and answer it."""
        order = self.expect(kind)
        self.report(protocol.Handled(order.id, **answer))
        return order

    def see(self, info, jpeg=FULL_JPEG, **details):
        self.report(protocol.ContactSeen(contact(info.frame_id, **details), protocol.Picture(info, jpeg)))


class Browser:
    def __init__(self, socket):
        self.socket = socket
        self.heard = []
        self.snapshot = self.expect("snapshot")

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def expect(self, type, condition=lambda message: True):
        """The oldest such message that has not been taken yet. Frames have the type "frame"."""
        for index in itertools.count():
            if index == len(self.heard):
                self.heard.append(_parsed(self.socket.recv(PATIENCE_S)))
            if self.heard[index]["type"] == type and condition(self.heard[index]):
                return self.heard.pop(index)
        return None

    def sync(self):
        self.send("ping", sent=0)
        return self.expect("pong")


def _parsed(data):
    if isinstance(data, str):
        return json.loads(data)
    start = 4 + int.from_bytes(data[:4], "big")
    header = json.loads(data[4:start])
    middle = start + header["jpeg_bytes"]
    assert len(data) == middle + header["heat_bytes"]
    return {"type": "frame", **header, "jpeg": data[start:middle], "heat": data[middle:]}
