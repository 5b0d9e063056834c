"""Cuts squares out of a frame at a chosen size."""

import cv2
import numpy as np

from clickbait.frames import Image

_MAX_OVERSAMPLING = 4  # beyond this, more samples cost time and change nothing


def cut(image: Image, x: float, y: float, side_px: float, output_px: int) -> Image:
    """The square of `side_px` around (x, y), scaled to `output_px`. The frame's edge is repeated outwards."""
    oversampling = 1
    while oversampling < _MAX_OVERSAMPLING and side_px > 1.5 * oversampling * output_px:
        oversampling *= 2
    sampled_px = output_px * oversampling
    step = side_px / sampled_px
    inset = (step - side_px - 1) / 2  # OpenCV puts a pixel's centre at a whole number
    square = cv2.warpAffine(
        image,
        np.array([[step, 0, x + inset], [0, step, y + inset]]),
        (sampled_px, sampled_px),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return shrink(square, output_px, output_px)


def shrink(image: Image, width: int, height: int) -> Image:
    """Scale down without aliasing. Halving first is several times quicker than one area filter."""
    while image.shape[1] > 2 * width and image.shape[0] > 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))
