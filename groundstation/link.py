"""The station's end of one aircraft's link, as clickbait/protocol.py describes it.

Receiving never waits for the store, so the video goes on while it is slow or down. A report that cannot be stored is
simply not answered, and the aircraft sends it again.
"""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from clickbait import protocol
from clickbait.errors import ClickbaitError
from groundstation import limits, sockets
from groundstation.errors import StoreError
from groundstation.fleet import Aircraft
from groundstation.messages import message_of
from groundstation.station import Station
from groundstation.tasks import until_one_ends
from groundstation.vetting import vetted

log = logging.getLogger(__name__)

_HELLO_TIMEOUT_S = 30.0
_RETRY_S = 1.0
_PIECES_IN_FLIGHT = 4
_WHOLE_BYTES = 32 * 2**10  # a larger order goes in pieces
_WAITING_BYTES = 64 * limits.MIB
_WAITING_MESSAGES = 4096
_COMPLAINTS = 20  # different ones logged for one connection

_ToStore = protocol.Report | protocol.Still | protocol.Status


class _Inbox:
    """Messages waiting for the store. When it is full they are dropped, and reports come again."""

    def __init__(self) -> None:
        self._waiting: asyncio.Queue[tuple[_ToStore, int]] = asyncio.Queue()
        self._bytes = 0

    def offer(self, message: _ToStore, size_bytes: int) -> None:
        if self._bytes < _WAITING_BYTES and self._waiting.qsize() < _WAITING_MESSAGES:
            self._waiting.put_nowait((message, size_bytes))
            self._bytes += size_bytes

    async def take(self) -> _ToStore:
        message, size_bytes = await self._waiting.get()
        self._bytes -= size_bytes
        return message


class Link:
    def __init__(self, socket: WebSocket, station: Station) -> None:
        self._socket = socket
        self._station = station
        self._name = f"the aircraft at {socket.client.host}" if socket.client else "an aircraft"
        self._assembler = protocol.Assembler()
        self._piece_window = asyncio.Semaphore(_PIECES_IN_FLIGHT)
        # Apart, so that a click's answer never waits behind a backlog of contacts.
        self._answers, self._sightings = _Inbox(), _Inbox()
        self._holds: deque[str] = deque(maxlen=limits.BROWSERS)
        self._pictures_wanted: deque[str] = deque(maxlen=limits.WAITING_ORDERS)
        self._has_orders, self._has_holds = asyncio.Event(), asyncio.Event()
        self._refusal: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._complaints: set[str] = set()

    def look_for_orders(self) -> None:
        self._has_orders.set()

    def hold(self, frame_id: str) -> None:
        self._holds.append(frame_id)
        self._has_holds.set()

    def refuse(self, reason: str) -> None:
        if not self._refusal.done():
            self._refusal.set_result(reason)

    async def serve(self) -> None:
        await self._socket.accept()
        try:
            hello = await self._greeting()
            if hello is not None:
                await self._fly(hello)
            await sockets.close(self._socket)
        except ClickbaitError as error:
            log.warning("closed the link of %s: %s", self._name, error)
            await self._send(protocol.Refused(str(error)))
            await sockets.close(self._socket, sockets.POLICY_VIOLATION, str(error))
        except WebSocketDisconnect as closed:
            if closed.code == sockets.TOO_BIG:
                limit_mib = protocol.MAX_MESSAGE_BYTES // limits.MIB
                log.warning("closed the link of %s: oversized message: the limit is %d MiB", self._name, limit_mib)

    async def _greeting(self) -> protocol.Hello | None:
        try:
            first, _ = await asyncio.wait_for(self._receive(), _HELLO_TIMEOUT_S)
        except TimeoutError:
            raise ClickbaitError(f"no Hello within {_HELLO_TIMEOUT_S:g} s") from None
        if not isinstance(first, protocol.Hello | protocol.Probe):
            raise ClickbaitError(f"malformed message: the link opens with Hello, not {type(first).__name__}")
        if first.version != protocol.VERSION:
            raise ClickbaitError(
                f"the aircraft speaks version {first.version} of the link and the station {protocol.VERSION}; "
                "upgrade the older one"
            )
        first = vetted(first)
        await self._send(protocol.Welcome(protocol.VERSION, time.time()))
        return first if isinstance(first, protocol.Hello) else None

    async def _fly(self, hello: protocol.Hello) -> None:
        self._name = repr(hello.name)
        aircraft = self._station.fleet.connect(hello, self)
        log.info("%s connected", self._name)
        try:
            await until_one_ends(
                self._listen(aircraft),
                self._send_orders(aircraft),
                self._send_holds(),
                self._store(aircraft, self._answers),
                self._store(aircraft, self._sightings),
                self._await_refusal(),
            )
        except WebSocketDisconnect:
            log.info("%s disconnected", self._name)
            raise
        finally:
            self._station.fleet.disconnect(aircraft, self)

    async def _await_refusal(self) -> None:
        raise ClickbaitError(await self._refusal)

    async def _listen(self, aircraft: Aircraft) -> None:
        while True:
            message, size_bytes = await self._receive()
            arrived_clock_s = time.monotonic()
            if isinstance(message, protocol.Hello | protocol.Probe):
                raise ClickbaitError(f"malformed message: a second {type(message).__name__} on one link")
            try:
                self._hear(aircraft, vetted(message), size_bytes, arrived_clock_s)
            except ClickbaitError as error:
                # One bad value must not cost the link, which the next connection would only lose again.
                self._complain(error)
            if isinstance(message, protocol.Preview):
                await self._send(protocol.PreviewReceived(message.info.frame_id))

    def _hear(self, aircraft: Aircraft, message: protocol.Message, size_bytes: int, arrived_clock_s: float) -> None:
        match message:
            case protocol.Preview():
                self._station.fleet.hear_preview(aircraft, message, arrived_clock_s)
            case protocol.Status():
                self._station.fleet.hear_status(aircraft, message)
                if message.review:
                    self._answers.offer(message, size_bytes)
            case protocol.NeedPicture():
                self._pictures_wanted.append(message.order_id)
                self.look_for_orders()
            case protocol.Report(event=protocol.ContactSeen()):
                self._sightings.offer(message, size_bytes)
            case protocol.Report() | protocol.Still():
                self._answers.offer(message, size_bytes)

    async def _receive(self) -> tuple[protocol.Message, int]:
        """The next whole message, and its size."""
        while True:
            data = await sockets.receive(self._socket)
            message = protocol.decode_from_aircraft(data)
            if isinstance(message, protocol.PieceReceived):
                self._piece_window.release()
            elif isinstance(message, protocol.Piece):
                await self._send(protocol.PieceReceived())
                if (whole := self._assembler.add(message)) is not None:
                    return protocol.decode_from_aircraft(whole), len(whole)
            else:
                return message, len(data)

    async def _store(self, aircraft: Aircraft, inbox: _Inbox) -> None:
        while True:
            message = await inbox.take()
            # Shielded, so that a link that drops now does not leave a write done but browsers untold.
            storing = self._station.finishing(self._store_one(aircraft, message))
            if await asyncio.shield(storing) and isinstance(message, protocol.Report):
                await self._send(protocol.Stored(message.number))

    async def _store_one(self, aircraft: Aircraft, message: _ToStore) -> bool:
        try:
            match message:
                case protocol.Still(picture=picture):
                    await self._station.archive.keep_picture(picture, aircraft.id)
                    self._station.hub.publish("still", picture.info.frame_id, {"frame_id": picture.info.frame_id})
                case protocol.Status():
                    await self._station.orders.hear_review(aircraft, message)
                case protocol.Report(event=protocol.Handled() as handled):
                    await self._station.orders.hear_handled(aircraft, handled)
                case protocol.Report(event=protocol.ContactSeen() as seen):
                    await self._station.contacts.hear(aircraft, seen)
        except StoreError:
            return False  # already on the page and in the log
        except ClickbaitError as error:
            self._complain(error)
            return False
        return True

    async def _send_orders(self, aircraft: Aircraft) -> None:
        orders = self._station.orders
        sent: set[str] = set()
        while True:
            self._has_orders.clear()
            try:
                while self._pictures_wanted:
                    if wanted := await orders.get(aircraft.id, self._pictures_wanted[0]):
                        await self._send_order(await message_of(self._station, wanted, with_picture=True))
                    self._pictures_wanted.popleft()
                waiting = await orders.waiting(aircraft.id)
                sent &= {order.id for order in waiting}
                for order in waiting:
                    if order.id not in sent:
                        await self._send_order(await message_of(self._station, order))
                        sent.add(order.id)
            except StoreError:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._has_orders.wait(), _RETRY_S)
            else:
                await self._has_orders.wait()

    async def _send_order(self, order: protocol.Order) -> None:
        encoded = protocol.encode(order)
        if len(encoded) <= _WHOLE_BYTES:
            await sockets.send(self._socket, encoded)
            return
        for piece in protocol.split(encoded):
            await self._piece_window.acquire()
            await self._send(piece)

    async def _send_holds(self) -> None:
        while True:
            await self._has_holds.wait()
            self._has_holds.clear()
            while self._holds:
                await self._send(protocol.Hold(self._holds.popleft()))

    async def _send(self, message: protocol.Message) -> None:
        await sockets.send(self._socket, protocol.encode(message))

    def _complain(self, error: ClickbaitError) -> None:
        if str(error) not in self._complaints and len(self._complaints) < _COMPLAINTS:
            self._complaints.add(str(error))
            log.warning("set aside a message from %s: %s", self._name, error)
