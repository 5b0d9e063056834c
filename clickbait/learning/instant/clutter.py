"""Random pictures of nothing in particular: overlapping shapes with the size statistics of natural images.

They stand in for all the scenery that the aircraft has not seen yet.
"""

from typing import Tuple

import cv2
import numpy as np

from clickbait.frames import Image


def draw_clutter(random: np.random.RandomState, side_px: int) -> Image:
    """A ground of shapes, most of them small, with a few stronger ones in the middle."""
    canvas_px = 2 * side_px
    tone = random.uniform(40, 210) + random.normal(0, 15, 3)
    saturation = random.uniform(5, 50)

    def colour(contrast: float) -> Tuple[float, ...]:
        tint = random.normal(0, saturation, 3) * random.uniform(0, 1.5)
        return tuple(np.clip(tone + random.normal(0, contrast) + tint, 0, 255))

    def shape(centre: np.ndarray, radius_px: float, contrast: float) -> None:
        stretch = np.exp(random.normal(0, 0.6))
        sides = (max(2, 2 * radius_px * stretch), max(2, 2 * radius_px / stretch))
        outline = (tuple(centre), sides, random.uniform(0, 180) * random.randint(2))
        if random.randint(2):
            cv2.ellipse(canvas, outline, colour(contrast), -1)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(outline).astype(np.int32), colour(contrast))

    contrast = random.uniform(15, 80)
    canvas = np.full((canvas_px, canvas_px, 3), colour(contrast), np.uint8)
    radii = random.uniform(0.015, 0.09) / np.sqrt(random.uniform(1e-3, 1, int(2 ** random.uniform(1, 6))))
    for radius in sorted(np.minimum(radii, 1), reverse=True):
        shape(random.uniform(0, canvas_px, 2), radius * canvas_px, contrast)
    contrast = random.uniform(40, 90)
    for radius in sorted(random.uniform(0.02, 0.16, random.randint(8)), reverse=True):
        shape(canvas_px * random.normal(0.5, 0.08, 2), radius * canvas_px, contrast)

    grain = cv2.resize(random.normal(0, random.uniform(0, 8), (side_px // 2,) * 2), canvas.shape[:2])
    grainy = np.clip(canvas + grain[..., None], 0, 255).astype(np.uint8)
    return cv2.resize(cv2.GaussianBlur(grainy, (0, 0), random.uniform(0.5, 2.5)), (side_px, side_px))
