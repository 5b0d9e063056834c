"""The training set, and the semi-online batches that are drawn from it (section V-A)."""

from collections import Counter
from dataclasses import dataclass
from typing import Dict, List, Optional, Tuple

import numpy as np

from clickbait.frames import Image
from clickbait.learning.gap.masks import Place
from clickbait.records import TagKind

# The examples that each kind of tag defines; True is a positive one.
LABELS: Dict[TagKind, Tuple[bool, ...]] = {
    "target": (True, False),
    "not": (False,),
    "present": (True,),
    "absent": (False,),
}


@dataclass(frozen=True, eq=False)
class Lesson:
    """A tagged or tracked frame, at the network's input size."""

    image: Image
    kind: TagKind
    place: Place  # means nothing for "present" and "absent"
    tracked: bool


Example = Tuple[Lesson, bool]


def remember(history: List[Lesson], lesson: Lesson, limit: int, rng: np.random.Generator) -> None:
    """Room is made in the commonest sort of lesson, so that a long track cannot push out the operator's tags."""
    while len(history) >= limit:
        commonest = Counter((each.kind, each.tracked) for each in history).most_common(1)[0][0]
        members = [index for index, each in enumerate(history) if (each.kind, each.tracked) == commonest]
        del history[rng.choice(members[1:])]
    history.append(lesson)


def thinned(history: List[Lesson], limit: int) -> List[Lesson]:
    """The operator's latest tags, and in the room that is left, tracked frames that are evenly spread."""
    kept = set([each for each in history if not each.tracked][-limit:])
    tracked = [each for each in history if each.tracked]
    count = min(len(tracked), limit - len(kept))
    kept.update(tracked[place * len(tracked) // count] for place in range(count))
    return [each for each in history if each in kept]


def draw_batch(
    history: List[Lesson], incoming: Optional[Lesson], size: int, rng: np.random.Generator
) -> Optional[List[Example]]:
    """The incoming lesson's examples, then others until each class has half of the batch or has run out.

    A click that is drawn brings both of its examples where there is room. None while either class is missing.
    """
    drawn = [history[index] for index in rng.permutation(len(history)) if history[index] is not incoming]
    room = {True: size // 2, False: size // 2}
    batch = []
    for lesson in drawn if incoming is None else [incoming, *drawn]:
        for label in LABELS[lesson.kind]:
            if room[label]:
                room[label] -= 1
                batch.append((lesson, label))
    return batch if max(room.values()) < size // 2 else None
