"""Reads a clicks file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Dict, List, cast, get_args

from clickbait.errors import ClickbaitError
from clickbait.records import DEFAULT_TARGET_NAME, Tag, TagKind
from clickbait.tables import Row, read_table

_COLUMNS = ("frame", "x", "y", "kind", "target", "w", "h")


@dataclass(frozen=True)
class Click:
    frame: int
    tag: Tag  # without its ids, which come from the frame
    origin: str  # for messages


def read_clicks(path: Path) -> List[Click]:
    """In frame order; clicks on one frame keep the file's order."""
    rows = read_table(path, required=_COLUMNS[:3])
    if not rows:
        raise ClickbaitError(f"{path} has no clicks")
    # "Hiker" and "hiker" are one target, spelt as it was first.
    names = {row.text("target").casefold(): row.text("target") for row in reversed(rows) if row.text("target")}
    for row in rows:
        _check_stray_kind(row)
    return sorted((_click(row, names) for row in rows), key=lambda click: click.frame)


def _click(row: Row, names: Dict[str, str]) -> Click:
    frame = row.number("frame")
    if frame is None or frame < 0 or frame != int(frame):
        raise row.error(f"frame must be a whole number from 0, not '{row.text('frame')}'")
    kind = row.text("kind").lower() or "target"
    if kind not in get_args(TagKind):
        raise row.error(f"kind must be one of {', '.join(get_args(TagKind))}, not '{row.text('kind')}'")
    # Beside named targets, a blank name cannot mean "the only one".
    name = names.get(row.text("target").casefold(), DEFAULT_TARGET_NAME if names else None)
    x, y, w, h = (row.number(column) for column in "xywh")
    return Click(int(frame), Tag("", "", cast(TagKind, kind), x, y, w, h, name), f"{row.path}, line {row.line}")


def _check_stray_kind(row: Row) -> None:
    """Other columns are ignored, but a "not" under a misspelt header would be learned as the target."""
    for column, text in row.cells.items():
        if "kind" not in row.cells and column not in _COLUMNS and text.lower() in ("not", "present", "absent"):
            raise row.error(f"'{text}' is in the column '{column}', which must be named kind")
