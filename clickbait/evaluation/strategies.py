"""The training strategies of section VI-C, and `instant` beside them."""

from dataclasses import dataclass
from typing import List, Literal, Optional, Sequence

from msgspec.structs import replace

from clickbait.errors import ClickbaitError
from clickbait.settings import Settings


@dataclass(frozen=True)
class Strategy:
    name: str
    learner: str
    # The operator tags whole frames before training or as they come, or clicks the target always or when asked.
    operator: Literal["tags_first", "tags", "clicks", "clicks_when_asked"]
    batch_size: int = 2

    def configure(self, settings: Settings, train_frames: int) -> Settings:
        offline = self.operator == "tags_first"
        gap = replace(
            settings.gap,
            batch_size=self.batch_size,
            online=not offline,
            history_frames=max(settings.gap.history_frames, train_frames if offline else 0),
            set_aside=False,  # the paper learns every click
            undo_tags=0,
        )
        tracker = settings.tracker if self.operator == "clicks_when_asked" else "none"
        self_training = replace(settings.self_training, states=0)
        return replace(settings, learner=self.learner, tracker=tracker, gap=gap, self_training=self_training)


STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        Strategy("offline", "gap", "tags_first", 8),
        Strategy("semi-online", "gap", "tags", 8),
        Strategy("localized-b2", "gap", "clicks", 2),
        Strategy("localized-b8", "gap", "clicks", 8),
        Strategy("flow-b2", "gap", "clicks_when_asked", 2),
        Strategy("flow-b8", "gap", "clicks_when_asked", 8),
        Strategy("instant", "instant", "clicks_when_asked"),
    )
}


def choose_strategies(names: Sequence[str], learner: Optional[str] = None) -> List[Strategy]:
    """Those named, in the table's order. Without names, all of the learner's; without either, all."""
    for name in names:
        if name not in STRATEGIES:
            raise ClickbaitError(f"unknown strategy '{name}'; choose from {', '.join(STRATEGIES)}")
    own = [each for each in STRATEGIES.values() if learner in (None, each.learner)]
    if not own:
        raise ClickbaitError(f"no strategy uses a learner named '{learner}'")
    return [each for each in STRATEGIES.values() if each.name in names] if names else own
