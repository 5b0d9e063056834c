"""One flight, real or simulated, as H.264 files of any size and length."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice
from pathlib import Path

import av
import cv2

from clickbait.boxes import read_boxes
from clickbait.frames import Image
from clickbait.records import Box
from clickbait.sources import read_frames
from clickbait.sources.sim import Flight

FRAMES_PER_S = 30
_LAP_FRAMES = 300
_UNSEEN_FLIGHT = Flight(seed=11, frames=_LAP_FRAMES, fps=FRAMES_PER_S)


@dataclass(frozen=True)
class Footage:
    path: Path
    width: int
    height: int
    boxes: list[Box | None]  # one for each frame


class Studio:
    def __init__(self, folder: Path, video: Path | None) -> None:
        """`video` has its boxes in a .txt beside it. Without one, the simulated flight is filmed."""
        self._folder, self._video = folder, video
        self._laps: dict[tuple[int, int], Footage] = {}

    def footage(self, height: int, frames: int) -> Footage:
        """Past 300 frames, the flight is played forwards and backwards in turn, so that it never cuts."""
        key = (height, min(frames, 2 * _LAP_FRAMES))
        if key not in self._laps:
            self._laps[key] = self._film(*key)
        lap = self._laps[key]
        return lap if frames == len(lap.boxes) else self._repeat(lap, frames)

    def _originals(self) -> Iterator[tuple[Image, Box | None]]:
        if self._video is None:
            return ((_UNSEEN_FLIGHT.frame(index).image, _UNSEEN_FLIGHT.box(index)) for index in range(_LAP_FRAMES))
        images = (frame.image for frame in read_frames(self._video))
        return zip(images, read_boxes(self._video.with_suffix(".txt")), strict=False)

    def _film(self, height: int, frames: int) -> Footage:
        originals = list(islice(self._originals(), min(frames, _LAP_FRAMES)))
        there_and_back = originals + originals[::-1]
        zoom = height / originals[0][0].shape[0]
        width = round(originals[0][0].shape[1] * zoom / 2) * 2
        path, boxes = self._folder / f"{height}p-{frames}.mp4", []
        with av.open(str(path), "w") as file:
            stream = file.add_stream("libx264", FRAMES_PER_S, {"preset": "superfast", "g": "60"})
            stream.width, stream.height = width, height
            for index in range(frames):
                image, box = there_and_back[index % len(there_and_back)]
                scaled = cv2.resize(
                    image, (width, height), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
                )
                file.mux(stream.encode(av.VideoFrame.from_ndarray(scaled, "bgr24")))
                boxes.append(box and Box(box.x * zoom, box.y * zoom, box.w * zoom, box.h * zoom))
            file.mux(stream.encode())
        return Footage(path, width, height, boxes)

    def _repeat(self, lap: Footage, frames: int) -> Footage:
        """Whole laps of the same packets, so that an hour is made in seconds."""
        path, laps = self._folder / f"{lap.height}p-{frames}.mp4", -(-frames // len(lap.boxes))
        if not path.exists():
            with av.open(str(path), "w") as file, av.open(str(lap.path)) as first:
                stream = file.add_stream_from_template(first.streams.video[0])
                lap_ticks = int(Fraction(len(lap.boxes), FRAMES_PER_S) / first.streams.video[0].time_base)
                for offset in islice(count(0, lap_ticks), laps):
                    with av.open(str(lap.path)) as again:
                        for packet in again.demux(video=0):
                            if packet.size:
                                packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                                file.mux(packet)
        return Footage(path, lap.width, lap.height, lap.boxes * laps)
