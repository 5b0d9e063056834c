"""`instant`: a frozen trunk, a matched filter that proposes places, and a judge that looks at each closely."""

from clickbait.learning.instant.learner import InstantLearner

__all__ = ["InstantLearner"]
