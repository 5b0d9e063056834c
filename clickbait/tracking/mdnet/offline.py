"""Multi-domain offline training. Each video has its own fc6; the trunk, fc4 and fc5 are shared."""

import hashlib
from pathlib import Path
from typing import Callable, Dict, Iterator, List, NamedTuple, Tuple

import msgspec
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.records import Box
from clickbait.tracking.mdnet import checkpoint
from clickbait.tracking.mdnet.augmentation import Augmentation
from clickbait.tracking.mdnet.features import Standardiser
from clickbait.tracking.mdnet.layers import Dense, Random, classification_loss, descend, log_odds, make_optimiser
from clickbait.tracking.mdnet.network import REACH, Network
from clickbait.tracking.mdnet.samplers import Sampler, confine, whole

_FRAMES_PER_VISIT = 8
_CROP_SAMPLES = (4, 12)  # positives and negatives in each frame
_SHARED_MAP_SAMPLES = (64, 196)
_POSITIVES = Sampler(0.1, 1.3, overlap=(0.7, 1))
_NEGATIVES = Sampler(REACH, 1.6, overlap=(0, 0.5))
_RIVAL_HEADS = 100
_MAX_DOMAINS_PER_STEP = 50
_MIN_STEPS_PER_CYCLE = 50
_TRUNK_RATE = 1e-4
_DENSE_RATE = 3e-3


class Example(NamedTuple):
    image: Path
    box: Box


class Domain(NamedTuple):
    name: str
    examples: List[Example]


class Progress(NamedTuple):
    """Of one visit to a domain, measured before learning from it."""

    loss: float
    precision: float  # the share of positives among as many best-scored samples


class OfflineTraining:
    def __init__(self, network: Network, domains: List[Domain], read_image: Callable[[Path], Image], seed: int) -> None:
        if not domains:
            raise ClickbaitError("no video has a box to train on")
        self._network, self._domains, self._read_image, self._seed = network, domains, read_image, seed
        self.cycles = 0
        random = np.random.default_rng(seed)
        self._embedding = network.new_embedding(random)
        self._heads = Dense(network.hidden_units, 2 * len(domains), random, spread=0.01).to(network.device)
        dense = [*self._embedding.parameters(), *self._heads.parameters()]
        self._optimiser = make_optimiser((network.trunk.parameters(), _TRUNK_RATE), (dense, _DENSE_RATE))
        self._parameters = [*network.trunk.parameters(), *dense]
        self._recipe = {
            "videos": f"{len(domains)} ({hashlib.sha256(repr([d.name for d in domains]).encode()).hexdigest()[:8]})",
            "seed": seed,
            "instance_weight": network.variant.instance_weight,
        }

    def cycle(self) -> Iterator[Progress]:
        """Visit every domain once. Its chance comes from the seed and its number, so resuming changes nothing."""
        random = np.random.default_rng([self._seed, self.cycles])
        count = len(self._domains)
        per_step = min(max(count // _MIN_STEPS_PER_CYCLE, 1), _MAX_DOMAINS_PER_STEP)
        for visited, index in enumerate(random.permutation(count), 1):
            loss, progress = self._visit(int(index), random)
            (loss / per_step).backward()
            if visited % per_step == 0 or visited == count:
                descend(self._optimiser)
            yield progress
        self.cycles += 1

    def save(self, path: Path) -> None:
        state = self._optimiser.state
        checkpoint.write(
            path,
            checkpoint.Header(self._network.shape, self._recipe, self.cycles),
            momentum={str(place): state[each]["momentum_buffer"] for place, each in enumerate(self._parameters)},
            **{name: module.state_dict() for name, module in self._modules().items()},
        )

    def resume(self, path: Path) -> None:
        stored = checkpoint.read(path, self._network.shape)
        checkpoint.require_same(path, stored.header.recipe, self._recipe)
        stored.fill(**self._modules())
        for place, momentum in stored.part("momentum").items():
            parameter = self._parameters[int(place)]
            self._optimiser.state[parameter]["momentum_buffer"] = torch.empty_like(parameter).copy_(momentum)
        self.cycles = stored.header.cycles

    def _modules(self) -> Dict[str, nn.Module]:
        return {"trunk": self._network.trunk, "embedding": self._embedding, "heads": self._heads}

    def _visit(self, index: int, random: Random) -> Tuple[torch.Tensor, Progress]:
        examples = self._domains[index].examples
        chosen = random.choice(len(examples), _FRAMES_PER_VISIT, replace=len(examples) < _FRAMES_PER_VISIT)
        with self._network.fast():
            positives, negatives = map(torch.cat, zip(*(self._samples(examples[each], random) for each in chosen)))
        features = torch.cat([positives, negatives])
        hidden = self._embedding(Standardiser(negatives if len(negatives) else features)(features), random)
        logits = self._heads(hidden).view(len(features), -1, 2)
        scores, count = log_odds(logits[:, index]), len(positives)
        loss = classification_loss(scores[:count], scores[count:], cost_sensitive=False)
        if self._network.variant.instance_weight and count:
            loss = loss + self._network.variant.instance_weight * instance_loss(logits[:count, :, 1], index, random)
        precision = (scores.topk(count).indices < count).sum() / max(count, 1)
        return loss, Progress(float(loss.detach()), float(precision))

    def _samples(self, example: Example, random: Random) -> Tuple[torch.Tensor, torch.Tensor]:
        image = self._read_image(example.image)
        box, change = (
            confine(np.array(msgspec.structs.astuple(example.box)), whole(image)),
            _random_augmentation(random),
        )
        view = self._network.view(change.apply(image, box), box, zoom=change.zoom)
        counts = _SHARED_MAP_SAMPLES if self._network.variant.shared_map else _CROP_SAMPLES
        positives = _POSITIVES.draw(random, box, counts[0], view.bounds)
        features = view.features(np.concatenate([positives, _NEGATIVES.draw(random, box, counts[1], view.bounds)]))
        return features[: len(positives)], features[len(positives) :]


def instance_loss(target_logits: torch.Tensor, own: int, random: Random) -> torch.Tensor:
    """RT-MDNet's instance embedding: a positive should score higher under its own domain's head than under others.

    `target_logits` is (positives, domains).
    """
    rivals = random.permutation(np.delete(np.arange(target_logits.shape[1]), own))[:_RIVAL_HEADS]
    return -functional.log_softmax(target_logits[:, [own, *rivals.tolist()]], dim=1)[:, 0].mean()


def _random_augmentation(random: Random) -> Augmentation:
    """A mirror image, a turn of up to 30 degrees and a blur: each half of the time."""
    mirrored, turned, blurred = random.random(3) < 0.5
    zoom, turn_deg, blur = 1.1 ** random.uniform(-2, 2), random.uniform(-30, 30), random.uniform(0.005, 0.02)
    return Augmentation(zoom, mirrored, turned * turn_deg, blurred * blur)
