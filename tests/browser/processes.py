"""The real commands as child processes, and the station's API beside them."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

TOKEN = "browser-tests+/=token"
PATIENCE_S = 90


def eventually(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return answer


class Command:
    def __init__(self, folder, *words):
        folder.mkdir(parents=True, exist_ok=True)
        self.log = folder / "log.txt"
        command = [sys.executable, "-m", "clickbait", *map(str, words), "--data", str(folder / "data")]
        environment = {**os.environ, "CLICKBAIT_TOKEN": TOKEN, "PYTHONUNBUFFERED": "1"}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT, env=environment)

    def printed(self, pattern):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(pattern, self.log.read_text())

    @contextmanager
    def hung(self):
        """Its sockets stay open and say nothing, as over a radio that has gone out of range."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Station(Command):
    """`clickbait station`, or `clickbait demo`, which has one inside."""

    def __init__(self, folder, *words, port=0):
        super().__init__(folder, *words, "--port", port)
        try:
            self.port = int(eventually(lambda: self.printed(r"http://127\.0\.0\.1:(\d+)"), "the station's link")[1])
        except BaseException:
            self.stop()
            raise
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(
            base_url=f"{self.url}/api", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=PATIENCE_S
        )

    def get(self, route):
        return self.api.get(route).raise_for_status().json()

    def aircraft(self, folder, source, name):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "profile.toml").write_text(f"[onboard]\nname = '{name}'\n")
        link = f"ws://127.0.0.1:{self.port}"
        return Command(folder, "fly", source, "--station", link, "--config", folder / "profile.toml")

    def targets(self, vehicle_id):
        return (self.get(f"/vehicles/{vehicle_id}")["status"] or {"targets": []})["targets"]

    def forget_targets(self, vehicle_id):
        for target in self.targets(vehicle_id):
            self.api.post(f"/vehicles/{vehicle_id}/orders", json={"type": "delete", "target_id": target["id"]})
        eventually(lambda: not self.targets(vehicle_id), "the targets to be deleted")
