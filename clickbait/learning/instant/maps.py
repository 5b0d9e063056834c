"""One image's feature maps. A cell is all of them, and the colour, read at one place."""

from functools import lru_cache
from typing import List, Sequence

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.learning.instant.crops import Pyramid

CELL_PX = 8
_COLOUR_GAIN = 1 / 16  # brings bytes to about the range of the features


class Maps:
    """The maps stay at their own strides: joining them would cost more than anything that is done with them."""

    def __init__(self, image: Image, features: Sequence[np.ndarray]) -> None:
        self.image = image
        self.height, self.width = image.shape[:2]
        colour = Pyramid(image).whole(self.width // 4, self.height // 4).astype(np.float32) * _COLOUR_GAIN
        self.layers = [*features, colour]  # each (rows, columns, channels)

    @classmethod
    def of_batch(cls, images: np.ndarray, features: Sequence[np.ndarray]) -> List["Maps"]:
        return [cls(image, [layer[index] for layer in features]) for index, image in enumerate(images)]

    def grid(self, left: float, top: float, step_px: float, columns: int, rows: int) -> np.ndarray:
        """(rows, columns, channels): the cells at the centres of a lattice that starts at (left, top)."""
        cells = []
        for layer in self.layers:
            height, width, channels = layer.shape
            down = _interpolation(top, step_px, rows, self.height, height)
            across = _interpolation(left, step_px, columns, self.width, width)
            cells.append(across @ (down @ layer.reshape(height, -1)).reshape(rows, width, channels))
        return np.concatenate(cells, axis=2)

    def cells(self) -> np.ndarray:
        return self.grid(0, 0, CELL_PX, self.width // CELL_PX, self.height // CELL_PX)

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(count, channels): the same cells as `cells()[rows, columns]`, without making the rest."""
        picked = []
        for layer in self.layers:
            height, width = layer.shape[:2]
            y = np.clip((rows + 0.5) * CELL_PX * height / self.height - 0.5, 0, height - 1)
            x = np.clip((columns + 0.5) * CELL_PX * width / self.width - 0.5, 0, width - 1)
            top, left = y.astype(int), x.astype(int)
            bottom, right = np.minimum(top + 1, height - 1), np.minimum(left + 1, width - 1)
            down, across = (y - top).astype(np.float32)[:, None], (x - left).astype(np.float32)[:, None]
            upper = layer[top, left] * (1 - across) + layer[top, right] * across
            lower = layer[bottom, left] * (1 - across) + layer[bottom, right] * across
            picked.append(upper * (1 - down) + lower * down)
        return np.hstack(picked)

    def respond(self, filters: np.ndarray) -> np.ndarray:
        """(rows, columns, count): `cells() @ filters`, each layer filtered at its own stride."""
        size = (self.width // CELL_PX, self.height // CELL_PX)
        total = np.zeros((size[1], size[0], filters.shape[1]), np.float32)
        first = 0
        for layer in self.layers:
            rows, columns, channels = layer.shape
            if columns == 2 * size[0] and channels < filters.shape[1]:
                layer, (columns, rows) = cv2.resize(layer, size), size
            response = (layer.reshape(-1, channels) @ filters[first : first + channels]).reshape(rows, columns, -1)
            total += response if (columns, rows) == size else cv2.resize(response, size).reshape(total.shape)
            first += channels
        return total


@lru_cache(maxsize=512)
def _interpolation(start_px: float, step_px: float, count: int, length_px: int, cells: int) -> np.ndarray:
    """(count, cells): linear weights along one axis."""
    places = (start_px + (np.arange(count) + 0.5) * step_px) * cells / length_px - 0.5
    distances = np.abs(np.clip(places, 0, cells - 1)[:, None] - np.arange(cells))
    return np.maximum(1 - distances, 0).astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)
