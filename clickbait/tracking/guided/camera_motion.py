"""How far the whole picture moved between two frames."""

from typing import Optional

import cv2
import numpy as np

from clickbait.frames import Image

_THUMBNAIL = (128, 72)
_LEAST_CONFIDENCE = 0.2


class CameraMotion:
    def __init__(self) -> None:
        self._taper = cv2.createHanningWindow(_THUMBNAIL, cv2.CV_32F)
        self._previous: Optional[np.ndarray] = None

    def shift_px(self, image: Image) -> np.ndarray:
        """Right and down since the last frame; zero where the picture gives no clear answer."""
        previous, self._previous = self._previous, self._thumbnail(image)
        if previous is None:
            return np.zeros(2)
        shift, confidence = cv2.phaseCorrelate(previous, self._previous)
        if not confidence > _LEAST_CONFIDENCE:
            return np.zeros(2)
        return np.array(shift) * image.shape[1::-1] / _THUMBNAIL

    def _thumbnail(self, image: Image) -> np.ndarray:
        doubled = cv2.resize(image, (2 * _THUMBNAIL[0], 2 * _THUMBNAIL[1]))
        grey = cv2.resize(cv2.cvtColor(doubled, cv2.COLOR_BGR2GRAY), _THUMBNAIL).astype(np.float32)
        return (grey - grey.mean()) * self._taper
