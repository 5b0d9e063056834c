"""A simulated search flight that needs no data: a hiker in a red jacket, seen from 50 m, with the truth known."""

from clickbait.sources.sim.flight import Flight

__all__ = ["Flight"]
