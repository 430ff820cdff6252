"""How much a sweep adds to those before it."""

from __future__ import annotations

import math

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.echoes import BeamSet

FRESH_LOOKS = 8
NEW_HEADING = 0.02
"""Radians."""


class Looks:
    """Sweeps from one spot share their errors, so staring must not make the robot ever surer."""

    def __init__(self) -> None:
        self._spots: dict[str, tuple[Pose, int]] = {}

    def worth(self, echoes: BeamSet, cell: float) -> float:
        """Count this sweep, and give its weight, from 1 down. A spot is `cell` metres wide."""
        spot, looks = self._spots.get(echoes.sensor, (echoes.odometry, 0))
        forward, left, turn = spot.motion_to(echoes.odometry)
        if math.hypot(forward, left) > cell or abs(turn) > NEW_HEADING:
            spot, looks = echoes.odometry, 0
        self._spots[echoes.sensor] = spot, looks + 1
        return min(FRESH_LOOKS / (looks + 1), 1.0) ** 2
