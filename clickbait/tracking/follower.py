"""Runs one target's tracker between clicks: the state diagram of the paper's Figure 4."""

import math
from dataclasses import dataclass
from typing import List, Optional, Sequence

from clickbait.frames import Frame, Image
from clickbait.learning.base import Learner
from clickbait.learning.instant import InstantLearner
from clickbait.records import Box, Tag, TrackState
from clickbait.settings import Settings
from clickbait.tracking import make_tracker
from clickbait.tracking.background import BackgroundTracker
from clickbait.tracking.base import Tracker
from clickbait.tracking.guided import GuidedTracker

_PATIENCE_FRAMES = 40
_CLOCK_SLACK = 0.9  # so that three frames at 30 a second count as 0.1 s, however they are rounded


@dataclass(frozen=True, eq=False)
class Sighting:
    image: Image  # not always the newest, because a slow tracker runs behind
    box: Box
    tag_id: str


class Follower:
    def __init__(self, settings: Settings, learner: Learner, target_id: str, live: bool) -> None:
        self._tracker = _tracker_for(settings, learner, target_id)
        slow = live and self._tracker is not None and self._tracker.slow
        self._background = BackgroundTracker(self._tracker) if self._tracker and slow else None
        self._shape: tuple = ()
        self._lost_frames = 0
        self.advanced_s = -math.inf  # the time of the last frame that it followed into
        self.tag_id: Optional[str] = None  # the click that the track descends from; None when there is no track
        self.box: Optional[Box] = None

    def state(self, ready: bool) -> TrackState:
        """A target that is not ready may not be recognised when it returns, so a long loss asks for help."""
        if self.box is not None:
            return "following"
        return "wants_click" if self.tag_id is None or (not ready and self._lost_frames > _PATIENCE_FRAMES) else "lost"

    def may_rest(self, frame: Frame) -> bool:
        """Only a track in hand rests, and only on video that has a clock."""
        longest_s = self._tracker.longest_rest_s if self._tracker and self.box else 0.0
        return 0 < frame.time_s - self.advanced_s < _CLOCK_SLACK * longest_s

    def hear(self, tag: Tag, image: Image, box: Optional[Box], later: Sequence[Frame]) -> None:
        """A click on the target starts a track. A tag that denies what is being followed ends it."""
        if self._tracker is None:
            return
        if tag.kind == "target" and box is not None:
            self.tag_id, self.box, self._shape, self.advanced_s = tag.id, box, image.shape, -math.inf
            (self._background or self._tracker).start(image, box)
            for each in later:
                self.advance(each)
        elif tag.kind == "absent" or (box is not None and self.box is not None and self.box.overlap(box) > 0):
            self.stop()

    def advance(self, frame: Frame, found: Optional[Box] = None) -> Optional[Sighting]:
        """Follow into this frame, and return what may be learned from. A damaged frame never is.

        `found` is the learner's best detection in it.
        """
        image, self.advanced_s = frame.image, frame.time_s
        if image.shape != self._shape:
            self._shape = image.shape
            self.roam(self.tag_id)
        if self._tracker is None or self.tag_id is None or (self._background and frame.damaged):
            return None
        # Long after the loss, the detection is as likely to be a stranger, whom the track would then teach.
        hint = found if 0 < self._lost_frames <= _PATIENCE_FRAMES else None
        finished = self._background.offer(image, hint) if self._background else (image, self._tracker.update(image))
        if finished is None:
            return None
        seen, self.box = finished
        self._lost_frames = self._lost_frames + 1 if self.box is None else 0
        if self.box is None and not self._tracker.recovers:
            self.stop()
        if self.box is None or frame.damaged or not self._tracker.trusted:
            return None
        return Sighting(seen, self.box, self.tag_id)

    def roam(self, tag_id: Optional[str]) -> None:
        """End the present track. A tracker that can look for the target by itself does so, on behalf of this tag."""
        self.stop()
        if self._tracker is not None and self._tracker.roam():
            self.tag_id = tag_id

    def stop(self) -> None:
        self.tag_id = self.box = None
        self._lost_frames = 0


def whose_turn(followers: Sequence[Follower], frame: Frame) -> List[Follower]:
    """Several tracks take turns on fast video. Each frame serves one at least, so a single track never rests."""
    due = [each for each in followers if not each.may_rest(frame)]
    resting = sorted((each for each in followers if each not in due), key=lambda each: each.advanced_s)
    return due if any(each.box for each in due) else due + resting[:1]


def _tracker_for(settings: Settings, learner: Learner, target_id: str) -> Optional[Tracker]:
    name = settings.tracker or learner.default_tracker
    if name == "guided" and isinstance(learner, InstantLearner):
        return GuidedTracker(learner, target_id)
    return None if name == "none" else make_tracker(name, settings)
