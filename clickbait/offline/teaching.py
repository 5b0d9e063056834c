"""Plays a recording through the session, with the clicks that an operator would have made in flight."""

import hashlib
from collections import deque
from contextlib import closing
from typing import Iterable, List, Sequence

from msgspec.structs import replace

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.offline.clicks import Click
from clickbait.session import Session
from clickbait.sources import read_ahead


def teach(session: Session, frames: Iterable[Frame], clicks: Sequence[Click], photos: bool = False) -> List[Click]:
    """Returns the clicks that were set aside.

    `clicks` are in frame order. With `photos` the frames are unrelated, so nothing is tracked between them.
    """
    waiting = deque(clicks)
    applied = {}
    last_index = -1
    with closing(read_ahead(frames if photos else map(session.prepare, frames), depth=2)) as prepared:
        for frame in prepared:
            if not photos:
                session.step(frame)
            while waiting and waiting[0].frame <= frame.index:
                click = waiting.popleft()
                applied[_apply(session, click, frame, photos)] = click
            last_index = frame.index
    if waiting:
        raise ClickbaitError(f"{waiting[0].origin}: there is no frame {waiting[0].frame}; the last is {last_index}")
    return [applied[each.tag_id] for each in session.review().set_aside if each.tag_id in applied]


def _apply(session: Session, click: Click, frame: Frame, photos: bool) -> str:
    # From the content, so that a run repeats exactly, and yet files from different runs can be merged.
    content = (
        repr((click.tag, session.training_events, session.undoable())).encode() + frame.image[::16, ::16].tobytes()
    )
    tag = replace(click.tag, id=hashlib.sha256(content).hexdigest()[:16], frame_id=str(frame.index))
    try:
        session.apply(tag, frame, later=None if photos else ())
    except ClickbaitError as error:
        raise ClickbaitError(f"{click.origin}: {error}") from error
    return tag.id
