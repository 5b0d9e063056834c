"""The contract between the session and a learner."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Dict, Generic, List, Optional, Tuple, TypeVar

import numpy as np

from clickbait.frames import Image
from clickbait.learning.assl.contract import Pupil
from clickbait.records import Box, Point, TagKind

Arrays = Dict[str, np.ndarray]
View = TypeVar("View")


@dataclass(frozen=True)
class Sample:
    """One lesson about one frame."""

    target_id: str
    tag_id: str  # the tag that it came from, directly or by tracking
    kind: TagKind
    box: Optional[Box] = None  # None for "present" and "absent"
    tracked: bool = False  # the tracker's word, not the operator's
    in_video: bool = False  # a tag on the video that is being searched, so its size is the one to look for


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one frame shows of one target. Heat and scores run from 0 to 1, and 0.5 is the threshold."""

    heat: np.ndarray  # (rows, columns) float32, stretched over the whole frame
    score: float
    peak: Point
    finds: List[Tuple[Box, float]]  # with scores, best first; empty when the target is absent


class Learner(ABC, Generic[View]):
    """Learns targets from samples. Made from `Settings` alone, and repeats exactly for the same seed."""

    backbone: str  # the card in use
    device: str  # what runs it, in words for the pilot
    default_tracker: str
    pupil: Pupil  # its side of self-training
    recognises_in_parallel = False  # several threads may call `look` and `recognise`, while nothing is learned

    @abstractmethod
    def look(self, image: Image) -> View:
        """Wrap an image, so that recognising it and learning from it can share one trunk pass."""

    def prepare(self, image: Image, expecting_a_click: bool) -> None:
        """Do the work on an image that does not depend on the model, ahead of time. Any thread may call this.

        With no target yet, that is wasted unless an operator may click the image and then wait.
        """

    @abstractmethod
    def recognise(self, view: View, sensitivity: float) -> Dict[str, Evidence]:
        """Evidence by target id, for each target that has been shown at least once. Changes nothing."""

    @abstractmethod
    def extent(self, view: View, point: Point) -> Box:
        """The box around the thing that was clicked."""

    @abstractmethod
    def learn(self, view: View, sample: Sample) -> bool:
        """Update the model, starting a target if its id is new. False if a tracked sample was declined."""

    @abstractmethod
    def rehearse(self) -> None:
        """Train once more on the history alone."""

    @abstractmethod
    def undoable(self) -> List[str]:
        """The ids of the tags that `undo` still reaches."""

    @abstractmethod
    def undo(self, tag_id: str) -> None:
        """Remove a tag's samples, tracked ones too, and keep those of every other tag."""

    def set_aside(self, target_id: str) -> Dict[str, bytes]:
        """The clicks that contradict the others, and so teach nothing for now: a JPEG of each, by tag id."""
        return {}

    def insist(self, target_id: str, tag_id: str) -> None:
        """Learn from a click that was set aside, for good."""

    @abstractmethod
    def readiness(self, target_id: str) -> float:
        """From 0 to 1: how well the target was recognised in frames before they were learned."""

    @abstractmethod
    def snapshot(self, target_id: str) -> Arrays:
        """All that is known of a target, as numeric arrays."""

    def keepsake(self, target_id: str) -> Arrays:
        """What the model's history keeps of a target. `restore` takes it too."""
        return self.snapshot(target_id)

    @abstractmethod
    def restore(self, target_id: str, arrays: Arrays) -> None:
        """Add or replace a target. Arrays that do not fit raise ClickbaitError and change nothing."""

    @abstractmethod
    def drop(self, target_id: str) -> None:
        """Forget a target, if it is known."""
