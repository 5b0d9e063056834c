"""The contract that every tracker keeps."""

from abc import ABC, abstractmethod
from typing import ClassVar, Optional

from clickbait.frames import Image
from clickbait.records import Box


class Tracker(ABC):
    """Follows one target. Repeats exactly for the same seed, and never modifies an image."""

    recovers: ClassVar[bool] = False  # it may find the target again after saying lost
    slow: ClassVar[bool] = False  # in flight it runs beside the video and skips frames
    longest_rest_s: ClassVar[float] = 0.0  # of video that it can skip, while other targets' trackers take their turns

    @property
    def trusted(self) -> bool:
        """Whether its latest box is sure enough to learn from."""
        return True

    @abstractmethod
    def start(self, image: Image, box: Box) -> None:
        """Begin, or begin again, from this box."""

    @abstractmethod
    def update(self, image: Image) -> Optional[Box]:
        """The target's box in the next frame, or None when it is lost."""

    def look_near(self, box: Box) -> None:  # noqa: B027
        """It is lost, and the learner sees the target here. Only a slow tracker is told, for it falls behind."""

    def roam(self) -> bool:
        """Forget where the target was and look for it anywhere. False if this tracker needs a box to start from."""
        return False
