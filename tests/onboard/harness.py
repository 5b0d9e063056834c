"""A short clip and a bad link, for the tests of the daemon and of the whole system."""

import queue
import socket
import threading
import time
from contextlib import suppress

import cv2
import numpy as np
import pytest

from tests.processes import Process
from tests.sources.simulated import write_video


class Clip:
    """The camera pans over a red ball on grass. The ball is gone for the last quarter of every 100 frames."""

    width, height = 192, 128

    def __init__(self):
        random = np.random.default_rng(0)
        size = self.width + 100, self.height
        patches = cv2.resize(random.random((8, 18, 3), np.float32), size, interpolation=cv2.INTER_CUBIC)
        blades = cv2.resize(random.random((40, 90), np.float32), size, interpolation=cv2.INTER_CUBIC)
        self._grass = np.clip((30, 80, 40) + 30 * patches + 50 * blades[..., None], 0, 255).astype(np.uint8)

    def ball(self, index):
        """Its centre, or None while it is gone."""
        return (135 - index % 100, 60) if index % 100 < 75 else None

    def image(self, index):
        image = self._grass[:, index % 100 :][:, : self.width].copy()
        if self.ball(index):
            cv2.circle(image, self.ball(index), 12, (20, 20, 235), -1, cv2.LINE_AA)
        return image

    def is_on_ball(self, index, x, y):
        return self.ball(index) is not None and np.hypot(*np.subtract(self.ball(index), (x, y))) < 14

    def write(self, path, frames, fps=20):
        return write_video(path, map(self.image, range(frames)), fps, crf="23")


class Relay:
    """A TCP link on loopback that can be slow, far or cut. Like a radio, it queues whatever it is given."""

    def __init__(self, to_port, bits_per_s=None, delay_s=0.0):
        """The speed and the delay are each way."""
        self._to_port, self.bits_per_s, self._delay_s = to_port, bits_per_s, delay_s
        self.is_up = True
        self.is_mute = False  # connections stay open and nothing passes, as when the aircraft flies out of range
        self.carried_up = bytearray()
        self.queues_s = []  # for each packet, how long the link had to work to pass it
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()

    def cut(self):
        self.is_up = False
        while self._sockets:
            with self._sockets.pop() as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.socket()
                if not self.is_up or far.connect_ex(("127.0.0.1", self._to_port)):
                    near.close()
                    far.close()
                    continue
                self._sockets += [near, far]
                for source, sink, record in ((near, far, self.carried_up), (far, near, bytearray())):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    in_the_air = queue.Queue()
                    threading.Thread(target=self._take, args=(source, in_the_air, record), daemon=True).start()
                    threading.Thread(target=self._deliver, args=(sink, in_the_air), daemon=True).start()

    def _take(self, source, in_the_air, record):
        clear_s = 0.0
        with suppress(OSError):
            while data := source.recv(1460 if self.bits_per_s else 2**16):
                record += data[: max(0, 2**16 - len(record))]
                clear_s = max(clear_s, time.monotonic()) + (8 * len(data) / self.bits_per_s if self.bits_per_s else 0)
                if self.bits_per_s and record is self.carried_up:
                    self.queues_s.append(clear_s - time.monotonic())
                if not self.is_mute:
                    in_the_air.put((clear_s + self._delay_s, data))
        in_the_air.put((0, b""))

    def _deliver(self, sink, in_the_air):
        with suppress(OSError):
            for due_s, data in iter(in_the_air.get, (0, b"")):
                time.sleep(max(0, due_s - time.monotonic()))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def launch():
    """Starts commands, and kills those that are left at the end."""
    started = []

    def start(*words, **options):
        started.append(Process(*words, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """A function from a number of frames to a file of `Clip`."""
    folder = tmp_path_factory.mktemp("clips")

    def make(frames=4800, fps=20):
        path = folder / f"ball-{frames}-{fps}.mp4"
        return path if path.exists() else Clip().write(path, frames, fps)

    return make
