"""Searches a recording. No frame's result depends on another, so several are searched at once."""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Deque, Dict, Generator, Iterable, List, Optional, Tuple

import msgspec

from clickbait.frames import Frame
from clickbait.geo import ContactBook, ContactUpdate, locate
from clickbait.records import Contact, Result
from clickbait.session import Outcome, Session
from clickbait.settings.camera import CameraSettings

_MAX_THREADS = 4


def scan(session: Session, frames: Iterable[Frame]) -> Generator[Tuple[Frame, Outcome], None, None]:
    threads = min(_MAX_THREADS, os.cpu_count() or 1) if session.learner.recognises_in_parallel else 1
    pending: Deque[Tuple[Frame, Future[Outcome]]] = deque()

    def oldest() -> Tuple[Frame, Outcome]:
        frame, outcome = pending.popleft()
        return frame, outcome.result()

    with ThreadPoolExecutor(threads, "scan") as pool:
        try:
            for frame in frames:
                pending.append((frame, pool.submit(session.recognise, frame)))
                if len(pending) > threads:
                    yield oldest()
        except Exception:  # a video that is cut short still gives the frames before the cut
            while pending:
                yield oldest()
            raise
        while pending:
            yield oldest()


def result_line(frame: Frame, result: Result, camera: CameraSettings) -> bytes:
    line = {**msgspec.to_builtins(result), "time_s": frame.time_s}
    if frame.pose is not None:
        for written, detection in zip(line["detections"], result.detections):
            written["location"] = locate(detection, frame.pose, frame.width, frame.height, camera)
    return msgspec.json.encode(line) + b"\n"


class Finds:
    """The contacts that the aircraft would have reported."""

    def __init__(self, camera: CameraSettings, started_at: Optional[float]) -> None:
        self._book = ContactBook(camera)
        self._started_at = started_at or 0.0
        self._contacts: Dict[str, Contact] = {}

    def add(self, frame: Frame, result: Result) -> List[Contact]:
        """Returns the contacts whose best picture is now this frame."""
        seen_at = frame.captured_at or self._started_at + frame.time_s
        return self._keep(self._book.observe(frame, result.detections, str(frame.index), seen_at))

    def contacts(self) -> List[Contact]:
        self._keep(self._book.flush())
        return list(self._contacts.values())

    def _keep(self, updates: List[ContactUpdate]) -> List[Contact]:
        self._contacts.update((update.contact.id, update.contact) for update in updates)
        return [update.contact for update in updates if update.new_picture]
