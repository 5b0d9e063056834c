"""The second stage of the search: the first stage's peaks are looked at closely, until they stop being promising."""

import math
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import List, Sequence, Tuple

import numpy as np

from clickbait.learning.base import Evidence
from clickbait.learning.instant.closeups import CONTEXT
from clickbait.learning.instant.light import relighting_towards
from clickbait.learning.instant.model import Model
from clickbait.learning.instant.scene import Spot
from clickbait.learning.instant.view import View
from clickbait.records import Box, Point

_PATIENCE = 3  # peaks in a row that come to nothing
_PROMISING = 0.5  # of the threshold
_LEAST_COLOUR_LIKENESS = 0.42
_LEAST_GAIN_BY_RELIGHTING = 0.05  # in colour likeness
_RELIT_SHARE = 0.9  # of a match: a second chance would otherwise bring more false alarms
_SOFTNESS = 0.12  # of the judge's answer, for each unit of log-odds
_SENSITIVITY_RANGE = 0.6
_ROUGH_HEAT = 0.4  # the most that a place may glow without a close look
_APART, _PART_APART = 0.42, 0.56  # of two boxes' summed sides; they just touch at 0.5


@dataclass(frozen=True)
class Look:
    spot: Spot  # where the close-up was taken
    box: Box  # where the target is, if this is it
    match: float  # the judge's answer


@dataclass(frozen=True, eq=False)
class Search:
    rough: np.ndarray
    as_filmed: List[Look]  # best first. Only these steer a track and its lessons, since relighting is a guess
    looks: List[Look]  # with the relit ones


class _Hunt:
    """One target's way down its peaks."""

    def __init__(self, model: Model, spots: List[Spot]) -> None:
        self.model, self.spots = model, spots
        self.looks: List[Look] = []
        self._reached = 0

    def next_spots(self) -> List[Spot]:
        promising = [look.spot for look in self.looks if look.match > _PROMISING * self.model.threshold]
        start, self._reached = self._reached, max(map(self.spots.index, promising), default=0) + 1 + _PATIENCE
        return self.spots[start : self._reached]

    def worth_the_trunk(self, view: View, spots: List[Spot]) -> List[Spot]:
        """Colour costs a fifth as much, and rules out half the peaks. The strongest is looked at in any light."""
        if not spots:
            return []
        likenesses = self.model.colour_likeness(view.colours(spots))
        return [spot for spot, like in zip(spots, likenesses) if like > _LEAST_COLOUR_LIKENESS or spot == self.spots[0]]


class _RelitHunt(_Hunt):
    """The same peaks in the light that the target was learned in, if this frame's is another."""

    def __init__(self, view: View, model: Model, spots: List[Spot]) -> None:
        relighting = relighting_towards(model.lights, view.light)
        super().__init__(model, [spot.lit_by(relighting) for spot in spots] if relighting else [])

    def worth_the_trunk(self, view: View, spots: List[Spot]) -> List[Spot]:
        if not spots:
            return []
        both = view.colours([*spots, *(spot.lit_by(None) for spot in spots)])
        relit, as_filmed = self.model.colour_likeness(both).reshape(2, -1)
        return list(compress(spots, relit > np.maximum(as_filmed + _LEAST_GAIN_BY_RELIGHTING, _LEAST_COLOUR_LIKENESS)))


def search(view: View, models: Sequence[Model], scale: float) -> List[Search]:
    """The targets go in step, so that their close-ups share the trunk's passes. None changes another's result."""
    roughs, spots = zip(*view.scene(scale).search(np.stack([model.templates for model in models])))
    plain = list(map(_Hunt, models, spots))
    relit = [_RelitHunt(view, model, own) for model, own in zip(models, spots)]
    hunts = [*plain, *relit]
    while any(wanted := [hunt.next_spots() for hunt in hunts]):
        view.colours(list(chain(*wanted)))
        wanted = [hunt.worth_the_trunk(view, own) for hunt, own in zip(hunts, wanted)]
        view.vectors(list(chain(*wanted)))
        for hunt, own in zip(hunts, wanted):
            hunt.looks += look_at(view, hunt.model, own)
    guesses = [[replace(look, match=_RELIT_SHARE * look.match) for look in hunt.looks] for hunt in relit]
    return [
        Search(rough, _best_first(hunt.looks), _best_first(hunt.looks + guessed))
        for rough, hunt, guessed in zip(roughs, plain, guesses)
    ]


def _best_first(looks: List[Look]) -> List[Look]:
    return sorted(looks, key=lambda look: -look.match)


def look_at(view: View, model: Model, spots: Sequence[Spot]) -> List[Look]:
    if not spots:
        return []
    vectors = view.vectors(spots)
    height, width = view.image.shape[:2]
    looks = []
    for spot, match, placement in zip(spots, model.judge(vectors).tolist(), model.place(vectors).tolist()):
        side_px = CONTEXT * spot.size_px
        x, y = spot.x + placement[0] * side_px, spot.y + placement[1] * side_px
        w, h = math.exp(placement[2]) * side_px, math.exp(placement[3]) * side_px
        box = Box(min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0), min(w, width), min(h, height))
        looks.append(Look(spot, box, match))
    return looks


def score_of(match: float, model: Model, sensitivity: float = 0.5) -> float:
    """From 0 to 1, with the threshold at 0.5."""
    threshold = model.threshold - _SENSITIVITY_RANGE * (sensitivity - 0.5)
    return 0.5 + 0.5 * math.tanh((match - threshold) / (2 * _SOFTNESS))


def scored(looks: Sequence[Look], model: Model, sensitivity: float = 0.5) -> List[Tuple[Box, float]]:
    return [(look.box, score_of(look.match, model, sensitivity)) for look in distinct(looks)]


def finds_of(things: Sequence[Tuple[Box, float]]) -> List[Tuple[Box, float]]:
    return [thing for thing in things if thing[1] >= 0.5]


def evidence_of(found: Search, view: View, model: Model, sensitivity: float) -> Evidence:
    things = scored(found.looks, model, sensitivity)
    heat = _ROUGH_HEAT * found.rough**2
    height, width = view.image.shape[:2]
    ys, xs = ((np.arange(cells, dtype=np.float32) + 0.5) / cells for cells in heat.shape)
    for box, score in things:
        if score > 0.1:
            down = _bump(ys, box.y / height, max(box.h / height, 3 / len(ys)))
            heat = np.maximum(heat, np.outer(down, score * _bump(xs, box.x / width, max(box.w / width, 3 / len(xs)))))
    box, score = things[0]
    return Evidence(heat, score, Point(box.x, box.y), finds_of(things))


def distinct(looks: Sequence[Look]) -> List[Look]:
    """The best look at each thing."""
    kept: List[Look] = []
    for look in looks:
        if not any(same_thing(look.box, better.box) for better in kept):
            kept.append(look)
    return kept


def same_thing(one: Box, other: Box) -> bool:
    """Boxes that share more than an edge, or a whole and a part that touches it. Two people side by side stay two."""
    apart = _APART if 1 / 2 < one.size_px / other.size_px < 2 else _PART_APART
    return abs(one.x - other.x) < apart * (one.w + other.w) and abs(one.y - other.y) < apart * (one.h + other.h)


def _bump(places: np.ndarray, centre: float, extent: float) -> np.ndarray:
    heights = np.exp(-2 * ((places - centre) / extent) ** 2)
    return heights / heights.max()
