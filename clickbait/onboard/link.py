"""Dials the station, and dials again for as long as the daemon runs."""

import asyncio
import logging
import os
import random
import time
from typing import Optional

from websockets.exceptions import ConnectionClosed, WebSocketException

from clickbait.errors import ClickbaitError
from clickbait.onboard.address import StationAddress, Unwelcome, dial
from clickbait.onboard.conversation import Aircraft, Conversation
from clickbait.onboard.wire import Wire, greet
from clickbait.protocol import Hello

log = logging.getLogger(__name__)

LINK_ERRORS = (OSError, EOFError, asyncio.TimeoutError, WebSocketException, ClickbaitError)
_FIRST_RETRY_S = 0.1
_LONGEST_RETRY_S = 3.0  # a radio link may come back for seconds only


class Link:
    def __init__(self, address: StationAddress, hello: Hello, aircraft: Aircraft) -> None:
        self.refusal: Optional[Unwelcome] = None  # of the last attempt
        self._address = address
        self._hello = hello
        self._aircraft = aircraft
        self._conversation: Optional[Conversation] = None
        self._trouble: Optional[str] = None

    @property
    def connected(self) -> bool:
        return self._conversation is not None

    @property
    def holds_orders(self) -> bool:
        return self._conversation is not None and not self._conversation.arrivals.empty

    async def run(self) -> None:
        """A wrong pairing at the first attempt is raised, for the pilot is still there. Later, the search goes on."""
        retry_s, first = _FIRST_RETRY_S, True
        while True:
            dialled_s = time.monotonic()
            try:
                await self._converse()
            except LINK_ERRORS as error:
                self.refusal = error if isinstance(error, Unwelcome) else None
                if self.refusal and first:
                    raise
                if self.connected and time.monotonic() - dialled_s > _LONGEST_RETRY_S:
                    retry_s = _FIRST_RETRY_S
                self._report(explain(error))
            except Exception as error:  # whatever is wrong with the link, the search matters more
                self._report(repr(error))
            finally:
                self._conversation, first = None, False
            await asyncio.sleep(retry_s * random.uniform(0.7, 1.0))
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)

    async def _converse(self) -> None:
        timeout_s = self._aircraft.settings.link_timeout_s
        connection = await dial(self._address, timeout_s)
        try:
            greeted_s = time.monotonic()
            await greet(connection, self._hello, timeout_s)
            self._conversation = Conversation(Wire(connection, time.monotonic() - greeted_s), self._aircraft)
            self.refusal = self._trouble = None
            log.info("Linked to %s.", self._address)
            await self._conversation.run()
        except asyncio.CancelledError:
            # The goodbye itself can wait for ever behind a full buffer.
            await asyncio.wait([asyncio.ensure_future(connection.close())], timeout=1)
            raise
        finally:
            connection.transport.abort()

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.warning("No link to %s (%s). Searching alone, and dialling again.", self._address, trouble)
        self._trouble = trouble


def explain(error: BaseException) -> str:
    if isinstance(error, asyncio.TimeoutError):
        return "no answer"
    if isinstance(error, ConnectionClosed):
        close = error.rcvd or error.sent
        return f"closed: {close.reason}" if close and close.reason else "the connection was closed"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()
    return str(error) or type(error).__name__
