"""Estimates how late the pose answers a command, as a first-order lag."""

from __future__ import annotations

from bugbot_astar.geometry.pose import clamp

USUAL = 0.15
"""Seconds: the middle of what is expected of a BugBot. A quicker robot needs no other figure."""
LONGEST = 0.7
FIRST_EVIDENCE = 0.1
MEMORY = 10.0
"""Evidence fades over this many seconds."""


class LatencyEstimator:
    """Motor lag and sensing delay together, as one time constant fitted by least squares.

    A robot that is later than was thought falls short while it speeds up and overshoots while it
    slows down, by the extra latency times its acceleration.
    """

    def __init__(self) -> None:
        self.seconds = USUAL
        self._evidence = 0.0

    def learn(self, shortfall: float, acceleration: float, seconds: float) -> None:
        """`shortfall` is the speed that is missing, along the expected `acceleration`."""
        self._evidence += (acceleration**2 - self._evidence / MEMORY) * seconds
        correction = shortfall * acceleration * seconds / (FIRST_EVIDENCE + self._evidence / 3)
        self.seconds = clamp(self.seconds + correction, USUAL, LONGEST)
