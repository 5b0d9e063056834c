"""The EER model g (sections 4.1 and 4.2): Gaussian process regression on the detector's features.

Adding, removing or relabelling a sample changes its answers by one rank, so each "retraining" in Equations 3, 6 and 8
is a row of one matrix. Sets are chosen greedily, one sample at a time. Samples are named by their row in the pool.
"""

from typing import Dict, List, Sequence, Tuple

import numpy as np

Labels = Dict[int, bool]

_SHARPNESS, _NOISE = 2.0, 0.06
_HEARSAY_NOISE = 1.0
_LEAST_CREDENCE = 0.8
_EVEN_ODDS, _SOFTNESS = 0.4, 0.1  # regression answers: the one that means 50%, and one unit of log-odds


class EerModel:
    def __init__(self, known: np.ndarray, is_target: np.ndarray, pool: np.ndarray) -> None:
        """g_LD from the labelled vectors, as it bears on the pool's."""
        across = _kernel(known, pool)
        weights = np.linalg.solve(_kernel(known, known) + _NOISE * np.eye(len(known)), across)
        self._mean = is_target @ weights
        self._covariance = _kernel(pool, pool) - across.T @ weights

    def beliefs(self, added: Labels) -> np.ndarray:
        """P(target | x) over the pool, once these pseudo labels have joined LD."""
        return _probability(self._answers(added))

    def second_opinions(self, hearsay: Labels) -> np.ndarray:
        """P(target | x) over the pool, given labels that may be wrong. A sample's own has no say in its answer."""
        rows, labels = list(hearsay), np.array(list(hearsay.values()), float)
        if not rows:
            return self.beliefs({})
        inverse = np.linalg.inv(self._covariance[np.ix_(rows, rows)] + _HEARSAY_NOISE * np.eye(len(rows)))
        weights = inverse @ (labels - self._mean[rows])
        answers = self._mean + weights @ self._covariance[rows]
        answers[rows] = labels - weights / np.diag(inverse)
        return _probability(answers)

    def discredited(self, hearsay: Labels, frames: Sequence[int]) -> List[int]:
        """Equation 6 on labels not yet learned: the one that the rest believe least, if they doubt it.

        A tracker that is wrong about one place is wrong about its frame, so the frame's other labels go with it.
        """
        opinions = self.second_opinions(hearsay)
        credence = {row: opinions[row] if label else 1 - opinions[row] for row, label in hearsay.items()}
        worst = min(credence, key=credence.__getitem__, default=None)
        if worst is None or credence[worst] >= _LEAST_CREDENCE:
            return []
        return [row for row in hearsay if frames[row] == frames[worst]]

    def errors_after_answers(self, chances: np.ndarray, frames: Sequence[int]) -> np.ndarray:
        """Equation 3 for each sample, in errors expected in the pool. A yes is also a no for the rest of its frame."""
        errors = []
        for row, chance in enumerate(chances):
            yes = {other: other == row for other, frame in enumerate(frames) if frame == frames[row]}
            if_yes, if_no = (expected_errors(self.beliefs(answer), chances) for answer in (yes, {row: False}))
            errors.append(chance * if_yes + (1 - chance) * if_no)
        return np.array(errors)

    def forward(self, added: Labels, choices: Sequence[int], count: int) -> List[int]:
        """Equation 3: the samples whose labels, whichever they are, should leave the least entropy in the pool."""
        added, left = dict(added), list(choices)
        chosen: List[int] = []
        while left and len(chosen) < count:
            mean = self._answers(added)
            covariance = self._covariance[left] - self._gains(added)[:, left].T @ self._covariance[list(added)]
            gains = covariance / (np.diag(covariance[:, left]) + _NOISE)[:, None]
            if_target, if_not = (_entropy(mean + gains * (label - mean[left])[:, None]) for label in (1, 0))
            belief = _probability(mean[left])
            chosen.append(left.pop(int((belief * if_target + (1 - belief) * if_not).argmin())))
            added[chosen[-1]] = bool(mean[chosen[-1]] > _EVEN_ODDS)
        return chosen

    def removal(self, added: Labels, count: int) -> List[int]:
        """Equation 6: those without which the entropy is least, weighted by the belief that the rest have in them."""
        added = dict(added)
        removed: List[int] = []
        while added and len(removed) < count:
            costs = {}
            for row in added:
                mean, agreement = self._without(added, row)
                costs[row] = agreement * float(_entropy(mean))
            removed.append(min(costs, key=costs.__getitem__))
            del added[removed[-1]]
        return removed

    def relabelling(self, added: Labels, count: int) -> List[int]:
        """Equation 8: of the samples whose label the rest disbelieve, those whose other label leaves least entropy.

        With two classes, Z of Equation 9 is the one other label's probability, and cancels it.
        """
        added = dict(added)
        flipped: List[int] = []
        while len(flipped) < count:
            doubted = [row for row in added if row not in flipped and self._without(added, row)[1] < 0.5]
            if not doubted:
                break
            flipped.append(min(doubted, key=lambda row: _entropy(self._answers({**added, row: not added[row]}))))
            added[flipped[-1]] = not added[flipped[-1]]
        return flipped

    def _without(self, added: Labels, row: int) -> Tuple[np.ndarray, float]:
        """The answers without this sample, and the probability that they give to its label."""
        mean = self._answers({other: label for other, label in added.items() if other != row})
        belief = float(_probability(mean[row]))
        return mean, belief if added[row] else 1 - belief

    def _answers(self, added: Labels) -> np.ndarray:
        return self._mean + (np.array(list(added.values())) - self._mean[list(added)]) @ self._gains(added)

    def _gains(self, added: Labels) -> np.ndarray:
        """(added, pool): how far a surprise in each added label moves each answer."""
        across = self._covariance[list(added)]
        return np.linalg.solve(across[:, list(added)] + _NOISE * np.eye(len(added)), across)


def expected_errors(beliefs: np.ndarray, chances: np.ndarray) -> float:
    """The misses and false detections of a model with these beliefs, if each sample is the target with its chance."""
    return float(chances @ (1 - beliefs) + (1 - chances) @ beliefs)


def _kernel(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (some @ others.T - 1), dtype=np.float64)


def _probability(answers: np.ndarray) -> np.ndarray:
    return np.clip(0.5 + 0.5 * np.tanh((answers - _EVEN_ODDS) / (2 * _SOFTNESS)), 1e-6, 1 - 1e-6)


def _entropy(answers: np.ndarray) -> np.ndarray:
    belief = _probability(answers)
    return -(belief * np.log(belief) + (1 - belief) * np.log(1 - belief)).sum(axis=-1)
