"""Collaborative sampling (sections 3 and 4.3): uncertainty, then diversity, then confidence, then bins."""

import math
from typing import List

import numpy as np

from clickbait.settings.self_training import SelfTrainingSettings


def sample(vectors: np.ndarray, beliefs: np.ndarray, votes: np.ndarray, settings: SelfTrainingSettings) -> np.ndarray:
    """The rows that pass all three stages. `beliefs` are the detector's own, and `votes` the ensemble's.

    Each pseudo class is sampled by itself. Clutter is far more diverse than one target, and would crowd it out.
    """
    classes = [rows for rows in (np.flatnonzero(votes > 0.5), np.flatnonzero(votes <= 0.5)) if len(rows)]
    kept = [rows[_stages(vectors[rows], beliefs[rows], votes[rows], settings)] for rows in classes]
    return np.sort(np.concatenate(kept))


def _stages(vectors: np.ndarray, beliefs: np.ndarray, votes: np.ndarray, settings: SelfTrainingSettings) -> np.ndarray:
    uncertain = np.argsort(np.abs(beliefs - 0.5), kind="stable")[: _share(len(beliefs), settings.uncertainty)]
    # Grown from the detector's best sample by distance in feature space, as section 4.3 grows D_delta.
    first = int(beliefs[uncertain].argmax())
    diverse = uncertain[_farthest_first(vectors[uncertain], first, _share(len(uncertain), settings.diversity))]
    surest = np.argsort(-np.abs(votes[diverse] - 0.5), kind="stable")
    return diverse[surest[: _share(len(diverse), settings.confidence)]]


def into_bins(rows: np.ndarray, size: int) -> List[np.ndarray]:
    """In the order of the stream, so that a spell of bad labels spoils few bins."""
    return np.array_split(rows, math.ceil(len(rows) / size))


def _share(count: int, share: float) -> int:
    return max(1, round(count * share))


def _farthest_first(vectors: np.ndarray, first: int, count: int) -> List[int]:
    likeness = vectors @ vectors.T
    np.fill_diagonal(likeness, np.inf)
    chosen = [first]
    while len(chosen) < count:
        chosen.append(int(likeness[chosen].max(axis=0).argmin()))
    return chosen
