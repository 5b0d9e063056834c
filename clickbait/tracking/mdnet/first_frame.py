"""Learns a target from the one frame in which its box is known."""

import copy
from dataclasses import replace
from typing import List, NamedTuple, Optional, Tuple

import numpy as np
import torch

from clickbait.frames import Image
from clickbait.settings.tracking import MdnetSettings
from clickbait.tracking.mdnet.augmentation import Augmentation
from clickbait.tracking.mdnet.features import Standardiser, View
from clickbait.tracking.mdnet.layers import Random
from clickbait.tracking.mdnet.network import Network
from clickbait.tracking.mdnet.online import BATCH_NEGATIVES, BATCH_POSITIVES, OnlineModel
from clickbait.tracking.mdnet.regression import BoxRegression
from clickbait.tracking.mdnet.samplers import Sampler, anywhere

POSITIVES = Sampler(0.1, 1.2, gaussian=True, overlap=(0.7, 1))
_NEGATIVES = Sampler(1, 2, aspect=1.1, overlap=(0, 0.5))
_REGRESSION = Sampler(0.3, 1.5, aspect=1.1, overlap=(0.6, 1))
# The first frame's samples are shared among these. From the frame alone, a pose is learned in place of a target.
_VIEWS = (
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


class Learned(NamedTuple):
    network: Network
    model: OnlineModel
    standardise: Standardiser
    regression: Optional[BoxRegression]


def learn_target(
    network: Network, settings: MdnetSettings, random: Random, image: Image, box: np.ndarray
) -> Optional[Learned]:
    """None if the box leaves nothing to tell apart from it."""
    model = OnlineModel(network, settings, random)
    if network.variant.whole_network_steps:
        # On a copy, so that the next target starts afresh, and before any feature is cached.
        network = replace(network, trunk=copy.deepcopy(network.trunk))
        _tune_whole_network(network, model, settings.first_rate, random, image, box)
    views = [network.view(each.apply(image, box), box, zoom=each.zoom) for each in _VIEWS]
    positives, negatives = _samples(network, views, random, box, settings.first_positives, settings.first_negatives)
    if len(positives) == 0 or len(negatives) == 0:
        return None
    standardise = Standardiser(negatives)
    model.learn_first_frame(standardise(positives), standardise(torch.cat([negatives, _blanks(network)])))
    boxes = _REGRESSION.draw(random, box, settings.regression_samples, views[0].bounds)
    regression = BoxRegression(standardise(_across(network, views, boxes)), boxes, box) if len(boxes) else None
    return Learned(network, model, standardise, regression)


def _samples(
    network: Network, views: List[View], random: Random, box: np.ndarray, positives: int, negatives: int
) -> Tuple[torch.Tensor, torch.Tensor]:
    """Half of the negatives are near the target, and half from all that a view covers."""
    bounds = views[0].bounds
    near = _NEGATIVES.draw(random, box, negatives - negatives // 2, bounds)
    far = anywhere(random, box, negatives // 2, bounds, max_overlap=0.5)
    on_target = POSITIVES.draw(random, box, positives, bounds)
    off_target = random.permutation(np.concatenate([near, far]))
    return _across(network, views, on_target), _across(network, views, off_target)


def _across(network: Network, views: List[View], boxes: np.ndarray) -> torch.Tensor:
    return torch.cat([network.features(view, part) for view, part in zip(views, np.array_split(boxes, len(views)))])


def _blanks(network: Network) -> torch.Tensor:
    """Features of a black picture and a white one. The classifier's opinion of what it has never seen is arbitrary."""
    box = np.array([50.0, 50, 30, 30])
    views = [network.view(np.full((100, 100, 3), level, np.uint8), box, reach=0.5) for level in (0, 255)]
    return torch.cat([network.features(view, box[None]) for view in views]).repeat(4, 1, 1)


@torch.enable_grad()
def _tune_whole_network(
    network: Network, model: OnlineModel, dense_rate: float, random: Random, image: Image, box: np.ndarray
) -> None:
    optimiser = model.optimiser(dense_rate)
    optimiser.add_param_group({"params": list(network.trunk.parameters()), "lr": _TRUNK_RATE})
    for _ in range(network.variant.whole_network_steps):
        views = [network.view(image, box)]
        positives, negatives = _samples(network, views, random, box, BATCH_POSITIVES, BATCH_NEGATIVES)
        if len(negatives):
            standardise = Standardiser(negatives)
            model.step(optimiser, standardise(positives), standardise(negatives))
