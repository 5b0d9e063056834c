"""The contract that every source of poses keeps."""

from typing import Optional

from msgspec.structs import replace

from clickbait.frames import Frame
from clickbait.records import Pose
from clickbait.sources.base import Source


class Telemetry:
    """This base class is the absence of telemetry. Any thread may call any method, and none of them blocks."""

    live = False
    name: Optional[str] = None  # for display: where poses come from, and how they are lined up with the video

    def attach(self, frame: Frame) -> Frame:
        """The frame with its pose. Pass it as the source delivered it, since its times are the key."""
        return frame

    def latest(self) -> Optional[Pose]:
        """The pose now, from a live link."""
        return None

    @property
    def problem(self) -> Optional[str]:
        """One line for the operator, while something keeps finds off the map."""
        return None

    def close(self) -> None:
        pass

    def __enter__(self) -> "Telemetry":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def with_pixel_aspect(pose: Optional[Pose], video: Optional[Source]) -> Optional[Pose]:
    """Anamorphic video is searched as it is stored, so geolocation has to know its pixels' shape."""
    if pose is None or video is None or video.pixel_aspect == 1:
        return pose
    return replace(pose, pixel_aspect=video.pixel_aspect)
