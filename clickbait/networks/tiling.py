"""Runs a large image as overlapping tiles, so that the network's memory does not grow with the image."""

from itertools import product
from typing import Callable, List, Tuple

import numpy as np

WHOLE_PX = 672  # the longest side that needs no tiles
_TILE_PX = 512
_MARGIN_PX = 32  # what a cell at a seam still sees beyond it
_STRIDE_PX = 16


def in_tiles(network: Callable[[np.ndarray], List[np.ndarray]], images: np.ndarray) -> List[np.ndarray]:
    """The maps of (batch, height, width, 3) images, whose sides are multiples of 16."""
    count, height, width = images.shape[:3]
    if max(height, width) <= WHOLE_PX:
        return network(images)
    whole: List[np.ndarray] = []
    for (rows, kept_rows), (columns, kept_columns) in product(_spans(height), _spans(width)):
        for index, tile in enumerate(network(np.ascontiguousarray(images[:, rows, columns]))):
            stride = (rows.stop - rows.start) // tile.shape[1]
            if index == len(whole):
                whole.append(np.empty((count, height // stride, width // stride, tile.shape[3]), tile.dtype))
            kept = tile[:, _cells(kept_rows, rows.start, stride), _cells(kept_columns, columns.start, stride)]
            whole[index][:, _cells(kept_rows, 0, stride), _cells(kept_columns, 0, stride)] = kept
    return whole


def _spans(length_px: int) -> List[Tuple[slice, slice]]:
    """Along one side: each tile, and the part of it that is kept. One size for all spares a GPU its set-up."""
    length, overlap = length_px // _STRIDE_PX, 2 * _MARGIN_PX // _STRIDE_PX
    count = max(1, -(-(length - overlap) // (_TILE_PX // _STRIDE_PX - overlap)))
    side = -(-(length - overlap) // count) + overlap
    starts = np.linspace(0, length - side, count).round().astype(int)
    seams = [0, *(starts[:-1] + side + starts[1:]) // 2, length]
    return [
        (slice(start * _STRIDE_PX, (start + side) * _STRIDE_PX), slice(first * _STRIDE_PX, last * _STRIDE_PX))
        for start, first, last in zip(starts, seams, seams[1:])
    ]


def _cells(span_px: slice, origin_px: int, stride: int) -> slice:
    return slice((span_px.start - origin_px) // stride, (span_px.stop - origin_px) // stride)
