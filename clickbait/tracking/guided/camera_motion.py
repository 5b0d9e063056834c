"""How far the whole picture moved between two frames, and whether it is still the same scene."""

from typing import NamedTuple, Optional

import cv2
import numpy as np

from clickbait.frames import Image

_THUMBNAIL = (128, 72)
_LEAST_CONFIDENCE = 0.2
_CUT_CONFIDENCE, _CUT_SHARED_COLOURS = 0.5, 0.7  # running video shares 0.85 or more of its colours


class Motion(NamedTuple):
    shift_px: np.ndarray  # right and down; zero where the picture gives no clear answer
    cut: bool  # another scene: edited footage, a change of camera, or a gap in the stream


class _Thumbnail(NamedTuple):
    tapered: np.ndarray
    colours: np.ndarray


class CameraMotion:
    def __init__(self) -> None:
        self._taper = cv2.createHanningWindow(_THUMBNAIL, cv2.CV_32F)
        self._previous: Optional[_Thumbnail] = None

    def since_last(self, image: Image) -> Motion:
        previous, self._previous = self._previous, self._thumbnail(image)
        if previous is None:
            return Motion(np.zeros(2), cut=False)
        shift, confidence = cv2.phaseCorrelate(previous.tapered, self._previous.tapered)
        shift_px = np.array(shift) * image.shape[1::-1] / _THUMBNAIL if confidence > _LEAST_CONFIDENCE else np.zeros(2)
        cut = (
            not confidence > _CUT_CONFIDENCE and _shared(previous.colours, self._previous.colours) < _CUT_SHARED_COLOURS
        )
        return Motion(shift_px, cut)

    def _thumbnail(self, image: Image) -> _Thumbnail:
        doubled = cv2.resize(image, (2 * _THUMBNAIL[0], 2 * _THUMBNAIL[1]))
        grey = cv2.resize(cv2.cvtColor(doubled, cv2.COLOR_BGR2GRAY), _THUMBNAIL).astype(np.float32)
        return _Thumbnail((grey - grey.mean()) * self._taper, doubled[::4, ::4])


def _shared(*pictures: Image) -> float:
    """The overlap of their colour histograms, from 0 to 1."""
    one, other = (cv2.calcHist([each], [0, 1, 2], None, [8] * 3, [0, 256] * 3) for each in pictures)
    return float(np.minimum(one, other).sum() / one.sum())
