"""`guided`: a short-term lock on the target, checked by the learner, which also finds the target again."""

from typing import Optional, Tuple

import numpy as np
from msgspec.structs import replace

from clickbait.frames import Image
from clickbait.learning.base import Sample
from clickbait.learning.instant.learner import InstantLearner
from clickbait.learning.instant.lessons import LEAST_MATCH, is_cut_off
from clickbait.records import Box
from clickbait.settings import Settings
from clickbait.tracking.base import Tracker
from clickbait.tracking.guided.camera_motion import CameraMotion
from clickbait.tracking.guided.lock import Lock
from clickbait.tracking.guided.trust import Trust

_LEAST_STRENGTH, _LEAST_MATCH, _LEAST_TOGETHER = 0.15, 0.12, 0.55
_RETURN_TOGETHER = 0.75
_LEARNING_STRENGTH = 0.35
_DOUBTFUL_MATCH, _CLEAR_MATCH = 0.4, 0.6
_LEARN_EVERY = 2  # frames
_LOCAL_FRAMES = 15  # after this long, where it was last seen says nothing
_RETURN_SCORE, _SURE_SCORE = 0.6, 0.92
_OWN_TARGET = "tracked"
_OWN_LESSON_EVERY = 3


class GuidedTracker(Tracker):
    recovers = True
    longest_rest_s = 0.1  # its accuracy is measured on flights of ten frames a second

    def __init__(self, learner: InstantLearner, target_id: str) -> None:
        """Whoever drives the tracker teaches `learner` this target."""
        self._learner, self._target_id = learner, target_id
        self._clicked: Optional[Tuple[Image, Box]]
        self._frames = self._missed = 0
        self._camera, self._trust = CameraMotion(), Trust()
        self._trust.elsewhere()  # until a click, the target is known only from a file or from photos
        self.roam()

    @property
    def trusted(self) -> bool:
        return bool(self._trust)

    def start(self, image: Image, box: Box) -> None:
        # The lock is trained with the next frame, so that a click's heat map does not wait for it.
        self.roam()
        self._clicked, self._trust = (image, box), Trust()

    def roam(self) -> bool:
        self._trust.broken()
        self._lock: Optional[Lock] = None
        self._glimpse: Optional[Box] = None
        self._clicked = None
        return True

    def update(self, image: Image) -> Optional[Box]:
        if self._clicked is not None:
            (first, box), self._clicked = self._clicked, None
            self._camera.since_last(first)
            self._lock_on(first, box)
        shift_px, cut = self._camera.since_last(image)
        if cut:
            self._trust.elsewhere()
        self._frames += 1
        match = self._follow(image, shift_px) if self._lock else None
        if match is None:
            self._missed += 1
            if self._missed > _LOCAL_FRAMES:
                self._lock = None
            match = self._find_again(image, shift_px)
        self._trust.saw(match)
        return None if match is None else self._box

    def _lock_on(self, image: Image, box: Box) -> None:
        self._lock = Lock(self._learner.look(image), box)
        self._box, self._velocity_px = box, np.zeros(2)
        self._frames = self._missed = 0
        self._glimpse = None

    def _follow(self, image: Image, shift_px: np.ndarray) -> Optional[float]:
        """Move the box, and return its match; None if the target is not there."""
        assert self._lock is not None
        height, width = image.shape[:2]
        carried = _moved(self._box, shift_px)
        self._box = _moved(carried, self._velocity_px)
        expected = replace(self._box, x=min(max(self._box.x, 0), width), y=min(max(self._box.y, 0), height))
        fix = self._lock.fix(self._learner.look(image), expected, doubt=1 + 0.1 * self._missed)
        match = self._learner.match(image, self._target_id, fix.box)
        if not (
            0 <= fix.box.x < width
            and 0 <= fix.box.y < height
            and fix.strength > _LEAST_STRENGTH
            and match > _LEAST_MATCH
            and fix.strength + match > (_RETURN_TOGETHER if self._missed else _LEAST_TOGETHER)
        ):
            self._velocity_px *= 0.9
            return None
        if match < _DOUBTFUL_MATCH and self._is_surely_elsewhere(image, fix.box):
            return None
        if not self._missed:
            self._velocity_px += 0.5 * (np.array([fix.box.x - carried.x, fix.box.y - carried.y]) - self._velocity_px)
        self._box, self._missed, self._glimpse = fix.box, 0, None
        trusted = fix.strength > _LEARNING_STRENGTH and match > LEAST_MATCH
        if trusted and self._frames % _LEARN_EVERY == 0 and not (match < _CLEAR_MATCH and is_cut_off(fix.box, image)):
            self._lock.learn(fix)
        return match

    def _is_surely_elsewhere(self, image: Image, box: Box) -> bool:
        finds = self._learner.finds(image, self._target_id)
        return bool(finds) and finds[0][1] >= _SURE_SCORE and not any(box.overlap(found) for found, _ in finds)

    def _find_again(self, image: Image, shift_px: np.ndarray) -> Optional[float]:
        """Take the learner's best detection when it is sure, or when it is there in two frames running."""
        finds = [find for find in self._learner.finds(image, self._target_id) if not is_cut_off(find[0], image)]
        glimpse, self._glimpse = self._glimpse, None
        if not finds or finds[0][1] < _RETURN_SCORE:
            return None
        box, score = finds[0]
        if score < _SURE_SCORE and not (glimpse and _moved(glimpse, shift_px).contains(box.x, box.y, box.size_px)):
            self._glimpse = box
            return None
        self._lock_on(image, box)
        return self._learner.match(image, self._target_id, box)


class _SelfTaught(GuidedTracker):
    """For use without an `instant` learner beside it: it has one of its own, taught from its own track."""

    def start(self, image: Image, box: Box) -> None:
        self._learner.drop(_OWN_TARGET)
        self._teach(image, box, tracked=False)
        super().start(image, box)

    def update(self, image: Image) -> Optional[Box]:
        box = super().update(image)
        if box is not None and self._frames % _OWN_LESSON_EVERY == 0:
            self._teach(image, box, tracked=True)
        return box

    def roam(self) -> bool:
        super().roam()
        return False  # its own learner does not hear of undone tags, so it must not bring their target back

    def _teach(self, image: Image, box: Box, tracked: bool) -> None:
        self._learner.learn(self._learner.look(image), Sample(_OWN_TARGET, "start", "target", box, tracked))


def create(name: str, settings: Settings) -> Tracker:
    # Under another learner, the backbone setting is that learner's.
    own = settings if settings.learner == "instant" else replace(settings, backbone=None, weights=None)
    return _SelfTaught(InstantLearner(own), _OWN_TARGET)


def _moved(box: Box, shift_px: np.ndarray) -> Box:
    return Box(box.x + float(shift_px[0]), box.y + float(shift_px[1]), box.w, box.h)
