"""The learner of the ClickBAIT paper: a CNN with global average pooling, trained end to end through click masks."""

from clickbait.learning.gap.learner import GapLearner

__all__ = ["GapLearner"]
