"""Box files: one `x,y,w,h` row (left, top, width, height) per frame, and NaN where the target is not seen."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Iterable, List, Optional

from clickbait.errors import ClickbaitError
from clickbait.files import write_atomically
from clickbait.records import Box
from clickbait.tables import MAX_TITLE_LINES, Row, decimal_mark, read_lines, rows_of, split_line

_COLUMNS = ("x", "y", "w", "h")
_HEADERS = (_COLUMNS, ("x", "y", "width", "height"), ("left", "top", "width", "height"))
_CORNERS = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
_TITLE = re.compile(r"(?!nan$)[^\d+.-]", re.IGNORECASE)
_NOT_SEEN = {"nan", "na", "n/a", "#n/a"}
_SPACED_COMMA = re.compile(r"\s,|,\s")


def read_boxes(path: Path, expected_rows: Optional[int] = None, polygons: bool = False) -> List[Optional[Box]]:
    """One entry per frame; None for NaN, and for a box with no area, which some data sets write instead.

    With `polygons`, a row may be VOT's four corners, which gives the upright box around them.
    """
    rows = _read_rows(path, polygons)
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
        left, top, w, h = (float(cell) for cell in _split(" ".join(text.splitlines())[:1000]))
    except ValueError:
        raise ClickbaitError(f"a box is four numbers, left,top,width,height, not '{text}'") from None
    if not (w > 0 and h > 0 and abs(left) + abs(top) + w + h < float("inf")):
        raise ClickbaitError(f"a box needs a position, and a width and height above 0, not '{text}'")
    return Box.from_corner(left, top, w, h)


def _read_rows(path: Path, polygons: bool) -> List[Row]:
    lines = read_lines(path)
    for header in _HEADERS:
        if any(set(header) <= {cell.lower() for cell in cells} for cells in map(_split, lines[:MAX_TITLE_LINES])):
            rows = _in_frame_order(list(rows_of(path, lines, header)))
            return [replace(row, cells=dict(zip(_COLUMNS, map(row.text, header)))) for row in rows]
    rows, mark = [], decimal_mark(map(_split, lines))
    for number, cells in enumerate(map(_split, lines), 1):
        # A title has fewer cells than a box. An unknown header is not skipped: its columns may mean something else.
        if not cells or (not rows and len(cells) < len(_COLUMNS) and _TITLE.match(cells[0])):
            continue
        columns = _CORNERS if polygons and len(cells) == len(_CORNERS) else _COLUMNS
        rows.append(Row(path, number, dict(zip(columns, cells)), columns, mark))
        if len(cells) != len(columns):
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
    return [cell for cell in split_line(line, separator) if cell]


def _box(row: Row) -> Optional[Box]:
    if all(text.lower() in _NOT_SEEN for text in row.cells.values()):
        return None
    values = [value for value in map(row.number, row.cells) if value is not None]
    if len(values) == len(_CORNERS):
        xs, ys = values[::2], values[1::2]
        values = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    if len(values) != len(_COLUMNS):
        raise row.error("x, y, w and h are all needed; write NaN four times where the target is not seen")
    left, top, w, h = values
    if w < 0 or h < 0:
        raise row.error("a box's width and height cannot be negative")
    return Box.from_corner(left, top, w, h) if w and h else None


def _format(box: Optional[Box]) -> str:
    if box is None:
        return "NaN,NaN,NaN,NaN"
    return ",".join(f"{value:.2f}".rstrip("0").rstrip(".") for value in box.corner_form)
