"""The trackers, by name. Each module is imported only when chosen, and offers `create(name, settings)`."""

from importlib import import_module

from clickbait.errors import ClickbaitError
from clickbait.settings import Settings
from clickbait.tracking.base import Tracker

TRACKERS = {
    "guided": "guided",
    **dict.fromkeys(["medianflow", "kcf", "csrt", "nano", "vit"], "opencv"),
    **dict.fromkeys(["mdnet", "mdganet", "rt-mdnet", "roial-mdnet", "mdresnet", "mdresganet"], "mdnet"),
}


def make_tracker(name: str, settings: Settings) -> Tracker:
    if name not in TRACKERS:
        raise ClickbaitError(f"unknown tracker '{name}'; choose from {', '.join(TRACKERS)}")
    return import_module(f"{__name__}.{TRACKERS[name]}").create(name, settings)
