"""Starts and stops a station: as a command of its own, or inside another program's asyncio loop."""

import asyncio
import errno
import ipaddress
import logging
import signal
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import filelock
import psutil
import uvicorn
from starlette.types import ASGIApp

from clickbait.errors import ClickbaitError
from clickbait.protocol import MAX_MESSAGE_BYTES
from clickbait.settings.station import StationSettings
from groundstation.app import PAGE_NOT_BUILT, create_app, page_is_built
from groundstation.credentials import TOKEN_VARIABLE, Certificate, load_certificate, load_token
from groundstation.guard import Rules
from groundstation.station import Station
from groundstation.store import default_folder, open_store
from groundstation.tiles import Tiles

DEFAULT_PORT = 8750
_PING_EVERY_S = 5.0
_PING_TIMEOUT_S = 20.0
_GRACE_S = 1
_LAST_REQUESTS_S = 10


@dataclass(frozen=True)
class Address:
    """How to reach a running station."""

    hosts: list[str]  # the likeliest first
    port: int
    token: str = field(repr=False)
    token_is_own: bool  # one from the environment is never printed
    sha256: str | None  # of the certificate; None without TLS
    folder: Path
    exposed: bool

    @property
    def page_url(self) -> str:
        return self._url("http", self.hosts[0])

    @property
    def login_link(self) -> str:
        return f"{self.page_url}/#{self._token_part}"

    @property
    def link_url(self) -> str:
        """For `fly --station`. It pins the certificate, and leaves the token to the caller."""
        return self._link(self.hosts[0], with_token=False)

    def banner(self) -> list[str]:
        lines = []
        for host in self.hosts:
            page = self._url("http", host)
            lines.append(
                f"Operator's page: {page}/#{self._token_part}" if self.token_is_own else f"Operator's page: {page}"
            )
            lines.append(f"Aircraft:        clickbait fly SOURCE --station '{self._link(host, self.token_is_own)}'")
        if not self.token_is_own:
            lines.append(f"Both need the token in {TOKEN_VARIABLE}.")
        if self.sha256:
            lines.append(f"If a browser warns of the certificate, check that its SHA-256 is {self.sha256}.")
        elif self.exposed:
            lines.append("TLS is off: anyone on this network can read the video and the token.")
        lines.append(f"Data folder:     {self.folder}")
        return lines if page_is_built() else [*lines, PAGE_NOT_BUILT]

    @property
    def _token_part(self) -> str:
        return f"token={quote(self.token, safe='')}"

    def _url(self, scheme: str, host: str) -> str:
        return f"{scheme}{'s' if self.sha256 else ''}://{f'[{host}]' if ':' in host else host}:{self.port}"

    def _link(self, host: str, with_token: bool) -> str:
        parts = filter(None, (self.sha256 and f"sha256={self.sha256}", self._token_part if with_token else None))
        return f"{self._url('ws', host)}#{'&'.join(parts)}".rstrip("#")


@asynccontextmanager
async def serving(
    settings: StationSettings,
    data_dir: Path | None = None,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    store_url: str | None = None,
) -> AsyncIterator[Address]:
    """A station that listens for as long as the block lasts. Signals are left to the caller."""
    folder = data_dir or default_folder()
    tiles = Tiles(settings.tiles, settings.tiles_attribution) if settings.tiles else None
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        bound, port = listener.getsockname()[:2]
        hosts = reachable_at(host, bound)
        stack.enter_context(_alone_in(folder))
        token, token_is_own = load_token(folder)
        certificate = None
        if needs_tls(settings, bound):
            certificate = load_certificate(folder, hosts, settings.certificate, settings.private_key)
        store = await stack.enter_async_context(open_store(folder, store_url))
        station = await stack.enter_async_context(Station.running(settings, store, tiles))
        names = None if certificate else {name.lower() for name in (host, *settings.host_names)}
        app = create_app(station, Rules(token, names, tiles.origin if tiles else None))
        await stack.enter_async_context(_http(app, listener, certificate))
        exposed = not ipaddress.ip_address(bound).is_loopback
        yield Address(hosts, port, token, token_is_own, certificate.sha256 if certificate else None, folder, exposed)


def run(settings: StationSettings, data_dir: Path | None, host: str, port: int, store_url: str | None) -> None:
    """Serve until Ctrl-C or SIGTERM."""

    async def main() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with serving(settings, data_dir, host, port, store_url) as address:
            print(*address.banner(), sep="\n", flush=True)
            await stop.wait()

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("groundstation").setLevel(logging.INFO)
    asyncio.run(main())


def needs_tls(settings: StationSettings, bound: str) -> bool:
    if settings.tls is not None:
        return settings.tls
    return bool(settings.certificate) or not ipaddress.ip_address(bound).is_loopback


def reachable_at(host: str, bound: str) -> list[str]:
    """The names or addresses to put in links: for 0.0.0.0, those of this machine's networks."""
    address = ipaddress.ip_address(bound)
    if not address.is_unspecified:
        return [host]
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    own = [
        ipaddress.ip_address(each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == family and "%" not in each.address
    ]
    return [str(each) for each in own if not each.is_loopback] or ["localhost"]


def _listen(host: str, port: int) -> socket.socket:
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


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    if folder.exists() and not folder.is_dir():
        raise ClickbaitError(f"{folder} is a file; --data takes a folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / "station.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ClickbaitError(f"another station is using {folder}; stop it, or choose another with --data") from None
    try:
        yield
    finally:
        lock.release()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


@asynccontextmanager
async def _http(app: ASGIApp, listener: socket.socket, certificate: Certificate | None) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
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
