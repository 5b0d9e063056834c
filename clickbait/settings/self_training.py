"""The `[self_training]` table of a profile. docs/self-training.md explains each value."""

from typing import Literal, Optional

from clickbait.settings.section import Section, require

Mode = Literal["off", "ask", "learn"]
Method = Literal["ssl", "incremental-assl", "eer-assl"]


class SelfTrainingSettings(Section, frozen=True):
    mode: Optional[Mode] = None  # None is the learner's own choice in flight, and "off" elsewhere
    method: Method = "eer-assl"
    uncertainty: float = 0.8  # the share that each stage of sampling keeps
    diversity: float = 0.6
    confidence: float = 0.8
    batch_size: int = 64
    bin_size: int = 6
    tolerance: float = 0.05  # tau of section 4.3, in accuracy
    rollback_rounds: int = 2  # that section's time limit, counted so that runs repeat
    learning_rate: float = 0.001  # Adam's, for `gap`
    frames_per_step: int = 12
    questions: int = 3  # the most that wait at once
    frames_per_question: int = 300
    doubt: float = 0.35  # a batch gets a question only if one of its scores is this near 0.5
    states: Optional[int] = None  # earlier models kept for each target; None is the learner's own choice

    def __post_init__(self) -> None:
        for name in ("uncertainty", "diversity", "confidence", "learning_rate"):
            require(0 < getattr(self, name) <= 1, f"{name} must be above 0 and at most 1")
        require(8 <= self.batch_size <= 512, "batch_size must be from 8 to 512")
        require(2 <= self.bin_size <= 64, "bin_size must be from 2 to 64")
        require(0 <= self.tolerance <= 1, "tolerance must be from 0 to 1")
        require(0 <= self.rollback_rounds <= 20, "rollback_rounds must be from 0 to 20")
        require(self.frames_per_step >= 1, "frames_per_step must be at least 1")
        require(0 <= self.questions <= 10, "questions must be from 0 to 10")
        require(self.frames_per_question >= 0, "frames_per_question must not be negative")
        require(0 <= self.doubt <= 0.5, "doubt must be from 0 to 0.5")
        require(0 <= (self.states or 0) <= 16, "states must be from 0 to 16")
