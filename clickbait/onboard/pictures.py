"""Frames as the daemon holds them, and as they travel."""

from dataclasses import dataclass
from typing import Tuple

import cv2

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame, Image
from clickbait.photos import MAX_PHOTO_PIXELS, check_size, decode_photo
from clickbait.protocol import FrameInfo, Picture

TRAINING_QUALITY = 92
SHOWN_QUALITY = 85  # still good enough to learn from, in two thirds of the bytes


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
    info, name = picture.info, "the stored picture of that frame"
    check_size(name, info.width, info.height, MAX_PHOTO_PIXELS)
    if min(info.width, info.height) < 1:
        raise ClickbaitError(f"{name} has no size")
    image = decode_photo(picture.jpeg, name)
    return Frame(info.frame, resized(image, (info.width, info.height)), pose=info.pose, damaged=info.damaged)


def resized(image: Image, size: Tuple[int, int]) -> Image:
    # Halving is OpenCV's one quick way to average, and from under twice the size interpolation does not alias.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)
