"""Holds the API's requests to the limits on their number and size, before any route has read them."""

import asyncio
import time
from contextlib import nullcontext

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from groundstation import limits
from groundstation.guard import refused

_UPLOADS = {
    ("POST", "/api/photos"): ("a photo", limits.PHOTO_BYTES),
    ("POST", "/api/targets"): ("a target file", limits.TARGET_FILE_BYTES),
}
_SOON = {"Retry-After": "1"}


class Throttle:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._in_progress = 0
        self._uploading = asyncio.Semaphore(limits.UPLOADS_AT_ONCE)
        self._writes_left = float(limits.WRITE_BURST)
        self._counted_clock_s = time.monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/api/"):
            await self._app(scope, receive, send)
            return
        upload = _UPLOADS.get((scope["method"], scope["path"]))
        try:
            self._admit(scope)
            receive = _limited(scope, receive, *(upload or ("a request", limits.BODY_BYTES)))
        except HTTPException as refusal:
            await refused(refusal)(scope, receive, send)
            return
        self._in_progress += 1
        try:
            async with self._uploading if upload else nullcontext():
                await self._app(scope, receive, send)
        finally:
            self._in_progress -= 1

    def _admit(self, scope: Scope) -> None:
        if self._in_progress >= limits.REQUESTS_AT_ONCE:
            raise HTTPException(429, f"the station serves {limits.REQUESTS_AT_ONCE} requests at once", _SOON)
        if scope["method"] in ("GET", "HEAD"):
            return
        now_s = time.monotonic()
        earned = (now_s - self._counted_clock_s) * limits.WRITES_PER_S
        self._writes_left, self._counted_clock_s = min(self._writes_left + earned, limits.WRITE_BURST), now_s
        if self._writes_left < 1:
            raise HTTPException(429, f"the station takes {limits.WRITES_PER_S} changes a second", _SOON)
        self._writes_left -= 1


def _limited(scope: Scope, receive: Receive, noun: str, limit_bytes: int) -> Receive:
    """Refuses a body as soon as it is known to be too large: by its header, or else as it arrives."""
    limit = f"{limit_bytes // limits.MIB} MiB" if limit_bytes >= limits.MIB else f"{limit_bytes // 2**10} KiB"
    too_large = HTTPException(413, f"{noun} is limited to {limit}")
    if int(Headers(scope=scope).get("content-length", 0)) > limit_bytes:
        raise too_large
    received_bytes = 0

    async def receive_within_limit() -> Message:
        nonlocal received_bytes
        try:
            # A tablet that is carried out of range never hangs up, and would keep its turn for ever.
            async with asyncio.timeout(limits.STALLED_BODY_S):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"nothing arrived for {limits.STALLED_BODY_S:g} s") from None
        received_bytes += len(message.get("body", b""))
        if received_bytes > limit_bytes:
            raise too_large
        return message

    return receive_within_limit
