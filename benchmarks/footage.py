"""One flight, real or simulated, as H.264 files of any size and length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, cycle, islice
from pathlib import Path

import av
import cv2

from clickbait.boxes import read_boxes
from clickbait.frames import Image
from clickbait.records import Box
from clickbait.sources import open_source, read_frames
from clickbait.sources.sim import Flight

_LAP_FRAMES = 300
_UNSEEN_FLIGHT = Flight(seed=11, fps=30)

Shot = tuple[Image, Box | None]


@dataclass(frozen=True)
class Footage:
    path: Path
    width: int
    height: int
    boxes: list[Box | None]  # one for each frame

    @property
    def first_seen(self) -> tuple[int, Box]:
        return next((index, box) for index, box in enumerate(self.boxes) if box)

    def places(self, box: Box, count: int) -> list[Box]:
        """The target's box, and others of its size across the frame, to stand for further targets."""
        spread = [((1.5 + 2 * (index % 4)) / 9, 0.25 + 0.5 * (index // 4)) for index in range(count - 1)]
        return [box, *(Box(x * self.width, y * self.height, box.w, box.h) for x, y in spread)]


class Studio:
    def __init__(self, folder: Path, video: Path | None) -> None:
        """`video` has its boxes in a .txt beside it. Without one, the simulated flight is filmed."""
        self._folder, self._video = folder, video
        self._laps: dict[tuple[int, int], Footage] = {}
        self.frames_per_s = round(_UNSEEN_FLIGHT.fps)
        if video:
            with open_source(video) as source:
                self.frames_per_s = round(source.frames_per_s)

    def footage(self, height: int, frames: int) -> Footage:
        """Past 300 frames, the flight is played forwards and backwards in turn, so that it never cuts."""
        key = (height, min(frames, 2 * _LAP_FRAMES))
        if key not in self._laps:
            originals = list(islice(self._originals(), min(frames, _LAP_FRAMES)))
            there_and_back = islice(cycle(originals + originals[::-1]), key[1])
            self._laps[key] = self._film(f"{height}p-{key[1]}", there_and_back, height)
        return self._repeat(self._laps[key], frames)

    def elsewhere(self, height: int, frames: int) -> Footage:
        """Without the target: the other videos in its folder, or the simulated flight while it looks away."""
        if self._video is None:
            away = (index for index in range(120 * self.frames_per_s) if _UNSEEN_FLIGHT.box(index) is None)
            images = (_UNSEEN_FLIGHT.frame(index).image for index in away)
        else:
            others = [path for path in sorted(self._video.parent.glob(f"*{self._video.suffix}")) if path != self._video]
            images = (frame.image for path in others for frame in read_frames(path))
        if (height, 0) not in self._laps:
            self._laps[height, 0] = self._film(f"{height}p-elsewhere", ((image, None) for image in images), height)
        return self._repeat(self._laps[height, 0], frames)

    def _originals(self) -> Iterator[Shot]:
        if self._video is None:
            return ((_UNSEEN_FLIGHT.frame(index).image, _UNSEEN_FLIGHT.box(index)) for index in count())
        images = (frame.image for frame in read_frames(self._video))
        return zip(images, read_boxes(self._video.with_suffix(".txt")), strict=False)

    def _film(self, name: str, shots: Iterable[Shot], height: int) -> Footage:
        path, boxes = self._folder / f"{name}.mp4", []
        with av.open(str(path), "w") as file:
            stream = file.add_stream("libx264", self.frames_per_s, {"preset": "superfast", "g": "60"})
            for image, box in shots:
                zoom = height / image.shape[0]
                if not boxes:
                    stream.codec_context.width = round(image.shape[1] * zoom / 2) * 2
                    stream.codec_context.height = height
                scaled = cv2.resize(image, (stream.codec_context.width, height))
                file.mux(stream.encode(av.VideoFrame.from_ndarray(scaled, "bgr24")))
                boxes.append(box and Box(box.x * zoom, box.y * zoom, box.w * zoom, box.h * zoom))
            file.mux(stream.encode())
            return Footage(path, stream.codec_context.width, height, boxes)

    def _repeat(self, lap: Footage, frames: int) -> Footage:
        """Whole laps of the same packets, so that an hour is made in seconds."""
        laps = -(-frames // len(lap.boxes))
        path = lap.path.with_stem(f"{lap.path.stem}-{laps}")
        if not path.exists():
            with av.open(str(path), "w") as file, av.open(str(lap.path)) as first:
                stream = file.add_stream_from_template(first.streams.video[0])
                lap_ticks = int(Fraction(len(lap.boxes), self.frames_per_s) / first.streams.video[0].time_base)
                for offset in islice(count(0, lap_ticks), laps):
                    with av.open(str(lap.path)) as again:
                        for packet in again.demux(video=0):
                            if packet.size:
                                packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                                file.mux(packet)
        return Footage(path, lap.width, lap.height, lap.boxes * laps)
