"""The small pictures that the operator is asked about."""

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.records import Box

CROP_PX = 128
CROP_CONTEXT = 3.0  # a crop's side, in sizes of the thing in its middle


def crop_around(image: Image, box: Box) -> Image:
    side_px = max(2, round(CROP_CONTEXT * box.size_px))
    stride = max(1, side_px // (2 * CROP_PX))  # so that a large thing costs no more than a small one
    left, top = round(box.x - side_px / 2), round(box.y - side_px / 2)
    rows, columns = (
        np.arange(start, start + side_px, stride).clip(0, length - 1) for start, length in zip((top, left), image.shape)
    )
    patch = image.take(rows, axis=0).take(columns, axis=1)
    return cv2.resize(patch, (CROP_PX, CROP_PX), interpolation=cv2.INTER_LINEAR)


def to_jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
