"""Frames from files, cameras, streams and the simulated flight, and the poses that go with them."""

import os
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Generator, Optional, Union

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.sources.base import Source, without_credentials
from clickbait.sources.readahead import read_ahead

__all__ = ["Source", "Spec", "open_source", "read_ahead", "read_frames"]

Spec = Union[str, Path]

# How a spec starts, and the class that takes it. Modules load on demand.
_KINDS = {
    ("sim:",): "sim.source.SimSource",
    ("rtp://", "udp://"): "video.udp.UdpSource",
    ("rtsp://", "rtsps://", "tcp://", "http://", "https://"): "video.network.NetworkSource",
    ("/dev/video", "/dev/v4l/"): "video.usb.UsbSource",
    ("gst:",): "video.gstreamer.GstreamerSource",
}


def open_source(spec: Spec) -> Source:
    """A recording is checked now. A live source may start sending later, and until then has a `problem`."""
    text = str(spec)
    # os.path, unlike pathlib, answers False for a pipeline too long to be a file's name.
    stored = spec != "sim" and (os.path.isfile(text) or os.path.isdir(text))  # noqa: PTH112, PTH113
    if stored:
        from clickbait.sources.video.images import ImageSource, holds_images

        if holds_images(Path(text)):
            return ImageSource(Path(text))
        from clickbait.sources.video.file import FileSource

        return FileSource(Path(text))
    for starts, kind in _KINDS.items():
        if f"{text}:".lower().startswith(starts):
            module, _, name = kind.rpartition(".")
            return getattr(import_module(f"{__name__}.{module}"), name)(text)
    if "://" in text:
        schemes = ", ".join(start for starts in _KINDS for start in starts if start.endswith("://"))
        raise ClickbaitError(f"{without_credentials(text)}: a stream starts with one of {schemes}")
    raise ClickbaitError(f"there is no video file or folder {text}")


def read_frames(
    spec: Union[Spec, Source], start: int = 0, stop: Optional[int] = None, ahead: int = 0
) -> Generator[Frame, None, None]:
    """Frames `start` to `stop` (exclusive), the same pixels whatever `start` is.

    With `ahead`, a thread decodes up to that many frames in advance. The source is closed afterwards.
    A missing file is refused at once; a recording that ends before `start`, or is cut short, when that shows.
    """
    if stop is not None and stop <= start:
        raise ClickbaitError(f"--stop ({stop}) must be after --start ({start})")
    source = spec if isinstance(spec, Source) else open_source(spec)
    return _read(source, start, stop, ahead)


def _read(source: Source, start: int, stop: Optional[int], ahead: int) -> Generator[Frame, None, None]:
    frames = source.frames(start, stop)
    any_read = False
    # The source closes first, which wakes a thread that is waiting for a silent camera.
    with closing(read_ahead(frames, ahead) if ahead else frames) as frames, source:
        for frame in frames:
            any_read = True
            yield frame
    if not any_read:
        raise ClickbaitError(f"{source.name} ends before frame {start}" if start else f"{source.name} has no frames")
