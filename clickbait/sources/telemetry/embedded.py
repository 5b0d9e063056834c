"""Subtitles stored inside a video, where DJI's Mini and Phantom keep them."""

from pathlib import Path

from clickbait.settings.camera import CameraSettings
from clickbait.sources.telemetry.subtitles import Cue, interpret
from clickbait.sources.telemetry.timeline import Log
from clickbait.sources.video.file import FileSource


def read_embedded(path: Path, camera: CameraSettings) -> Log:
    return interpret(path, [Cue(start_s, text + "\n") for start_s, text in FileSource(path).subtitles()], camera)
