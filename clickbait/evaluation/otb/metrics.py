"""OTB's success and precision, and how often a tracker is sure and wrong."""

import math
from typing import List, Optional, Sequence

import numpy as np
from msgspec import Struct

from clickbait.records import Box

OVERLAPS = np.linspace(0, 1, 21)
DISTANCES_PX = np.arange(51)
PRECISION_AT_PX = 20

# Whole-pixel boxes often fall exactly on a threshold, and rounding must not lift them over it.
_ROUNDING = 1e-12


class Scores(Struct, frozen=True):
    auc: float
    precision: float
    wrong_when_sure: float  # the share of reported boxes that do not touch the target
    success_curve: List[float]
    precision_curve: List[float]


def score(boxes: Sequence[Optional[Box]], truth: Sequence[Optional[Box]]) -> Scores:
    """The first frame counts, with its true box. Frames without the target are left out, and "lost" is a miss."""
    pairs = list(zip([truth[0], *boxes[1:]], truth))
    seen = [(box, true) for box, true in pairs if true is not None]
    overlaps = np.array([box.overlap(true) if box else 0 for box, true in seen])
    distances_px = np.array([math.hypot(box.x - true.x, box.y - true.y) if box else math.inf for box, true in seen])
    success = (overlaps[:, None] > OVERLAPS + _ROUNDING).mean(axis=0)
    precision = (distances_px[:, None] <= DISTANCES_PX + _ROUNDING).mean(axis=0)
    wrong = [true is None or box.overlap(true) == 0 for box, true in pairs if box is not None]
    return _from_curves(success, precision, float(np.mean(wrong)))


def average(scores: Sequence[Scores]) -> Scores:
    """Each weighs the same, whatever its length."""
    return _from_curves(
        np.mean([each.success_curve for each in scores], axis=0),
        np.mean([each.precision_curve for each in scores], axis=0),
        float(np.mean([each.wrong_when_sure for each in scores])),
    )


def _from_curves(success: np.ndarray, precision: np.ndarray, wrong_when_sure: float) -> Scores:
    return Scores(
        float(success.mean()), float(precision[PRECISION_AT_PX]), wrong_when_sure, success.tolist(), precision.tolist()
    )
