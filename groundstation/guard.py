"""Stands before every route and socket, so that a new one cannot be left open by mistake."""

import hmac
import ipaddress
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_TOKEN_SUBPROTOCOL = "bearer."


@dataclass(frozen=True)
class Rules:
    token: str
    # Without TLS nothing else shows that a name is the station's own, and not one that a site has pointed at it.
    host_names: Collection[str] | None
    tile_origin: str | None


def refused(refusal: HTTPException) -> JSONResponse:
    return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)


class Guard:
    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self._app = app
        self._rules = rules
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
        except HTTPException as refusal:
            await refused(refusal)(scope, receive, send_with_headers)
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
