"""One connection's traffic: messages in and out, paced so that nothing waits in a buffer."""

import asyncio
import time
from contextlib import asynccontextmanager
from typing import AsyncIterator, Union

from websockets.asyncio.client import ClientConnection

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.onboard.address import Unwelcome
from clickbait.onboard.pacing import Pacer
from clickbait.protocol import FromStation, Message, Piece, PieceReceived, PreviewReceived

_SMALL_BYTES = 2048  # up to this a message goes at once and whole
_LARGEST_PIECE_BYTES = 2**19
_PING_EVERY_S = 0.5


async def greet(
    connection: ClientConnection, greeting: Union[protocol.Hello, protocol.Probe], timeout_s: float
) -> protocol.Welcome:
    await connection.send(protocol.encode(greeting))
    answer = protocol.decode_from_station(await asyncio.wait_for(connection.recv(), timeout_s))
    if isinstance(answer, protocol.Refused):
        raise ClickbaitError(f"the station refused: {answer.reason}")
    if not isinstance(answer, protocol.Welcome):
        raise ClickbaitError(f"malformed message: {type(answer).__name__} came in place of Welcome")
    if answer.version != protocol.VERSION:
        raise Unwelcome(
            f"the station speaks version {answer.version} of the link, and the aircraft {protocol.VERSION}; "
            "install the same ClickBAIT on both"
        )
    return answer


async def pause(event: asyncio.Event, timeout_s: float) -> None:
    """Until the event is set or the time is up, and leave it clear."""
    # wait_for can swallow a cancellation before Python 3.12.
    timer = asyncio.get_running_loop().call_later(timeout_s, event.set)
    try:
        await event.wait()
    finally:
        timer.cancel()
        event.clear()


class Wire:
    def __init__(self, connection: ClientConnection, round_trip_s: float) -> None:
        self.pacer = Pacer(round_trip_s)
        self._connection = connection
        self._assembler = protocol.Assembler()
        self._heard_s = time.monotonic()
        self._pinged_s = 0.0
        self._answered = asyncio.Event()
        # Both locks are fair. Lanes take turns at the first, so previews alternate with all of them together.
        self._piece_turn = asyncio.Lock()
        self._turn = asyncio.Lock()

    async def receive(self) -> FromStation:
        while True:
            message = protocol.decode_from_station(await self._connection.recv())
            self._heard_s = time.monotonic()
            if isinstance(message, (PreviewReceived, PieceReceived)):
                self.pacer.answered(self._heard_s)
                self._answered.set()
            if not isinstance(message, Piece):
                return message
            await self.send(PieceReceived())
            whole = self._assembler.add(message)
            if whole is not None:
                return protocol.decode_from_station(whole)

    async def send(self, message: Message) -> None:
        """At once. A preview or a piece must hold the `turn`."""
        await self._send(protocol.encode(message), answered=isinstance(message, (protocol.Preview, Piece)))

    async def send_in_turns(self, message: Message, lane: int) -> int:
        """Returns its size in bytes. Only one task may use a lane."""
        encoded = protocol.encode(message)
        if len(encoded) <= _SMALL_BYTES:
            await self._send(encoded, answered=False)
            return len(encoded)
        start = 0
        while start < len(encoded):
            async with self._piece_turn, self.turn():
                stop = start + max(_SMALL_BYTES, min(self.pacer.turn_bytes, _LARGEST_PIECE_BYTES))
                await self.send(Piece(lane, encoded[start:stop], stop >= len(encoded)))
            start = stop
        return len(encoded)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._turn:
            while (wait_s := self.pacer.wait_s(time.monotonic())) > 0:
                await pause(self._answered, min(wait_s, 1.0))
            if self.pacer.empty and time.monotonic() - self._pinged_s > _PING_EVERY_S:
                await self._ping()
            yield

    async def watch(self, timeout_s: float) -> None:
        """Raises when the station falls silent, which TCP would take many minutes to notice."""
        while (left_s := self._heard_s + timeout_s - time.monotonic()) > 0:
            await asyncio.sleep(left_s)
        raise ClickbaitError(f"the station was silent for {timeout_s:g} s")

    async def keep_alive(self) -> None:
        """Apart from `watch`, because sending waits for as long as the buffer is full."""
        while True:
            await asyncio.sleep(_PING_EVERY_S)
            if time.monotonic() - self._heard_s > _PING_EVERY_S:
                await self._ping()

    async def _ping(self) -> None:
        was_empty, sent_s = self.pacer.empty, time.monotonic()

        def hear(pong: asyncio.Future) -> None:
            if not pong.cancelled() and pong.exception() is None:
                self._heard_s = time.monotonic()
                self.pacer.pinged(self._heard_s - sent_s, was_empty)

        if was_empty:
            self._pinged_s = sent_s
        asyncio.ensure_future(await self._connection.ping()).add_done_callback(hear)

    async def _send(self, encoded: bytes, answered: bool) -> None:
        self.pacer.sent(time.monotonic(), len(encoded), answered)
        await self._connection.send(encoded)
