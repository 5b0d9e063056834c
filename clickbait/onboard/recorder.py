"""Writes the journal on a thread of its own, and holds what it could not write until the disk has room again.

The link sends only what it reads back from the journal, so nothing can be acknowledged before it is stored.
"""

import logging
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Callable, Deque, Dict, List, Optional, Set, Union

from msgspec.structs import replace

from clickbait.onboard.journal import Change, Journal, JournalError, Lesson
from clickbait.onboard.pictures import Shot
from clickbait.protocol import ContactSeen, Handled, Picture
from clickbait.records import Contact, Tag

log = logging.getLogger(__name__)

_RETRY_S = 1.0
_CONTACTS_EVERY_S = 1.0  # for further sightings; a new contact is written at once
_MAX_WAITING_BYTES = 48 * 2**20  # of answers, and again of contacts' pictures
_MAX_UNENCODED_BYTES = 16 * 2**20
_ROW_BYTES = 1024


@dataclass(frozen=True, eq=False)
class _Job:
    write: Callable[[], None]
    size_bytes: int = _ROW_BYTES
    optional: bool = False


class Recorder:
    """`run` is its thread. Any other may call the rest, which never waits for the disk."""

    def __init__(self, journal: Journal, wrote: Callable[[], None], stranded: Callable[[ContactSeen], None]) -> None:
        """`stranded` is given the contacts that the disk refused, so that the operator hears of them anyway."""
        self.problem: Optional[str] = None
        self.refused_checkpoint = False
        self._journal = journal
        self._wrote = wrote
        self._stranded = stranded
        self._jobs: Deque[_Job] = deque()
        self._sighted: Dict[str, Contact] = {}
        self._best_shots: Dict[str, Shot] = {}
        self._refused: Dict[str, ContactSeen] = {}  # the recorder's thread alone changes this
        self._delivered: Set[int] = set()
        self._contacts_due_s = 0.0
        self._retry_due_s = 0.0
        self._writing = False
        self._closing = False
        self._changed = threading.Condition()

    @property
    def idle(self) -> bool:
        with self._changed:
            return not (self._writing or self._jobs or self._sighted or self._refused or self._delivered)

    @property
    def has_room(self) -> bool:
        with self._changed:
            return sum(job.size_bytes for job in self._jobs) < _MAX_WAITING_BYTES

    def answer(self, answer: Handled, change: Change) -> None:
        size_bytes = _ROW_BYTES + len(change.checkpoint or b"") + len(answer.target_file or b"")
        self._queue(_Job(lambda: self._journal.write_answer(answer, change), size_bytes))

    def answer_tag(self, answer: Handled, tag: Tag, frame: Union[Shot, Picture], send_picture: bool) -> None:
        def write() -> None:
            nonlocal frame
            frame = frame.picture() if isinstance(frame, Shot) else frame
            full_answer = replace(answer, picture=frame) if send_picture else answer
            self._journal.write_answer(full_answer, Change(Lesson(tag, frame)))

        self._queue(_Job(write, frame.frame.image.nbytes if isinstance(frame, Shot) else len(frame.jpeg)))

    def repeat_answer(self, order_id: str) -> None:
        self._queue(_Job(lambda: self._journal.repeat_answer(order_id)))

    def checkpoint(self, target_file: bytes) -> None:
        """Given up if the disk refuses it, because every tag in it is also a lesson."""

        def write() -> None:
            try:
                self._journal.write_facts(target_file)
            except JournalError:
                self.refused_checkpoint = True
                raise

        self.refused_checkpoint = False
        self._queue(_Job(write, optional=True))

    def sighting(self, contact: Contact, best: Optional[Shot], is_new: bool) -> None:
        with self._changed:
            was_waiting = bool(self._sighted)
            self._sighted[contact.id] = contact
            if best is not None:
                self._best_shots[contact.id] = best
                held_bytes = sum(shot.frame.image.nbytes for shot in set(self._best_shots.values()))
                if is_new or held_bytes > _MAX_UNENCODED_BYTES:
                    self._contacts_due_s = 0.0
            if not (was_waiting and self._contacts_due_s):
                self._changed.notify()

    def delivered(self, number: int) -> None:
        with self._changed:
            self._delivered.add(number)
            self._changed.notify()

    def was_delivered(self, number: int) -> bool:
        """Its row is still there, because a full disk may refuse even to delete."""
        return number in self._delivered

    def close(self) -> None:
        """`run` tries once more to write everything, and returns."""
        with self._changed:
            self._closing = True
            self._changed.notify()

    def run(self) -> None:
        closing = False
        while not closing:
            with self._changed:
                self._writing = False
                while not self._closing and (wait_s := self._due_s() - time.monotonic()) > 0:
                    self._changed.wait(min(wait_s, 60))
                self._writing, closing = True, self._closing
            self._write_all(closing)

    def _due_s(self) -> float:
        work_due_s = self._retry_due_s if self._jobs or self._delivered or self._refused else float("inf")
        return min(work_due_s, self._contacts_due_s if self._sighted else float("inf"))

    def _queue(self, job: _Job) -> None:
        with self._changed:
            if job.optional:
                self._jobs = deque(each for each in self._jobs if not each.optional)
            self._jobs.append(job)
            self._changed.notify()

    def _write_all(self, closing: bool) -> None:
        # Deleting comes first: it frees room that a full disk may need for the rest.
        steps: List[Callable[[], bool]] = [self._delete_delivered, self._write_jobs]
        if closing or self._refused or time.monotonic() >= self._contacts_due_s:
            steps.append(self._write_contacts)
        problem, stored = None, []
        for step in steps:
            try:
                stored.append(step())
            except JournalError as error:
                problem = str(error)
        if problem:
            self._retry_due_s = time.monotonic() + _RETRY_S
            if self.problem is None:
                log.warning("Still searching, but %s.", problem)
            self.problem = problem
        elif self.problem and any(stored[1:]):
            log.info("The disk has room again.")
            self.problem = None

    def _delete_delivered(self) -> bool:
        with self._changed:
            numbers = set(self._delivered)
        if numbers:
            self._journal.delete_reports(numbers)
        with self._changed:
            self._delivered -= numbers
        return bool(numbers)

    def _write_jobs(self) -> bool:
        """In order, because a checkpoint must not be stored before the answer to a tag that it holds."""
        stored = False
        while True:
            with self._changed:
                if not self._jobs:
                    return stored
                job = self._jobs.popleft() if self._jobs[0].optional else self._jobs[0]
            job.write()
            stored = True
            if not job.optional:
                with self._changed:
                    self._jobs.popleft()
                self._wrote()

    def _write_contacts(self) -> bool:
        news = self._take_sightings()
        for seen in news:
            earlier = self._refused.get(seen.contact.id, seen)
            self._refused[seen.contact.id] = ContactSeen(seen.contact, seen.picture or earlier.picture)
        if not self._refused:
            return False
        try:
            self._journal.write_contacts(self._refused.values())
        except JournalError:
            self._shed_pictures()
            for seen in news:
                self._stranded(seen)
            raise
        self._refused = {}
        self._wrote()
        return True

    def _take_sightings(self) -> List[ContactSeen]:
        with self._changed:
            contacts, shots = self._sighted, self._best_shots
            self._sighted, self._best_shots = {}, {}
            if contacts:
                self._contacts_due_s = time.monotonic() + _CONTACTS_EVERY_S
        encoded = {shot: shot.picture() for shot in set(shots.values())}
        pictures = {contact_id: encoded[shot] for contact_id, shot in shots.items()}
        return [ContactSeen(contact, pictures.get(contact.id)) for contact in contacts.values()]

    def _shed_pictures(self) -> None:
        """Memory is all that is left. The weakest contacts give up their pictures, and stay contacts."""
        kept_bytes = 0
        for seen in sorted(self._refused.values(), key=lambda seen: -seen.contact.score):
            kept_bytes += len(seen.picture.jpeg) if seen.picture else 0
            if kept_bytes > _MAX_WAITING_BYTES:
                self._refused[seen.contact.id] = ContactSeen(seen.contact)
