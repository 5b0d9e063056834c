"""Box files: one `x,y,w,h` row (left, top, width, height) per frame, and NaN where the target is not seen."""

import csv
import re
from pathlib import Path
from typing import Iterable, List, Optional

from clickbait.errors import ClickbaitError
from clickbait.files import write_atomically
from clickbait.records import Box
from clickbait.tables import Row, read_lines, read_table

_COLUMNS = ("x", "y", "w", "h")
_NOT_SEEN = {"nan", "na", "n/a", "#n/a"}
_SPACED_COMMA = re.compile(r"\s,|,\s")


def read_boxes(path: Path, expected_rows: Optional[int] = None) -> List[Optional[Box]]:
    """One entry per frame; None for NaN, and for a box with no area, which some data sets write instead."""
    rows = _read_rows(path)
    if not rows:
        raise ClickbaitError(f"{path} holds no boxes")
    boxes = [_box(row) for row in rows]
    if expected_rows is None:
        # With no count to check against, skipping an empty row could shift every later box by a frame.
        for before, row in zip(rows, rows[1:]):
            if row.line != before.line + 1:
                raise ClickbaitError(
                    f"{path}, line {before.line + 1}: an empty row; delete it, or write NaN four times"
                )
    elif len(rows) > expected_rows:
        raise rows[expected_rows].error(f"an extra row: {len(rows)} boxes for {expected_rows} frames")
    elif len(rows) < expected_rows:
        raise rows[-1].error(
            f"rows are missing: {len(rows)} boxes for {expected_rows} frames; a frame without the target needs NaN"
        )
    return boxes


def write_boxes(path: Path, boxes: Iterable[Optional[Box]]) -> None:
    write_atomically(path, "".join(f"{_format(box)}\n" for box in boxes).encode())


def parse_box(text: str) -> Box:
    """A box as typed on a command line."""
    try:
        left, top, w, h = (float(cell) for cell in _split(text))
    except ValueError:
        raise ClickbaitError(f"a box is four numbers, left,top,width,height, not '{text}'") from None
    if not (w > 0 and h > 0 and abs(left) + abs(top) + w + h < float("inf")):
        raise ClickbaitError(f"a box needs a position, and a width and height above 0, not '{text}'")
    return Box.from_corner(left, top, w, h)


def _read_rows(path: Path) -> List[Row]:
    try:
        split = [(number, _split(line)) for number, line in enumerate(read_lines(path), 1)]
    except csv.Error as error:
        raise ClickbaitError(f"{path}: {error}") from error
    if any(set(_COLUMNS) <= {cell.lower() for cell in cells} for _, cells in split):
        return _in_frame_order(read_table(path, _COLUMNS))
    rows = []
    for number, cells in split:
        if cells and not cells[0].startswith("# "):
            rows.append(Row(path, number, dict(zip(_COLUMNS, cells))))
            if len(cells) != len(_COLUMNS):
                raise rows[-1].error(f"a row is four values, x,y,w,h, but this has {len(cells)}")
    return rows


def _in_frame_order(rows: List[Row]) -> List[Row]:
    for before, row in zip(rows, rows[1:]):
        previous = before.number("frame")
        if previous is not None and row.number("frame") != previous + 1:
            raise row.error(
                f"frame '{row.text('frame')}' follows frame {previous:g}; every frame needs a row, in order"
            )
    return rows


def _split(line: str) -> List[str]:
    """Data sets mix separators, so each line has its own. Commas come last, as they may be decimal ones."""
    line = line.strip()
    separator = next((mark for mark in ";|" if mark in line), None)
    if separator is None and len(line.split()) == len(_COLUMNS) and not _SPACED_COMMA.search(line):
        return [cell.strip('"') for cell in line.split()]
    separator = separator or ("," if "," in line else "\t" if "\t" in line else " ")
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _box(row: Row) -> Optional[Box]:
    if all(row.text(column).lower() in _NOT_SEEN for column in _COLUMNS):
        return None
    left, top, w, h = (row.number(column) for column in _COLUMNS)
    if left is None or top is None or w is None or h is None:
        raise row.error("x, y, w and h are all needed; write NaN four times where the target is not seen")
    if w < 0 or h < 0:
        raise row.error("a box's width and height cannot be negative")
    return Box.from_corner(left, top, w, h) if w and h else None


def _format(box: Optional[Box]) -> str:
    if box is None:
        return "NaN,NaN,NaN,NaN"
    return ",".join(f"{value:.2f}".rstrip("0").rstrip(".") for value in box.corner_form)
