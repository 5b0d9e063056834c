"""`instant` under self-training. Training on a bin is adding its examples, and solving again."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, List, Optional, Sequence, Tuple

import numpy as np

from clickbait.learning.assl.contract import Candidate, Detector, Labelled, Pupil, Steps
from clickbait.learning.base import Arrays
from clickbait.learning.crops import CROP_CONTEXT, CROP_PX
from clickbait.learning.instant.augment import vary
from clickbait.learning.instant.crops import Pyramid
from clickbait.learning.instant.examples import Examples
from clickbait.learning.instant.lessons import false_peaks
from clickbait.learning.instant.model import Model
from clickbait.learning.instant.search import Look, distinct, score_of
from clickbait.learning.instant.view import View, spot_of
from clickbait.records import Box

if TYPE_CHECKING:
    from clickbait.learning.instant.learner import InstantLearner

# Which of the first stage's sizes a crop teaches. It holds too little of the surroundings for the small ones.
_PSEUDO_SIZES, _ANSWER_SIZES = [3, 4], [2, 3, 4, 5] * 2
_FAINT_MATCH = 0.1


class InstantPupil(Pupil):
    mode_in_flight = "ask"
    states = 4

    def __init__(self, learner: "InstantLearner", capacity: int) -> None:
        self.capacity = capacity
        self._learner = learner

    def places(self, view: View, target_id: str) -> List[Box]:
        return [look.box for look in distinct(self._learner.looks(view, target_id))]

    def clutter(self, view: View, target_id: str, first: int) -> Sequence[np.ndarray]:
        spots = [
            look.spot for look in distinct(self._learner.looks(view, target_id))[first:] if look.match > _FAINT_MATCH
        ]
        return list(view.prior.embed(view.describe(spots))) if spots else ()

    def candidate(self, view: View, target_id: str, box: Box) -> Candidate:
        # The search's own close-up, where there is one: it is already described, and it is what could mislead.
        looks: List[Look] = self._learner.looks(view, target_id)
        own = next((look.spot for look in looks if look.box == box), spot_of(box))
        descriptors = view.describe([own, *(look.spot for look in false_peaks(looks, box))])
        crop = view.pyramid.cut(box.x, box.y, CROP_CONTEXT * box.size_px, CROP_PX)
        return Candidate(box, crop, view.prior.embed(descriptors)[0], descriptors)

    def detector(self, target_id: str) -> Optional[Detector]:
        model = self._learner.model(target_id)
        if model is None:
            return None
        examples = model.examples
        vouched = examples[np.isin(examples.lesson, examples.lesson[examples.by_operator])]
        return _Detector(self, model, vouched, self._learner.prior.embed(vouched.descriptors))

    def adopt(self, target_id: str, tag_id: str, detector: Detector, labelled: Labelled) -> None:
        # The bin joins the model in use, which has gone on learning from its track since the trial began.
        self._learner.extend(target_id, tag_id, lambda model: self.examples(model, labelled))

    def tell(self, target_id: str, tag_id: str, candidate: Candidate, is_target: bool) -> None:
        self._learner.extend(target_id, tag_id, lambda model: self.examples(model, [(candidate, is_target)], True))

    def examples(self, model: Model, labelled: Labelled, by_operator: bool = False) -> Examples:
        """Under a tag and a lesson that no other example has."""
        examples = model.examples[np.zeros(0, int)]
        for candidate, is_target in labelled:
            if (is_target, by_operator) not in candidate.cache:
                candidate.cache[is_target, by_operator] = self._examples(model, candidate, is_target, by_operator)
            examples += candidate.cache[is_target, by_operator]
        tag = np.full(len(examples), model.examples.tag.max(initial=0) + 1)
        return replace(examples, tag=tag, lesson=np.full(len(examples), model.examples.lesson.max(initial=0) + 1))

    def _examples(self, model: Model, candidate: Candidate, is_target: bool, by_operator: bool) -> Examples:
        learner, match = self._learner, float(model.judge(candidate.vector[None])[0])
        descriptors = candidate.payload[:1]
        columns: Arrays = {}
        if is_target:
            box, zoom = candidate.box, CROP_PX / CROP_CONTEXT / candidate.box.size_px
            view = View(learner.trunk, learner.prior, candidate.crop)
            view.pyramid = Pyramid(candidate.crop)  # it was brightened with its frame, and must not be again
            descriptors, columns = vary(
                view,
                Box(CROP_PX / 2, CROP_PX / 2, box.w * zoom, box.h * zoom),
                _ANSWER_SIZES if by_operator else _PSEUDO_SIZES,
                np.random.default_rng(int(candidate.crop.sum())),
            )
            columns["size_px"] = np.full(len(descriptors), box.size_px)
        channels = len(learner.prior.cell_mean)
        examples = Examples.of(descriptors, [match] * len(descriptors), channels, 0, 0, by_operator, **columns)
        if not (is_target and by_operator):
            return examples
        others = candidate.payload[1:]  # a yes is a click, so the other peaks in its frame are false
        return examples + Examples.of(others, model.judge(learner.prior.embed(others)).tolist(), channels, 0, 0, False)


@dataclass(frozen=True, eq=False)
class _Detector(Detector):
    pupil: InstantPupil
    model: Model
    vouched: Examples  # from the frames that the operator labelled
    vouched_vectors: np.ndarray

    question_trials = 16

    def beliefs(self, candidates: Sequence[Candidate]) -> Steps[np.ndarray]:
        yield from ()
        return self._scores(self.model.judge(np.stack([each.vector for each in candidates])))

    def false_alarms(self, clutter: Sequence[np.ndarray]) -> float:
        return float(self._scores(self.model.judge(np.stack(clutter))).sum()) if clutter else 0.0

    def labelled(self) -> Steps[Tuple[np.ndarray, np.ndarray]]:
        yield from ()
        return self.model.labelled

    def trained(self, labelled: Labelled) -> Steps[Detector]:
        return self._extended(labelled, by_operator=False)

    def told(self, candidate: Candidate, is_target: bool) -> Steps[Detector]:
        return self._extended([(candidate, is_target)], by_operator=True)

    def accuracy(self) -> Steps[float]:
        """Each labelled frame is judged by the model without that frame."""
        scores = self._scores(self.model.judge_unseen(self.vouched_vectors, self.vouched.lesson))
        yield
        positive = self.vouched.positive
        return float(np.mean([each.mean() for each in (scores[positive], 1 - scores[~positive]) if len(each)]))

    def _extended(self, labelled: Labelled, by_operator: bool) -> Steps[Detector]:
        more = self.pupil.examples(self.model, labelled, by_operator)
        yield
        return replace(self, model=self.model.extended(more, self.pupil.capacity))

    def _scores(self, matches: np.ndarray) -> np.ndarray:
        return np.array([score_of(match, self.model) for match in matches.tolist()])
