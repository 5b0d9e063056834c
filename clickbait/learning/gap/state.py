"""All that is known of one target, as a checkpoint holds it and as a target file stores it."""

from dataclasses import dataclass
from typing import Dict, Tuple

import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.learning.base import Arrays
from clickbait.learning.gap.history import Lesson
from clickbait.records import TagKind

VERSION = 1
OPTIMISER = "adadelta."  # begins the names of its tensors
_KINDS: Tuple[TagKind, ...] = ("target", "not", "present", "absent")  # stored by position


@dataclass(frozen=True, eq=False)
class State:
    tensors: Arrays  # the network's and the optimiser's, by name
    history: Tuple[Lesson, ...]
    lessons: int  # ever taken, rehearsals included
    steps: int
    hit_rates: Tuple[float, float]  # on negative and on positive examples, before they were learned


def to_arrays(state: State) -> Arrays:
    return {
        "version": np.array([VERSION]),
        "counts": np.array([state.lessons, state.steps], np.int64),
        "hit_rates": np.array(state.hit_rates, np.float64),
        "images": np.stack([lesson.image for lesson in state.history]),
        "kinds": np.array([_KINDS.index(lesson.kind) for lesson in state.history], np.uint8),
        "places": np.array([lesson.place for lesson in state.history], np.float64),
        "tracked": np.array([lesson.tracked for lesson in state.history], np.uint8),
        **state.tensors,
    }


def from_arrays(arrays: Arrays, tensor_shapes: Dict[str, Tuple[int, ...]], input_px: int) -> State:
    def take(name: str, shape: Tuple[int, ...], dtype: type, low: float = -1e30, high: float = 1e30) -> np.ndarray:
        array = arrays.get(name)
        if array is None or array.shape != shape or array.dtype != dtype or not array.size:
            raise ClickbaitError(f"the target is damaged: its array '{name}' is missing or has the wrong form")
        if not (low <= array.min() and array.max() <= high):  # which NaN fails too
            raise ClickbaitError(f"the target is damaged: its array '{name}' holds impossible values")
        return array

    version = take("version", (1,), np.int64)[0]
    if version != VERSION:
        raise ClickbaitError(f"the gap target has version {version}, and this ClickBAIT reads {VERSION}; upgrade it")
    shape = np.shape(arrays.get("images", ()))
    if len(shape) == 4 and shape[1] == shape[2] != input_px:
        raise ClickbaitError(f"the target was taught with gap.input_px = {shape[1]}, but it is now {input_px}")
    images = take("images", (*shape[:1], input_px, input_px, 3), np.uint8)
    count = len(images)
    history = tuple(
        Lesson(image.copy(), _KINDS[kind], (x, y), bool(tracked))
        for image, kind, (x, y), tracked in zip(
            images,
            take("kinds", (count,), np.uint8, 0, len(_KINDS) - 1),
            take("places", (count, 2), np.float64, 0, 1),
            take("tracked", (count,), np.uint8, 0, 1),
        )
    )
    has_optimiser = any(name.startswith(OPTIMISER) for name in arrays)  # a state in the model's history has none
    tensors = {
        name: take(name, shape, np.float32, _lowest(name))
        for name, shape in tensor_shapes.items()
        if has_optimiser or not name.startswith(OPTIMISER)
    }
    lessons, steps = take("counts", (2,), np.int64, 0).tolist()
    negative_hits, positive_hits = take("hit_rates", (2,), np.float64, 0, 1).tolist()
    return State(tensors, history, lessons, steps, (negative_hits, positive_hits))


def _lowest(name: str) -> float:
    """Square roots are taken of these, and the optimiser divides by its own."""
    return 1e-12 if name.startswith(OPTIMISER) else 0.0 if name.endswith("running_var") else -1e30
