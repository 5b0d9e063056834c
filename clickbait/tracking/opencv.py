"""OpenCV's trackers as they are, with no check added to what they call success."""

from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator, Optional, Tuple

import cv2
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.records import Box
from clickbait.settings import Settings
from clickbait.settings.tracking import TrackingSettings
from clickbait.tracking.base import Tracker

_MIN_SIDE_PX = 4  # CSRT fails an assertion on thinner boxes


class OpenCvTracker(Tracker):
    def __init__(self, build: Callable[[], Any], whole_pixels: bool = True) -> None:
        self._build = build
        self._whole_pixels = whole_pixels
        self._tracker: Any = None
        self._shape: Tuple[int, ...] = ()

    def start(self, image: Image, box: Box) -> None:
        # Always a new one: MedianFlow ignores a second `init` and keeps its old box.
        with _quiet():
            self._tracker, self._shape = self._build(), image.shape
        left, top, w, h = box.corner_form
        corners = (round(left), round(top), max(round(w), _MIN_SIDE_PX), max(round(h), _MIN_SIDE_PX))
        try:
            self._tracker.init(image, corners if self._whole_pixels else box.corner_form)
        except cv2.error:  # too little of the box is in the picture
            self._tracker = None

    def update(self, image: Image) -> Optional[Box]:
        if self._tracker is None or image.shape != self._shape:
            return None
        try:
            found, corners = self._tracker.update(image)
        except cv2.error:  # its search window has left the picture
            self._tracker = None
            return None
        box = Box.from_corner(*corners)
        # Boxes with no area, and boxes that have slid off the picture, come back as successes.
        return box if found and box.overlap(Box.from_corner(0, 0, image.shape[1], image.shape[0])) > 0 else None


def create(name: str, settings: Settings) -> Tracker:
    if name == "medianflow":
        return OpenCvTracker(cv2.legacy.TrackerMedianFlow.create, whole_pixels=False)
    if name in ("kcf", "csrt"):
        return OpenCvTracker(cv2.TrackerKCF.create if name == "kcf" else cv2.TrackerCSRT.create)
    build = (_nano if name == "nano" else _vit)(settings.tracking)
    _try_out(name, build)
    return OpenCvTracker(build)


def _nano(settings: TrackingSettings) -> Callable[[], Any]:
    parameters = cv2.TrackerNano.Params()
    parameters.backbone = _model_file(settings, "nano_backbone")
    parameters.neckhead = _model_file(settings, "nano_head")
    return partial(cv2.TrackerNano.create, parameters)


def _vit(settings: TrackingSettings) -> Callable[[], Any]:
    parameters = cv2.TrackerVit.Params()
    parameters.net = _model_file(settings, "vit_model")
    return partial(cv2.TrackerVit.create, parameters)


def _model_file(settings: TrackingSettings, key: str) -> str:
    named = getattr(settings, key)
    if named is None:
        option = key.replace("_", "-")
        raise ClickbaitError(f"this tracker needs an ONNX file: give --{option}, or set {key} under [tracking]")
    path = Path(named).expanduser()
    if not path.is_file():
        raise ClickbaitError(f"no model file {path}")
    return str(path)


def _try_out(name: str, build: Callable[[], Any]) -> None:
    """The wrong network loads well and fails only on a frame, where it would pass for a lost target."""
    image = np.zeros((64, 64, 3), np.uint8)
    try:
        with _quiet():
            tracker = build()
            tracker.init(image, (24, 24, 16, 16))
            tracker.update(image)
    except cv2.error as error:
        raise ClickbaitError(f"OpenCV's {name} tracker cannot use the model given: {error.err}") from error


@contextmanager
def _quiet() -> Iterator[None]:
    """OpenCV 5 prints a warning about its own engine for every network that it loads."""
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)
