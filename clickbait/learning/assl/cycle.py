"""One batch of the stream through Algorithm 1 (section 4.3). The two baselines are this with parts switched off."""

from dataclasses import dataclass
from typing import Generator, List, Literal, Optional, Sequence, Tuple

import numpy as np

from clickbait.learning.assl.contract import Candidate, Detector, Labelled, Steps
from clickbait.learning.assl.eer import EerModel, Labels
from clickbait.learning.assl.sampling import into_bins, sample
from clickbait.settings.self_training import SelfTrainingSettings

_ROLLED_BACK_SHARE = 0.25  # of a bin, by removal and again by relabelling, in each round
_EER_VOTES = 2  # so that it can outvote the detector or the tracker, but not both
_REMOVALS_PER_STEP = 8
_ACCURACY_DIGITS = 2  # a few labelled frames cannot tell finer differences


@dataclass(frozen=True, eq=False)
class Verdict:
    """What became of one bin: cases 1, 2 and 3 of section 4.3."""

    case: Literal["accepted", "repaired", "rolled_back"]
    labelled: Labelled
    detector: Optional[Detector]  # None when the old one is kept
    doubts: Sequence[Candidate] = ()  # for the operator, the most telling first


@dataclass(frozen=True, eq=False)
class _Trial:
    labels: Labels
    detector: Detector
    accuracy: float


class Cycle:
    def __init__(self, detector: Detector, batch: Sequence[Candidate], settings: SelfTrainingSettings) -> None:
        self._detector, self._batch, self._settings = detector, batch, settings
        self._vectors = np.stack([each.vector for each in batch])
        self._eer: Optional[EerModel] = None
        self._hearsay: Labels = {row: each.hint for row, each in enumerate(batch) if each.hint is not None}
        self._discredited: List[int] = []

    def run(self) -> Generator[Optional[Verdict], None, None]:
        """Yields None after each step of work, and a verdict after each bin."""
        settings = self._settings
        selective = settings.method != "ssl"
        beliefs, votes = yield from self._vote(vetting=True)
        sound = np.setdiff1d(np.arange(len(self._batch)), self._discredited)
        if not len(sound):
            return
        rows = sound[sample(self._vectors[sound], beliefs[sound], votes[sound], settings)] if selective else sound
        bins = [each.tolist() for each in into_bins(rows, settings.bin_size)]
        spare = np.setdiff1d(sound, rows).tolist()
        accuracy = round((yield from self._detector.accuracy()), _ACCURACY_DIGITS)
        while bins:
            trials = []
            for each in bins if selective else bins[:1]:
                trials.append((yield from self._try({row: bool(votes[row] > 0.5) for row in each})))
            best = max(trials, key=lambda trial: trial.accuracy)
            del bins[trials.index(best)]
            repaired = best
            if self._eer is not None:
                repaired = yield from self._roll_back(self._eer, best, accuracy, spare, votes)
            if selective and repaired.accuracy < accuracy:
                yield Verdict("rolled_back", self._labelled(best.labels), None, self._doubts(best.labels, beliefs))
                continue
            self._detector, accuracy = repaired.detector, repaired.accuracy
            spare = [row for row in spare if row not in repaired.labels]
            yield Verdict(
                "accepted" if repaired is best else "repaired", self._labelled(repaired.labels), self._detector
            )
            if bins:
                beliefs, votes = yield from self._vote()

    def _vote(self, vetting: bool = False) -> Steps[Tuple[np.ndarray, np.ndarray]]:
        """The detector's beliefs, and the ensemble's: their mean with the EER model's and any word of the tracker's."""
        beliefs = yield from self._detector.beliefs(self._batch)
        voters = [beliefs, np.array([np.nan if each.hint is None else each.hint for each in self._batch], float)]
        if self._settings.method == "eer-assl":
            self._eer = EerModel(*(yield from self._detector.labelled()), self._vectors)
            if vetting:
                yield from self._vet(self._eer)
            voters += [self._eer.second_opinions(self._hearsay)] * _EER_VOTES
        yield
        return beliefs, np.nanmean(voters, axis=0)

    def _vet(self, eer: EerModel) -> Steps[None]:
        """Rollback by removal, ahead of sampling, which seeks outliers and would otherwise fill the bins with noise."""
        frames = [each.frame for each in self._batch]
        for removals, rows in enumerate(iter(lambda: eer.discredited(self._hearsay, frames), []), 1):
            self._discredited += rows
            self._hearsay = {row: hint for row, hint in self._hearsay.items() if row not in rows}
            if removals % _REMOVALS_PER_STEP == 0:
                yield

    def _try(self, labels: Labels) -> Steps[_Trial]:
        detector = yield from self._detector.trained(self._labelled(labels))
        return _Trial(labels, detector, round((yield from detector.accuracy()), _ACCURACY_DIGITS))

    def _roll_back(
        self, eer: EerModel, trial: _Trial, goal: float, spare: List[int], votes: np.ndarray
    ) -> Steps[_Trial]:
        """Case 2: remove, relabel and reselect, until the goal is met, the tolerance is left or the rounds run out."""
        for _ in range(self._settings.rollback_rounds):
            if not goal - self._settings.tolerance < trial.accuracy < goal:
                break
            count = max(1, round(_ROLLED_BACK_SHARE * len(trial.labels)))
            removed = eer.removal(trial.labels, count)
            labels = {row: label for row, label in trial.labels.items() if row not in removed}
            labels.update({row: not labels[row] for row in eer.relabelling(labels, count)})
            reselected = eer.forward(labels, spare, count)
            spare = [row for row in spare if row not in reselected]
            labels.update({row: bool(votes[row] > 0.5) for row in reselected})
            if not labels:
                break
            trial = yield from self._try(labels)
        return trial

    def _doubts(self, labels: Labels, beliefs: np.ndarray) -> List[Candidate]:
        rows = list(labels)
        if self._eer is None:
            return [self._batch[min(rows, key=lambda row: abs(beliefs[row] - 0.5))]]
        return [self._batch[row] for row in self._eer.forward({}, rows, 1)]

    def _labelled(self, labels: Labels) -> Labelled:
        return [(self._batch[row], label) for row, label in labels.items()]
