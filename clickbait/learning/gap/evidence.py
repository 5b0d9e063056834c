"""From a class activation map to a score, a heat map and a detection."""

import math

import cv2
import numpy as np

from clickbait.learning.base import Evidence
from clickbait.records import Box, Point

_SENSITIVITY_SPAN_LOGITS = 8.0
_UPSAMPLING = 8


def evidence_from(log_odds: np.ndarray, width: int, height: int, sensitivity: float) -> Evidence:
    """`log_odds` (rows, columns) is the map for present less the map for absent; its mean is the classifier's word."""
    logit = float(log_odds.mean()) + _SENSITIVITY_SPAN_LOGITS * (sensitivity - 0.5)
    score = 0.5 + 0.5 * math.tanh(logit / 2)
    # The hottest cell shows the score, so a frame that is called absent never looks hot.
    heat = cv2.normalize(log_odds, np.empty_like(log_odds), 0, score, cv2.NORM_MINMAX).clip(0, 1)

    # Blurring places the peak between cells. Cubic interpolation would overshoot, and put it on a plateau's rim.
    fine = cv2.GaussianBlur(cv2.resize(log_odds, None, fx=_UPSAMPLING, fy=_UPSAMPLING), (0, 0), _UPSAMPLING / 3)
    _, top_value, _, (column, row) = cv2.minMaxLoc(fine)
    across, down = width / fine.shape[1], height / fine.shape[0]
    peak = Point((column + 0.5) * across, (row + 0.5) * down)
    if score <= 0.5:
        return Evidence(heat, score, peak, [])
    above_half_height = (fine >= min(top_value, (top_value + fine.mean()) / 2)).astype(np.uint8)
    left, top, w, h = cv2.floodFill(above_half_height, np.zeros(np.add(fine.shape, 2), np.uint8), (column, row), (2,))[
        3
    ]
    return Evidence(heat, score, peak, [(Box.from_corner(left * across, top * down, w * across, h * down), score)])
