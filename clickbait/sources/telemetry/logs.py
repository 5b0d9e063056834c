"""The kinds of log, by the ending of the file's name."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Optional

from clickbait.errors import ClickbaitError
from clickbait.settings.camera import CameraSettings
from clickbait.sources.telemetry.subtitles import NotTelemetry
from clickbait.sources.telemetry.timeline import Log

_VIDEOS = (".mp4", ".mov", ".mkv")
# Each takes the path and the camera's settings. Modules load on demand.
_READERS = {
    ".srt": "subtitles.read_subtitles",
    ".tlog": "tlog.read_tlog",
    ".csv": "airdata.read_airdata",
    ".tsv": "airdata.read_airdata",
    **dict.fromkeys(_VIDEOS, "embedded.read_embedded"),
}


def read_log(path: Path, camera: CameraSettings) -> Log:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise ClickbaitError(f"there is no telemetry file {path}")
    if suffix not in _READERS:
        raise ClickbaitError(f"{path}: the name of a telemetry file ends in one of {', '.join(_READERS)}")
    module, name = _READERS[suffix].split(".")
    return getattr(import_module(f"{__package__}.{module}"), name)(path, camera)


def log_beside(video: Path, camera: CameraSettings) -> Optional[Log]:
    """The telemetry in a subtitle file of the same name, or else in the video itself."""
    if not video.is_file():
        return None
    beside = [video.with_suffix(suffix) for suffix in (".SRT", ".srt")]
    for path in (*filter(Path.is_file, beside), *([video] if video.suffix.lower() in _VIDEOS else [])):
        with suppress(NotTelemetry):
            return read_log(path, camera)
    return None
