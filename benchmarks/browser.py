"""Chromium on the operator's page, watched as lightly as possible.

Playwright would have the browser copy every video frame to it in Base64, on the cores that are being timed. So this
speaks the few words of the DevTools protocol that a timing needs.
"""

import itertools
import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import httpx
import psutil
from websockets.sync.client import ClientConnection, connect

WINDOW_PX = {"width": 1280, "height": 720}
_PATIENCE_S = 60
_OFFLINE = ("background-networking", "component-update", "sync", "quic", "extensions", "default-apps")

# The browser reports when marked text reached the screen. This text is added in the same frame as the change.
_WHEN_PAINTED = """window.whenPainted = (isThere) => new Promise((resolve) => {
    const changes = new MutationObserver(() => {
        if (!isThere()) return;
        changes.disconnect();
        const mark = Object.assign(document.createElement("p"), { textContent: "x", elementTiming: "mark" });
        Object.assign(mark.style, { position: "fixed", top: 0 });
        const paints = new PerformanceObserver((list) => {
            paints.disconnect();
            mark.remove();
            resolve(list.getEntries()[0].renderTime);
        });
        paints.observe({ type: "element" });
        document.body.append(mark);
    });
    changes.observe(document, { attributes: true, childList: true, characterData: true, subtree: true });
})"""


class Page:
    def __init__(self, devtools: ClientConnection, browser: psutil.Process) -> None:
        self._devtools, self._browser = devtools, browser
        self._ids = itertools.count(1)

    def call(self, method: str, **params: object) -> Any:
        call_id = next(self._ids)
        self._devtools.send(json.dumps({"id": call_id, "method": method, "params": params}))
        while (answer := json.loads(self._devtools.recv(_PATIENCE_S))).get("id") != call_id:
            pass
        if "error" in answer or "exceptionDetails" in answer["result"]:
            raise RuntimeError(f"{method} failed: {answer}")
        return answer["result"]

    def evaluate(self, script: str) -> Any:
        """The value of a JavaScript expression, or of the promise that it gives."""
        answer = self.call("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        return answer["result"].get("value")

    def wait_for(self, condition: str) -> None:
        self.evaluate(f"(async () => {{ while (!({condition})) await new Promise(go => setTimeout(go, 20)) }})()")

    def open(self, station_url: str, token: str) -> None:
        self.call("Page.navigate", url=f"{station_url}/#token={quote(token, safe='')}")

    def mouse(self, action: str, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, button="left", clickCount=1)

    def cpu_s(self) -> float:
        """Of all the browser's processes so far."""
        seconds = 0.0
        for process in (self._browser, *self._browser.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(process.cpu_times()[:2])
        return seconds


@contextmanager
def chromium() -> Iterator[Page]:
    """A blank page in a new browser. In what it opens, `whenPainted(condition)` promises the time of that paint."""
    program = shutil.which("chromium")
    if program is None:
        raise RuntimeError("chromium is not on PATH")
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        words = [program, "--headless", "--no-first-run", "--remote-debugging-port=0", f"--user-data-dir={profile}"]
        words += [f"--disable-{service}" for service in _OFFLINE]
        words += ["--no-sandbox"] if os.geteuid() == 0 else []
        with subprocess.Popen([*words, "about:blank"], stderr=subprocess.DEVNULL, process_group=0) as process:
            try:
                with connect(_devtools_url(Path(profile)), max_size=None, proxy=None) as devtools:
                    page = Page(devtools, psutil.Process(process.pid))
                    page.call("Emulation.setDeviceMetricsOverride", **WINDOW_PX, deviceScaleFactor=1, mobile=False)
                    page.call("Page.enable")
                    page.call("Page.addScriptToEvaluateOnNewDocument", source=_WHEN_PAINTED)
                    _let_settle(page)
                    yield page
            finally:
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def attached(station_url: str, token: str) -> Iterator[Page]:
    """An operator who is logged in at `http://HOST:PORT`, and watches the first aircraft that comes online."""
    with chromium() as page:
        page.open(station_url, token)
        page.wait_for("document.querySelector('.live-view')")
        yield page


def _devtools_url(profile: Path) -> str:
    deadline_s = time.monotonic() + _PATIENCE_S
    while time.monotonic() < deadline_s:
        with suppress(FileNotFoundError, IndexError):
            port = (profile / "DevToolsActivePort").read_text().split()[0]
            tabs = httpx.get(f"http://127.0.0.1:{port}/json/list", trust_env=False, timeout=_PATIENCE_S).json()
            return [tab["webSocketDebuggerUrl"] for tab in tabs if tab["type"] == "page"][0]  # noqa: RUF015
        time.sleep(0.05)
    raise RuntimeError("chromium did not start")


def _let_settle(page: Page) -> None:
    """A browser that has just started is busy with itself for a while."""
    for _ in range(20):
        before_s = page.cpu_s()
        time.sleep(0.25)
        if page.cpu_s() - before_s < 0.025:
            return
