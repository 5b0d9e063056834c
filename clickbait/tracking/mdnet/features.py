"""The two ways to take a box's features: a pass over its own crop, or RoIAlign on a map shared by all boxes."""

from abc import ABC, abstractmethod
from typing import Iterable, Tuple

import cv2
import numpy as np
import torch
from torch.nn import functional

from clickbait.frames import Image
from clickbait.tracking.mdnet.roi_align import POINTS, roi_align
from clickbait.tracking.mdnet.samplers import whole
from clickbait.tracking.mdnet.trunks import Trunk
from clickbait.tracking.mdnet.variants import CROP_PX

CELLS = 9  # features are a 3x3 grid

_CROP_CONTEXT = 1 + 2 * 16 / CROP_PX
_ROI_CONTEXT = 0.92
_UNPADDED_ROI_CONTEXT = 1.2
_MAP_STEP_PX = 16  # few distinct sizes, because each new one makes the convolutions compile again
_GREY = (128, 128, 128)


class View(ABC):
    """One frame, ready to give the features of any box whose centre is in `bounds`."""

    bounds: np.ndarray
    _batch: int  # boxes at a time, sized to stay in a CPU's cache

    def __init__(self, trunk: Trunk) -> None:
        self._trunk = trunk

    def features(self, boxes: np.ndarray) -> torch.Tensor:
        """(boxes, 9, channels)."""
        batch = self._batch * (8 if self._trunk.mean.is_cuda else 1)
        parts = [
            torch.cat([_three_by_three(grid) for grid in self._grids(boxes[start : start + batch])], dim=2)
            for start in range(0, len(boxes), batch)
        ]
        return torch.cat(parts) if parts else self._trunk.mean.new_zeros(0, CELLS, self._trunk.channels)

    @abstractmethod
    def _grids(self, boxes: np.ndarray) -> Iterable[torch.Tensor]:
        """A (boxes, channels, rows, columns) tensor for each of the trunk's strides."""


class Crops(View):
    _batch = 16

    def __init__(self, trunk: Trunk, image: Image, box: np.ndarray) -> None:
        super().__init__(trunk)
        self.bounds = whole(image)
        self._image, self._zoom = _shrunk(image, CROP_PX / (_CROP_CONTEXT * box[2:]))

    def _grids(self, boxes: np.ndarray) -> Iterable[torch.Tensor]:
        regions = boxes * np.tile(self._zoom, 2) * [1, 1, _CROP_CONTEXT, _CROP_CONTEXT]
        return self._trunk(np.stack([_warp(self._image, region, (CROP_PX, CROP_PX)) for region in regions]))


class SharedMap(View):
    _batch = 64

    def __init__(self, trunk: Trunk, image: Image, box: np.ndarray, reach: float, target_px: float) -> None:
        """Covers centres up to `reach` mean sides from the box's, at a scale where the box spans `target_px`."""
        super().__init__(trunk)
        side = box[2:].mean()
        # A padded trunk's cells already see well past the box. With more context it learns the ground instead.
        self._context = _UNPADDED_ROI_CONTEXT if trunk.unpadded_px else _ROI_CONTEXT
        # A thin box is not stretched all the way to a square, which would make the map enormous.
        self._zoom = target_px / np.maximum(box[2:], side / 2)
        low = np.maximum(box[:2] - reach * side, 0)
        high = np.minimum(box[:2] + reach * side, whole(image)[2:])
        self.bounds = np.concatenate([(low + high) / 2, high - low])
        size = np.ceil((high - low + self._context * box[2:]) * self._zoom / _MAP_STEP_PX) * _MAP_STEP_PX
        size = np.maximum(size, trunk.unpadded_px + _MAP_STEP_PX)
        self._corner = self.bounds[:2] - size / self._zoom / 2
        small, shrink = _shrunk(image, self._zoom)
        region = np.concatenate([self.bounds[:2], size / self._zoom]) * np.tile(shrink, 2)
        self._maps = [maps[0].float() for maps in trunk(_warp(small, region, (int(size[0]), int(size[1])))[None])]

    def _grids(self, boxes: np.ndarray) -> Iterable[torch.Tensor]:
        unpadded_px = self._trunk.unpadded_px
        centres = (boxes[:, :2] - self._corner) * self._zoom - 0.5 - unpadded_px / 2
        sides = np.maximum(boxes[:, 2:] * self._zoom * self._context - unpadded_px, 1)
        regions = torch.from_numpy(np.hstack([centres, sides])).to(self._maps[0])
        return [roi_align(cells, regions / stride) for cells, stride in zip(self._maps, self._trunk.strides)]


def _three_by_three(grid: torch.Tensor) -> torch.Tensor:
    if grid.shape[-1] > POINTS:
        grid = functional.adaptive_avg_pool2d(grid, POINTS)
    if grid.shape[-1] > 3:
        # Max pooling, 3x3 with stride 2, from slices: torch's own is slower, as it records where each maximum was.
        grid = torch.maximum(torch.maximum(grid[:, :, :-2:2], grid[:, :, 1:-1:2]), grid[:, :, 2::2])
        grid = torch.maximum(torch.maximum(grid[..., :-2:2], grid[..., 1:-1:2]), grid[..., 2::2])
    return grid.permute(0, 2, 3, 1).flatten(1, 2).float()


def _shrunk(image: Image, zoom: np.ndarray) -> Tuple[Image, np.ndarray]:
    """Halve the image until warping it by `zoom` would skip no pixels. Also returns its scale along x and y."""
    full = whole(image)[2:]
    while (zoom * full / whole(image)[2:]).max() <= 0.5 and min(image.shape[:2]) >= 2:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return image, whole(image)[2:] / full


def _warp(image: Image, region: np.ndarray, size: Tuple[int, int]) -> Image:
    step = region[2:] / size
    x, y = region[:2] - region[2:] / 2 + step / 2 - 0.5  # OpenCV puts a pixel's centre at a whole number
    inverse = np.array([[step[0], 0, x], [0, step[1], y]])
    return cv2.warpAffine(image, inverse, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=_GREY)


class Standardiser:
    """Gives each channel zero mean and unit spread around one target, so that one learning rate suits any trunk."""

    def __init__(self, features: torch.Tensor) -> None:
        cells = features.detach().flatten(0, 1)
        self._mean = cells.mean(dim=0)
        spread = (cells - self._mean).square().mean(dim=0).sqrt()
        # A channel that is silent in the first frame must not deafen the rest when it wakes.
        self._gain = 1 / (spread + 0.25 * spread.mean() + 1e-3)

    def __call__(self, features: torch.Tensor) -> torch.Tensor:
        return (features - self._mean) * self._gain
