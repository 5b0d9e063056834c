"""The listening socket, and uvicorn on it."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.http11 import Request

from clickbait.errors import ClickbaitError
from clickbait.protocol import LINK_PATH, MAX_MESSAGE_BYTES
from groundstation import limits

if TYPE_CHECKING:
    from groundstation.certificate import Certificate

_PING_EVERY_S = 5.0
_PING_TIMEOUT_S = 20.0
_GRACE_S = 1
_LAST_REQUESTS_S = 10


def listen(host: str, port: int) -> socket.socket:
    try:
        # Where a name has both, IPv4 is what aircraft and browsers reach more surely.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda each: each[0])
        listener = socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError) as error:
        raise ClickbaitError(f"cannot listen on {host!r}: it is not a known host name or address") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ClickbaitError(f"port {port} is already in use; choose another with --port") from error
        if error.errno == errno.EADDRNOTAVAIL:
            raise ClickbaitError(f"cannot listen on {host}: it is not an address of this machine") from error
        raise ClickbaitError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    # Accepted sockets inherit this. asyncio sets it only on listeners of its own making, and without it
    # a small answer can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _WebSocket(WebSocketsSansIOProtocol):
    """Only an aircraft sends large messages. A browser's is refused by its header, before any of it is held."""

    def handle_connect(self, event: Request) -> None:
        if event.path.partition("?")[0] == LINK_PATH:
            self.conn.max_message_size = MAX_MESSAGE_BYTES
        super().handle_connect(event)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


@asynccontextmanager
async def answering(app: ASGIApp, listener: socket.socket, certificate: "Certificate | None") -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        http="h11",  # it bounds a request's headers
        ws=_WebSocket,
        ws_max_size=limits.BODY_BYTES,
        ws_per_message_deflate=False,  # JPEGs do not shrink
        ws_ping_interval=_PING_EVERY_S,
        ws_ping_timeout=_PING_TIMEOUT_S,
        ssl_certfile=certificate.path if certificate else None,
        ssl_keyfile=certificate.key_path if certificate else None,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_LAST_REQUESTS_S,
        # Below this level the libraries log requests and their headers.
        log_config=None,
        log_level="warning",
        access_log=False,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        while not server.started:
            if (await asyncio.wait([task], timeout=0.005))[0]:
                task.result()
        yield
    finally:
        server.should_exit = True
        await asyncio.wait([task], timeout=_GRACE_S)
        # An idle browser never answers the closing of TLS, and an aircraft may be out of range.
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        await task
