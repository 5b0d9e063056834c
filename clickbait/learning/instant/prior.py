"""What a trunk's features look like in general, measured once on drawn clutter and cached.

Whitening by one flight's background alone makes everything unfamiliar look like the target.
"""

import contextlib
import zipfile
from typing import Dict

import numpy as np

from clickbait.files import replacing
from clickbait.learning.instant.closeups import CLOSE_UP_PX, COLOUR_BINS, describe
from clickbait.learning.instant.clutter import draw_clutter
from clickbait.learning.instant.maps import Maps, unit
from clickbait.networks.runtime import Trunk

_FILE = "prior-v2.npz"
_CLOSE_UPS, _SCENES, _SCENE_PX = 1500, 200, 96
_STRANGERS = 64
_RIDGE = 0.1
_COLOUR_SHARE = 0.27  # of a likeness


class Prior:
    def __init__(self, trunk: Trunk) -> None:
        arrays = _load(trunk)
        self.cell_mean: np.ndarray = arrays["cell_mean"]
        self.cell_spread: np.ndarray = arrays["cell_spread"]
        self.cell_correlation: np.ndarray = arrays["cell_correlation"]
        self._feature_mean, self._whitening = arrays["feature_mean"], arrays["whitening"]
        self.strangers = self.embed(arrays["strangers"])  # standing negatives for every target

    def embed(self, descriptors: np.ndarray) -> np.ndarray:
        """Unit vectors, whose dot product is the likeness of two close-ups."""
        features = unit((descriptors[:, :-COLOUR_BINS] - self._feature_mean) @ self._whitening)
        return np.hstack([features * (1 - _COLOUR_SHARE) ** 0.5, descriptors[:, -COLOUR_BINS:] * _COLOUR_SHARE**0.5])

    def standardise(self, cells: np.ndarray) -> np.ndarray:
        return (cells - self.cell_mean) / self.cell_spread


def _load(trunk: Trunk) -> Dict[str, np.ndarray]:
    path = trunk.folder / _FILE
    with contextlib.suppress(FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile), np.load(path) as stored:
        return dict(stored)
    arrays = {name: array.astype(np.float32) for name, array in _measure(trunk).items()}
    # A read-only cache only costs a second at each start.
    with contextlib.suppress(OSError), replacing(path) as draft:
        np.savez(draft, **arrays)  # type: ignore[arg-type]
    return arrays


def _measure(trunk: Trunk) -> Dict[str, np.ndarray]:
    random = np.random.RandomState(0)  # the same pictures under every NumPy
    descriptors = describe(trunk, np.stack([draw_clutter(random, CLOSE_UP_PX) for _ in range(_CLOSE_UPS)]))
    features = descriptors[:, :-COLOUR_BINS]
    spread = features.std(axis=0) + 1e-3
    root = np.linalg.cholesky(np.cov((features / spread).T) + _RIDGE * np.eye(len(spread)))

    scenes = (draw_clutter(random, _SCENE_PX)[None] for _ in range(_SCENES))
    inner = np.stack([Maps.of_batch(scene, trunk.crops(scene))[0].cells()[2:-2, 2:-2] for scene in scenes])
    cells = inner.reshape(-1, inner.shape[-1])
    cell_spread = cells.std(axis=0) + 1e-3
    return {
        "feature_mean": features.mean(axis=0),
        "whitening": np.linalg.inv(root).T / spread[:, None],
        "strangers": descriptors[:_STRANGERS],
        "cell_mean": cells.mean(axis=0),
        "cell_spread": cell_spread,
        "cell_correlation": np.cov((cells / cell_spread).T),
    }
