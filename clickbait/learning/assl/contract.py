"""What self-training needs of a learner."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Dict, Generator, List, Optional, Sequence, Tuple, TypeVar

import numpy as np

from clickbait.frames import Image
from clickbait.records import Box
from clickbait.settings.self_training import Mode

T = TypeVar("T")
# Work that yields after each bounded piece, so that its driver decides how much is done between frames.
Steps = Generator[None, None, T]


def finish(steps: Steps[T]) -> T:
    """Do all of it now."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


@dataclass(frozen=True, eq=False)
class Candidate:
    """One thing seen in the stream, which may or may not be the target."""

    box: Box
    crop: Image
    vector: np.ndarray  # of unit length, in the detector's feature space
    payload: Any  # whatever else its learner needs to train on it
    hint: Optional[bool] = None  # the tracker's word, while the target's place is known
    frame: int = 0  # the same for those of one frame
    clutter: Sequence[np.ndarray] = ()  # with a frame's first: the vectors of its places that are no candidates
    cache: Dict[Any, Any] = field(default_factory=dict)


Labelled = Sequence[Tuple[Candidate, bool]]


class Detector(ABC):
    """The paper's f for one target. Training gives a new one, so a rejected bin leaves no trace."""

    question_trials = 0  # how many questions it is cheap to try out before one is asked

    @abstractmethod
    def beliefs(self, candidates: Sequence[Candidate]) -> Steps[np.ndarray]:
        """For each, the probability that it is the target."""

    @abstractmethod
    def labelled(self) -> Steps[Tuple[np.ndarray, np.ndarray]]:
        """LD as the EER model learns it: vectors, and whether each is the target."""

    @abstractmethod
    def trained(self, labelled: Labelled) -> Steps["Detector"]:
        """This detector, after one more bin."""

    def false_alarms(self, clutter: Sequence[np.ndarray]) -> float:
        """How many of these it is expected to take for the target."""
        return 0.0

    def told(self, candidate: Candidate, is_target: bool) -> Steps["Detector"]:
        """This detector, if the operator gave this answer."""
        return self.trained([(candidate, is_target)])

    @abstractmethod
    def accuracy(self) -> Steps[float]:
        """From 0 to 1, on frames that the operator labelled and on nothing else."""


class Pupil(ABC):
    """A learner's side of self-training."""

    mode_in_flight: Mode = "off"
    states = 0  # earlier models that it is cheap to keep
    slowness = 1  # stretches the frames between steps, for a learner whose steps cost many frames

    @abstractmethod
    def places(self, view: Any, target_id: str) -> List[Box]:
        """What in this frame is most like the target, best first."""

    def clutter(self, view: Any, target_id: str, first: int) -> Sequence[np.ndarray]:
        """The vectors of `places[first:]`, less those that no answer could turn into a false alarm."""
        return ()

    @abstractmethod
    def candidate(self, view: Any, target_id: str, box: Box) -> Candidate: ...

    @abstractmethod
    def detector(self, target_id: str) -> Optional[Detector]:
        """The one in use; None until the target can be searched for."""

    @abstractmethod
    def adopt(self, target_id: str, tag_id: str, detector: Detector, labelled: Labelled) -> None:
        """Put to use a detector that was just trained on this bin. Undoing the tag takes the bin out again."""

    @abstractmethod
    def tell(self, target_id: str, tag_id: str, candidate: Candidate, is_target: bool) -> None:
        """Learn the operator's answer, as a tag of its own."""
