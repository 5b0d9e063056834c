"""A picture from a camera or a file, with what is known about it."""

from dataclasses import dataclass
from typing import Optional

import numpy as np

from clickbait.records import Pose

Image = np.ndarray  # (height, width, 3) uint8, BGR, upright; shared, so never modified in place


@dataclass(frozen=True, eq=False)
class Frame:
    index: int  # in the source, from 0, skipped frames included
    image: Image
    time_s: float = 0.0  # since the source's first frame
    captured_at: Optional[float] = None  # Unix seconds, where the source knows it
    pose: Optional[Pose] = None
    damaged: bool = False  # packets were lost, so it may be searched but not learned from

    @property
    def width(self) -> int:
        return self.image.shape[1]

    @property
    def height(self) -> int:
        return self.image.shape[0]
