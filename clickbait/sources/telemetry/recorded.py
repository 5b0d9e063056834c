"""A log lined up with a recording. Where nothing shows how the two line up, that is said and not guessed."""

from dataclasses import replace
from typing import NamedTuple

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.settings.camera import CameraSettings
from clickbait.sources.base import Source
from clickbait.sources.telemetry.base import Telemetry, with_pixel_aspect
from clickbait.sources.telemetry.timeline import Log

_SAME_LENGTH_S = 3.0
_SAME_START_S = 5.0
_CAMERA_CLOCK_ERROR_S = 2.0


class _Alignment(NamedTuple):
    offset_s: float  # the log's time at the first frame
    error_s: float
    basis: str


class RecordedTelemetry(Telemetry):
    def __init__(self, log: Log, video: Source, camera: CameraSettings) -> None:
        self._log, self._video = log, video
        self._alignment = _align(log, video, camera)
        offset_s, _, basis = self._alignment
        self.name = f"{log.path.name}, from its {offset_s:.1f} s ({basis})"

    def attach(self, frame: Frame) -> Frame:
        log, time_s = self._log, frame.time_s + self._alignment.offset_s
        pose = log.timeline.pose_at(time_s, max(log.timing_error_s, self._alignment.error_s))
        captured_at = frame.captured_at if log.started_at is None else log.started_at + time_s
        return replace(frame, pose=with_pixel_aspect(pose, self._video), captured_at=captured_at)


def _align(log: Log, video: Source, camera: CameraSettings) -> _Alignment:
    if not video.timed:
        raise ClickbaitError(
            f"the images in {video.name} have no times, so {log.path.name} cannot be lined up with them"
        )
    video_s = (video.frame_count or 0) / (video.frames_per_s or 1)
    first_s, last_s = log.times_s[0], log.times_s[-1]
    if camera.log_offset_s is not None:
        if video_s and not first_s - video_s <= camera.log_offset_s <= last_s:
            raise ClickbaitError(f"log_offset_s puts the video outside {log.path.name}, which ends at {last_s:.1f} s")
        return _Alignment(camera.log_offset_s, 0.2, "as log_offset_s says")
    if log.follows_video:
        differs = video_s and abs(last_s - video_s) > _SAME_LENGTH_S
        caution = f"; they last {last_s:.0f} s and the video {video_s:.0f} s, so set log_offset_s if it was trimmed"
        return _Alignment(0.0, 0.0, "subtitles keep the video's time" + (caution if differs else ""))

    by_clock_s = None if video.started_at is None or log.started_at is None else video.started_at - log.started_at
    starts_s = [start_s for start_s, end_s in log.recordings_s if abs(end_s - start_s - video_s) <= _SAME_LENGTH_S]
    if len(starts_s) != 1 and by_clock_s is not None:
        starts_s = [start_s for start_s, _ in log.recordings_s if abs(start_s - by_clock_s) <= _SAME_START_S]
    if len(starts_s) == 1:
        return _Alignment(starts_s[0], 0.7, "where it says that this recording began")
    if by_clock_s is not None and first_s - _SAME_START_S <= by_clock_s <= last_s + _SAME_START_S - video_s:
        return _Alignment(by_clock_s, _CAMERA_CLOCK_ERROR_S, "by the video's creation time, so by the camera's clock")
    if abs(last_s - first_s - video_s) <= _SAME_LENGTH_S:
        return _Alignment(first_s, abs(last_s - first_s - video_s), "it is as long as the video")
    began = ", ".join(f"{start_s:g}" for start_s, _ in log.recordings_s[:12])
    raise ClickbaitError(
        f"nothing shows where in the {last_s:.0f} s of {log.path.name} the {video_s:.0f} s video begins; "
        "set log_offset_s under [camera], or scan's --log-offset, to the log's time_s at the first frame"
        + (f" (recordings began at {began})" if began else "")
    )
