"""The odometry's recent past, so that a late scan is placed where it was taken."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.localization.odometry.history_kernel import during
from bugbot_astar.models.sweep_timing import LONGEST_DELAY, Array

MEMORY = LONGEST_DELAY + 1.0
"""The seconds for which poses are kept, at least."""
LATEST_STAMP = 1.0
"""Seconds. No detector is later than this, so a stamp that is must be from another clock."""
SPARE_ROWS = 256
"""Old poses are dropped each time that so many have come."""


class Odometry:
    """Ages run from receipt. The robot's own stamps serve only to match each scan to its pose."""

    def __init__(self) -> None:
        self.pose: Pose | None = None
        """The newest pose."""
        self.time = -math.inf
        """When the newest pose came, in seconds."""
        self.stamp = -math.inf
        """When it was measured, by the robot's own clock."""
        self._rows, self._count, self._yaw = np.empty((SPARE_ROWS, 4)), 0, 0.0

    @property
    def lead(self) -> float:
        """The seconds by which its stamps are ahead of the times at which they come."""
        return self.stamp - self.time

    @property
    def track(self) -> Array:
        """Rows of stamp, x, y and a yaw that does not wrap, oldest first."""
        return self._rows[: self._count]

    def add(self, now: float, pose: Pose, stamp: float) -> None:
        """Take a pose that came at `now` and was measured at `stamp`."""
        if stamp <= self.stamp:
            self._count = max(self._count - 1, 0) if stamp == self.stamp else 0
        if self._count == len(self._rows):
            kept = self._rows[max(int(self._rows[:, 0].searchsorted(stamp - MEMORY)) - 1, 0) :]
            self._rows, self._count = np.concatenate((kept, np.empty((SPARE_ROWS, 4)))), len(kept)
        self.pose, self.time, self.stamp = pose, now, stamp
        self._yaw += wrap_angle(pose.yaw - self._yaw)
        self._rows[self._count] = stamp, pose.x, pose.y, self._yaw
        self._count += 1

    def pose_at(self, stamp: float | None) -> Pose | None:
        """The pose at `stamp`, or the newest if that is None or seems to be from another clock."""
        if stamp is None or not abs(stamp - self.stamp) < LATEST_STAMP:
            return self.pose
        return self.during(stamp, 0.0)[0]

    def during(self, middle: float, duration: float) -> tuple[Pose, Pose]:
        """The mean pose in a sweep, and the change of each part from its first beam to its last.

        There must be a pose.
        """
        during(self.track, middle, duration, sweep := np.empty(6))
        x, y, yaw, dx, dy, turn = sweep.tolist()
        return Pose(x, y, yaw), Pose(dx, dy, turn)
