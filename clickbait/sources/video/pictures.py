"""From a decoder's frames to upright BGR images."""

from typing import Any, Dict

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from clickbait.frames import Image
from clickbait.sources.base import MAX_VIDEO_PIXELS

BT709 = 1  # the colour matrix of HD video
DECODER_OPTIONS = {"max_pixels": str(MAX_VIDEO_PIXELS)}

_COUNTERCLOCKWISE = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_NEW_SCALER = "threads" in (VideoReformatter.reformat.__doc__ or "")


class Converter:
    """Kept for a whole stream, because setting up a conversion is slower than running it."""

    def __init__(self, stream: object = None) -> None:
        self._reformatter = VideoReformatter()
        # PyAV 12 has the rotation on the stream, later versions on each frame.
        self._rotation_deg = getattr(stream, "side_data", {}).get("DISPLAYMATRIX", 0)

    def __call__(self, picture: av.VideoFrame) -> Image:
        image = self._reformatter.reformat(picture, format="bgr24", **_options(picture)).to_ndarray()
        quarter_turns = round(getattr(picture, "rotation", self._rotation_deg) / 90) % 4
        return cv2.rotate(image, _COUNTERCLOCKWISE[quarter_turns]) if quarter_turns else np.ascontiguousarray(image)


def _options(picture: av.VideoFrame) -> Dict[str, Any]:
    if _NEW_SCALER:
        return {"threads": 1}  # waking more costs several times the conversion itself
    if picture.colorspace != BT709:
        return {}
    # Older PyAV heeds the matrix only when asked to change it.
    return {"src_colorspace": "ITU709", "dst_colorspace": "ITU601", "src_color_range": picture.color_range}
