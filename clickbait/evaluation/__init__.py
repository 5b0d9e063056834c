"""Measuring instruments: the paper's experiment, recorded flights, and the tracking benchmark."""

import sys

from clickbait.errors import ClickbaitError


def require_ground_python() -> None:
    """The libraries for reports and for the station's store are not installed on the aircraft's older Python."""
    if sys.version_info < (3, 11):
        raise ClickbaitError("this command is for a computer on the ground, and needs Python 3.11 or later")
