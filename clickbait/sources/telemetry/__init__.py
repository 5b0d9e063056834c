"""The camera's pose for each frame: live from an autopilot, or from a flight's log."""

import os
from pathlib import Path
from typing import Optional, Union

from clickbait.errors import ClickbaitError
from clickbait.settings.camera import CameraSettings
from clickbait.sources.base import Source
from clickbait.sources.telemetry.base import Telemetry
from clickbait.sources.telemetry.links import is_link
from clickbait.sources.telemetry.logs import log_beside, read_log
from clickbait.sources.telemetry.recorded import RecordedTelemetry

__all__ = ["Telemetry", "open_telemetry", "read_log"]


def open_telemetry(spec: Union[str, Path, None], source: Optional[Source], camera: CameraSettings) -> Telemetry:
    """Without a `spec`, a recording's own subtitles are used if it has any, or else frames stay as they are."""
    if spec is None:
        log = log_beside(source.path, camera) if source and source.path else None
        return RecordedTelemetry(log, source, camera) if source and log else Telemetry()
    if is_link(str(spec)) and not os.path.isfile(spec):  # noqa: PTH113
        from clickbait.sources.telemetry.live import LiveTelemetry

        return LiveTelemetry(str(spec), source, camera)
    log = read_log(Path(spec), camera)
    if source is None or source.live:
        raise ClickbaitError(f"{spec} is the log of a past flight, so it goes with a video file, not with live video")
    return RecordedTelemetry(log, source, camera)
