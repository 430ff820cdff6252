"""Slow down and stop for what the range sensor sees in the robot's way."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.navigation.marks import Marks
from bugbot_astar.navigation.messages import Points
from bugbot_astar.navigation.senses import Sweep

MEMORY = 3.0
"""Seconds. A narrow sensor loses sight of an obstacle before the robot has passed it."""
HEADWAY = 1.0
"""Seconds. The robot keeps this much travel between itself and where it would stop."""
CRAWL = 0.15
"""The share of full speed below which it stops altogether."""


class Guard:
    """Knows nothing of the map, so it also guards against a wrong map or a wrong pose."""

    def __init__(self, settings: DriveSettings) -> None:
        self._settings = settings
        self._marks = Marks()
        # A path keeps the whole padding from a wall, which must not count as being in its way.
        self._radius = max(settings.robot_radius + settings.footprint_padding / 4, 0.01)
        self._standoff = settings.robot_radius / 2
        self._horizon = self._standoff + settings.max_linear_vel * HEADWAY
        self._reach = self._horizon + self._radius + settings.deviation_limit

    def observe(self, sweep: Sweep, now: float) -> None:
        self._marks.expire(now)
        hits, _ = sweep.hits(self._reach)
        self._marks.observe(sweep, hits, now + MEMORY)

    def speed_limit(self, pose: Pose, path_ahead: Points) -> float:
        """Metres a second at which the robot can still stop short of every obstacle."""
        if not len(self._marks.points):
            return math.inf
        distances = np.hypot(*(self._marks.points - pose[:2]).T)
        nearby = distances < self._reach
        if not nearby.any():
            return math.inf
        along, way = _first_stretch(path_ahead, self._horizon, self._radius / 4)
        gaps = np.linalg.norm(way[:, None] - self._marks.points[nearby], axis=2)
        # What is already too near is in the way only if the path comes nearer still.
        already = np.minimum(gaps[0], distances[nearby])
        touching = (gaps < np.minimum(self._radius, already - 1e-3)).any(axis=1)
        if not touching.any():
            return math.inf
        limit = float(along[touching.argmax()] - self._standoff) / HEADWAY
        return limit if limit > CRAWL * self._settings.max_linear_vel else 0.0


def _first_stretch(path: Points, length: float, step: float) -> tuple[NDArray[np.float64], Points]:
    """Distances at most `step` apart along the first `length` metres, and the points there."""
    stations = np.append(0.0, np.cumsum(np.hypot(*np.diff(path, axis=0).T)))
    length = min(length, stations[-1])
    along = np.linspace(0, length, math.ceil(length / step) + 1)
    return along, np.column_stack([np.interp(along, stations, axis) for axis in path.T])
