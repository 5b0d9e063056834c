"""Online training of the classifier and the generator, from cached features."""

from typing import Optional

import numpy as np
import torch

from clickbait.settings.tracking import MdnetSettings
from clickbait.tracking.mdnet.generator import MaskGenerator
from clickbait.tracking.mdnet.layers import Classifier, Random, classification_loss, descend, make_optimiser
from clickbait.tracking.mdnet.memory import Memory
from clickbait.tracking.mdnet.network import Network

BATCH_POSITIVES = 32
BATCH_NEGATIVES = 96

_FC6_RATE_FACTOR = 10
_GENERATOR_RATE = 0.003


class OnlineModel:
    """All that is learned about one target."""

    def __init__(self, network: Network, settings: MdnetSettings, random: Random) -> None:
        self._network, self._settings, self._random = network, settings, random
        self.classifier = Classifier(network.new_embedding(random), random).to(network.device)
        self.positives = Memory(settings.long_memory, settings.positives)
        self.negatives = Memory(settings.long_memory, settings.negatives)
        self._optimiser = self.optimiser(settings.update_rate)
        # The generator draws from its own stream, so that variants with and without it see the same samples.
        self._masking = np.random.default_rng(random.integers(2**32))
        self.generator: Optional[MaskGenerator] = None
        if network.variant.generator:
            self.generator = MaskGenerator(network.inputs, self._masking).to(network.device)
            self._generator_optimiser = make_optimiser((self.generator.parameters(), _GENERATOR_RATE))

    def optimiser(self, rate: float) -> torch.optim.Optimizer:
        shared, own = self.classifier.embedding.parameters(), self.classifier.fc6.parameters()
        return make_optimiser((shared, rate), (own, _FC6_RATE_FACTOR * rate))

    def learn_first_frame(self, positives: torch.Tensor, negatives: torch.Tensor) -> None:
        first_positives, first_negatives = Memory(1, len(positives)), Memory(1, len(negatives))
        first_positives.add(positives)
        first_negatives.add(negatives)
        optimiser = self.optimiser(self._settings.first_rate)
        for _ in range(self._settings.first_steps):
            batch = self._draw(first_positives, BATCH_POSITIVES)
            self.step(optimiser, batch, self._hard_negatives(first_negatives))
        if self.generator is not None:
            for _ in range(self._settings.generator_steps):
                self._train_generator(self.generator, first_positives.draw(self._masking, BATCH_POSITIVES).float())
        self.positives.add(positives[self._random.permutation(len(positives))])
        self.negatives.add(negatives[self._random.permutation(len(negatives))])

    def update_short(self) -> None:
        span = self._settings.short_memory
        for _ in range(self._settings.update_steps):
            batch = self._draw(self.positives, BATCH_POSITIVES, span)
            self.step(self._optimiser, batch, self._hard_negatives(self.negatives, span))

    def update_long(self) -> None:
        for _ in range(self._settings.update_steps):
            batch = shown = self._draw(self.positives, BATCH_POSITIVES)
            if self.generator is not None:
                with torch.no_grad():
                    shown = batch * self.generator(batch)
            self.step(self._optimiser, shown, self._hard_negatives(self.negatives))
            if self.generator is not None:
                self._train_generator(self.generator, batch)

    @torch.enable_grad()
    def step(self, optimiser: torch.optim.Optimizer, positives: torch.Tensor, negatives: torch.Tensor) -> None:
        with self._network.fast():
            scores = self.classifier(torch.cat([positives, negatives]), self._random)
        count = len(positives)
        descend(optimiser, classification_loss(scores[:count], scores[count:], self._network.variant.cost_sensitive))

    def _draw(self, memory: Memory, count: int, span: Optional[int] = None) -> torch.Tensor:
        return memory.draw(self._random, count, span).float()

    def _hard_negatives(self, memory: Memory, span: Optional[int] = None) -> torch.Tensor:
        drawn = memory.draw(self._random, self._settings.mined_from, span)
        with torch.no_grad(), self._network.fast():
            scores = self.classifier(drawn if self._network.bfloat16 else drawn.float())
        return drawn[scores.topk(min(BATCH_NEGATIVES, len(drawn))).indices].float()

    @torch.enable_grad()
    def _train_generator(self, generator: MaskGenerator, positives: torch.Tensor) -> None:
        with self._network.fast():
            loss = generator.loss(self.classifier, positives, self._masking, self._network.variant.cost_sensitive)
        descend(self._generator_optimiser, loss)
