"""Describes a thing from a close-up at the frame's full resolution, so its size in the frame stops mattering."""

from functools import lru_cache, partial
from typing import Callable, List

import cv2
import numpy as np

from clickbait.learning.instant.maps import unit
from clickbait.networks.runtime import Trunk

CLOSE_UP_PX = 64
CONTEXT = 1.7  # a close-up's side, in target sizes
COLOUR_BINS = 100

_BATCH = 8  # larger batches fall out of the processor's cache
_CENTRE_SIGMA = 0.18 / CONTEXT  # of the side
_SURROUND_SHARE = 0.6


def _soft_bins(centres: List[int]) -> np.ndarray:
    """(256, bins): each byte shared between the two nearest bins, so that noise moves a histogram only a little."""
    return np.stack([np.interp(np.arange(256), centres, one) for one in np.eye(len(centres))], axis=1).astype(
        np.float32
    )


_LIGHTNESS_BINS, _CHROMA_BINS = _soft_bins([25, 80, 145, 215]), _soft_bins([98, 116, 128, 140, 158])


def describe(trunk: Trunk, close_ups: np.ndarray) -> np.ndarray:
    """(count, features + COLOUR_BINS): what is in the middle of each close-up, less what surrounds it."""
    return np.hstack([features(trunk, close_ups), colours(close_ups)])


def features(trunk: Trunk, close_ups: np.ndarray) -> np.ndarray:
    return _in_batches(partial(_features, trunk), close_ups)


def colours(close_ups: np.ndarray) -> np.ndarray:
    return _in_batches(_colours, close_ups)


def _in_batches(function: Callable[[np.ndarray], np.ndarray], close_ups: np.ndarray) -> np.ndarray:
    return np.vstack([function(close_ups[i : i + _BATCH]) for i in range(0, len(close_ups), _BATCH)])


def _features(trunk: Trunk, close_ups: np.ndarray) -> np.ndarray:
    pooled = []
    for layer in trunk.close_ups(close_ups):
        count, side, _, channels = layer.shape
        pooled.append((_centre(side) - np.float32(_SURROUND_SHARE / side**2)) @ layer.reshape(count, -1, channels))
    return np.hstack(pooled)


def _colours(close_ups: np.ndarray) -> np.ndarray:
    """Lab histograms. ImageNet features care little for colour, and a jacket is little else."""
    count, side = len(close_ups), CLOSE_UP_PX * 3 // 8
    small = cv2.resize(close_ups.reshape(-1, CLOSE_UP_PX, 3), (side, count * side))
    lab: np.ndarray = cv2.cvtColor(small, cv2.COLOR_BGR2Lab)
    lightness, green_red, blue_yellow = lab.reshape(count, -1, 3).transpose(2, 0, 1)
    weighted = _LIGHTNESS_BINS.take(lightness, axis=0) * _centre_less_rim(side)[:, None]
    pairs = np.einsum("npl,npa->nlap", weighted, _CHROMA_BINS.take(green_red, axis=0)).reshape(count, -1, side**2)
    excess = pairs @ _CHROMA_BINS.take(blue_yellow, axis=0)
    return unit(np.sqrt(np.maximum(excess, 0).reshape(count, -1)))


@lru_cache(maxsize=None)
def _centre(side: int, sigma: float = _CENTRE_SIGMA) -> np.ndarray:
    along = np.exp(-0.5 * (((np.arange(side) + 0.5) / side - 0.5) / sigma) ** 2)
    return (np.outer(along, along).ravel() / along.sum() ** 2).astype(np.float32)


@lru_cache(maxsize=None)
def _centre_less_rim(side: int) -> np.ndarray:
    outer = np.abs((np.arange(side) + 0.5) / side - 0.5) > 0.35
    rim = np.logical_or.outer(outer, outer).ravel()
    return (_centre(side, 0.22 / CONTEXT) - rim / rim.sum()).astype(np.float32)
