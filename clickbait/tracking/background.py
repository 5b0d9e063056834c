"""Runs a slow tracker on its own thread, so that it skips frames and never holds up the video."""

import threading
from typing import Optional, Tuple

from clickbait.frames import Image
from clickbait.records import Box
from clickbait.tracking.base import Tracker

Outcome = Tuple[Image, Optional[Box]]


class BackgroundTracker:
    """Holds at most one start, one frame and one outcome. No method waits for the tracker."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._lock = threading.Lock()
        self._start: Optional[Tuple[Image, Box]] = None
        self._newest: Optional[Tuple[Image, Optional[Box]]] = None
        self._outcome: Optional[Outcome] = None
        self._failure: Optional[Exception] = None
        self._thread: Optional[threading.Thread] = None

    def start(self, image: Image, box: Box) -> None:
        """Begin, or begin again. Nothing from the earlier track is returned after this."""
        with self._lock:
            self._start, self._newest, self._outcome, self._failure = (image, box), None, None, None
            self._wake()

    def offer(self, image: Image, hint: Optional[Box] = None) -> Optional[Outcome]:
        """Replace the waiting frame. Returns the latest finished frame and its box, once; None if nothing is new.

        `hint` is where in this frame it should look. What the tracker raised on its thread is raised here.
        """
        with self._lock:
            failure, self._failure = self._failure, None
            if failure is not None:
                raise failure
            outcome, self._outcome, self._newest = self._outcome, None, (image, hint)
            self._wake()
            return outcome

    def _wake(self) -> None:
        # The thread lives only while there is work. So it need not be a daemon thread, which would abort the
        # process if it were inside torch at exit.
        if self._thread is None:
            self._thread = threading.Thread(target=self._work, name="tracker")
            self._thread.start()

    def _work(self) -> None:
        while True:
            with self._lock:
                start, self._start = self._start, None
                offered = None
                if start is None:
                    offered, self._newest = self._newest, None
                if start is None and offered is None:
                    self._thread = None
                    return
            outcome, failure = None, None
            try:
                if start is not None:
                    self._tracker.start(*start)
                elif offered is not None:
                    image, hint = offered
                    if hint is not None:
                        self._tracker.look_near(hint)
                    outcome = (image, self._tracker.update(image))
            except Exception as error:
                failure = error
            with self._lock:
                if self._start is None:
                    self._outcome, self._failure = outcome, self._failure or failure
