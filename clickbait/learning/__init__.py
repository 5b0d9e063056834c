"""The learners, by name. Each is imported only when chosen, so `instant` starts without torch."""

from importlib import import_module

from clickbait.errors import ClickbaitError
from clickbait.learning.base import Learner
from clickbait.settings import Settings

LEARNERS = {
    "instant": ("clickbait.learning.instant", "InstantLearner"),
    "gap": ("clickbait.learning.gap", "GapLearner"),
}


def make_learner(settings: Settings) -> Learner:
    if settings.learner not in LEARNERS:
        raise ClickbaitError(f"unknown learner '{settings.learner}'; choose from {', '.join(LEARNERS)}")
    module, name = LEARNERS[settings.learner]
    return getattr(import_module(module), name)(settings)
