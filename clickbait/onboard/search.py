"""The thread that drives the session: orders first, then the newest frame."""

import time
from collections import deque
from dataclasses import dataclass, replace
from typing import Deque, Iterable, List, Optional, Protocol, Tuple

import msgspec

from clickbait.geo import ContactBook, ContactUpdate
from clickbait.onboard.inbox import Delivery, Inbox
from clickbait.onboard.journal import Journal
from clickbait.onboard.memory import Checkpoints
from clickbait.onboard.orders import OrderDesk
from clickbait.onboard.pictures import Shot
from clickbait.onboard.previews import Searched
from clickbait.onboard.recent import RecentFrames
from clickbait.onboard.recorder import Recorder
from clickbait.protocol import Status, Teach
from clickbait.records import Point
from clickbait.session import Session

_IDLE_S = 0.25
_STILL_LIVE_S = 1.0
_RATES_OVER_S = 2.0
# A restart in flight must not double a contact, but yesterday's must not swallow today's find.
_CONTACTS_RESUME_WITHIN_S = 1800.0


class Listener(Protocol):
    """Called on the searcher's thread, so each returns at once."""

    def searched(self, searched: Searched, urgent: bool) -> None: ...

    def status_changed(self) -> None: ...


@dataclass(frozen=True)
class Summary:
    frames: int
    dropped_frames: int
    training_events: int
    seconds: float  # from taking the first frame to finishing the last

    def __str__(self) -> str:
        per_s = 1 / self.seconds if self.seconds else 0.0
        return (
            f"frames={self.frames} dropped={self.dropped_frames} seconds={self.seconds:.2f} "
            f"frames_per_s={self.frames * per_s:.1f} training_events={self.training_events} "
            f"training_events_per_s={self.training_events * per_s:.1f}"
        )


class Searcher:
    """`run` is its thread. Any other may use the rest."""

    def __init__(
        self,
        session: Session,
        journal: Journal,
        recorder: Recorder,
        recent: RecentFrames,
        flight_id: str,
        listener: Listener,
    ) -> None:
        self.video_done = False
        self._session = session
        self._recorder = recorder
        self._recent = recent
        self._listener = listener
        self._checkpoints = Checkpoints(session, session.settings.onboard.checkpoint_every_s)
        self._desk = OrderDesk(session, recent, recorder, self._checkpoints, journal.handled_order_ids())
        resumed = journal.contacts(since=time.time() - _CONTACTS_RESUME_WITHIN_S)
        self._contacts = ContactBook(session.settings.camera, flight_id, resumed)
        self._last_shot: Optional[Shot] = None
        self._second_looks = 0
        self._order_unseen = False
        self._frames = 0
        self._first_s = self._last_s = 0.0
        self._events_at_start = session.training_events
        self._pace: Deque[Tuple[float, int]] = deque()  # when each recent frame was done, and the events by then
        self._rates = (0.0, 0.0)
        self._note_state()

    def status(self, problems: List[str]) -> Status:
        rates = self._rates if time.monotonic() - self._last_s < _RATES_OVER_S else (0.0, 0.0)
        return Status(*self._state, *rates, problems, self._review)

    def summary(self, dropped_frames: int) -> Summary:
        training_events = self._session.training_events - self._events_at_start
        return Summary(self._frames, dropped_frames, training_events, self._last_s - self._first_s)

    def prepare(self, inbox: Inbox) -> None:
        """A second thread, until the inbox is closed."""
        while inbox.prepare_next(self._session.prepare):
            pass

    def run(self, inbox: Inbox) -> None:
        """Until the inbox is closed."""
        while not inbox.closed:
            work = inbox.take(_IDLE_S, orders=self._recorder.has_room)
            self._session.now = time.time()
            if isinstance(work, Shot):
                self._search(work)
            elif isinstance(work, Delivery):
                self._obey(work, inbox)
            ended = inbox.out_of_frames
            if work is None or ended:
                self._record(self._contacts.flush())
                self.video_done = ended
            if self._checkpoints.due:
                self._checkpoint()
        self._checkpoint()
        self._record(self._contacts.flush())

    def _checkpoint(self) -> None:
        if self._checkpoints.behind or self._recorder.refused_checkpoint:
            self._recorder.checkpoint(self._checkpoints.take())

    def _obey(self, delivery: Delivery, inbox: Inbox) -> None:
        if self._desk.handle(delivery):
            self._order_unseen = True
            if isinstance(delivery.order, Teach):
                self._contacts.hear(delivery.order.tag)
        if self._order_unseen and inbox.idle_of_orders:
            self._look_again()
        self._desk.catch_up()
        self._note_state()
        self._listener.status_changed()

    def _look_again(self) -> None:
        """Show what an order did before the tracker or the camera can. Video that has stopped is not shown again."""
        last = self._last_shot
        if last is not None and time.monotonic() - last.taken_s < _STILL_LIVE_S:
            self._second_looks += 1
            info = msgspec.structs.replace(last.info, frame_id=f"{last.info.frame_id}.{self._second_looks}")
            targets = [
                msgspec.structs.replace(each, box=None) if each.id == self._desk.target_behind else each
                for each in self._session.targets()
            ]
            self._show(Searched(replace(last, info=info), self._session.recognise(last.frame), targets))

    def _search(self, shot: Shot) -> None:
        self._first_s = self._first_s or time.monotonic()
        if self._last_shot is not None and self._last_shot.take != shot.take:
            self._session.interrupt()
            self._contacts.interrupt()
        self._last_shot = shot
        outcome = self._session.step(shot.frame)
        self._note_state()
        self._show(Searched(shot, outcome, self._state[0]))
        detections, info = outcome.result.detections, shot.info
        self._record(self._contacts.observe(shot.frame, detections, info.frame_id, info.captured_at), shot)
        self._count_frame()
        if self._frames == 1:
            self._warm_up(shot)

    def _warm_up(self, shot: Shot) -> None:
        """Libraries set themselves up on first use, which would otherwise be the operator's first click."""
        learner, frame = self._session.learner, shot.frame
        learner.extent(learner.look(frame.image), Point(frame.width / 2, frame.height / 2))

    def _show(self, searched: Searched) -> None:
        self._recent.add(searched.shot)
        self._listener.searched(searched, urgent=self._order_unseen)
        self._order_unseen = False

    def _record(self, updates: Iterable[ContactUpdate], shot: Optional[Shot] = None) -> None:
        for contact, new_picture in updates:
            self._recorder.sighting(contact, shot if new_picture else None, is_new=contact.revision == 1)

    def _note_state(self) -> None:
        self._state = self._session.targets(), self._session.sensitivity, self._session.undoable()
        self._review = self._session.review()

    def _count_frame(self) -> None:
        self._last_s = time.monotonic()
        self._frames += 1
        self._pace.append((self._last_s, self._session.training_events))
        while len(self._pace) > 2 and self._last_s - self._pace[0][0] > _RATES_OVER_S:
            self._pace.popleft()
        since_s, events_then = self._pace[0]
        if self._last_s > since_s:
            seconds = self._last_s - since_s
            self._rates = (len(self._pace) - 1) / seconds, (self._session.training_events - events_then) / seconds
