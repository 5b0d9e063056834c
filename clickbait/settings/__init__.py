"""Typed, frozen settings, read from a TOML profile. Unknown keys are errors."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Dict, Iterator, Literal, Optional

import msgspec

from clickbait.errors import ClickbaitError
from clickbait.files import UNDECODABLE, bundled, read_text
from clickbait.settings.camera import CameraSettings
from clickbait.settings.gap import GapSettings
from clickbait.settings.instant import InstantSettings
from clickbait.settings.onboard import OnboardSettings
from clickbait.settings.section import Section, require
from clickbait.settings.self_training import SelfTrainingSettings
from clickbait.settings.station import StationSettings
from clickbait.settings.tracking import TrackingSettings

MAX_PROFILE_MB = 0.1
_MAX_LINE_LENGTH = 2000  # TOML's parser is quadratic in a dotted key

# What people type, and TOML forbids.
_SLIPS = {
    r"=\s*-?\d+,\d": "write a decimal point",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true or false in lower case",
    r"[“”‘’]": "use straight quotation marks",
    r'".*\\': "put a path with backslashes in single quotation marks",
    r"=\s*[A-Za-z/]": "put text in quotation marks",
}


class Settings(Section, frozen=True):
    learner: str = "instant"
    backbone: Optional[str] = None  # None is the learner's own choice
    weights: Optional[str] = None  # a file with the backbone's weights, in place of the download
    tracker: Optional[str] = None  # None is the learner's own choice; "none" learns from tags alone
    device: Literal["auto", "cpu", "cuda"] = "auto"
    sensitivity: float = 0.5  # higher finds more, with more false alarms
    seed: int = 0

    instant: InstantSettings = InstantSettings()
    gap: GapSettings = GapSettings()
    self_training: SelfTrainingSettings = SelfTrainingSettings()
    tracking: TrackingSettings = TrackingSettings()
    camera: CameraSettings = CameraSettings()
    onboard: OnboardSettings = OnboardSettings()
    station: StationSettings = StationSettings()

    def __post_init__(self) -> None:
        require(0 <= self.sensitivity <= 1, "sensitivity must be from 0 to 1")
        require(self.seed >= 0, "seed must not be negative")


def load_settings(profile: Optional[str] = None, **overrides: Any) -> Settings:
    """Read a profile, by path or by a bundled one's name. Overrides that are not None win over it."""
    values = _parse(profile, read_text(_find(profile), MAX_PROFILE_MB)) if profile else {}
    values.update({key: value for key, value in overrides.items() if value is not None})
    try:
        return msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        cause = _explain(str(error).replace("`$.", "`"))
        raise ClickbaitError(f"{profile}: {cause}" if profile else cause) from error


def setting_names(section: Any = Settings(), table: str = "") -> Iterator[str]:  # noqa: B008
    """Each one with its table, such as `camera.hfov_deg`."""
    for name, value in msgspec.structs.asdict(section).items():
        yield from setting_names(value, f"{table}{name}.") if isinstance(value, Section) else [table + name]


def _parse(profile: str, text: str) -> Dict[str, Any]:
    lines = text.split("\n")
    if max(map(len, lines)) > _MAX_LINE_LENGTH:
        raise ClickbaitError(f"{profile} has a line over the limit of {_MAX_LINE_LENGTH:,} characters")
    try:
        values = msgspec.toml.decode(text)
        if UNDECODABLE in repr(values):
            raise ClickbaitError(f"{profile} has text in an unknown encoding; save it as UTF-8")
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1].strip()[:80] if place else ""
        hint = next((f"; {hint}" for pattern, hint in _SLIPS.items() if re.search(pattern, line)), "")
        raise ClickbaitError(f"{profile}: {error}{f': `{line}`' if line else ''}{hint}") from error
    return values


def _explain(cause: str) -> str:
    unknown = re.match(r"Object contains unknown field `(.*?)`(?: - at `(.*)`)?$", cause, re.DOTALL)
    if not unknown:
        return cause
    key, table = unknown[1], f"{unknown[2]}." if unknown[2] else ""
    names = [*setting_names(), *Settings.__struct_fields__]
    # A key typed at the end of a file lands in the last table.
    meant = [name for name in names if name.rpartition(".")[2] == key.lower()]
    meant = meant or get_close_matches(table + key.lower(), names, 1, 0.8)
    if not meant:
        return f"unknown setting `{table}{key}`"
    home, _, name = meant[0].rpartition(".")
    place = "" if home == table[:-1] else f" under [{home}]" if home else " above the first table"
    return f"unknown setting `{table}{key}`; did you mean `{name}`{place}?"


def _find(profile: str) -> Path:
    path = Path(profile)
    if path.is_file():
        return path
    shipped = {file.stem: file for file in sorted(bundled("configs").glob("*.toml"))}
    if path.stem in shipped and str(path.parent) in (".", "configs"):
        return shipped[path.stem]
    raise ClickbaitError(f"no settings file {profile}; the bundled profiles are {', '.join(shipped)}")
