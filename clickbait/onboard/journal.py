"""What the aircraft must not forget, in one SQLite file. Each change is one transaction, durable when it returns.

The targets are the last checkpoint plus the lessons after it. Both belong to a shelf, which names the learner and the
backbone, so flying another learner for a day neither fails nor disturbs them.
"""

import sqlite3
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, Iterable, Iterator, List, Optional, Set, Tuple, Union

import msgspec
from filelock import FileLock, Timeout

from clickbait.errors import ClickbaitError
from clickbait.protocol import ContactSeen, Handled, Picture, Report
from clickbait.records import Contact, Tag

VERSION = 1
FILE_NAME = "journal.sqlite"
_LOCK_NAME = "daemon.lock"
_PART_BYTES = 4 * 2**20  # several `gap` targets are more than SQLite takes in one value

_SCHEMA = (
    "CREATE TABLE facts (key TEXT PRIMARY KEY, value)",
    "CREATE TABLE orders (id TEXT PRIMARY KEY, error TEXT, target_id TEXT)",
    "CREATE TABLE lessons (number INTEGER PRIMARY KEY, shelf TEXT NOT NULL, lesson BLOB NOT NULL)",
    "CREATE TABLE checkpoints (shelf TEXT, part INTEGER, last_lesson INTEGER, data BLOB, PRIMARY KEY (shelf, part))",
    "CREATE TABLE contacts (id TEXT PRIMARY KEY, shelf TEXT NOT NULL, seen_at REAL NOT NULL, contact BLOB NOT NULL)",
    # AUTOINCREMENT, so that a number is not used again once its row has gone.
    "CREATE TABLE outbox (number INTEGER PRIMARY KEY AUTOINCREMENT, lane INTEGER, key TEXT UNIQUE, event BLOB)",
    "CREATE INDEX outbox_by_lane ON outbox (lane, number)",
)

_pack = msgspec.msgpack.encode
_unpack = msgspec.msgpack.decode


class Lane(IntEnum):
    """Reports keep their order within a lane, and a long one holds up no other lane."""

    ANSWERS = 0
    CONTACTS = 1
    TARGET_FILES = 2
    STILLS = 3  # never journalled


class Lesson(msgspec.Struct, frozen=True):
    tag: Tag
    picture: Picture


@dataclass(frozen=True)
class Change:
    """What an order did, in the form that a restart needs."""

    lesson: Optional[Lesson] = None
    checkpoint: Optional[bytes] = None
    sensitivity: Optional[float] = None


class JournalError(ClickbaitError):
    """Nothing was changed."""


def is_in_use(folder: Path) -> bool:
    if not (folder / _LOCK_NAME).exists():
        return False
    try:
        with FileLock(folder / _LOCK_NAME, timeout=0):
            return False
    except (Timeout, PermissionError):  # the service runs as another user
        return True


class Journal:
    """Any thread may call it. Only one process can have it open."""

    def __init__(self, folder: Path, shelf: str) -> None:
        self.path = folder / FILE_NAME
        self._shelf = shelf
        self._lock = threading.RLock()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._owner = FileLock(folder / _LOCK_NAME, thread_local=False)
        try:
            self._owner.acquire(timeout=0.2)  # `is_in_use` holds it for a moment
        except Timeout:
            raise ClickbaitError(
                f"another daemon is using {folder}; stop it, or give this one its own --data"
            ) from None
        try:
            self._open()
        except ClickbaitError:
            self._owner.release()
            raise
        self.vehicle_id = str(self.fact("vehicle_id"))

    def close(self) -> None:
        with self._lock:
            self._db.close()
        self._owner.release()

    def fact(self, key: str) -> Any:
        rows = self._read("SELECT value FROM facts WHERE key = ?", key)
        return rows[0][0] if rows else None

    def handled_order_ids(self) -> Set[str]:
        return {order_id for (order_id,) in self._read("SELECT id FROM orders")}

    def checkpoint(self) -> Optional[bytes]:
        rows = self._read("SELECT data FROM checkpoints WHERE shelf = ? ORDER BY part", self._shelf)
        return b"".join(data for (data,) in rows) or None

    def lessons_since_checkpoint(self) -> Iterator[Lesson]:
        last = "coalesce((SELECT last_lesson FROM checkpoints WHERE shelf = ? AND part = 0), 0)"
        query = f"SELECT number FROM lessons WHERE shelf = ? AND number > {last} ORDER BY number"
        for (number,) in self._read(query, self._shelf, self._shelf):
            yield self._decode(self._read("SELECT lesson FROM lessons WHERE number = ?", number)[0][0], Lesson)

    def contacts(self, since: float) -> List[Contact]:
        rows = self._read("SELECT contact FROM contacts WHERE shelf = ? AND seen_at >= ?", self._shelf, since)
        return [self._decode(contact, Contact) for (contact,) in rows]

    def unsent(self) -> int:
        return self._read("SELECT count(*) FROM outbox")[0][0]

    def next_report(self, lane: Lane, after: int) -> Optional[Report]:
        query = "SELECT number, event FROM outbox WHERE lane = ? AND number > ? ORDER BY number LIMIT 1"
        rows = self._read(query, int(lane), after)
        return Report(rows[0][0], self._decode(rows[0][1], Union[Handled, ContactSeen])) if rows else None

    def write_facts(self, checkpoint: Optional[bytes] = None, **facts: Any) -> None:
        with self._transaction():
            self._db.executemany("REPLACE INTO facts VALUES (?, ?)", facts.items())
            if checkpoint is not None:
                self._put_checkpoint(checkpoint)

    def write_answer(self, answer: Handled, change: Change) -> None:
        """An order, its effect and its acknowledgement, all or none."""
        with self._transaction():
            self._db.execute("REPLACE INTO orders VALUES (?, ?, ?)", (answer.order_id, answer.error, answer.target_id))
            if change.lesson is not None:
                self._db.execute("INSERT INTO lessons VALUES (NULL, ?, ?)", (self._shelf, _pack(change.lesson)))
            if change.checkpoint is not None:
                self._put_checkpoint(change.checkpoint)
            if change.sensitivity is not None:
                self._db.execute("REPLACE INTO facts VALUES ('sensitivity', ?)", (change.sensitivity,))
            self._post(Lane.TARGET_FILES if answer.target_file else Lane.ANSWERS, f"order {answer.order_id}", answer)

    def repeat_answer(self, order_id: str) -> None:
        """For a station that sends an order again."""
        key = f"order {order_id}"
        with self._transaction():
            if not self._read("SELECT 1 FROM outbox WHERE key = ?", key):
                for error, target_id in self._read("SELECT error, target_id FROM orders WHERE id = ?", order_id):
                    self._post(Lane.ANSWERS, key, Handled(order_id, error, target_id))

    def write_contacts(self, sightings: Iterable[ContactSeen]) -> None:
        """However long an outage lasts, a contact has two reports waiting: its best picture and its newest revision."""
        with self._transaction():
            for seen in sightings:
                contact = seen.contact
                row = (contact.id, self._shelf, contact.last_seen_at, _pack(contact))
                self._db.execute("REPLACE INTO contacts VALUES (?, ?, ?, ?)", row)
                self._db.execute("DELETE FROM outbox WHERE key = ?", (f"contact {contact.id}",))
                self._post(Lane.CONTACTS, f"{'picture' if seen.picture else 'contact'} {contact.id}", seen)

    def delete_reports(self, numbers: Iterable[int]) -> None:
        with self._transaction():
            self._db.executemany("DELETE FROM outbox WHERE number = ?", ((number,) for number in numbers))

    def _open(self) -> None:
        with self._explained():
            self._db = sqlite3.connect(str(self.path), isolation_level=None, check_same_thread=False)
            version = self._read("PRAGMA user_version")[0][0]
            if version > VERSION:
                self._db.close()
                raise ClickbaitError(
                    f"{self.path} has version {version}, and this ClickBAIT reads {VERSION}; upgrade it"
                )
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = FULL")  # a battery is pulled, not shut down
            self._db.execute(f"PRAGMA journal_size_limit = {8 * 2**20}")
        if version == 0:
            with self._transaction():
                for statement in _SCHEMA:
                    self._db.execute(statement)
                self._db.execute("INSERT INTO facts VALUES ('vehicle_id', ?)", (uuid.uuid4().hex[:12],))
                self._db.execute(f"PRAGMA user_version = {VERSION}")

    def _put_checkpoint(self, target_file: bytes) -> None:
        last = "(SELECT coalesce(max(number), 0) FROM lessons)"
        self._db.execute("DELETE FROM checkpoints WHERE shelf = ?", (self._shelf,))
        for part, start in enumerate(range(0, len(target_file), _PART_BYTES)):
            data = memoryview(target_file)[start : start + _PART_BYTES]
            self._db.execute(f"INSERT INTO checkpoints VALUES (?, ?, {last}, ?)", (self._shelf, part, data))

    def _post(self, lane: Lane, key: str, event: Union[Handled, ContactSeen]) -> None:
        self._db.execute("REPLACE INTO outbox VALUES (NULL, ?, ?, ?)", (int(lane), key, _pack(event)))

    def _read(self, query: str, *values: Any) -> List[Tuple[Any, ...]]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def _decode(self, data: bytes, kind: Any) -> Any:
        with self._explained():
            return _unpack(data, type=kind)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.OperationalError as error:
            raise JournalError(f"the aircraft's disk is full or failing ({self.path}: {error})") from error
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise JournalError(f"{self.path} is damaged ({error}); move it aside, or choose another --data") from error
