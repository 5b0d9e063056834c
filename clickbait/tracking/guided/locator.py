"""Finds the target in a window around where it should be, with a small filter that is trained as it goes."""

from functools import reduce
from typing import List, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from clickbait.learning.instant.maps import CELL_PX, Maps, unit
from clickbait.learning.instant.prior import Prior

WINDOW_PX = 144
TARGET_PX = 32  # the window is scaled so that the target has this size

_CELLS = WINDOW_PX // CELL_PX
_TAPS = 5  # the filter's side, in cells
_CHANNELS = 48
_MEMORY = 12  # windows
_LABEL_SIGMA_PX = 0.2 * TARGET_PX
_RIDGE = 0.05
_LEARNING_RATE = 0.06
_LEAST_FIRST_WEIGHT = 0.05  # for each of the first windows, which are never forgotten
_FIRST_STEPS, _STEPS = 12, 2


class Locator:
    """Least squares against a peak on the target, over remembered windows. Offsets are from a window's centre."""

    def __init__(self, prior: Prior, windows: Sequence[Maps], offsets_px: Sequence[np.ndarray]) -> None:
        cells = windows[0].cells().reshape(_CELLS**2, -1)
        mean = cells.mean(axis=0)
        centred = (cells - mean) / prior.cell_spread
        own = centred.T @ centred / len(cells)
        variances, axes = np.linalg.eigh(0.7 * own + (0.3 * own.diagonal().mean() + 1e-4) * prior.cell_correlation)
        self._projection = axes[:, -_CHANNELS:] / variances[-_CHANNELS:] ** 0.35 / prior.cell_spread[:, None]
        self._offset = mean @ self._projection

        self._first = len(windows)
        self._windows = np.zeros((_MEMORY, _CELLS**2, _CHANNELS), np.float32)
        self._labels = np.zeros((_MEMORY, _CELLS, _CELLS), np.float32)
        self._weights = np.zeros(_MEMORY, np.float32)
        for slot, (window, offset_px) in enumerate(zip(windows, offsets_px)):
            self._store(slot, self.features(window), offset_px, 1 / len(windows))
        self._updates = 0
        self._filter = np.zeros((_TAPS**2, _CHANNELS), np.float32)
        self._train(_FIRST_STEPS)

    def features(self, window: Maps) -> np.ndarray:
        return unit(window.respond(self._projection).reshape(-1, _CHANNELS) - self._offset) / _TAPS

    def respond(self, features: np.ndarray) -> np.ndarray:
        """(cells, cells): about 1 on the target."""
        return _correlate(features[None], self._filter)[0]

    def learn(self, features: np.ndarray, offset_px: np.ndarray) -> None:
        self._weights *= 1 - _LEARNING_RATE
        self._weights[: self._first] = np.maximum(self._weights[: self._first], _LEAST_FIRST_WEIGHT)
        self._updates += 1
        # Slot k is replaced half as often as slot k - 1, so a few windows span the last second and the last minute.
        age_class = (self._updates & -self._updates).bit_length() - 1
        slot = min(self._first + age_class, _MEMORY - 1)
        self._store(slot, features, offset_px, _LEARNING_RATE + 0.5 * self._weights[slot])
        self._train(_STEPS)

    def _store(self, slot: int, features: np.ndarray, offset_px: np.ndarray, weight: float) -> None:
        centres_px = (np.arange(_CELLS) + 0.5) * CELL_PX - WINDOW_PX / 2
        across, down = np.exp(-0.5 * ((centres_px - offset_px[:, None]) / _LABEL_SIGMA_PX) ** 2)
        self._windows[slot], self._labels[slot], self._weights[slot] = features, np.outer(down, across), weight

    def _train(self, steps: int) -> None:
        """Conjugate gradients. Background that already answers below zero costs nothing."""
        used = np.count_nonzero(self._weights)
        windows, labels = self._windows[:used], self._labels[:used]
        emphasis = (self._weights[:used] / self._weights.sum())[:, None, None] * (1 + 4 * labels)
        responses = _correlate(windows, self._filter)
        past: List[np.ndarray] = []
        for _ in range(steps):
            weights = emphasis * ((labels > 0.05) | (responses > 0))
            gradient = _correlate_back(windows, weights * (responses - labels)) + _RIDGE * self._filter
            direction = gradient
            if past:
                momentum = np.vdot(gradient - past[0], gradient) / (np.vdot(past[0], past[0]) + 1e-12)
                direction = gradient + max(0.0, float(momentum)) * past[1]
            past = [gradient, direction]
            change = _correlate(windows, direction)
            curvature = np.vdot(weights * change, change) + _RIDGE * np.vdot(direction, direction)
            step = float(np.vdot(gradient, direction) / (curvature + 1e-12))
            self._filter -= step * direction
            responses -= step * change


def _correlate(windows: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """(count, cells, cells) from (count, cells², channels): one product for all taps, then shifted sums."""
    margin = _TAPS // 2
    products = np.zeros((_TAPS, _TAPS, len(windows), _CELLS + 2 * margin, _CELLS + 2 * margin), np.float32)
    products[..., margin:-margin, margin:-margin] = (taps @ windows.reshape(-1, _CHANNELS).T).reshape(
        _TAPS, _TAPS, -1, _CELLS, _CELLS
    )
    rows = reduce(np.add, (products[tap, :, :, tap : tap + _CELLS] for tap in range(_TAPS)))
    return reduce(np.add, (rows[tap, :, :, tap : tap + _CELLS] for tap in range(_TAPS)))


def _correlate_back(windows: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The transpose of `_correlate`: (taps², channels)."""
    margin = _TAPS // 2
    padded = np.zeros((len(errors), _CELLS + 2 * margin, _CELLS + 2 * margin), np.float32)
    padded[:, margin:-margin, margin:-margin] = errors
    shifted = sliding_window_view(padded, (_CELLS, _CELLS), (1, 2))[:, ::-1, ::-1]
    return shifted.transpose(1, 2, 0, 3, 4).reshape(_TAPS**2, -1) @ windows.reshape(-1, _CHANNELS)
