"""The tracking loop that all six variants share."""

from typing import NamedTuple, Optional, Tuple

import numpy as np
import torch

from clickbait.frames import Image
from clickbait.records import Box
from clickbait.settings.tracking import MdnetSettings
from clickbait.tracking.base import Tracker
from clickbait.tracking.mdnet.features import View
from clickbait.tracking.mdnet.first_frame import POSITIVES, Learned, learn_target
from clickbait.tracking.mdnet.network import REACH, Network
from clickbait.tracking.mdnet.samplers import Sampler, confine, whole

_NEAR = Sampler(0.6, 1.05, gaussian=True)
_FAR = Sampler(REACH, 1.05)
_REFINING = Sampler(0.1, 1.05, gaussian=True)
_AVERAGED = 5
_GOOD_ABOVE = 0.5  # a probability
_JUMP_MARGIN = 1.0  # log-odds by which a far place must beat a near one, or one awkward pose leads to a look-alike

_NEGATIVES = Sampler(REACH, 1.2, overlap=(0, 0.3))
# Boxes of the wrong size. With none of these in memory, a part scores as well as the whole and the box shrinks.
_MISSIZED = Sampler(0.1, 2, overlap=(0, 0.5))
_MISSIZED_SHARE = 0.1
_EAGER_FRAMES = 10  # each of the first few is learned at once, as the model has seen so little


class _Best(NamedTuple):
    """The best few candidates."""

    boxes: np.ndarray
    features: torch.Tensor
    scores: torch.Tensor

    @property
    def probability(self) -> float:
        return float(self.scores.mean().sigmoid())


class MdnetTracker(Tracker):
    recovers = True
    slow = True

    def __init__(self, network: Network, settings: MdnetSettings, seed: int) -> None:
        self._network, self._settings, self._seed = network, settings, seed
        self._track: Optional[_Track] = None

    @torch.no_grad()
    def start(self, image: Image, box: Box) -> None:
        self._track, self._shape = None, image.shape
        random = np.random.default_rng(self._seed)
        first_box = confine(np.array([box.x, box.y, box.w, box.h]), whole(image))
        learned = learn_target(self._network, self._settings, random, image, first_box)
        if learned is not None:
            self._track = _Track(learned, self._settings, random, first_box)

    @torch.no_grad()
    def update(self, image: Image) -> Optional[Box]:
        found = self._track.advance(image) if self._track and image.shape == self._shape else None
        return None if found is None else Box(*found.tolist())

    def look_near(self, box: Box) -> None:
        if self._track is not None:
            self._track.move_to(box.x, box.y)


class _Track:
    def __init__(self, learned: Learned, settings: MdnetSettings, random: np.random.Generator, box: np.ndarray) -> None:
        self._network, self._model, self._standardise, self._regression = learned
        self._settings, self._random, self._box = settings, random, box
        self._frame = 1
        self._short_memory_learned = False

    def move_to(self, x: float, y: float) -> None:
        self._box = np.array([x, y, *self._box[2:]])

    def advance(self, image: Image) -> Optional[np.ndarray]:
        self._frame += 1
        view = self._network.view(image, self._box)
        best = self._search(view)
        found = np.minimum(best.boxes.mean(axis=0), np.tile(whole(image)[2:], 2))
        if best.probability <= _GOOD_ABOVE:
            # With nothing new in memory, training again would only overfit it.
            if not self._short_memory_learned:
                self._model.update_short()
            self._short_memory_learned = True
            if best.probability < self._settings.lost_below:
                return None
            self._box = np.concatenate([found[:2], self._box[2:]])
            return self._box
        self._box = found
        self._remember(view)
        if self._frame % self._settings.update_every == 0 or self._frame <= _EAGER_FRAMES:
            self._model.update_long()
        # The correction is only reported. Fed into the next search, its errors compound and the box shrinks away.
        return self._regression.correct(best.features, best.boxes).mean(axis=0) if self._regression else found

    def _search(self, view: View) -> _Best:
        near = self._look(view, _NEAR, self._settings.candidates)
        if near.probability > _GOOD_ABOVE:
            return near
        far = self._look(view, _FAR, 2 * self._settings.candidates)
        return far if far.scores.mean() > near.scores.mean() + _JUMP_MARGIN else near

    def _look(self, view: View, sampler: Sampler, count: int) -> _Best:
        """One round of candidates, and a closer one around the winner."""
        rough = self._best(*self._sample(view, sampler, self._box, count))
        winner = np.concatenate([rough.boxes[0, :2], self._box[2:]])
        boxes, features = self._sample(view, _REFINING, winner, self._settings.refining_candidates)
        return self._best(np.concatenate([boxes, rough.boxes]), torch.cat([features, rough.features]))

    def _best(self, boxes: np.ndarray, features: torch.Tensor) -> _Best:
        scores, order = self._model.classifier(features).topk(min(_AVERAGED, len(boxes)))
        return _Best(boxes[order.cpu().numpy()], features[order], scores)

    def _remember(self, view: View) -> None:
        settings, model = self._settings, self._model
        # A shared map makes boxes cheap, so more are drawn than kept, and a look-alike nearby is among the kept.
        drawn = settings.negatives * (3 if self._network.variant.shared_map else 1)
        _, elsewhere = self._sample(view, _NEGATIVES, self._box, drawn)
        with self._network.fast():
            hardest_first = elsewhere[model.classifier(elsewhere).argsort(descending=True)]
        _, missized = self._sample(view, _MISSIZED, self._box, round(_MISSIZED_SHARE * settings.negatives))
        model.negatives.add(torch.cat([missized, hardest_first]))
        model.positives.add(self._sample(view, POSITIVES, self._box, settings.positives)[1])
        self._short_memory_learned = False

    def _sample(self, view: View, sampler: Sampler, around: np.ndarray, count: int) -> Tuple[np.ndarray, torch.Tensor]:
        boxes = sampler.draw(self._random, around, count, view.bounds)
        return boxes, self._standardise(self._network.features(view, boxes))
