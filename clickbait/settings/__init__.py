"""Typed, frozen settings, read from a TOML profile. Unknown keys are errors."""

from pathlib import Path
from typing import Any, Literal, Optional

import msgspec

from clickbait.errors import ClickbaitError
from clickbait.files import bundled
from clickbait.settings.camera import CameraSettings
from clickbait.settings.gap import GapSettings
from clickbait.settings.instant import InstantSettings
from clickbait.settings.onboard import OnboardSettings
from clickbait.settings.section import Section, require
from clickbait.settings.self_training import SelfTrainingSettings
from clickbait.settings.station import StationSettings
from clickbait.settings.tracking import TrackingSettings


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
    try:
        values = msgspec.toml.decode(_find(profile).read_text(encoding="utf-8-sig")) if profile else {}
        values.update({key: value for key, value in overrides.items() if value is not None})
        return msgspec.convert(values, Settings)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        cause = str(error).replace("Object contains unknown field", "unknown setting").replace("`$.", "`")
        raise ClickbaitError(f"{profile}: {cause}" if profile else cause) from error


def _find(profile: str) -> Path:
    path = Path(profile)
    if path.is_file():
        return path
    shipped = {file.stem: file for file in sorted(bundled("configs").glob("*.toml"))}
    if path.stem in shipped and str(path.parent) in (".", "configs"):
        return shipped[path.stem]
    raise ClickbaitError(f"no settings file {profile}; the bundled profiles are {', '.join(shipped)}")
