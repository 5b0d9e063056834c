"""A real station and real daemons, driven as the operator's page would drive them."""

import json
import ssl
import threading
import uuid
from contextlib import suppress

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.onboard.harness import Clip
from tests.processes import TOKEN, free_port, wait_for

AUTHORIZATION = {"Authorization": f"Bearer {TOKEN}"}


def write_subtitles(path, seconds, step_deg):
    """As a DJI aircraft writes them, looking down. It moves north whenever the ball is gone."""

    def clock(second):
        return f"00:{second // 60:02}:{second % 60:02},000"

    entries = (
        f"{second + 1}\n{clock(second)} --> {clock(second + 1)}\n"
        f"[latitude: {47 + step_deg * (second // 5):.6f}] [longitude: 9.000000] [rel_alt: 50.000 abs_alt: 450.000] "
        "[gb_yaw: 0.0 gb_pitch: -90.0 gb_roll: 0.0]\n"
        for second in range(seconds)
    )
    path.write_text("\n".join(entries))
    return path


class Api:
    def __init__(self, port, token=TOKEN, certificate=None):
        self.port = port
        self.watching = []  # processes whose end fails a wait
        self.http = httpx.Client(
            base_url=f"{'https' if certificate else 'http'}://127.0.0.1:{port}/api",
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=certificate) if certificate else False,
            trust_env=False,
            timeout=60,
        )

    def wait(self, condition, what=None):
        return wait_for(condition, what, self.watching)

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def vehicle(self, condition=lambda _: True, name=None):
        """Waits for one that is online, has shown a frame and meets the condition."""

        def found():
            ready = (each for each in self.get("/vehicles") if each["online"] and each["status"] and each["latest"])
            return next((each for each in ready if name in (None, each["name"]) and condition(each)), None)

        return self.wait(found, "a vehicle")

    def aim(self, name=None, **fields):
        """The path and the body of a click on the ball."""
        vehicle = self.vehicle(lambda each: each["latest"]["frame"] % 100 < 70, name)
        x, y = Clip().ball(vehicle["latest"]["frame"])
        tag = {"id": uuid.uuid4().hex, "frame_id": vehicle["latest"]["frame_id"], "x": x, "y": y, **fields}
        return f"/vehicles/{vehicle['id']}/tags", tag

    def click(self, name=None, **fields):
        path, tag = self.aim(name, **fields)
        return self.post(path, **tag)

    def applied(self, order):
        def found():
            orders = self.get(f"/vehicles/{order['vehicle_id']}/orders")
            return next((each for each in orders if each["id"] == order["id"] and each["applied"]), None)

        answered = self.wait(found, "an order to be applied")
        assert answered["error"] is None
        return answered

    def contacts(self):
        return self.get("/contacts", limit=1000)["contacts"]


class Rig(Api):
    def __init__(self, launch, folder, store_url, video):
        super().__init__(free_port())
        self.folder, self.store_url = folder, store_url
        self._launch, self._video = launch, video

    def start_station(self):
        store = ["--store", self.store_url] if self.store_url else []
        self.station = self._start("station", "--port", self.port, "--data", self.folder / "station", *store)
        self.station.says("Data folder")
        return self.station

    def fly(self, *words, source=None, port=None, name="aircraft", config=None, onboard=""):
        profile = self.folder / f"{name}.toml"
        profile.write_text(f'[onboard]\nname = "{name}"\n{onboard}')
        return self._start(
            *("fly", source or self._video(), "--station", f"ws://127.0.0.1:{port or self.port}"),
            *("--data", self.folder / name, "--config", config or profile, *words),
        )

    def kill(self, process):
        self.watching.remove(process)
        process.kill()

    def stop(self, process):
        self.watching.remove(process)
        return process.interrupt()

    def _start(self, *words):
        self.watching.append(self._launch(*words))
        return self.watching[-1]


class Page:
    """Listens on the live socket. `on_frame` gets each frame's header and JPEG."""

    def __init__(self, port, on_frame=lambda *_: None):
        self.updates = []
        self._on_frame = on_frame
        self._url = f"ws://127.0.0.1:{port}/api/live"

    def __enter__(self):
        self._socket = connect(self._url, additional_headers=AUTHORIZATION, proxy=None, max_size=None).__enter__()
        threading.Thread(target=self._listen, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._socket.close()

    @property
    def station_problems(self):
        return next((each["station"]["problems"] for each in self.updates[::-1] if "station" in each), [])

    def _listen(self):
        with suppress(ConnectionClosed):
            for message in self._socket:
                if isinstance(message, str):
                    self.updates.append(json.loads(message))
                    continue
                start = 4 + int.from_bytes(message[:4], "big")
                header = json.loads(message[4:start])
                self._on_frame(header, message[start : start + header["jpeg_bytes"]])
                self._socket.send('{"type": "ack"}')


each_store = pytest.mark.parametrize("rig", ["sqlite", "mongodb"], indirect=True)
