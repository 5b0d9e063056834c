"""The two sockets: the aircraft's link, and the browsers' live view."""

import time

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from clickbait.errors import ClickbaitError
from clickbait.protocol import LINK_PATH
from groundstation import sockets
from groundstation.hub import Browser
from groundstation.link import Link
from groundstation.routes import TheStation
from groundstation.station import Station
from groundstation.tasks import until_one_ends

router = APIRouter()

_SUBPROTOCOL = "clickbait"


class Watch(msgspec.Struct, tag="watch"):
    vehicle_ids: list[str]


class Ack(msgspec.Struct, tag="ack"):
    pass


class Ping(msgspec.Struct, tag="ping"):
    sent: float


_from_page = msgspec.json.Decoder(Watch | Ack | Ping)


@router.websocket(LINK_PATH)
async def link(station: TheStation, socket: WebSocket) -> None:
    await Link(socket, station).serve()


@router.websocket("/api/live")
async def live(station: TheStation, socket: WebSocket) -> None:
    await socket.accept(_SUBPROTOCOL if _SUBPROTOCOL in socket.scope["subprotocols"] else None)
    try:
        with station.hub.joined() as browser:
            await until_one_ends(_listen(socket, browser), _tell(socket, browser, station))
    except ClickbaitError as error:
        await sockets.close(socket, sockets.POLICY_VIOLATION, str(error))
    except WebSocketDisconnect:
        pass


async def _listen(socket: WebSocket, browser: Browser) -> None:
    while True:
        match _decode(await sockets.receive(socket)):
            case Ack():
                browser.acknowledge()
            case Watch(vehicle_ids):
                browser.watch(vehicle_ids)
            case Ping(sent):
                await _send_json(socket, {"type": "pong", "sent": sent, "clock_s": time.monotonic()})


async def _tell(socket: WebSocket, browser: Browser, station: Station) -> None:
    while True:
        if browser.needs_snapshot:
            browser.needs_snapshot = False
            await _send_json(socket, await station.snapshot())
        elif (news := browser.take()) is not None:
            await sockets.send(socket, news)
        else:
            browser.has_news.clear()
            await browser.has_news.wait()


def _decode(data: bytes | str) -> Watch | Ack | Ping:
    try:
        return _from_page.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ClickbaitError(f"malformed message: {error}") from error


async def _send_json(socket: WebSocket, message: object) -> None:
    await sockets.send(socket, msgspec.json.encode(message).decode())
