"""The tracking loop that all six variants share."""

import copy
from dataclasses import replace
from typing import List, NamedTuple, Optional, Tuple

import numpy as np
import torch

from clickbait.frames import Image
from clickbait.records import Box
from clickbait.settings.tracking import MdnetSettings
from clickbait.tracking.base import Tracker
from clickbait.tracking.mdnet.augmentation import Augmentation
from clickbait.tracking.mdnet.features import Standardiser, View
from clickbait.tracking.mdnet.network import Network
from clickbait.tracking.mdnet.online import BATCH_NEGATIVES, BATCH_POSITIVES, OnlineModel
from clickbait.tracking.mdnet.regression import BoxRegression
from clickbait.tracking.mdnet.samplers import Sampler, anywhere, confine, whole

_REACH = 1.5  # of the shared map and the widest search, in the target's mean side
_NEAR = Sampler(0.6, 1.05, gaussian=True)
_FAR = Sampler(_REACH, 1.05)
_REFINING = Sampler(0.1, 1.05, gaussian=True)
_AVERAGED = 5

_POSITIVES = Sampler(0.1, 1.2, gaussian=True, overlap=(0.7, 1))
_NEGATIVES = Sampler(_REACH, 1.2, overlap=(0, 0.3))
_FIRST_NEGATIVES = Sampler(1, 2, aspect=1.1, overlap=(0, 0.5))
_REGRESSION = Sampler(0.3, 1.5, aspect=1.1, overlap=(0.6, 1))
# The first frame's samples are shared among these. From the frame alone, a pose is learned in place of a target.
_FIRST_VIEWS = (
    Augmentation(),
    Augmentation(zoom=1.1, mirrored=True),
    Augmentation(zoom=1 / 1.1, turn_deg=10),
    Augmentation(zoom=1.2, turn_deg=-10),
    Augmentation(zoom=1 / 1.2, blur=0.03),
    Augmentation(turn_deg=20, mirrored=True, blur=0.015),
    Augmentation(turn_deg=-20, mirrored=True),
    Augmentation(zoom=1.05, blur=0.015),
)
_TRUNK_RATE = 1e-4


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
        self._loaded, self._settings, self._seed = network, settings, seed
        self._model: Optional[OnlineModel] = None

    @torch.no_grad()
    def start(self, image: Image, box: Box) -> None:
        self._random = np.random.default_rng(self._seed)
        self._box = confine(np.array([box.x, box.y, box.w, box.h]), whole(image))
        self._shape, self._frame, self._short_memory_learned = image.shape, 1, False
        self._network, self._model = self._loaded, None
        model = OnlineModel(self._network, self._settings, self._random)
        if self._network.variant.whole_network_steps:
            self._tune_whole_network(model, image)
        views = [self._view(each.apply(image, self._box), each.zoom) for each in _FIRST_VIEWS]
        positives, negatives = self._first_samples(
            views, self._settings.first_positives, self._settings.first_negatives
        )
        if len(positives) == 0 or len(negatives) == 0:
            return
        self._standardise = Standardiser(negatives)
        model.learn_first_frame(self._standardise(positives), self._standardise(negatives))
        self._regression = self._fit_regression(views)
        self._model = model

    @torch.no_grad()
    def update(self, image: Image) -> Optional[Box]:
        model, settings = self._model, self._settings
        if model is None or image.shape != self._shape:
            return None
        self._frame += 1
        view = self._view(image)
        best = self._search(model, view)
        if best.probability < settings.lost_below:
            reported = None
        else:
            reported = self._box = np.minimum(best.boxes.mean(axis=0), np.tile(whole(image)[2:], 2))
        if best.probability <= 0.5:
            # With nothing new in memory, training again would only overfit it.
            if not self._short_memory_learned:
                model.update_short()
            self._short_memory_learned = True
        else:
            if self._regression is not None:
                # Only reported. Fed into the next search, its errors compound and the box shrinks away.
                reported = self._regression.correct(best.features, best.boxes).mean(axis=0)
            model.positives.add(self._sample(view, _POSITIVES, self._box, settings.positives)[1])
            model.negatives.add(self._sample(view, _NEGATIVES, self._box, settings.negatives)[1])
            self._short_memory_learned = False
            if self._frame % settings.update_every == 0:
                model.update_long()
        return None if reported is None else Box(*map(float, reported))

    def _search(self, model: OnlineModel, view: View) -> _Best:
        count = self._settings.candidates
        best = self._best(model, *self._sample(view, _NEAR, self._box, count))
        if best.probability <= 0.5:
            best = self._best(model, *self._sample(view, _FAR, self._box, 2 * count), best)
        if self._settings.refining_candidates:
            around = np.concatenate([best.boxes[0, :2], self._box[2:]])
            best = self._best(model, *self._sample(view, _REFINING, around, self._settings.refining_candidates), best)
        return best

    @staticmethod
    def _best(model: OnlineModel, boxes: np.ndarray, features: torch.Tensor, earlier: Optional[_Best] = None) -> _Best:
        if earlier is not None:
            boxes, features = np.concatenate([boxes, earlier.boxes]), torch.cat([features, earlier.features])
        scores, order = model.classifier(features).topk(min(_AVERAGED, len(boxes)))
        return _Best(boxes[order.cpu().numpy()], features[order], scores)

    def _view(self, image: Image, zoom: float = 1.0) -> View:
        with self._network.fast():
            return self._network.view(image, self._box, _REACH, zoom)

    def _features(self, view: View, boxes: np.ndarray) -> torch.Tensor:
        with self._network.fast():
            return view.features(boxes)

    def _sample(self, view: View, sampler: Sampler, around: np.ndarray, count: int) -> Tuple[np.ndarray, torch.Tensor]:
        boxes = sampler.draw(self._random, around, count, view.bounds)
        return boxes, self._standardise(self._features(view, boxes))

    def _first_samples(self, views: List[View], positives: int, negatives: int) -> Tuple[torch.Tensor, torch.Tensor]:
        """Raw features. Half of the negatives are near the target, and half from all that a view covers."""
        random, box, bounds = self._random, self._box, views[0].bounds
        near = _FIRST_NEGATIVES.draw(random, box, negatives - negatives // 2, bounds)
        far = anywhere(random, box, negatives // 2, bounds, max_overlap=0.5)
        drawn = _POSITIVES.draw(random, box, positives, bounds)
        return self._across(views, drawn), self._across(views, random.permutation(np.concatenate([near, far])))

    def _across(self, views: List[View], boxes: np.ndarray) -> torch.Tensor:
        return torch.cat([self._features(view, part) for view, part in zip(views, np.array_split(boxes, len(views)))])

    def _fit_regression(self, views: List[View]) -> Optional[BoxRegression]:
        boxes = _REGRESSION.draw(self._random, self._box, self._settings.regression_samples, views[0].bounds)
        return BoxRegression(self._standardise(self._across(views, boxes)), boxes, self._box) if len(boxes) else None

    @torch.enable_grad()
    def _tune_whole_network(self, model: OnlineModel, image: Image) -> None:
        """Comes before any feature is cached, and works on a copy, so that the next target starts afresh."""
        self._network = replace(self._loaded, trunk=copy.deepcopy(self._loaded.trunk))
        optimiser = model.optimiser(self._settings.first_rate)
        optimiser.add_param_group({"params": list(self._network.trunk.parameters()), "lr": _TRUNK_RATE})
        for _ in range(self._network.variant.whole_network_steps):
            positives, negatives = self._first_samples([self._view(image)], BATCH_POSITIVES, BATCH_NEGATIVES)
            if len(negatives):
                standardise = Standardiser(negatives)
                model.step(optimiser, standardise(positives), standardise(negatives))
