"""A video file."""

import math
import os
import struct
from collections import deque
from contextlib import closing, suppress
from datetime import datetime
from itertools import dropwhile
from pathlib import Path
from typing import Any, Deque, Iterator, Optional, Tuple

import av

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame, Image
from clickbait.photos import check_size
from clickbait.sources.base import MAX_VIDEO_PIXELS, Frames, Source
from clickbait.sources.video.containers import open_container
from clickbait.sources.video.pictures import DECODER_OPTIONS, Converter
from clickbait.sources.video.seeking import MAX_REORDERED_FRAMES, keyframe_before, seek

_PIXELS_PER_THREAD = 1920 * 1088
_END_SLACK_S = 0.5
_SUSPECT_PACKETS = 3  # FFmpeg flags a loss up to two packets early
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would draw a text file as a video
_UNINDEXED_FORMATS = ("mpegts", "mpeg", "h264", "hevc")  # made to be joined and left anywhere, so they declare no end


class FileSource(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path.name)
        self.path = self._file = path
        _check_mp4_is_whole(path)
        with self._open() as container:
            stream = container.streams.video[0]
            check_size(path, stream.codec_context.width, stream.codec_context.height, MAX_VIDEO_PIXELS)
            self.frames_per_s = float(stream.average_rate or stream.guessed_rate or 25)
            estimate = round((container.duration or 0) / av.time_base * self.frames_per_s)
            self.frame_count = stream.frames or estimate or None
            with suppress(KeyError, ValueError):
                stamp = container.metadata["creation_time"].replace("Z", "+00:00")
                self.started_at = datetime.fromisoformat(stamp).timestamp()

    def frames(self, start: int = 0, stop: Optional[int] = None) -> Frames:
        period_s = 1 / (self.frames_per_s or 25)
        index, keyframe_pts, origin_s = keyframe_before(start, self._open) or (0, None, None)
        time_s, damaged = -period_s, False
        with closing(Converter()) as convert, self._open() as container:
            stored_aspect = container.streams.video[0].sample_aspect_ratio
            for picture, lossy in self._pictures(container, keyframe_pts):
                if self._closed.is_set():
                    return
                stamp_s = None if picture.pts is None else picture.time
                if stamp_s is not None and (origin_s is None or stamp_s - origin_s <= time_s):
                    origin_s = stamp_s - time_s - period_s  # the first frame, or a clock that went back
                time_s = time_s + period_s if stamp_s is None or origin_s is None else stamp_s - origin_s
                damaged = lossy or picture.is_corrupt or (damaged and not picture.key_frame)
                if index >= start:
                    image = self._image(convert, picture)
                    self.pixel_aspect = convert.upright_aspect(stored_aspect)
                    yield Frame(index, image, round(time_s, 6) + 0.0, damaged=damaged)
                index += 1
                if stop is not None and index >= stop:
                    return

    def subtitles(self) -> Iterator[Tuple[float, str]]:
        """The start and text of each cue in the first subtitle track."""
        with self._open() as container, suppress(av.FFmpegError):
            for track in container.streams.subtitles[:1]:
                with suppress(AttributeError):  # older PyAV has to read the video too
                    container.streams.video[0].discard = av.stream.Discard.all
                length_bytes = 2 if container.format.name.startswith("mov") else 0  # MP4 puts one before each text
                for packet in container.demux(track):
                    if packet.pts is not None and packet.size > length_bytes:
                        yield (
                            float(packet.pts * packet.time_base),
                            bytes(packet)[length_bytes:].decode(errors="replace"),
                        )

    def _open(self) -> Any:
        try:
            # "file:" keeps a colon in the name from being read as a protocol, and a playlist off the network.
            container = open_container(f"file:{self._file}", {"protocol_whitelist": "file"})
        except OSError as error:
            raise ClickbaitError(f"{self.path}: {error.strerror}") from error
        except av.FFmpegError as error:
            raise ClickbaitError(f"{self.path} is truncated, damaged or not a video") from error
        decoder = container.streams.video[0].codec_context if container.streams.video else None
        if decoder is None or decoder.name in _TEXT_CODECS:
            container.close()
            raise ClickbaitError(f"{self.path} holds no video that can be decoded")
        decoder.options = dict(DECODER_OPTIONS)
        decoder.thread_type = "AUTO"
        decoder.thread_count = min(self.max_threads, _useful_threads(decoder.width * decoder.height))
        return container

    def _image(self, convert: Converter, picture: av.VideoFrame) -> Image:
        try:
            return convert(picture)
        except av.FFmpegError as error:
            raise ClickbaitError(f"{self.path} is in a colour space that cannot be converted") from error

    def _pictures(self, container: Any, keyframe_pts: Optional[int]) -> Iterator[Tuple[av.VideoFrame, bool]]:
        """Each picture, and whether part of its packet was missing, as in a recording of a lossy stream."""
        packets = self._packets(container)
        if keyframe_pts is not None:
            seek(container, keyframe_pts)
            packets = dropwhile(lambda packet: packet.pts != keyframe_pts, packets)
        leading_until = keyframe_pts
        reached_s, suspects = 0.0, 0
        lossy_pts: Deque[Optional[int]] = deque(maxlen=MAX_REORDERED_FRAMES)
        try:
            for packet in packets:
                suspects = _SUSPECT_PACKETS if packet.is_corrupt else suspects - 1
                if suspects > 0:
                    lossy_pts.append(packet.pts)
                try:
                    pictures = packet.decode()
                except av.InvalidDataError:
                    if container.format.name not in _UNINDEXED_FORMATS:
                        raise
                    continue
                for picture in pictures:
                    reached_s = picture.time or reached_s
                    if leading_until is None or picture.pts >= leading_until:
                        leading_until = None  # the clock may yet go back
                        yield picture, picture.pts in lossy_pts
        except av.FFmpegError as error:
            raise ClickbaitError(f"{self.path} is damaged or truncated after {reached_s:.1f} s") from error

    def _packets(self, container: Any) -> Iterator[Any]:
        """The video's packets, and an error if the file ends before it says that it does."""
        video = container.streams.video[0]
        reached_s = 0.0
        for packet in container.demux(video, *container.streams.audio):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None:
                reached_s = max(reached_s, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream is video:
                yield packet
        declared_s = _declared_s(container)
        if reached_s < declared_s - max(_END_SLACK_S, 2 / (self.frames_per_s or 25)):
            raise ClickbaitError(f"{self.path} is truncated: it ends after {reached_s:.1f} of its {declared_s:.1f} s")


def _useful_threads(pixels: int) -> int:
    """Threads cost CPU time, so the search keeps its cores unless decoding is most of the work."""
    cores = os.cpu_count() or 1
    return max(1, cores // 2, min(cores, math.ceil(pixels / _PIXELS_PER_THREAD)))


def _declared_s(container: Any) -> float:
    video = container.streams.video[0]
    if container.format.name == "avi":
        return float(video.frames * video.time_base)  # FFmpeg scales a short AVI's duration to fit
    if container.format.name.startswith(("matroska", "flv")):
        return (container.duration or 0) / av.time_base
    return 0.0


def _check_mp4_is_whole(path: Path) -> None:
    """An MP4 or MOV file is a row of boxes that state their sizes, so a cut shows before anything is decoded."""
    file_bytes, offset = path.stat().st_size, 0
    with path.open("rb") as file:
        while offset + 16 <= file_bytes:
            file.seek(offset)
            size, kind, long_size = struct.unpack(">I4sQ", file.read(16))
            size = long_size if size == 1 else size
            if size < 8 or (offset == 0 and kind != b"ftyp"):
                return
            offset += size
            if offset > file_bytes and kind in (b"mdat", b"moov", b"moof"):
                raise ClickbaitError(f"{path} is truncated: it has {file_bytes} of at least {offset} bytes")
