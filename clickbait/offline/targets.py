"""Target files on disk."""

from pathlib import Path
from typing import Sequence

from msgspec.structs import replace

from clickbait import targetfile
from clickbait.errors import ClickbaitError
from clickbait.files import read_bytes
from clickbait.records import READY, TargetStatus
from clickbait.session import Session
from clickbait.settings import Settings

_MAX_FILE_MB = 2200  # what a target file may unpack to, and its headers


def session_with(paths: Sequence[Path], settings: Settings) -> Session:
    """A session that knows these files' targets, with the learner and backbone that the first was taught with."""
    if not paths:
        return Session(settings)
    session = None
    for path in paths:
        data = read_bytes(path, _MAX_FILE_MB)
        try:
            if session is None:
                file = targetfile.decode(data)
                session = Session(replace(settings, learner=file.learner, backbone=settings.backbone or file.backbone))
            session.load(data)
        except ClickbaitError as error:
            raise ClickbaitError(f"{path}: {error}") from error
    assert session is not None
    return session


def id_of(session: Session, name: str) -> str:
    ids = {target.name: target.id for target in session.targets()}
    if name not in ids:
        raise ClickbaitError(f"there is no target named '{name}'; the file has {', '.join(ids) or 'none'}")
    return ids[name]


def describe(target: TargetStatus) -> str:
    verdict = "ready" if target.readiness >= READY else "would gain from more clicks"
    counts = f"{_count(target.clicks, 'tag')}, {_count(target.training_events, 'training event')}"
    return f"{target.name}: {counts}; {verdict} ({target.readiness:.0%})"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
