"""Starts and stops a station: as a command of its own, or inside another program's asyncio loop."""

import asyncio
import gc
import ipaddress
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import uvloop

from clickbait.settings.station import StationSettings
from groundstation.address import Address, reachable_at
from groundstation.app import create_app
from groundstation.folder import alone_in, load_token
from groundstation.guard import Rules
from groundstation.listener import answering, listen
from groundstation.station import Station
from groundstation.store import default_folder, open_store
from groundstation.tiles import Tiles

DEFAULT_PORT = 8750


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
        listener = stack.enter_context(listen(host, port))
        bound, port = listener.getsockname()[:2]
        hosts = reachable_at(host, bound)
        stack.enter_context(alone_in(folder))
        token, token_is_own = load_token(folder)
        certificate = None
        if needs_tls(settings, bound):
            from groundstation.certificate import load_certificate  # slow to import

            certificate = load_certificate(folder, hosts, settings.certificate, settings.private_key)
        store = await stack.enter_async_context(open_store(folder, store_url))
        station = await stack.enter_async_context(Station.running(settings, store, tiles))
        names = None if certificate else {name.lower() for name in (host, *settings.host_names)}
        app = create_app(station, Rules(token, names, tiles.origin if tiles else None))
        await stack.enter_async_context(answering(app, listener, certificate))
        exposed = not ipaddress.ip_address(bound).is_loopback
        yield Address(hosts, port, token, token_is_own, certificate.sha256 if certificate else None, folder, exposed)


def run(settings: StationSettings, data_dir: Path | None, host: str, port: int, store_url: str | None) -> None:
    """Serve until Ctrl-C or SIGTERM."""

    async def main() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with serving(settings, data_dir, host, port, store_url) as address:
            gc.freeze()  # a full collection of all that was imported would stall the video
            gc.enable()
            print(*address.banner(), sep="\n", flush=True)
            await stop.wait()

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("groundstation").setLevel(logging.INFO)
    uvloop.run(main())


def needs_tls(settings: StationSettings, bound: str) -> bool:
    if settings.tls is not None:
        return settings.tls
    return bool(settings.certificate) or not ipaddress.ip_address(bound).is_loopback
