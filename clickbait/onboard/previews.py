"""Turns a searched frame into a preview that fits the link."""

import math
from dataclasses import dataclass
from typing import Dict, List, Optional, Tuple

import cv2
import numpy as np

from clickbait.geo import footprint, locate
from clickbait.onboard.pictures import SHOWN_QUALITY, Shot, resized, to_jpeg
from clickbait.protocol import Picture, Preview
from clickbait.records import TargetStatus
from clickbait.session import Outcome
from clickbait.settings.camera import CameraSettings

# The longer side and the JPEG quality. Each rung needs about two thirds of the bytes of the one before.
_RUNGS = [
    (3840, SHOWN_QUALITY),
    (1280, 70),
    (960, 65),
    (800, 55),
    (640, 50),
    (512, 45),
    (400, 40),
    (320, 35),
    (200, 30),
]
_PREVIEW_PX_PER_HEAT_CELL = 6


@dataclass(frozen=True, eq=False)
class Searched:
    shot: Shot
    outcome: Outcome
    targets: List[TargetStatus]


class PreviewMaker:
    def __init__(self, width_px: int, camera: CameraSettings) -> None:
        self._width_px = width_px
        self._camera = camera
        self._rung = 0
        self._encoded: Dict[Tuple[int, int], bytes] = {}  # the last, by serial and rung: a click shows a frame twice

    def make(self, searched: Searched, budget_bytes: int) -> Tuple[Preview, Optional[Picture]]:
        """Also returns the frame's picture, when the preview is sharp enough to serve as that."""
        info, image = searched.shot.info, searched.shot.frame.image
        while True:
            side_px, quality = _RUNGS[self._rung]
            scale = min(1.0, min(side_px, self._width_px) / max(info.width, info.height))
            size = max(1, round(info.width * scale)), max(1, round(info.height * scale))
            key = searched.shot.serial, self._rung
            jpeg = self._encoded.get(key) or to_jpeg(resized(image, size), quality)
            self._encoded = {key: jpeg}
            heat_png = _heat_png(searched.outcome.heat, max(size) // _PREVIEW_PX_PER_HEAT_CELL)
            share = (len(jpeg) + len(heat_png or b"")) / budget_bytes
            if share <= 1.25 or self._rung == len(_RUNGS) - 1:
                break
            self._rung = min(len(_RUNGS) - 1, self._rung + max(1, int(math.log(share, 1.6))))
        self._rung = max(0, self._rung - max(0, int(-math.log(share, 1.6))))
        result, view = searched.outcome.result, (info.pose, info.width, info.height, self._camera)
        locations = [locate(each, *view) for each in result.detections]
        preview = Preview(info, jpeg, heat_png, result, searched.targets, locations, footprint(*view), 0.0)
        return preview, Picture(info, jpeg) if scale == 1 and quality >= SHOWN_QUALITY else None


def _heat_png(heat: Optional[np.ndarray], most_cells: int) -> Optional[bytes]:
    if heat is None:
        return None
    # Truncating, not rounding, puts 0.5 and nothing below it at 128.
    grey = np.clip(heat * 256, 0, 255).astype(np.uint8)
    step = math.ceil(max(grey.shape) / max(most_cells, 1))
    if step > 1:
        # Averaging would dim a small target below the threshold.
        peaks = cv2.dilate(grey, np.ones((step + 1, step + 1), np.uint8))
        size = math.ceil(grey.shape[1] / step), math.ceil(grey.shape[0] / step)
        grey = cv2.resize(peaks, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.imencode(".png", grey)[1].tobytes()
