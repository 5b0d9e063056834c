"""The station's little image work. It blocks, so callers run it in a thread."""

import io
import warnings
from collections.abc import Sequence

from PIL import Image, ImageOps

from clickbait.errors import ClickbaitError
from clickbait.records import Box
from groundstation import limits
from groundstation.errors import TooLargeError

_PHOTO_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")
_QUALITY = 90
_CROP_BOXES = 3  # a contact's picture is this many boxes across
_SMALLEST_CROP_PX = 96
# What Pillow raises for bytes that are not a whole picture.
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)

# `_open` holds a lower limit of its own.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def upright_photo(data: bytes) -> tuple[bytes, int, int]:
    """A JPEG of the photo as a viewer shows it, without its metadata, and its width and height."""
    import pillow_heif  # slow to import

    pillow_heif.register_heif_opener(thumbnails=False)
    Image.init()
    try:
        photo = _open(data, [name for name in _PHOTO_FORMATS if name in Image.OPEN])
        if photo.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
            photo = photo.convert("I").point(lambda value: value / 256).convert("L")
        elif photo.has_transparency_data:
            photo = photo.convert("RGBA")
            photo = photo.convert("RGBa")  # which scaling would otherwise do on a further copy
        elif photo.mode in ("P", "1"):  # these scale without smoothing
            photo = photo.convert("RGB")
        photo.thumbnail((limits.PHOTO_SIDE_PX, limits.PHOTO_SIDE_PX))
        photo = ImageOps.exif_transpose(photo)
        if photo.mode == "RGBa":
            photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
        return fitted(_jpeg(photo)), photo.width, photo.height
    except _UNREADABLE as error:
        raise ClickbaitError(
            "the photo is damaged, or is not a JPEG, HEIC, PNG, WebP, AVIF, TIFF or BMP file"
        ) from error


def sharpness(jpeg: bytes) -> tuple[int, int]:
    """Of two copies of a frame, the greater is the better."""
    try:
        return _open(jpeg).width, len(jpeg)
    except (*_UNREADABLE, ClickbaitError):
        return 0, len(jpeg)


def fitted(jpeg: bytes) -> bytes:
    """Small enough to store. Only a frame far beyond 4K is changed."""
    while len(jpeg) > limits.PICTURE_BYTES:
        jpeg = shrunk(jpeg, max(1, sharpness(jpeg)[0] * 3 // 4))
    return jpeg


def shrunk(jpeg: bytes, width_px: int) -> bytes:
    try:
        picture = _open(jpeg)
        picture.thumbnail((width_px, picture.height))
        return _jpeg(picture)
    except _UNREADABLE as error:
        raise ClickbaitError("the aircraft's picture is not a JPEG") from error


def around(jpeg: bytes, frame_width: int, box: Box, size_px: int) -> bytes:
    """A square that shows the box and its surroundings, moved to lie inside the frame."""
    try:
        picture = _open(jpeg)
        scale = picture.width / frame_width
        side = min(max(_CROP_BOXES * max(box.w, box.h), _SMALLEST_CROP_PX) * scale, *picture.size)
        left = min(max(box.x * scale - side / 2, 0), picture.width - side)
        top = min(max(box.y * scale - side / 2, 0), picture.height - side)
        return _jpeg(picture.resize((size_px, size_px), box=(left, top, left + side, top + side)))
    except _UNREADABLE as error:
        raise ClickbaitError("the aircraft's picture is not a JPEG") from error


def _open(data: bytes, formats: Sequence[str] = ("JPEG",)) -> Image.Image:
    """Only the header is read, so a picture that would fill the memory is refused before it is decoded."""
    too_large = TooLargeError(f"the picture has more than {limits.PHOTO_PIXELS // 10**6} megapixels")
    try:
        picture = Image.open(io.BytesIO(data), formats=list(formats))
    except Image.DecompressionBombError as error:
        raise too_large from error
    if picture.width * picture.height > limits.PHOTO_PIXELS:
        raise too_large
    return picture


def _jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.convert("RGB").save(buffer, "JPEG", quality=_QUALITY, comment=b"")
    return buffer.getvalue()
