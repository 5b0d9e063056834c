"""The bounded history of one target: the close-ups that it learns from, each with the tag that it came from."""

from dataclasses import dataclass, fields
from typing import Optional, Sequence

import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.learning.base import Arrays
from clickbait.learning.instant.light import LIGHT_SHAPE


@dataclass(frozen=True, eq=False)
class Examples:
    """Columns, with one row for each example. Only positives use the last five."""

    descriptors: np.ndarray  # (count, length)
    positive: np.ndarray  # bool
    by_operator: np.ndarray  # bool: the operator said so, not the tracker
    tag: np.ndarray  # int: an index into the target's tags
    lesson: np.ndarray  # int: counts the samples offered, so it orders examples in time
    foreseen: np.ndarray  # what the judge made of it before it was learned
    placement: np.ndarray  # (count, 4): the box's x, y, log w and log h, in sides of the close-up
    size_px: np.ndarray  # in the source frame
    cell: np.ndarray  # (count, channels): the target's middle, as the first stage sees it
    cell_size: np.ndarray  # int: which of the first stage's sizes that cell is for
    light: np.ndarray  # of its frame

    def __len__(self) -> int:
        return len(self.positive)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(**{name: column[rows] for name, column in self.columns().items()})

    def __add__(self, more: "Examples") -> "Examples":
        return Examples(**{name: np.concatenate([old, getattr(more, name)]) for name, old in self.columns().items()})

    def columns(self) -> Arrays:
        return {column.name: getattr(self, column.name) for column in fields(self)}

    @classmethod
    def of(
        cls,
        descriptors: np.ndarray,
        foreseen: Sequence[float],
        cell_channels: int,
        tag: int,
        lesson: int,
        by_operator: bool,
        **positive: np.ndarray,
    ) -> "Examples":
        """Negatives, unless the columns of positives are given."""
        count = len(descriptors)
        blank: Arrays = {
            "placement": np.zeros((count, 4), np.float32),
            "size_px": np.zeros(count, np.float32),
            "cell": np.zeros((count, cell_channels), np.float32),
            "cell_size": np.zeros(count, np.int64),
            "light": np.zeros((count, *LIGHT_SHAPE), np.float32),
        }
        return cls(
            descriptors=descriptors,
            positive=np.full(count, bool(positive)),
            by_operator=np.full(count, by_operator),
            tag=np.full(count, tag, np.int64),
            foreseen=np.array(foreseen, np.float32),
            lesson=np.full(count, lesson, np.int64),
            **{name: np.asarray(positive.get(name, column), column.dtype) for name, column in blank.items()},
        )

    def like(self, arrays: Arrays) -> "Examples":
        """Stored columns, checked against the types and widths of these."""
        # Release 0.1.0 stored no light.
        arrays = {"light": np.zeros((np.size(arrays.get("positive", ())), *LIGHT_SHAPE), np.float32), **arrays}
        count: Optional[int] = None
        for name, model in self.columns().items():
            column = arrays.get(name)
            if column is None or (column.ndim, column.dtype, column.shape[1:]) != (
                model.ndim,
                model.dtype,
                model.shape[1:],
            ):
                raise ClickbaitError(f"the target file is damaged: '{name}' is missing or has the wrong shape")
            if count not in (None, len(column)) or not (np.abs(column) < 2**40).all():
                raise ClickbaitError(f"the target file is damaged: '{name}' has impossible values")
            count = len(column)
        return Examples(**{name: arrays[name] for name in self.columns()})


def survivors(examples: Examples, likeness: np.ndarray, capacity: int) -> np.ndarray:
    """Which rows stay when each class is cut to `capacity`.

    The tag with the most rows gives one up, so a long or wrong track cannot push out the other tags. It gives up the
    one most like another, a tracked one before the operator's own. The first click is kept whole.
    """
    kept = np.ones(len(examples), bool)
    first_click = examples.positive & examples.by_operator
    first_click &= examples.tag == examples.tag[first_click].min(initial=2**62)
    for members in (examples.positive, ~examples.positive):
        for _ in range(np.count_nonzero(members) - capacity):
            peers = np.flatnonzero(members & kept)
            spare = peers[~first_click[peers]]
            spare = spare[examples.tag[spare] == np.bincount(examples.tag[spare]).argmax()]
            closest = np.where(spare[:, None] == peers, -1, likeness[np.ix_(spare, peers)]).max(axis=1)
            kept[spare[(closest - 2 * examples.by_operator[spare]).argmax()]] = False
    return kept
