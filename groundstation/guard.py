"""Stands before every route and socket, so that a new one cannot be left open by mistake."""

import hmac
import ipaddress
import time
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from groundstation import limits

_UPLOADS = {"/api/photos": ("a photo", limits.PHOTO_BYTES), "/api/targets": ("a target file", limits.TARGET_FILE_BYTES)}
_TOKEN_SUBPROTOCOL = "bearer."


@dataclass(frozen=True)
class Rules:
    token: str
    # Without TLS nothing else shows that a name is the station's own, and not one that a site has pointed at it.
    host_names: Collection[str] | None
    tile_origin: str | None


class Guard:
    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self._app = app
        self._rules = rules
        self._writes_left = float(limits.WRITE_BURST)
        self._counted_clock_s = time.monotonic()
        self._headers = {
            "Content-Security-Policy": (
                "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; "
                f"img-src 'self' blob: data: {rules.tile_origin or ''}; "
                "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
            ),
            "Cache-Control": "no-store",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "strict-origin",  # public tile servers insist on one
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._admit(scope)
            if scope["type"] == "http":
                receive = _limited(scope, receive)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await response(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)

    def _admit(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._answers_to(host):
            raise HTTPException(403, "the station does not answer to that host name; add it to station.host_names")
        # Only browsers send an origin. Another port on the same host is another site.
        if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "requests from other web sites are refused")
        reading = scope.get("method", "GET") in ("GET", "HEAD")
        if scope["type"] == "http" and reading and (scope["path"] == "/" or scope["path"].startswith("/assets/")):
            return
        if not self._has_token(scope, headers):
            raise HTTPException(401, "the station's token is missing or wrong", {"WWW-Authenticate": "Bearer"})
        if not reading:
            self._count_write()

    def _answers_to(self, host: str) -> bool:
        if self._rules.host_names is None:
            return True
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name == "localhost" or name in self._rules.host_names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _has_token(self, scope: Scope, headers: Headers) -> bool:
        token = self._rules.token
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return hmac.compare_digest(given.strip().encode(), token.encode())
        expected = f"{_TOKEN_SUBPROTOCOL}{token.encode().hex()}".encode()
        return any(hmac.compare_digest(each.lower().encode(), expected) for each in scope.get("subprotocols", [])[:2])

    def _count_write(self) -> None:
        now_s = time.monotonic()
        earned = (now_s - self._counted_clock_s) * limits.WRITES_PER_S
        self._writes_left, self._counted_clock_s = min(self._writes_left + earned, limits.WRITE_BURST), now_s
        if self._writes_left < 1:
            raise HTTPException(429, f"the station takes {limits.WRITES_PER_S} changes a second", {"Retry-After": "1"})
        self._writes_left -= 1


def _limited(scope: Scope, receive: Receive) -> Receive:
    """Refuses a body as soon as it is known to be too large: by its header, or else as it arrives."""
    noun, limit_bytes = _UPLOADS.get(scope["path"], ("a request", limits.BODY_BYTES))
    limit = f"{limit_bytes // limits.MIB} MiB" if limit_bytes >= limits.MIB else f"{limit_bytes // 2**10} KiB"
    too_large = HTTPException(413, f"{noun} is limited to {limit}")
    if int(Headers(scope=scope).get("content-length", 0)) > limit_bytes:
        raise too_large
    received_bytes = 0

    async def receive_within_limit() -> Message:
        nonlocal received_bytes
        message = await receive()
        received_bytes += len(message.get("body", b""))
        if received_bytes > limit_bytes:
            raise too_large
        return message

    return receive_within_limit
