"""One target's network, optimiser and history: lines 7 to 11 of Algorithm 1."""

from functools import partial
from typing import Dict, List, Optional

import numpy as np
import torch
from torch.nn import functional

from clickbait.learning.gap.adadelta import Adadelta
from clickbait.learning.gap.history import LABELS, Example, Lesson, draw_batch, remember, thinned
from clickbait.learning.gap.masks import click_masks, disc_mask, distances
from clickbait.learning.gap.network import GapNetwork, pooled
from clickbait.learning.gap.state import OPTIMISER, State
from clickbait.settings import Settings

STRIDE = 16
_LIGHT_HISTORY_FRAMES = 64
_HIT_RATE_WEIGHT = 0.1
# Too small to move a float32 weight, but carried backwards it turns denormal, which is slow on many CPUs.
_NEGLIGIBLE_GRADIENT = 1e-12


class TargetModel:
    def __init__(self, network: GapNetwork, settings: Settings) -> None:
        self.network = network
        self.steps = 0
        self._settings = settings.gap
        self._seed = settings.seed
        self._cells = settings.gap.input_px // STRIDE
        self._optimiser = Adadelta(dict(network.named_parameters()), settings.gap.learning_rate)
        self.history: List[Lesson] = []
        self._lessons = 0
        self._hit_rates = [0.0, 0.0]

    @property
    def readiness(self) -> float:
        return min(self._hit_rates)

    def learn(self, lesson: Optional[Lesson], maps: Optional[torch.Tensor] = None) -> None:
        """One training round; without a lesson, from the history alone.

        `maps` are those of the lesson's image under the present weights, if recognition has left its graph.
        """
        # Keyed by the count, so that a restored model draws what the original would have.
        rng = np.random.default_rng([self._seed, self._lessons])
        self._lessons += 1
        if lesson is not None:
            remember(self.history, lesson, self._settings.history_frames, rng)
            if not self._settings.online:
                return
        batch = draw_batch(self.history, lesson, self._settings.batch_size, rng)
        if batch is None:
            return
        with torch.enable_grad():
            maps_of = {}
            if lesson is not None:
                maps_of[lesson] = (self.network([lesson.image]) if maps is None else maps)[0]
                self._mark(lesson, log_odds(maps_of[lesson]))
            recalled = list(dict.fromkeys(each for each, _ in batch if each is not lesson))
            if recalled:
                maps_of.update(zip(recalled, self.network([each.image for each in recalled])))
            loss = self.loss(batch, torch.stack([maps_of[each] for each, _ in batch]))
            self._optimiser.step(torch.autograd.grad(loss, list(self.network.parameters())))
        self.steps += 1

    def adopt(self, network: GapNetwork, lessons: List[Lesson]) -> None:
        """Take the weights of a copy that was fine-tuned on these lessons."""
        self.network.load_state_dict(network.state_dict())
        rng = np.random.default_rng([self._seed, self._lessons])
        for lesson in lessons:
            remember(self.history, lesson, self._settings.history_frames, rng)
        self.steps += len(lessons)

    def tensors(self) -> Dict[str, torch.Tensor]:
        """With the batch-norm statistics, so that a stored target does not depend on the weights that it began from."""
        weights = self.network.state_dict()
        return {
            **{f"network.{name}": tensor for name, tensor in weights.items() if tensor.is_floating_point()},
            **{OPTIMISER + name: tensor for name, tensor in self._optimiser.mean_squares.items()},
        }

    def state(self) -> State:
        return self._state(self.tensors(), self.history)

    def light_state(self) -> State:
        """Recognises exactly as now, in under a third of the memory. Its optimiser starts afresh."""
        weights = {name: tensor for name, tensor in self.tensors().items() if not name.startswith(OPTIMISER)}
        return self._state(weights, thinned(self.history, _LIGHT_HISTORY_FRAMES))

    def load(self, state: State) -> None:
        tensors = self.tensors()
        for name, array in state.tensors.items():
            tensors[name].copy_(torch.tensor(array))
        self.history, self._hit_rates = list(state.history), list(state.hit_rates)
        self._lessons, self.steps = state.lessons, state.steps

    def loss(self, batch: List[Example], maps: torch.Tensor) -> torch.Tensor:
        masks = torch.from_numpy(np.stack([self._mask(*example) for example in batch])).to(maps.device)
        labels = torch.tensor([int(label) for _, label in batch], device=maps.device)
        logits = pooled(maps, masks)
        logits.register_hook(partial(functional.hardshrink, lambd=_NEGLIGIBLE_GRADIENT))
        # Each class weighs half, also while the history is too short to fill its half of the batch.
        return functional.cross_entropy(logits, labels, weight=1 / labels.bincount())

    def _state(self, tensors: Dict[str, torch.Tensor], history: List[Lesson]) -> State:
        arrays = {name: tensor.to("cpu", copy=True).numpy() for name, tensor in tensors.items()}
        return State(arrays, tuple(history), self._lessons, self.steps, (self._hit_rates[0], self._hit_rates[1]))

    def _mask(self, lesson: Lesson, positive: bool) -> np.ndarray:
        radius = self._settings.mask_radius_cells
        if lesson.kind == "target":
            target, background = click_masks(lesson.place, self._cells, radius, self._settings.squared_mask)
            return target if positive else background
        if lesson.kind == "not":
            return disc_mask(lesson.place, self._cells, radius)
        return np.ones((self._cells, self._cells), np.float32)

    def _mark(self, lesson: Lesson, odds: np.ndarray) -> None:
        """Score the network on a lesson that it has not yet learned."""
        for positive in LABELS[lesson.kind]:
            if positive:
                peak_distance = distances(lesson.place, self._cells).flat[odds.argmax()]
                hit = odds.mean() > 0 and (
                    lesson.kind == "present" or peak_distance <= self._settings.mask_radius_cells
                )
            else:
                hit = (odds * self._mask(lesson, positive)).mean() <= 0
            self._hit_rates[positive] += _HIT_RATE_WEIGHT * (float(hit and self.steps > 0) - self._hit_rates[positive])


def log_odds(maps: torch.Tensor) -> np.ndarray:
    """(rows, columns) from one image's maps."""
    absent, present = maps.detach().cpu().numpy().transpose(2, 0, 1)
    return present - absent
