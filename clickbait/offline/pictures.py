"""What `scan` can draw: the video with its finds marked, and a sheet with each contact's best picture."""

from fractions import Fraction
from pathlib import Path
from typing import Dict, Optional, Sequence

import av
import cv2
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.files import write_atomically
from clickbait.frames import Frame, Image
from clickbait.learning.instant.crops import Pyramid
from clickbait.records import Box, Contact, Result

MAX_SHEET_CONTACTS = 240

_MARK, _INK, _PAPER = (0, 220, 255), (235, 235, 235), (32, 28, 24)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_TILE_PX, _CAPTION_PX, _COLUMNS = 224, 58, 6
_VIDEO_SUFFIXES, _SHEET_SUFFIXES = (".mp4", ".mov", ".mkv"), (".jpg", ".jpeg", ".png")
_TIME_BASE = Fraction(1, 90_000)


def _check_suffix(path: Path, allowed: Sequence[str]) -> None:
    if path.suffix.lower() not in allowed:
        raise ClickbaitError(f"{path} must end in one of {', '.join(allowed)}")


def _mark(image: Image, box: Box, thickness: int) -> None:
    left, top, w, h = (round(value) for value in box.corner_form)
    cv2.rectangle(image, (left - 2, top - 2), (left + w + 2, top + h + 2), _MARK, thickness)


class AnnotatedVideo:
    """H.264 with the source's own timing, at the first frame's size."""

    def __init__(self, path: Path, frames_per_s: Optional[float]) -> None:
        self._container = av.open(f"file:{path}", "w")
        rate = Fraction(frames_per_s or 10).limit_denominator(1001)
        self._stream = self._container.add_stream("libx264", rate, options={"preset": "veryfast", "crf": "22"})
        self._stream.codec_context.time_base = _TIME_BASE
        self._first_time_s: Optional[float] = None
        self._ticks = -1

    @staticmethod
    def check_name(path: Path) -> None:
        _check_suffix(path, _VIDEO_SUFFIXES)

    def add(self, frame: Frame, result: Result) -> None:
        if self._first_time_s is None:
            self._first_time_s = frame.time_s
            encoder = self._stream.codec_context
            encoder.width, encoder.height = frame.width // 2 * 2, frame.height // 2 * 2
        image, zoom = frame.image.copy(), max(1.0, frame.width / 1280)
        for detection in result.detections:
            _mark(image, detection.box, round(2 * zoom))
            left, top = detection.box.corner_form[:2]
            place = (max(0, round(left)), max(round(14 * zoom), round(top - 8 * zoom)))
            cv2.putText(
                image, f"{detection.target} {detection.score:.0%}", place, _FONT, 0.55 * zoom, _MARK, round(zoom)
            )
        picture = av.VideoFrame.from_ndarray(image, format="bgr24")
        self._ticks = max(self._ticks + 1, round((frame.time_s - self._first_time_s) / _TIME_BASE))
        picture.pts, picture.time_base = self._ticks, _TIME_BASE
        self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        if self._first_time_s is not None:
            self._container.mux(self._stream.encode())
        self._container.close()


class ContactSheet:
    def __init__(self, path: Path) -> None:
        _check_suffix(path, _SHEET_SUFFIXES)
        self._path = path
        self._tiles: Dict[str, Image] = {}
        self._scores: Dict[str, float] = {}

    def add(self, frame: Frame, contact: Contact) -> None:
        box = contact.box
        side_px = max(2.5 * max(box.w, box.h), _TILE_PX / 4)
        tile = Pyramid(frame.image).cut(box.x, box.y, side_px, _TILE_PX)
        _mark(tile, Box(_TILE_PX / 2, _TILE_PX / 2, box.w * _TILE_PX / side_px, box.h * _TILE_PX / side_px), 1)
        self._tiles[contact.id], self._scores[contact.id] = tile, contact.score
        if len(self._tiles) > MAX_SHEET_CONTACTS:
            weakest = min(self._tiles, key=self._scores.__getitem__)
            del self._tiles[weakest], self._scores[weakest]

    def write(self, contacts: Sequence[Contact]) -> None:
        shown = [contact for contact in contacts if contact.id in self._tiles]
        columns, row_px = max(2, min(_COLUMNS, len(shown))), _TILE_PX + _CAPTION_PX
        sheet = np.full((32 + -(-len(shown) // columns) * row_px, columns * (_TILE_PX + 6) + 6, 3), _PAPER, np.uint8)
        title = f"Contacts: {len(contacts)}" + f", of which the {len(shown)} strongest" * (len(shown) < len(contacts))
        cv2.putText(sheet, title, (6, 22), _FONT, 0.55, _INK, 1, cv2.LINE_AA)
        for index, contact in enumerate(shown):
            left, top = 6 + index % columns * (_TILE_PX + 6), 32 + index // columns * row_px
            cell = sheet[top : top + row_px, left : left + _TILE_PX]
            cell[:_TILE_PX] = self._tiles[contact.id]
            lines = [
                f"{contact.score:.0%} {contact.target}",
                f"{contact.id}, frame {contact.frame_id}, {contact.sightings} sightings",
            ]
            for number, text in enumerate([*lines, where(contact)], start=1):
                cv2.putText(cell, text, (0, _TILE_PX + 16 * number), _FONT, 0.38, _INK, 1, cv2.LINE_AA)
        write_atomically(self._path, cv2.imencode(self._path.suffix, sheet)[1].tobytes())


def where(contact: Contact) -> str:
    place = contact.location
    if place is None:
        return "position unknown"
    position = f"{place.lat:.5f}, {place.lon:.5f}"
    return f"seen from {position}" if place.kind == "seen_from" else f"{position} within {place.radius_m:.0f} m"
