"""Brings the targets back from the journal, and decides when they are written to it."""

import hashlib
import logging
import time
from dataclasses import replace
from pathlib import Path
from typing import Optional

from clickbait import targetfile
from clickbait.errors import ClickbaitError
from clickbait.files import read_bytes
from clickbait.onboard.journal import Journal
from clickbait.onboard.pictures import to_frame
from clickbait.session import Session

log = logging.getLogger(__name__)

# A `gap` target is well over 100 MB, and an aircraft's flash memory is slow and wears out.
_CHECKPOINT_BYTES_PER_S = 2**20 / 2


def read_target_file(path: Path) -> bytes:
    data = read_bytes(path, targetfile.MAX_UNPACKED_BYTES // 10**6)
    try:
        targetfile.decode(data)
    except ClickbaitError as error:
        raise ClickbaitError(f"{path}: {error}") from error
    return data


def restore(session: Session, journal: Journal, target_file: Optional[bytes]) -> None:
    """The last checkpoint, then the tags since, then the pilot's target file."""
    checkpoint = journal.checkpoint()
    if checkpoint is not None:
        try:
            session.load(checkpoint)
        except ClickbaitError as error:
            raise ClickbaitError(
                f"the targets in {journal.path} do not load ({error}); restore the settings, or choose another --data"
            ) from error
    for lesson in journal.lessons_since_checkpoint():
        try:
            session.apply(lesson.tag, to_frame(lesson.picture), None)
        except ClickbaitError as error:
            log.warning("A journalled tag could not be learned again: %s.", error)
    sensitivity = journal.fact("sensitivity")
    # The operator's choice outlasts a restart, but not a pilot who starts the daemon with a new one.
    if journal.fact("sensitivity_at_start") != session.sensitivity:
        journal.write_facts(sensitivity=session.sensitivity, sensitivity_at_start=session.sensitivity)
    elif sensitivity is not None:
        session.set_sensitivity(sensitivity)
    if target_file is not None:
        _load_once(session, journal, target_file)


def _load_once(session: Session, journal: Journal, data: bytes) -> None:
    """A restart names the same file again, and must not replace its targets with their younger selves."""
    key = f"loaded {hashlib.sha256(data).hexdigest()}"
    if journal.fact(key):
        file, known = targetfile.decode(data), {target.id for target in session.targets()}
        missing = [target for target in file.targets if target.id not in known]
        if not missing:
            return
        data = targetfile.encode(replace(file, targets=missing))
    session.load(data)
    journal.write_facts(session.export(history=True), **{key: True})


class Checkpoints:
    def __init__(self, session: Session, every_s: float) -> None:
        self._session = session
        self._every_s = every_s
        self._due_s = time.monotonic() + every_s
        self._counts = (0, 0)  # so tags that were learned again at the start count as news

    @property
    def behind(self) -> bool:
        return (self._session.training_events, self._session.changes) != self._counts

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due_s

    def take(self) -> bytes:
        target_file = self._session.export(history=True)
        self._counts = (self._session.training_events, self._session.changes)
        self._due_s = time.monotonic() + max(self._every_s, len(target_file) / _CHECKPOINT_BYTES_PER_S)
        return target_file
