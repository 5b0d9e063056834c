"""A folder of images in natural order, or a single image."""

import re
from pathlib import Path
from typing import List, Optional, Union

import cv2
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame, Image
from clickbait.sources.base import MAX_PHOTO_PIXELS, Frames, Source, check_size

_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
_FRAMES_PER_S = 10.0


class ImageSource(Source):
    timed = False

    def __init__(self, path: Path) -> None:
        super().__init__(path.name or str(path))
        self.path = path
        self.files = sorted(filter(_is_image, path.iterdir()), key=_natural) if path.is_dir() else [path]
        if not self.files:
            raise ClickbaitError(f"the folder {path} holds no images ({', '.join(_SUFFIXES)})")
        self.frame_count = len(self.files)
        self.frames_per_s = _FRAMES_PER_S

    def frames(self, start: int = 0, stop: Optional[int] = None) -> Frames:
        for index, file in enumerate(self.files[start:stop], start):
            if self._closed.is_set():
                return
            yield Frame(index, read_image(file), index / _FRAMES_PER_S)


def holds_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _SUFFIXES


def read_image(path: Path) -> Image:
    """Upright by its EXIF orientation, and 8-bit BGR whatever it was stored as."""
    import PIL.Image

    # Pillow reads the size from the header alone, so a huge image is refused before it takes any memory.
    PIL.Image.MAX_IMAGE_PIXELS = None
    with path.open("rb") as file:
        try:
            check_size(path, *PIL.Image.open(file).size, MAX_PHOTO_PIXELS)
            file.seek(0)
            image = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR)
        except (OSError, ValueError, cv2.error):
            image = None
    if image is None:
        raise ClickbaitError(f"{path} is truncated, damaged or not an image")
    return image


def _is_image(path: Path) -> bool:
    # macOS leaves a hidden "._NAME.jpg" beside each file on a memory card.
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def _natural(path: Path) -> List[Union[int, str]]:
    parts = re.split(r"([0-9]+)", path.stem.lower())
    return [*(int(part) if place % 2 else part for place, part in enumerate(parts)), -1, path.name]
