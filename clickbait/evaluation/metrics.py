"""Errors, accuracy and average precision, and training benefit: Equations 4 to 8 and 11 of the paper.

Rounds count from 1, as there. `accuracy[i]` is A_i, so `accuracy[0]` is that of the untrained network, and
`interactions[i - 1]` is u_i. It may exceed 1, because `offline` has every frame tagged before its first round.
"""

from typing import Dict, List, Optional, Sequence, Tuple

from clickbait.records import Box

_ROUNDING = 1e-9
SLACK_PX = 12  # a point this near a labelled box is on the target


def is_on_target(box: Box, truth: Optional[Box]) -> bool:
    return truth is not None and truth.contains(box.x, box.y, SLACK_PX)


def count_errors(finds: Sequence[Box], truth: Optional[Box]) -> int:
    """One frame's miss and false detections. A second box on the target is false."""
    found = any(is_on_target(box, truth) for box in finds)
    return len(finds) - found + (truth is not None and not found)


def balanced_accuracy(said: Sequence[bool], truth: Sequence[bool]) -> float:
    """Plain accuracy on a test set with as many positives as negatives, which is how the paper pares its own."""
    positives = sum(truth)
    found = sum(guess and actual for guess, actual in zip(said, truth))
    passed_over = sum(not guess and not actual for guess, actual in zip(said, truth))
    return (found / positives + passed_over / (len(truth) - positives)) / 2


def average_precision(finds: Sequence[Sequence[Tuple[Box, float]]], truths: Sequence[Optional[Box]]) -> float:
    """PASCAL VOC's 11-point figure at IoU 0.5, from each frame's scored boxes: Equation 10 of EER-ASSL."""
    ranked = sorted(((score, frame, box) for frame, own in enumerate(finds) for box, score in own), key=lambda f: -f[0])
    wanted, found, curve = sum(truth is not None for truth in truths), set(), []
    for count, (_, frame, box) in enumerate(ranked, 1):
        truth = truths[frame]
        if truth is not None and truth.overlap(box) >= 0.5:
            found.add(frame)  # a second box on the same target adds nothing, and so counts as false
        curve.append((len(found), len(found) / count))
    return sum(max((p for hits, p in curve if 10 * hits >= tenth * wanted), default=0) for tenth in range(11)) / 11


def max_accuracy(accuracy: Sequence[float]) -> float:
    """A_max, Equation 11."""
    return max(accuracy[1:])


def first_round_reaching(accuracy: Sequence[float], goal: float) -> int:
    """f. It is 0 if the untrained network was already that good."""
    return next(index for index, value in enumerate(accuracy) if value >= goal - _ROUNDING)


def ctb_by_round(accuracy: Sequence[float]) -> List[float]:
    """CTB_i for i from 1, Equation 4."""
    return [value - accuracy[0] for value in accuracy[1:]]


def ctb_by_interaction(accuracy: Sequence[float], interactions: Sequence[int]) -> Dict[int, float]:
    """CTB_u by the round of each interaction, Equation 5."""
    return {i: accuracy[k - 1] - accuracy[0] for i, k in _spans(interactions)}


def itb_by_interaction(accuracy: Sequence[float], interactions: Sequence[int]) -> Dict[int, float]:
    """ITB_u by the round of each interaction, Equation 6."""
    return {i: accuracy[k - 1] - accuracy[i - 1] for i, k in _spans(interactions)}


def mean_itb(accuracy: Sequence[float], interactions: Sequence[int]) -> Optional[float]:
    """Equations 7 and 8 over the rounds of `interactions`. None if nobody interacted."""
    total = sum(interactions)
    return sum(itb_by_interaction(accuracy, interactions).values()) / total if total else None


def _spans(interactions: Sequence[int]) -> List[Tuple[int, int]]:
    """Each interaction's round i, and the round k of the next. The run's end stands in for the last one's k."""
    rounds = [index for index, count in enumerate(interactions, 1) if count]
    return list(zip(rounds, [*rounds[1:], len(interactions) + 1]))
