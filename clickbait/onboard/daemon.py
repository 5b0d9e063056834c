"""Puts the parts together, runs them, and stops them in the order that loses nothing."""

import asyncio
import concurrent.futures
import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, List, Optional

import msgspec

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.heap import tune_heap
from clickbait.onboard.address import StationAddress
from clickbait.onboard.conversation import Aircraft
from clickbait.onboard.exchange import Exchange
from clickbait.onboard.inbox import Inbox
from clickbait.onboard.journal import Journal
from clickbait.onboard.link import Link
from clickbait.onboard.memory import read_target_file, restore
from clickbait.onboard.reader import Reader
from clickbait.onboard.recent import RecentFrames
from clickbait.onboard.recorder import Recorder
from clickbait.onboard.search import Searcher, Summary
from clickbait.session import Session
from clickbait.settings import Settings
from clickbait.sources import Source, open_source
from clickbait.sources.telemetry import Telemetry, open_telemetry

log = logging.getLogger(__name__)

_UNPACED_PREVIEWS_PER_S = 10.0
_LAST_WORDS_S = 2.0  # after Ctrl-C, how long the link may take to send what is left
_SWITCH_THREADS_S = 0.001  # a click crosses threads a dozen times, and by default each may wait 5 ms
_DECODER_THREADS = 1 if (os.cpu_count() or 1) <= 2 else 2  # each holds 30 MB of 4K
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@dataclass(frozen=True)
class Plan:
    source: str
    data: Path
    telemetry: Optional[str] = None
    target_file: Optional[Path] = None
    paced: bool = True
    loop: bool = False
    scene: str = ""  # targets and contacts are remembered apart for each


@dataclass(frozen=True)
class Equipment:
    plan: Plan
    source: Source
    telemetry: Telemetry
    session: Session
    journal: Journal


@contextmanager
def equip(settings: Settings, plan: Plan) -> Iterator[Equipment]:
    """Open everything that can be refused, the quickest first."""
    # Otherwise each 4K frame that a thread frees is kept, and for that thread alone.
    tune_heap(kept_bytes=2**24, largest_on_heap_bytes=2**22, arenas=1)
    sys.setswitchinterval(_SWITCH_THREADS_S)
    with ExitStack() as opened:
        target_file = read_target_file(plan.target_file) if plan.target_file else None
        source = opened.enter_context(open_source(plan.source))
        source.max_threads = _DECODER_THREADS
        telemetry = opened.enter_context(open_telemetry(plan.telemetry, source, settings.camera))
        session = Session(settings, live=True)
        shelf = f"{settings.learner} {session.learner.backbone} {plan.scene}".strip()
        journal = opened.enter_context(closing(Journal(plan.data, shelf)))
        restore(session, journal, target_file)
        del target_file
        yield Equipment(plan, source, telemetry, session, journal)


class Daemon:
    """Made and run on the event loop."""

    def __init__(self, equipment: Equipment, address: StationAddress) -> None:
        self._equipment = equipment
        plan, session, journal = equipment.plan, equipment.session, equipment.journal
        settings = session.settings.onboard
        if not plan.paced:
            previews_per_s = min(settings.previews_per_s, _UNPACED_PREVIEWS_PER_S)
            settings = msgspec.structs.replace(settings, previews_per_s=previews_per_s)
        flight_id = uuid.uuid4().hex[:12]
        recent = RecentFrames(settings.recent_frames_mb * 10**6)
        self._stopping = asyncio.Event()
        self._video_ended = False
        self._inbox = Inbox(drops_frames=plan.paced or equipment.source.live)
        self._exchange = Exchange()
        self._recorder = Recorder(journal, self._exchange.journalled, self._exchange.strand)
        self._reader = Reader(equipment.source, equipment.telemetry, flight_id, plan.paced, plan.loop)
        self._searcher = Searcher(session, journal, self._recorder, recent, flight_id, self._exchange)
        self._hello = protocol.Hello(
            version=protocol.VERSION,
            vehicle_id=journal.vehicle_id,
            name=settings.name or socket.gethostname(),
            flight_id=flight_id,
            source=equipment.source.name,
            learner=session.settings.learner,
            backbone=session.learner.backbone,
            device=session.learner.device,
        )
        camera, exchange = session.settings.camera, self._exchange
        aircraft = Aircraft(settings, camera, exchange, self._inbox, journal, self._recorder, recent, self._status)
        self._link = Link(address, self._hello, aircraft)

    def stop(self) -> None:
        self._stopping.set()

    def stop_on_signals(self) -> None:
        """The first Ctrl-C stops cleanly. A second ends the process, which the journal survives."""
        loop = asyncio.get_running_loop()

        def stop() -> None:
            for number in _STOP_SIGNALS:
                loop.remove_signal_handler(number)
                signal.signal(number, signal.SIG_DFL)
            self.stop()

        for number in _STOP_SIGNALS:
            loop.add_signal_handler(number, stop)

    async def run(self) -> Summary:
        """Until `stop`, or until a recording has ended and all of it has reached the station."""
        self._introduce()
        gc.freeze()  # or each full collection stops every thread to look through all that was imported
        recording = _in_thread("recorder", self._recorder.run)
        searching = _in_thread("searcher", self._searcher.run, self._inbox)
        preparing = _in_thread("preparer", self._searcher.prepare, self._inbox)
        reading = _in_thread("reader", self._reader.run, self._inbox)
        linking = asyncio.ensure_future(self._link.run())
        playing = asyncio.ensure_future(self._play_out(reading))
        stopping = asyncio.ensure_future(self._stopping.wait())
        parts: List[asyncio.Future] = [searching, preparing, recording, linking, playing, stopping]
        try:
            await asyncio.wait(parts, return_when=asyncio.FIRST_COMPLETED)
        finally:
            playing.cancel()
            self._reader.stop()
            self._inbox.close()
            await asyncio.wait([searching])
            deadline_s = time.monotonic() + _LAST_WORDS_S
            await _until(lambda: self._all_sent() or not self._link.connected or time.monotonic() > deadline_s)
            while linking.cancel():  # before Python 3.12 a timeout can swallow a cancellation
                await asyncio.wait([linking], timeout=_LAST_WORDS_S)
            stopping.cancel()
            self._recorder.close()
            await asyncio.wait(parts)
            await asyncio.wait([reading], timeout=_LAST_WORDS_S)
        for part in parts:
            if not part.cancelled():
                part.result()
        if self._recorder.problem:
            raise ClickbaitError(f"the last of this flight was not stored: {self._recorder.problem}")
        if unsent := self._equipment.journal.unsent():
            log.info("Reports that wait in the journal for the next link: %d.", unsent)
        return self._searcher.summary(self._inbox.dropped_frames)

    async def _play_out(self, reading: asyncio.Future) -> None:
        await asyncio.wait([reading])
        self._video_ended = True
        self._inbox.end_video()
        await _until(lambda: self._searcher.video_done)
        await asyncio.sleep(0)  # the last result is on its way to this loop
        reading.result()
        if not self._link.connected:
            log.info("The video has ended. Waiting for the station; Ctrl-C stops, and loses nothing.")
        await _until(lambda: self._link.refusal is not None or self._is_finished())
        if self._link.refusal is not None:
            raise self._link.refusal

    def _is_finished(self) -> bool:
        # In the order in which work passes from one to the next.
        return not self._link.holds_orders and self._inbox.idle and self._all_sent()

    def _all_sent(self) -> bool:
        return self._recorder.idle and self._exchange.all_shown and not self._equipment.journal.unsent()

    def _status(self) -> protocol.Status:
        equipment = self._equipment
        video = "the video has ended" if self._video_ended else equipment.source.problem
        problems = (video, equipment.telemetry.problem, self._recorder.problem)
        return self._searcher.status([problem for problem in problems if problem])

    def _introduce(self) -> None:
        hello, equipment = self._hello, self._equipment
        log.info("Aircraft %s (%s), journal in %s", hello.name, hello.vehicle_id, equipment.plan.data)
        log.info("Video: %s.", hello.source)
        if equipment.telemetry.name:
            log.info("Telemetry: %s.", equipment.telemetry.name)
        log.info("Learner: %s with %s, on %s.", hello.learner, hello.backbone, hello.device)
        names = [target.name for target in equipment.session.targets()]
        log.info("Targets: %s.", ", ".join(names) or "none yet")


def log_to_terminal() -> None:
    """Standard error is kept for the one line that says why the command failed."""
    logger = logging.getLogger(__package__)
    logger.addHandler(logging.StreamHandler(sys.stdout))
    logger.setLevel(logging.INFO)
    logger.propagate = False


def _in_thread(name: str, function: Callable[..., object], *arguments: Any) -> asyncio.Future:
    """Unlike an executor's, this thread cannot keep the process alive when a camera's driver hangs."""
    outcome: concurrent.futures.Future = concurrent.futures.Future()

    def run() -> None:
        try:
            outcome.set_result(function(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return asyncio.wrap_future(outcome)


async def _until(condition: Callable[[], bool]) -> None:
    while not condition():
        await asyncio.sleep(0.02)
