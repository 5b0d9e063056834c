"""Frames as the daemon holds them, and as they travel."""

import io
from dataclasses import dataclass
from typing import Tuple

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame, Image
from clickbait.protocol import FrameInfo, Picture
from clickbait.sources.base import MAX_PHOTO_PIXELS, check_size

TRAINING_QUALITY = 92


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame of this flight."""

    frame: Frame
    info: FrameInfo
    serial: int  # rises through loops of the video
    take: int  # changes when a frame does not follow from the last
    taken_s: float  # on the monotonic clock

    def picture(self, quality: int = TRAINING_QUALITY) -> Picture:
        return Picture(self.info, to_jpeg(self.frame.image, quality))


def to_jpeg(image: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def to_frame(picture: Picture) -> Frame:
    """At the source's size, whatever the JPEG's, because a tag's position is in the source's pixels."""
    info, damaged = picture.info, ClickbaitError("the stored picture of that frame is damaged")
    check_size("the tag's frame", info.width, info.height, MAX_PHOTO_PIXELS)
    try:
        # A few kilobytes can declare gigabytes, so the header is read before the pixels.
        check_size("the tag's picture", *JpegImageFile(io.BytesIO(picture.jpeg)).size, MAX_PHOTO_PIXELS)
    except (SyntaxError, OSError):
        raise damaged from None
    image = cv2.imdecode(np.frombuffer(picture.jpeg, np.uint8), cv2.IMREAD_COLOR)
    if image is None or min(info.width, info.height) < 1:
        raise damaged
    return Frame(info.frame, resized(image, (info.width, info.height)), pose=info.pose, damaged=info.damaged)


def resized(image: Image, size: Tuple[int, int]) -> Image:
    # Halving is OpenCV's one quick way to average, and from under twice the size interpolation does not alias.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)
