"""What the landscape, the people and the camera agree on. Places are metres east and north of the scene's centre."""

import math
from typing import Tuple

Place = Tuple[float, float]

WEST_M, EAST_M, SOUTH_M, NORTH_M = -100, 100, -56, 76
LAP_S = 120.0
LOOK_DOWN_DEG = 48.0
SHADOW_PER_M = (0.55, -0.2)  # where the shadow of a point 1 m up falls


def on_trail(laps: float) -> Place:
    """The footpath is a loop of about 160 m."""
    angle = 2 * math.pi * laps - 1.9
    return 29 * math.cos(angle) + 2.5 * math.cos(3 * angle + 1), 19 * math.sin(angle) + 2.2 * math.sin(4 * angle)
