"""What one target's examples amount to: filters for the first stage, and a judge of close-ups for the second.

The judge is kernel ridge regression. Its answer falls to zero far from every example, so a thing unlike
anything seen is not the target, where a linear classifier would have to pick a side.
"""

from functools import cached_property
from typing import Optional, Tuple

import numpy as np

from clickbait.learning.instant.closeups import COLOUR_BINS
from clickbait.learning.instant.examples import Examples, survivors
from clickbait.learning.instant.light import is_telling
from clickbait.learning.instant.prior import Prior
from clickbait.learning.instant.scene import SIZES_PX

_SHARPNESS = 2.0
_NOISE, _OPERATOR_NOISE = 0.06, 0.02
_BASE_THRESHOLD, _BREADTH_RISE, _CLUTTER_RISE = 0.29, 0.125, 0.25
_BROAD_POSITIVES = 100
_READY_POSITIVES, _RECENT = 60, 24
_FIRST_TWIN_LIKENESS, _TWIN_RANGE, _APART_LESSONS = 0.66, (0.5, 0.72), 30
_DENIED_LIKENESS = 0.8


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
        likeness = _bordered(self._likeness, new @ vectors.T)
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

    @cached_property
    def was_followed(self) -> bool:
        return not self.examples.by_operator[self._positives].all()

    @cached_property
    def lights(self) -> np.ndarray:
        """Those that the target has been seen in."""
        lights = self.examples.light[self._positives]
        return lights[is_telling(lights)]

    def judge(self, vectors: np.ndarray) -> np.ndarray:
        """About 1 for the target as it has been seen, and about 0 for all else."""
        support, weights = self._regression
        return _kernel(vectors @ support.T) @ weights

    def colour_likeness(self, colours: np.ndarray) -> np.ndarray:
        """Of each histogram, to the nearest of the target's: from 0 to 1."""
        return (colours @ self._positive_colours.T).max(axis=1)

    def judge_unseen(self, vectors: np.ndarray, lessons: np.ndarray) -> np.ndarray:
        """What the judge would say of each if it had never had that one's lesson. One inverse serves them all."""
        support, gram, labels = self._system()
        inverse, across = np.linalg.inv(gram), _kernel(vectors @ support.T)
        weights, matches = inverse @ labels, np.zeros(len(vectors))
        for lesson in np.unique(lessons):
            rows = np.flatnonzero(self.examples.lesson[self._believed] == lesson)
            without = weights - inverse[:, rows] @ np.linalg.solve(inverse[np.ix_(rows, rows)], weights[rows])
            matches[lessons == lesson] = across[lessons == lesson] @ without
        return matches

    @property
    def labelled(self) -> Tuple[np.ndarray, np.ndarray]:
        """The vectors that the judge learns from, and whether each is the target."""
        support = self._regression[0]
        positive = self.examples.positive[self._believed]
        return support, np.pad(positive, (0, len(support) - len(positive)))

    def place(self, vectors: np.ndarray) -> np.ndarray:
        """Where the target lies in each close-up, going by the positives most like it."""
        weights = np.exp(20 * (vectors @ self._positive_vectors.T - 1))
        return weights @ self.examples.placement[self._positives] / weights.sum(axis=1, keepdims=True)

    @cached_property
    def threshold(self) -> float:
        """Higher for a model with many views, which answers to more, and where false peaks have scored high."""
        examples = self.examples
        false_peaks = np.sort(examples.foreseen[~examples.positive & ~examples.by_operator & self._believed])[::-1]
        clutter = float(np.clip(false_peaks[:6].sum() / 6, 0, 0.8))
        breadth = min(1.0, len(self._positives) / _BROAD_POSITIVES)
        return _BASE_THRESHOLD + _BREADTH_RISE * breadth + _CLUTTER_RISE * clutter

    @cached_property
    def readiness(self) -> float:
        """Enough views, and of the latest examples, few that the judge had wrong before it learned them."""
        examples, latest = self.examples, np.flatnonzero(self._believed)[-_RECENT:]
        right = (examples.foreseen[latest] > self.threshold) == examples.positive[latest]
        return min(1.0, len(self._positives) / _READY_POSITIVES) * float(right.mean())

    @cached_property
    def _positives(self) -> np.ndarray:
        return np.flatnonzero(self.examples.positive & self._believed)

    @cached_property
    def _positive_vectors(self) -> np.ndarray:
        return self._vectors[self._positives]

    @cached_property
    def _positive_colours(self) -> np.ndarray:
        return self.examples.descriptors[self._positives, -COLOUR_BINS:]

    @cached_property
    def _believed(self) -> np.ndarray:
        """The operator overrules the tracker, and a peak as like the target as a twin would be is no negative."""
        positive, by_operator = self.examples.positive, self.examples.by_operator
        denied = self._likeness[~positive & by_operator].max(axis=0, initial=-1) > _DENIED_LIKENESS
        positives = positive & (by_operator | ~denied)
        twin = self._likeness[positives].max(axis=0, initial=-1) > self._twin_likeness(positives)
        return positives | (~positive & (by_operator | ~twin))

    def _twin_likeness(self, positives: np.ndarray) -> float:
        """How like itself the target is, a few seconds apart."""
        lessons = self.examples.lesson[positives]
        apart = np.abs(lessons[:, None] - lessons) >= _APART_LESSONS
        own = np.where(apart, self._likeness[positives][:, positives], -1).max(axis=0, initial=-1)
        return float(np.clip(np.median(own[own > -1]), *_TWIN_RANGE)) if apart.any() else _FIRST_TWIN_LIKENESS

    @cached_property
    def _regression(self) -> Tuple[np.ndarray, np.ndarray]:
        support, gram, labels = self._system()
        return support, np.linalg.solve(gram, labels)

    def _system(self) -> Tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.flatnonzero(self._believed)
        extra = self._prior.strangers
        support = np.vstack([self._vectors[rows], extra])
        gram = _kernel(_bordered(self._likeness[rows][:, rows], extra @ support.T))
        noise, labels = np.full(len(support), _NOISE, np.float32), np.zeros(len(support), np.float32)
        noise[: len(rows)][self.examples.by_operator[rows]] = _OPERATOR_NOISE
        labels[: len(rows)] = self.examples.positive[rows]
        gram[np.diag_indices_from(gram)] += noise
        return support, gram, labels


def _kernel(likeness: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (likeness - 1))


def _bordered(symmetric: np.ndarray, new_rows: np.ndarray) -> np.ndarray:
    return np.vstack([np.hstack([symmetric, new_rows[:, : len(symmetric)].T]), new_rows])
