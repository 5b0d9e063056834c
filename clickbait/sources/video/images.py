"""A folder of images in natural order, or a single image."""

import re
from pathlib import Path
from typing import List, Optional, Union

from clickbait.errors import ClickbaitError
from clickbait.files import read_bytes
from clickbait.frames import Frame, Image
from clickbait.photos import decode_photo
from clickbait.sources.base import Frames, Source

MAX_PHOTO_MB = 1000

_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".heic", ".heif", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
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
    return decode_photo(read_bytes(path, MAX_PHOTO_MB), path)


def _is_image(path: Path) -> bool:
    # macOS leaves a hidden "._NAME.jpg" beside each file on a memory card.
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and path.is_file()


def _natural(path: Path) -> List[Union[int, str]]:
    parts = re.split(r"([0-9]+)", path.stem.lower())
    return [*(int(part) if place % 2 else part for place, part in enumerate(parts)), -1, path.name]
