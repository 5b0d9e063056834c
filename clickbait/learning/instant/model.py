"""What one target's examples amount to: filters for the first stage, and a judge of close-ups for the second.

The judge is kernel ridge regression. Its answer falls to zero far from every example, so a thing unlike
anything seen is not the target, where a linear classifier would have to pick a side.
"""

from functools import cached_property
from typing import Optional, Tuple

import numpy as np

from clickbait.learning.instant.examples import Examples, survivors
from clickbait.learning.instant.prior import Prior
from clickbait.learning.instant.scene import SIZES_PX

_SHARPNESS = 2.0
_NOISE, _OPERATOR_NOISE = 0.1, 0.03
_STRANGERS = 96
_THRESHOLD = 0.45
_TWIN_LIKENESS = 0.7
_DENIED_LIKENESS = 0.8
_NEIGHBOURS = 5


class Model:
    """A function of the examples alone, so dropping a tag's examples undoes it. Never changed once made."""

    def __init__(self, prior: Prior, examples: Examples, known: Optional[Tuple[np.ndarray, np.ndarray]] = None) -> None:
        self._prior = prior
        self.examples = examples
        self._vectors = prior.embed(examples.descriptors) if known is None else known[0]
        self._likeness = self._vectors @ self._vectors.T if known is None else known[1]

    def extended(self, more: Examples, capacity: int) -> "Model":
        new = self._prior.embed(more.descriptors)
        vectors, examples = np.vstack([self._vectors, new]), self.examples + more
        across = new @ vectors.T
        likeness = np.vstack([np.hstack([self._likeness, across[:, : len(self._vectors)].T]), across])
        kept = survivors(examples, likeness, capacity)
        return Model(self._prior, examples[kept], (vectors[kept], likeness[kept][:, kept]))

    @cached_property
    def knows_target(self) -> bool:
        return bool(self._believed[self.examples.positive].any())

    @cached_property
    def templates(self) -> np.ndarray:
        """The mean cell for each size; a size without examples borrows from the nearest that has some."""
        examples = self.examples[self._positives]
        distance = np.abs(np.arange(len(SIZES_PX))[:, None] - examples.cell_size)
        weights = (distance == distance.min(axis=1, keepdims=True)).astype(np.float32)
        return weights @ examples.cell / weights.sum(axis=1, keepdims=True)

    @cached_property
    def smallest_px(self) -> float:
        return float(np.quantile(self.examples.size_px[self._positives], 0.2))

    def judge(self, vectors: np.ndarray) -> np.ndarray:
        """About 1 for the target as it has been seen, and about 0 for all else."""
        support, weights = self._regression
        return _kernel(vectors @ support.T) @ weights

    def place(self, vectors: np.ndarray) -> np.ndarray:
        """Where the target lies in each close-up, going by the positives most like it."""
        weights = np.exp(20 * (vectors @ self._positive_vectors.T - 1))
        return weights @ self.examples.placement[self._positives] / weights.sum(axis=1, keepdims=True)

    @cached_property
    def threshold(self) -> float:
        return _THRESHOLD

    @cached_property
    def readiness(self) -> float:
        return min(1.0, len(self._positives) / 60)

    @cached_property
    def _positives(self) -> np.ndarray:
        return np.flatnonzero(self.examples.positive & self._believed)

    @cached_property
    def _positive_vectors(self) -> np.ndarray:
        return self._vectors[self._positives]

    @cached_property
    def _believed(self) -> np.ndarray:
        """The operator overrules the tracker, and a peak as like the target as a twin would be is no negative."""
        positive, by_operator = self.examples.positive, self.examples.by_operator
        denied = self._likeness[~positive & by_operator].max(axis=0, initial=-1) > _DENIED_LIKENESS
        positives = positive & (by_operator | ~denied)
        twin = self._likeness[positives].max(axis=0, initial=-1) > _TWIN_LIKENESS
        return positives | (~positive & (by_operator | ~twin))

    @cached_property
    def _regression(self) -> Tuple[np.ndarray, np.ndarray]:
        rows = np.flatnonzero(self._believed)
        strangers = self._prior.strangers[:_STRANGERS]
        support = np.vstack([self._vectors[rows], strangers])
        across = strangers @ support.T
        gram = _kernel(np.vstack([np.hstack([self._likeness[rows][:, rows], across[:, : len(rows)].T]), across]))
        noise = np.pad(
            np.where(self.examples.by_operator[rows], _OPERATOR_NOISE, _NOISE),
            (0, len(strangers)),
            constant_values=_NOISE,
        )
        gram[np.diag_indices_from(gram)] += noise
        labels = np.pad(self.examples.positive[rows], (0, len(strangers))).astype(np.float32)
        return support, np.linalg.solve(gram, labels)


def _kernel(likeness: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (likeness - 1))
