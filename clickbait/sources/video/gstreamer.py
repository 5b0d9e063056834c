"""A GStreamer pipeline, for a Jetson's camera and hardware decoder, which neither PyAV nor OpenCV's wheels reach."""

import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from fractions import Fraction
from typing import IO, List

import av
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.photos import check_size
from clickbait.sources.base import MAX_VIDEO_PIXELS, without_credentials
from clickbait.sources.video.live import Interrupted, LiveSource, Shot, Shots

_PROGRAM = "gst-launch-1.0"
# YUV4MPEG states the first picture's size, and only the length of each part shows that it has changed since.
# At other widths GStreamer would pad each row.
_TO_PIPE = (
    "! videoconvert ! videoscale ! video/x-raw,format=I420,colorimetry=bt709,width=[8,16384,8],height=[2,16384,2] "
    "! y4menc ! multipartmux ! fdsink sync=false"
)
_BT709 = 1  # FFmpeg's number for that colour matrix
_STALLED_AFTER_S = 10.0
_MAX_HEADER_BYTES = 256


class GstreamerSource(LiveSource):
    def __init__(self, spec: str) -> None:
        try:
            self._words = shlex.split(spec[len("gst:") :].strip().rstrip("!"))
        except ValueError as error:
            raise ClickbaitError(f"the GStreamer pipeline is malformed: {error}") from error
        if not self._words:
            raise ClickbaitError("gst: needs a pipeline after it, such as 'gst:nvarguscamerasrc ! nvvidconv'")
        if shutil.which(_PROGRAM) is None:
            raise ClickbaitError(f"a gst: source needs {_PROGRAM}, which is in the package gstreamer1.0-tools")
        # Properties may hold passwords.
        super().__init__(f"GStreamer {re.split(r'[^A-Za-z0-9_-]', self._words[0])[0]}")

    def _connect(self) -> Shots:
        # Camera drivers chatter on standard output, so the pictures get a pipe of their own.
        ours, theirs = os.pipe()
        with os.fdopen(ours, "rb", buffering=0) as pipe, tempfile.TemporaryFile() as errors:
            try:
                child = subprocess.Popen(
                    [_PROGRAM, "-q", *self._words, *_TO_PIPE.split(), f"fd={theirs}"],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                    pass_fds=[theirs],
                    env={**os.environ, "LC_ALL": "C.UTF-8"},
                    start_new_session=True,
                )
            finally:
                os.close(theirs)
            try:
                yield from self._shots(pipe)
            except EOFError:
                raise self._failure(errors) from None
            finally:
                _stop(child)

    def _shots(self, pipe: IO[bytes]) -> Shots:
        size = None
        while True:
            part = self._read_part(pipe)
            size = size or re.match(rb"YUV4MPEG2 .*\bW(\d+) H(\d+).* A(\d+):(\d+)", part[:_MAX_HEADER_BYTES].tobytes())
            width, height, wide, tall = map(int, size.groups()) if size else (0, 0, 1, 1)
            check_size(self.name, width, height, MAX_VIDEO_PIXELS)
            start = len(part) - width * height * 3 // 2
            if not 0 < start < _MAX_HEADER_BYTES or not part[:start].tobytes().endswith(b"FRAME\n"):
                raise Interrupted("the picture changed its size")
            picture = av.VideoFrame.from_ndarray(part[start:].reshape(-1, width), format="yuv420p")
            picture.colorspace = _BT709
            yield Shot(picture, pixel_aspect=Fraction(wide, tall) if tall else None)

    def _read_part(self, pipe: IO[bytes]) -> np.ndarray:
        header = b""
        while not (length := re.search(rb"Content-Length: (\d{1,9})\r\n\r\n$", header)):
            header = header[-_MAX_HEADER_BYTES:] + self._read(pipe, 1).tobytes()
        return self._read(pipe, int(length[1]))

    def _read(self, pipe: IO[bytes], count: int) -> np.ndarray:
        data, filled, deadline = np.empty(count, np.uint8), 0, time.monotonic() + _STALLED_AFTER_S
        while filled < count:
            if self._closed.is_set() or time.monotonic() > deadline:
                raise Interrupted("the pipeline delivers nothing")
            if select.select([pipe], [], [], 0.1)[0]:
                got = os.readv(pipe.fileno(), [data[filled:].data])
                if not got:
                    raise EOFError
                filled += got
        return data

    def _failure(self, errors: IO[bytes]) -> Exception:
        errors.seek(0)
        said = _without_secrets(errors.read(65536).decode(errors="replace"), self._words)
        if mistake := re.search("erroneous pipeline: (.*)", said):
            return ClickbaitError(f"the GStreamer pipeline is wrong: {mistake[1]}")
        error = re.search(r"^ERROR: (?:from element \S+ )?(.*)", said, re.MULTILINE)
        return Interrupted(error[1] if error else "the pipeline ended")


def _without_secrets(text: str, words: List[str]) -> str:
    for name, _, value in (word.partition("=") for word in words):
        if value and re.search("pw|pass|key", name):
            text = text.replace(value, "...")
    return re.sub(r"\w+://\S+", lambda url: without_credentials(url[0]), text)


def _stop(child: subprocess.Popen) -> None:
    """As Ctrl-C would, so that the pipeline can release its camera."""
    child.send_signal(signal.SIGINT)
    try:
        child.wait(1)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
