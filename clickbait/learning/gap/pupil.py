"""`gap` under self-training: a copy of the network is fine-tuned on each bin with Adam (section 5.2 of EER-ASSL)."""

import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, List, Optional, Sequence, Tuple

import numpy as np
import torch

from clickbait.frames import Image
from clickbait.learning.assl.contract import Candidate, Detector, Labelled, Pupil, Steps
from clickbait.learning.crops import crop_around
from clickbait.learning.gap.evidence import evidence_from
from clickbait.learning.gap.history import LABELS, Lesson, draw_batch
from clickbait.learning.gap.masks import Place, distances
from clickbait.learning.gap.model import TargetModel, log_odds
from clickbait.learning.gap.network import GapNetwork
from clickbait.records import Box
from clickbait.settings import Settings

if TYPE_CHECKING:
    from clickbait.learning.gap.learner import GapLearner, GapView

_VALIDATION_FRAMES = 6
_PASSES_PER_STEP = 6  # forward ones, which cost about as much as one training step
_ANY_PEAK = 1e3  # a sensitivity


class GapPupil(Pupil):
    states = 1
    slowness = 8

    def __init__(self, learner: "GapLearner", untrained: GapNetwork, settings: Settings) -> None:
        self.settings = settings
        self._learner, self._untrained = learner, untrained

    def places(self, view: "GapView", target_id: str) -> List[Box]:
        model = self._learner.model(target_id)
        if model is None:
            return []
        height, width = view.image.shape[:2]
        return [box for box, _ in evidence_from(_odds(model.network, view.small), width, height, _ANY_PEAK).finds]

    def candidate(self, view: "GapView", target_id: str, box: Box) -> Candidate:
        height, width = view.image.shape[:2]
        place = (min(max(box.x / width, 0), 1), min(max(box.y / height, 0), 1))
        cells = self.cells(view.small)
        vector = cells[distances(place, round(len(cells) ** 0.5)).argmin()]
        return Candidate(box, crop_around(view.image, box), vector, Lesson(view.small, "target", place, tracked=True))

    def detector(self, target_id: str) -> Optional[Detector]:
        model = self._learner.model(target_id)
        if model is None:
            return None
        vouched = [each for each in model.history if not each.tracked][-_VALIDATION_FRAMES:]
        rest = [each for each in model.history if each not in vouched]
        return _Detector(self, model, copy.deepcopy(model.network), vouched, rest)

    def adopt(self, target_id: str, tag_id: str, detector: Detector, labelled: Labelled) -> None:
        assert isinstance(detector, _Detector)
        detector.model.adopt(detector.network, _lessons(labelled))

    def tell(self, target_id: str, tag_id: str, candidate: Candidate, is_target: bool) -> None:
        self._learner.teach(target_id, tag_id, replace(_lessons([(candidate, is_target)])[0], tracked=False))

    def cells(self, image: Image) -> np.ndarray:
        """(cells, channels) unit vectors from the backbone before any training, so that they stay comparable."""
        with torch.no_grad():
            cells = self._untrained.cells([image])[0].flatten(1).T
        return torch.nn.functional.normalize(cells - cells.mean(0)).numpy()


@dataclass(frozen=True, eq=False)
class _Detector(Detector):
    pupil: GapPupil
    model: TargetModel
    network: GapNetwork
    vouched: List[Lesson]  # the operator's latest, which no bin's training sees
    history: List[Lesson]

    def beliefs(self, candidates: Sequence[Candidate]) -> Steps[np.ndarray]:
        beliefs = []
        for count, each in enumerate(candidates, 1):
            odds = _odds(self.network, each.payload.image)
            beliefs.append(_probability(odds.flat[_cell(each.payload.place, odds)]))
            if count % _PASSES_PER_STEP == 0:
                yield
        return np.array(beliefs)

    def labelled(self) -> Steps[Tuple[np.ndarray, np.ndarray]]:
        vectors, labels = [], []
        for lesson in self.vouched:
            cells = self.pupil.cells(lesson.image)
            for cell, label in self._telling_cells(lesson, _odds(self.network, lesson.image)):
                vectors.append(cells[cell])
                labels.append(label)
            yield
        return np.stack(vectors), np.array(labels)

    def trained(self, labelled: Labelled) -> Steps[Detector]:
        settings, lessons, network = self.pupil.settings, _lessons(labelled), copy.deepcopy(self.network)
        optimiser = torch.optim.Adam(network.parameters(), settings.self_training.learning_rate)
        history, rng = self.history + lessons, np.random.default_rng([settings.seed, len(self.history)])
        for lesson in lessons:
            batch = draw_batch(history, lesson, 2, rng)
            if batch is not None:
                frames = list(dict.fromkeys(each for each, _ in batch))
                with torch.enable_grad():
                    maps = network([each.image for each in frames])
                    self.model.loss(batch, maps[[frames.index(each) for each, _ in batch]]).backward()
                optimiser.step()
                optimiser.zero_grad(set_to_none=True)
            yield
        return replace(self, network=network, history=history)

    def accuracy(self) -> Steps[float]:
        right: Tuple[List[float], List[float]] = ([], [])
        for lesson in self.vouched:
            odds = _odds(self.network, lesson.image)
            for cell, label in self._telling_cells(lesson, odds):
                right[label].append(_probability(odds.flat[cell] if label else -odds.flat[cell]))
        yield
        return float(np.nan_to_num(np.mean([np.mean(each) for each in right if each])))

    def _telling_cells(self, lesson: Lesson, odds: np.ndarray) -> List[Tuple[int, bool]]:
        """The cell that the operator marked, and the hottest of those that the tag denies."""
        if lesson.kind in ("present", "absent"):
            return [(int(odds.argmax()), label) for label in LABELS[lesson.kind]]
        if lesson.kind == "not":
            return [(_cell(lesson.place, odds), False)]
        far = distances(lesson.place, len(odds)) > self.pupil.settings.gap.mask_radius_cells
        return [(_cell(lesson.place, odds), True), (int(np.where(far, odds, -np.inf).argmax()), False)]


def _lessons(labelled: Labelled) -> List[Lesson]:
    return [replace(candidate.payload, kind="target" if label else "not") for candidate, label in labelled]


def _odds(network: GapNetwork, image: Image) -> np.ndarray:
    with torch.no_grad():
        return log_odds(network([image])[0])


def _cell(place: Place, odds: np.ndarray) -> int:
    return int(distances(place, len(odds)).argmin())


def _probability(logit: float) -> float:
    return 0.5 + 0.5 * float(np.tanh(logit / 2))
