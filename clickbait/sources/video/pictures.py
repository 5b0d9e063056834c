"""From a decoder's frames to upright BGR images."""

import gc
from fractions import Fraction
from typing import Any, Optional, Tuple

import av
import av.filter
import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.sources.base import MAX_VIDEO_PIXELS

DECODER_OPTIONS = {"max_pixels": str(MAX_VIDEO_PIXELS)}

_FILTERS = (
    # The scaler heeds each frame's matrix and range, but refuses some cameras' other colour tags.
    ("setparams", "color_primaries=unknown:color_trc=unknown"),
    ("scale", "flags=bilinear:threads=1"),  # waking more threads costs more than the conversion
    ("format", "bgr24"),
    ("buffersink", None),
)
_MAX_ASPECT = 4
_WORTH_COLLECTING_BYTES = 100 * 2**20


class Converter:
    """Kept for a whole stream. A filter graph reuses its buffers, and fresh memory costs more than filling it."""

    def __init__(self) -> None:
        self._transposes = False
        self._flips: Tuple[int, ...] = ()
        self._graph: Any = None
        self._layout: object = None
        self._made_bytes = 0

    def __call__(self, picture: av.VideoFrame) -> Image:
        layout = picture.width, picture.height, picture.format.name
        if layout != self._layout:
            self.close()
            self._layout, self._graph = layout, _graph_for(picture)
            self._transposes, self._flips = _orientation(picture)
        self._graph.push(picture)
        image = self._graph.pull().to_ndarray()
        self._made_bytes += image.nbytes
        if self._transposes:
            image = cv2.transpose(image)
        if self._flips:
            image = cv2.flip(image, self._flips[0] if len(self._flips) == 1 else -1)
        return np.ascontiguousarray(image)

    def upright_aspect(self, stored: Optional[Fraction]) -> float:
        """A pixel's width over its height, after any quarter turn."""
        aspect = float(stored) if stored and 1 / _MAX_ASPECT <= stored <= _MAX_ASPECT else 1.0
        return 1 / aspect if self._transposes else aspect

    def close(self) -> None:
        self._layout = self._graph = None
        if self._made_bytes > _WORTH_COLLECTING_BYTES:
            gc.collect()  # PyAV's graph refers to itself, so its buffers would linger
        self._made_bytes = 0


def _graph_for(picture: av.VideoFrame) -> Any:
    graph = av.filter.Graph()
    last = graph.add_buffer(width=picture.width, height=picture.height, format=picture.format, time_base=Fraction(1))
    for name, options in _FILTERS:
        following = graph.add(name, options)
        last.link_to(following)
        last = following
    graph.configure()
    return graph


def _orientation(picture: av.VideoFrame) -> Tuple[bool, Tuple[int, ...]]:
    """Whether to transpose, and the axes to flip afterwards. The display matrix takes x, y to ax + cy, bx + dy."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, ()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposes = abs(b) > abs(a)
    signs = (b, c) if transposes else (d, a)
    return transposes, tuple(axis for axis, sign in enumerate(signs) if sign < 0)
