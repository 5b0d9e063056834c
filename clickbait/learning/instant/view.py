"""One frame, and all that has been worked out about it, so that nothing is worked out twice."""

import threading
from collections import deque
from functools import partial
from typing import Any, Deque, Dict, List, Optional, Sequence

import numpy as np

from clickbait.frames import Image
from clickbait.learning.instant.closeups import CLOSE_UP_PX, CONTEXT, colours, features
from clickbait.learning.instant.crops import Pyramid
from clickbait.learning.instant.light import brightened, light_of
from clickbait.learning.instant.prior import Prior
from clickbait.learning.instant.scene import Scene, Spot
from clickbait.networks.runtime import Trunk
from clickbait.records import Box

_MOST_AHEAD, _MOST_RECENT = 4, 8
_RECENT_BYTES = 24_000_000  # of frames


def spot_of(box: Box) -> Spot:
    return Spot(box.x, box.y, box.size_px)


class View:
    def __init__(self, trunk: Trunk, prior: Prior, image: Image) -> None:
        self.trunk, self.prior, self.image = trunk, prior, image
        seen = brightened(image)
        self.pyramid, self.light = Pyramid(seen), light_of(seen)
        self.searches: Dict[str, Any] = {}  # by target: the model that searched, and what it found
        self._scene: Optional[Scene] = None
        self._close_ups: Dict[Spot, Image] = {}
        self._colours: Dict[Spot, np.ndarray] = {}
        self._descriptors: Dict[Spot, np.ndarray] = {}
        self._vectors: Dict[Spot, np.ndarray] = {}

    def scene(self, scale: float) -> Scene:
        if self._scene is None or self._scene.scale != scale:
            self._scene = Scene(self.trunk, self.prior, self.pyramid, scale)
        return self._scene

    def close_up(self, spot: Spot) -> Image:
        if spot not in self._close_ups:
            self._close_ups[spot] = (
                spot.relighting.of(self.close_up(spot.lit_by(None)))
                if spot.relighting
                else self.pyramid.cut(spot.x, spot.y, CONTEXT * spot.size_px, CLOSE_UP_PX)
            )
        return self._close_ups[spot]

    def colours(self, spots: Sequence[Spot]) -> np.ndarray:
        new = [spot for spot in spots if spot not in self._colours]
        if new:
            self._colours.update(zip(new, colours(np.array([self.close_up(spot) for spot in new]))))
        return np.array([self._colours[spot] for spot in spots])

    def describe(self, spots: Sequence[Spot]) -> np.ndarray:
        self._study(spots)
        return np.array([self._descriptors[spot] for spot in spots])

    def vectors(self, spots: Sequence[Spot]) -> np.ndarray:
        """The descriptors, whitened for the judge."""
        self._study(spots)
        return np.array([self._vectors[spot] for spot in spots])

    def _study(self, spots: Sequence[Spot]) -> None:
        new = [spot for spot in spots if spot not in self._vectors]
        if new:
            close_ups = np.array([self.close_up(spot) for spot in new])
            descriptors = np.hstack([features(self.trunk, close_ups), self.colours(new)])
            self._descriptors.update(zip(new, descriptors))
            self._vectors.update(zip(new, self.prior.embed(descriptors)))


class Views:
    """The views that may be asked for again. They are few, because each holds its frame. Any thread may call it."""

    def __init__(self, trunk: Trunk, prior: Prior) -> None:
        self._new = partial(View, trunk, prior)
        self._lock = threading.Lock()
        self._ahead: Deque[View] = deque(maxlen=_MOST_AHEAD)
        self._recent: List[View] = []  # a click names a frame that is a moment old

    def ahead(self, image: Image) -> View:
        """For a frame whose turn is yet to come."""
        view = self._new(image)
        with self._lock:
            self._ahead.append(view)
        return view

    def of(self, image: Image) -> View:
        with self._lock:
            view = next((each for each in (*self._recent, *self._ahead) if each.image is image), None)
            if view is not None and view in self._recent:
                self._recent.remove(view)
                self._recent.append(view)
                return view
            if view is not None:
                self._ahead.remove(view)
        # A frame from outside the video's order, such as a clicked one, must not push out the present one.
        least = 2 if view is None else 1
        view = view or self._new(image)
        with self._lock:
            self._recent = [*self._recent, view][-min(max(_RECENT_BYTES // image.nbytes, least), _MOST_RECENT) :]
        return view
