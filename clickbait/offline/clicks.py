"""Reads a clicks file."""

from itertools import islice
from pathlib import Path
from typing import Dict, List, NamedTuple, cast, get_args

from msgspec.structs import replace

from clickbait.errors import ClickbaitError
from clickbait.files import UNDECODABLE
from clickbait.records import DEFAULT_TARGET_NAME, Tag, TagKind
from clickbait.tables import Row, read_table

MAX_CLICKS = 100_000

_COLUMNS = ("frame", "x", "y", "kind", "target", "w", "h")


class Click(NamedTuple):
    frame: int
    tag: Tag  # without its ids, which come from the frame
    origin: str  # for messages


def read_clicks(path: Path) -> List[Click]:
    """In frame order; clicks on one frame keep the file's order."""
    names: Dict[str, str] = {}
    clicks = [_click(row, names) for row in islice(read_table(path, required=_COLUMNS[:3]), MAX_CLICKS + 1)]
    if not 0 < len(clicks) <= MAX_CLICKS:
        raise ClickbaitError(
            f"{path} is over the limit of {MAX_CLICKS:,} clicks" if clicks else f"{path} has no clicks"
        )
    if names:  # beside named targets, a blank name cannot mean "the only one"
        clicks = [
            each._replace(tag=replace(each.tag, target=each.tag.target or DEFAULT_TARGET_NAME)) for each in clicks
        ]
    return sorted(clicks, key=lambda click: click.frame)


def _click(row: Row, names: Dict[str, str]) -> Click:
    _check_stray_kind(row)
    frame = row.number("frame")
    if frame is None or frame < 0 or frame != int(frame):
        raise row.error(f"frame must be a whole number from 0, not '{row.text('frame')}'")
    kind = row.text("kind").lower() or "target"
    if kind not in get_args(TagKind):
        raise row.error(f"kind must be one of {', '.join(get_args(TagKind))}, not '{row.text('kind')}'")
    typed = row.text("target")
    if UNDECODABLE in typed:
        raise row.error(f"the name '{typed}' is in an unknown encoding; save the file as UTF-8")
    # "Hiker" and "hiker" are one target, spelt as it was first.
    name = names.setdefault(typed.casefold(), typed) if typed else None
    x, y, w, h = (row.number(column) for column in "xywh")
    return Click(int(frame), Tag("", "", cast(TagKind, kind), x, y, w, h, name), f"{row.path}, line {row.line}")


def _check_stray_kind(row: Row) -> None:
    """Other columns are ignored, but a "not" under a misspelt header would be learned as the target."""
    for column, text in () if "kind" in row.columns else row.cells.items():
        if column not in _COLUMNS and text.lower() in ("not", "present", "absent"):
            raise row.error(f"'{text}' is in the column '{column}', which must be named kind")
