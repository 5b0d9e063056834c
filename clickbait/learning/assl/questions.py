"""Chooses what to ask the operator: the answer that should leave the detector with the fewest errors (section 4.1).

The paper estimates future error by entropy, which cannot see a confident mistake. Here a target is one individual, so
of two confident places in one frame at least one is a mistake, and errors can be counted without any label.
"""

from typing import List, Sequence

import numpy as np

from clickbait.learning.assl.contract import Candidate, Detector, Steps
from clickbait.learning.assl.eer import EerModel, expected_errors

_UNSEEN_VIEW_ODDS = 20.0  # a detector under-rates the views of its target that it has not learned yet
_HINT_ODDS = 4.0
_PRESENCE_ROUNDS = 10
_LEAST_CHANCE = 0.1  # a less likely answer is not worth a trial


def most_telling(detector: Detector, batch: Sequence[Candidate], doubt: float) -> Steps[List[Candidate]]:
    """One question, or none if every score is further than `doubt` from 0.5.

    The EER model ranks the batch by Equation 3. The detector then tries the likely answers to the first few.
    """
    beliefs = yield from detector.beliefs(batch)
    if np.abs(beliefs - 0.5).min() > doubt:
        return []
    chances = chances_of_target(beliefs, batch)
    eer = EerModel(*(yield from detector.labelled()), np.stack([each.vector for each in batch]))
    shortlist = np.argsort(eer.errors_after_answers(chances, [each.frame for each in batch]), kind="stable")
    errors = {}
    for row in shortlist[: detector.question_trials]:
        errors[row] = yield from _errors_after_asking(detector, batch, chances, row)
    return [batch[min(errors, key=errors.__getitem__, default=shortlist[0])]]


def chances_of_target(beliefs: np.ndarray, batch: Sequence[Candidate]) -> np.ndarray:
    """P(target | x) when a frame holds it once at most. The share of frames that do is estimated with it, by EM."""
    beliefs = beliefs.clip(1e-6, 1 - 1e-6)
    hints = np.array([0 if each.hint is None else 2 * each.hint - 1 for each in batch])
    odds = _UNSEEN_VIEW_ODDS * beliefs / (1 - beliefs) * _HINT_ODDS**hints
    frames = np.unique([each.frame for each in batch], return_inverse=True)[1]
    frame_odds, presence = np.bincount(frames, odds), 0.5
    for _ in range(_PRESENCE_ROUNDS):
        chances = presence * odds / (1 - presence + presence * frame_odds[frames])
        presence = (chances.sum() + 1) / (len(frame_odds) + 2)
    return chances


def _errors_after_asking(detector: Detector, batch: Sequence[Candidate], chances: np.ndarray, row: int) -> Steps[float]:
    errors, weights, clutter = [], [], [vector for each in batch for vector in each.clutter]
    for answer, chance in ((True, chances[row]), (False, 1 - chances[row])):
        if chance > _LEAST_CHANCE:
            told = yield from detector.told(batch[row], answer)
            errors.append(expected_errors((yield from told.beliefs(batch)), chances) + told.false_alarms(clutter))
            weights.append(chance)
    return float(np.average(errors, weights=weights))
