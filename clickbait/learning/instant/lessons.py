"""Decides what one sample teaches: which close-ups become positives, which negatives, and when nothing does."""

from dataclasses import dataclass
from typing import Callable, List, Optional, Sequence

import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.learning.base import Sample
from clickbait.learning.instant.augment import vary
from clickbait.learning.instant.examples import Examples
from clickbait.learning.instant.model import Model
from clickbait.learning.instant.scene import SIZES_PX, Spot
from clickbait.learning.instant.search import Look, Search, look_at, same_thing
from clickbait.learning.instant.view import View, spot_of
from clickbait.records import Box

_CLICK_SIZES = [*range(len(SIZES_PX))] * 2
_TRACKED_VIEWS = 2
LEAST_MATCH = 0.2  # below this, what the tracker holds no longer looks like the target
_FAMILIAR_MATCH, _FAMILIAR_EVERY = 0.7, 4  # a view that is already well known is learned one time in so many
_OUTSHONE = 0.2
_HARD_MATCH = 0.1  # a false peak below this has nothing to teach
_GOLDEN_TURN = 0.382  # successive turns by this never line up
_EDGE_REACH = 0.55  # of a box's sides, from its centre
_CLICK_GROUND_SPOTS, _TRACKED_GROUND_SPOTS = 4, 1


@dataclass(frozen=True, eq=False)
class Lesson:
    view: View
    search: Callable[[Model], Search]  # of this frame
    tag: int
    number: int
    seed: int
    capacity: int

    def teach(self, model: Model, sample: Sample) -> Model:
        """The model after this sample; the same object if it was declined."""
        if sample.kind in ("not", "absent"):
            return self._deny(model, sample.box)
        if sample.box is None:
            return self._click(model, self._best_place(model))
        return self._tracked(model, sample.box) if sample.tracked else self._click(model, sample.box)

    def _click(self, model: Model, box: Box) -> Model:
        if model.knows_target:
            positives = self._positives(box, _CLICK_SIZES, self._match(model, box), by_operator=True)
            return model.extended(positives + self._others(model, box, _CLICK_GROUND_SPOTS), self.capacity)
        # A first click is no surprise, and it takes a model to find what could be mistaken for it.
        model = model.extended(self._positives(box, _CLICK_SIZES, match=1.0, by_operator=True), self.capacity)
        return model.extended(self._others(model, box, _CLICK_GROUND_SPOTS), self.capacity)

    def _tracked(self, model: Model, box: Box) -> Model:
        if not model.knows_target or is_cut_off(box, self.view.image):
            return model
        match = self._match(model, box)
        if match < LEAST_MATCH or (match > _FAMILIAR_MATCH and self.number % _FAMILIAR_EVERY):
            return model
        if any(look.match > match + _OUTSHONE and not _touches(look.box, box) for look in self.search(model).as_filmed):
            return model  # the tracker may hold the wrong thing, and the right one would be learned as a negative
        first = _TRACKED_VIEWS * len(model.examples) + self.number
        sizes = [(first + each * len(SIZES_PX) // _TRACKED_VIEWS) % len(SIZES_PX) for each in range(_TRACKED_VIEWS)]
        positives = self._positives(box, sizes, match, by_operator=False)
        return model.extended(positives + self._others(model, box, _TRACKED_GROUND_SPOTS), self.capacity)

    def _deny(self, model: Model, box: Optional[Box]) -> Model:
        """Learn the very close-ups that misled the search, as well as the box that the operator marked."""
        denied = [
            look
            for look in self._shown(model)
            if look.match > _HARD_MATCH and (box is None or same_thing(look.box, box))
        ]
        if box is not None:
            denied.append(Look(spot_of(box), box, self._match(model, box) if model.knows_target else 0.0))
        return model.extended(self._negatives(denied, by_operator=True), self.capacity)

    def _best_place(self, model: Model) -> Box:
        looks = self._shown(model)
        if not looks or looks[0].match < LEAST_MATCH:
            raise ClickbaitError("nothing in that frame looks like the target yet; click on it instead")
        return looks[0].box

    def _shown(self, model: Model) -> List[Look]:
        """What the operator's word is about."""
        return self.search(model).looks if model.knows_target else []

    def _match(self, model: Model, box: Box) -> float:
        return look_at(self.view, model, [spot_of(box)])[0].match

    def _others(self, model: Model, box: Box, ground_spots: int) -> Examples:
        """A target is one individual, so while its place is known, every other peak is a hard negative.

        So is the bare ground beside it, which makes no peak, but fills much of every positive.
        """
        height, width = self.view.image.shape[:2]
        turns = self.number * _GOLDEN_TURN + np.arange(ground_spots) / ground_spots
        places = box.x + 1j * box.y + 1.5 * max(box.w, box.h) * np.exp(2j * np.pi * turns)
        ground = [
            Spot(at.real, at.imag, box.size_px)
            for at in places.tolist()
            if 0 < at.real < width and 0 < at.imag < height
        ]
        looks = self.search(model).as_filmed + look_at(self.view, model, ground)
        return self._negatives(false_peaks(looks, box), by_operator=False)

    def _positives(self, box: Box, sizes: Sequence[int], match: float, by_operator: bool) -> Examples:
        descriptors, columns = vary(self.view, box, sizes, np.random.default_rng([self.seed, self.number]))
        light = np.array([self.view.light] * len(sizes))
        return self._examples(descriptors, [match] * len(sizes), by_operator, light=light, **columns)

    def _negatives(self, looks: Sequence[Look], by_operator: bool) -> Examples:
        descriptors = self.view.describe([look.spot for look in looks]) if looks else self.view.prior.strangers[:0]
        return self._examples(descriptors, [look.match for look in looks], by_operator)

    def _examples(
        self, descriptors: np.ndarray, foreseen: List[float], by_operator: bool, **more: np.ndarray
    ) -> Examples:
        channels = len(self.view.prior.cell_mean)
        return Examples.of(descriptors, foreseen, channels, self.tag, self.number, by_operator, **more)


def false_peaks(looks: Sequence[Look], target: Box) -> List[Look]:
    return [look for look in looks if look.match > _HARD_MATCH and not _touches(look.box, target)]


def _touches(look: Box, target: Box) -> bool:
    return target.contains(look.x, look.y, 0.25 * target.size_px) or look.contains(target.x, target.y)


def is_cut_off(box: Box, image: Image) -> bool:
    """A box that reaches the frame's edge may hold only part of the target, and soon only the ground."""
    height, width = image.shape[:2]
    reach_x, reach_y = _EDGE_REACH * box.w, _EDGE_REACH * box.h
    return not (reach_x < box.x < width - reach_x and reach_y < box.y < height - reach_y)
