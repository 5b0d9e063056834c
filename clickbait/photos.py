"""From an image file's bytes to pixels. The size is read from the header, so a huge one takes no memory."""

import io
import warnings
from typing import Optional

import cv2
import numpy as np
import PIL.Image

from clickbait.errors import ClickbaitError
from clickbait.frames import Image

MAX_PHOTO_PIXELS = 120_000_000

_FORMATS = ["JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM"]
_HEIF_BOX = b"ftyp"

# A bad file gets one message, ours. Pillow also warns from 89 megapixels, which is within our limit.
warnings.filterwarnings("ignore", module=r"PIL\.")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def decode_photo(data: bytes, name: object, limit_pixels: int = MAX_PHOTO_PIXELS) -> Image:
    """Upright by its orientation tag, and 8-bit BGR whatever it was stored as. `name` is for messages."""
    try:
        image = (_decode_heif if data[4:8] == _HEIF_BOX else _decode_common)(data, name, limit_pixels)
    except PIL.Image.DecompressionBombError as error:
        raise ClickbaitError(f"{name} is over the limit of {limit_pixels // 10**6} megapixels") from error
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError, cv2.error):
        image = None
    if image is None:
        raise ClickbaitError(f"{name} is truncated, damaged or not an image")
    return image


def check_size(name: object, width: int, height: int, limit_pixels: int) -> None:
    if width * height > limit_pixels:
        raise ClickbaitError(f"{name} is {width}x{height}, over the limit of {limit_pixels // 10**6} megapixels")


def _decode_common(data: bytes, name: object, limit_pixels: int) -> Optional[Image]:
    header = PIL.Image.open(io.BytesIO(data), formats=_FORMATS)
    check_size(name, *header.size, limit_pixels)
    header.verify()  # a PNG's checksums, about which libpng would print
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def _decode_heif(data: bytes, name: object, limit_pixels: int) -> Image:
    import pillow_heif

    photo = pillow_heif.open_heif(io.BytesIO(data))
    check_size(name, photo.size[0], photo.size[1], limit_pixels)
    return cv2.cvtColor(np.asarray(photo.to_pillow().convert("RGB")), cv2.COLOR_RGB2BGR)
