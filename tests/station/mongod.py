"""A real MongoDB for tests. Import the `mongod` fixture into a conftest, or use `Mongod` to stop and start one."""

import socket
import subprocess
import time
import uuid

import pytest

from tests.processes import free_port


class Mongod:
    """Runs inside a `with` block. It keeps its port and its data across `kill` and `start`."""

    def __init__(self, executable, folder):
        self.port = free_port()
        self._log = folder / "mongod.log"
        self._command = [
            *(executable, "--dbpath", str(folder), "--bind_ip", "127.0.0.1", "--port", str(self.port)),
            *("--nounixsocket", "--wiredTigerCacheSizeGB", "0.25", "--logpath", str(self._log)),
            *("--setParameter", "diagnosticDataCollectionEnabled=false"),
        ]
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def new_url(self):
        """A `--store` for an empty database of its own."""
        return f"mongodb://127.0.0.1:{self.port}/test_{uuid.uuid4().hex[:12]}"

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                socket.create_connection(("127.0.0.1", self.port), timeout=1).close()
                return
            except OSError:
                time.sleep(0.05)
        self.kill()
        pytest.fail(f"mongod did not start:\n{self._log.read_text()[-2000:]}")

    def kill(self):
        self._process.kill()
        self._process.wait()


@pytest.fixture(scope="session")
def mongod(program, tmp_path_factory):
    """One server for the whole run; `mongod.new_url()` gives each test its own database."""
    with Mongod(program("mongod"), tmp_path_factory.mktemp("mongod")) as server:
        yield server
