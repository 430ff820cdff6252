"""The odometry's recent past, so that a late scan is placed where it was taken."""

from __future__ import annotations

import math
from bisect import bisect_left

import numpy as np

from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.models.sweep_timing import LONGEST_DELAY, Array

MEMORY = LONGEST_DELAY + 1.0
"""The seconds for which poses are kept, at least."""
LATEST_STAMP = 1.0
"""Seconds. No detector is later than this, so a stamp that is must be from another clock."""
VELOCITY_SPAN = 0.08
"""The seconds over which the newest velocity is measured, since one short step is too noisy."""
LONGEST_GUESS = 0.5
"""The seconds past the newest pose for which the robot is taken to go on as it was."""
GAUSS_POINTS = np.array((-0.5, 0.5)) / math.sqrt(3)
"""The line through a curve's values at these shares of an interval fits the curve best."""


class Odometry:
    """Ages run from receipt. The robot's own stamps serve only to match each scan to its pose."""

    def __init__(self) -> None:
        self.pose: Pose | None = None
        """The newest pose."""
        self.time = -math.inf
        """When the newest pose came, in seconds."""
        self._stamps: list[float] = []
        self._track: list[tuple[float, float, float]] = []  # with a yaw that does not wrap

    @property
    def lead(self) -> float:
        """The seconds by which its stamps are ahead of the times at which they come."""
        return self._stamps[-1] - self.time

    def add(self, now: float, pose: Pose, stamp: float) -> None:
        """Take a pose that came at `now` and was measured at `stamp`."""
        self.pose, self.time = pose, now
        yaw = self._track[-1][2] if self._track else 0.0
        if self._stamps and stamp <= self._stamps[-1]:
            kept = -1 if stamp == self._stamps[-1] else 0
            del self._stamps[kept:], self._track[kept:]
        self._stamps.append(stamp)
        self._track.append((pose.x, pose.y, yaw + wrap_angle(pose.yaw - yaw)))
        if self._stamps[0] < stamp - 2 * MEMORY:
            stale = bisect_left(self._stamps, stamp - MEMORY) - 1
            del self._stamps[:stale], self._track[:stale]

    def pose_at(self, stamp: float | None) -> Pose | None:
        """The pose at `stamp`, or the newest if that is None or seems to be from another clock."""
        if self.pose is None or stamp is None or not abs(stamp - self._stamps[-1]) < LATEST_STAMP:
            return self.pose
        return Pose(*self._at(np.array([stamp]))[:, 0].tolist())

    def during(self, middles: Array, durations: Array) -> tuple[Array, Array]:
        """The mean pose in each of some sweeps, and its change from their first beam to their last.

        The first axis of each result holds x, y and yaw. There must be a pose.
        """
        poses = self._at(middles[..., None] + durations[..., None] * GAUSS_POINTS)
        early, late = poses[..., 0], poses[..., 1]
        return (early + late) / 2, (late - early) * math.sqrt(3)

    def _at(self, stamps: Array) -> Array:
        known, newest = self._stamps, self._stamps[-1]
        first = max(bisect_left(known, min(stamps.min(), newest - VELOCITY_SPAN)) - 1, 0)
        last = bisect_left(known, stamps.max()) + 1
        times, track = known[first:last], self._track[first:last]
        if last > len(known) > 1:
            before = max(bisect_left(known, newest - VELOCITY_SPAN) - 1, 0)
            share = LONGEST_GUESS / (newest - known[before])
            (x0, y0, yaw0), (x, y, yaw) = self._track[before], track[-1]
            times.append(newest + LONGEST_GUESS)
            track.append((x + share * (x - x0), y + share * (y - y0), yaw + share * (yaw - yaw0)))
        return np.array([np.interp(stamps, times, part) for part in zip(*track, strict=True)])
