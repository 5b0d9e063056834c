"""All that is said on one connection, after the greeting."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass
from typing import Any, Callable, Deque, Dict, TypeVar

from msgspec.structs import replace

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.onboard.arrivals import Arrivals
from clickbait.onboard.exchange import Exchange
from clickbait.onboard.inbox import Inbox
from clickbait.onboard.journal import Journal, Lane
from clickbait.onboard.pictures import SHOWN_QUALITY
from clickbait.onboard.previews import PreviewMaker
from clickbait.onboard.recent import RecentFrames
from clickbait.onboard.recorder import Recorder
from clickbait.onboard.wire import Wire, pause
from clickbait.settings.camera import CameraSettings
from clickbait.settings.onboard import OnboardSettings

_STATUS_EVERY_S = 0.5
_UNANSWERED_PER_LANE = 32
_RESEND_AFTER_S = 10.0
_SLOWEST_STORE_BYTES_PER_S = 2e6

T = TypeVar("T")


@dataclass(frozen=True)
class Aircraft:
    """The parts that a conversation speaks for."""

    settings: OnboardSettings
    camera: CameraSettings
    exchange: Exchange
    inbox: Inbox
    journal: Journal
    recorder: Recorder
    recent: RecentFrames
    status: Callable[[], protocol.Status]


class Conversation:
    def __init__(self, wire: Wire, aircraft: Aircraft) -> None:
        self.arrivals = Arrivals(aircraft.inbox, aircraft.recent)
        self._wire = wire
        self._aircraft = aircraft
        self._exchange = aircraft.exchange
        self._unanswered: Dict[Lane, Dict[int, float]] = {lane: {} for lane in Lane}  # when to send each again
        self._held_frame_ids: Deque[str] = deque(maxlen=4)

    async def run(self) -> None:
        """Raises what ended it."""
        jobs = [
            self._listen(),
            self._wire.watch(self._aircraft.settings.link_timeout_s),
            self._wire.keep_alive(),
            self._send_status(),
            self._send_previews(),
            self._send_stills(),
            *(self._send_reports(lane) for lane in Lane if lane != Lane.STILLS),
        ]
        tasks = [asyncio.ensure_future(job) for job in jobs]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _listen(self) -> None:
        while True:
            message = await self._wire.receive()
            if isinstance(message, protocol.PreviewReceived):
                self._exchange.shown_frame_id = message.frame_id
            elif isinstance(message, protocol.Stored):
                self._retire(message.number)
            elif isinstance(message, protocol.Hold):
                self._held_frame_ids.append(message.frame_id)
                self._exchange.new_report[Lane.STILLS].set()
            elif isinstance(message, protocol.Refused):
                raise ClickbaitError(f"the station refused: {message.reason}")
            elif isinstance(message, (protocol.Welcome, protocol.Piece, protocol.PieceReceived)):
                continue
            elif self.arrivals.add(message):
                await self._wire.send(protocol.NeedPicture(message.id))

    def _retire(self, number: int) -> None:
        if number:
            self._aircraft.recorder.delivered(number)
        for lane, unanswered in self._unanswered.items():
            if unanswered.pop(number, None) is not None:
                self._exchange.new_report[lane].set()

    async def _send_status(self) -> None:
        sent_review = None
        while True:
            status = self._aircraft.status()
            await self._wire.send(replace(status, review=None) if status.review == sent_review else status)
            sent_review = status.review
            if self.arrivals.wants_the_rest:
                raise ClickbaitError("more orders came than could wait, so the rest are being fetched again")
            await pause(self._exchange.new_status, _STATUS_EVERY_S)

    async def _send_previews(self) -> None:
        exchange, settings = self._exchange, self._aircraft.settings
        maker = PreviewMaker(settings.preview_width_px, self._aircraft.camera)
        interval_s = 1 / settings.previews_per_s
        sent_id, due_s = exchange.shown_frame_id, 0.0
        while True:
            while (early_s := due_s - time.monotonic()) > 0 and not exchange.preview_is_urgent:
                await pause(exchange.new_preview, early_s)
            exchange.awaits_frame = True
            while exchange.newest is None or exchange.newest.shot.info.frame_id == sent_id:
                await pause(exchange.new_preview, 60)
            exchange.awaits_frame = False
            # Half a step of grace, so that video at the limit's own rate loses no frame to jitter.
            due_s = max(min(due_s, time.monotonic()), time.monotonic() - interval_s / 2) + interval_s
            sent_id = await self._send_newest(maker)

    async def _send_newest(self, maker: PreviewMaker) -> str:
        exchange, pacer, recent = self._exchange, self._wire.pacer, self._aircraft.recent
        async with self._wire.turn():
            exchange.preview_is_urgent = False
            searched = exchange.newest
            assert searched is not None
            recent.begin_showing(searched.shot)
            preview, picture = await _off_loop(maker.make, searched, pacer.turn_bytes)
            age_s = pacer.arrival_s(time.monotonic(), len(preview.jpeg)) - searched.shot.taken_s
            await self._wire.send(replace(preview, age_s=age_s))
        recent.add_shown(searched.shot, picture or await _off_loop(searched.shot.picture, SHOWN_QUALITY))
        return preview.info.frame_id

    async def _send_stills(self) -> None:
        while True:
            while self._held_frame_ids:
                picture = await _off_loop(self._aircraft.recent.hold, self._held_frame_ids.popleft())
                if picture is not None:
                    await self._wire.send_in_turns(protocol.Still(picture), int(Lane.STILLS))
            await pause(self._exchange.new_report[Lane.STILLS], 60)

    async def _send_reports(self, lane: Lane) -> None:
        unanswered, stranded, last_number = self._unanswered[lane], self._exchange.stranded, 0
        while True:
            if unanswered and time.monotonic() > min(unanswered.values()):
                last_number = min(unanswered) - 1
                unanswered.clear()
            report = None
            if len(unanswered) < _UNANSWERED_PER_LANE:
                report = await _off_loop(self._aircraft.journal.next_report, lane, last_number)
            if report is not None:
                last_number = report.number
                if not self._aircraft.recorder.was_delivered(report.number):
                    unanswered[report.number] = float("inf")
                    storing_s = await self._wire.send_in_turns(report, int(lane)) / _SLOWEST_STORE_BYTES_PER_S
                    if report.number in unanswered:
                        unanswered[report.number] = time.monotonic() + _RESEND_AFTER_S + storing_s
            elif lane == Lane.CONTACTS and stranded:
                await self._wire.send_in_turns(protocol.Report(0, stranded.pop(next(iter(stranded)))), int(lane))
            else:
                await pause(self._exchange.new_report[lane], 1.0)


async def _off_loop(function: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.get_running_loop().run_in_executor(None, function, *arguments)
