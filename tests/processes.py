"""The real commands as child processes, and waiting for what they do."""

import os
import re
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

TOKEN = "a-token-for-the-tests"
PATIENCE_S = float(os.environ.get("CLICKBAIT_TEST_PATIENCE_S", 120))


def wait_for(condition, what=None, watching=()):
    """The first true value of `condition`. Fails at once if one of the processes in `watching` ends."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        ended = [process for process in watching if not process.running]
        value = condition()
        if value:
            return value
        if ended:
            pytest.fail(f"a process ended while waiting for {what or condition}:\n{ended[0].output}")
        time.sleep(0.02)
    pytest.fail(f"gave up waiting for {what or condition}\n" + "\n".join(process.output for process in watching))


def free_port():
    """Free for both TCP and UDP."""
    while True:
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            tcp.bind(("127.0.0.1", 0))
            with suppress(OSError):
                udp.bind(tcp.getsockname())
                return tcp.getsockname()[1]


class Process:
    """A `clickbait` command. Its output goes through a pipe, which a full disk does not touch."""

    def __init__(self, *words, env=None, program=(sys.executable, "-m", "clickbait")):
        command = [*program, *map(str, words)]
        environment = {**os.environ, "CLICKBAIT_TOKEN": TOKEN, **(env or {})}
        self._process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={name: value for name, value in environment.items() if value is not None},
        )
        self.pid = self._process.pid
        self._lines = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def _read(self):
        with self._process.stdout as lines:
            for line in lines:
                self._lines.append(line)

    @property
    def output(self):
        return "".join(self._lines)

    @property
    def running(self):
        return self._process.poll() is None or self._reader.is_alive()

    @property
    def summary(self):
        return {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", self._lines[-1])}

    def says(self, pattern):
        return wait_for(lambda: re.search(pattern, self.output), f"output like {pattern}", [self])

    def ends(self, status=0):
        wait_for(lambda: not self.running, "the process to end", [self])
        assert self._process.returncode == status, self.output
        assert "Traceback" not in self.output, self.output
        return self

    def interrupt(self, number=signal.SIGINT):
        self._process.send_signal(number)
        return self.ends()

    def kill(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def hung(self):
        """Its sockets stay open and say nothing, as over a radio that has gone out of range."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    @contextmanager
    def disk_full(self):
        """The kernel refuses every write to a file, which needs neither root nor a file system of its own."""
        limits = resource.prlimit(self.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        yield
        with suppress(ProcessLookupError):
            resource.prlimit(self.pid, resource.RLIMIT_FSIZE, limits)

    @contextmanager
    def memory_capped(self, more_bytes):
        """Asking for that much more memory fails."""
        in_use_kb = re.search(r"VmData:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1]
        limits = resource.prlimit(self.pid, resource.RLIMIT_DATA)
        resource.prlimit(self.pid, resource.RLIMIT_DATA, (int(in_use_kb) * 1024 + more_bytes, limits[1]))
        yield
        resource.prlimit(self.pid, resource.RLIMIT_DATA, limits)
