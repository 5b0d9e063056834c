"""Cuts squares out of a frame at any size, without aliasing."""

from typing import Dict

import cv2
import numpy as np

from clickbait.frames import Image


class Pyramid:
    """A frame and its successive halves, each made when it is first needed."""

    def __init__(self, image: Image) -> None:
        self.height, self.width = image.shape[:2]
        self._levels: Dict[int, Image] = {0: image}

    def cut(self, x: float, y: float, side_px: float, output_px: int) -> Image:
        """The square of `side_px` around (x, y), scaled to `output_px`. The frame's edge is repeated outwards."""
        level = self._level(side_px / output_px / 1.5)
        across, down = level.shape[1] / self.width, level.shape[0] / self.height
        step_px = side_px / output_px
        inset_px = (step_px - side_px) / 2
        # OpenCV puts a pixel's centre at a whole number.
        mapping = [
            [step_px * across, 0, (x + inset_px) * across - 0.5],
            [0, step_px * down, (y + inset_px) * down - 0.5],
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(level, np.array(mapping), (output_px,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def whole(self, width: int, height: int) -> Image:
        level = self._level(min(self.width / width, self.height / height) / 2)
        return level if level.shape[:2] == (height, width) else cv2.resize(level, (width, height))

    def _level(self, least_reduction: float) -> Image:
        depth = 0
        while 2**depth < least_reduction and min(self._levels[depth].shape[:2]) > 1:
            height, width = self._levels[depth].shape[:2]
            depth += 1
            if depth not in self._levels:
                self._levels[depth] = cv2.resize(self._levels[depth - 1], (width // 2, height // 2))
        return self._levels[depth]
