"""The odometry's recent past, so that a late scan is placed where it was taken."""

from __future__ import annotations

import math
from bisect import bisect_left

from bugbot_astar.geometry.pose import Pose, Velocity, clamp
from bugbot_astar.geometry.scan import DeskewedScan, Scan

MEMORY = 5.0
"""Seconds. A stamp further than this from the newest is taken to be from another clock."""
VELOCITY_SPAN = 0.08
"""Seconds over which a velocity is measured."""
LONGEST_GUESS = 0.2
"""Seconds past the newest pose for which the robot is taken to go on as it was."""


class Odometry:
    """Ages run from receipt. The robot's own stamps serve only to match each scan to its pose."""

    def __init__(self) -> None:
        self.pose: Pose | None = None
        """The newest."""
        self.time = -math.inf
        """When it came, in seconds."""
        self._stamps: list[float] = []
        self._poses: list[Pose] = []

    def add(self, now: float, pose: Pose, stamp: float) -> None:
        """Take a pose that came at `now` and was measured at `stamp`."""
        self.pose, self.time = pose, now
        if self._stamps and stamp <= self._stamps[-1]:
            kept = -1 if stamp == self._stamps[-1] else 0
            del self._stamps[kept:], self._poses[kept:]
        self._stamps.append(stamp)
        self._poses.append(pose)
        if self._stamps[0] < stamp - 2 * MEMORY:
            stale = bisect_left(self._stamps, stamp - MEMORY) - 1
            del self._stamps[:stale], self._poses[:stale]

    def place(self, scan: Scan, stamp: float, mount: Pose) -> DeskewedScan:
        """`scan` where the robot was at `stamp`. There must be a pose."""
        newest = self._stamps[-1]
        if not abs(stamp - newest) <= MEMORY:
            stamp = newest
        body, velocity = self._at(stamp), Velocity()
        if scan.time_increment:
            span = max(abs(scan.time_increment) * len(scan.ranges), VELOCITY_SPAN)
            velocity = Velocity(*(part / span for part in body.motion_to(self._at(stamp + span))))
        return DeskewedScan.place(scan, self.time + stamp - newest, body, velocity, mount)

    def _at(self, stamp: float) -> Pose:
        stamps, poses = self._stamps, self._poses
        stamp = clamp(stamp, stamps[0], stamps[-1] + LONGEST_GUESS)
        after = min(bisect_left(stamps, stamp), len(stamps) - 1)
        if stamp == stamps[after] or not after:
            return poses[after]
        before = after - 1
        if stamp > stamps[after]:  # one short step would be too noisy to go on from
            before = max(bisect_left(stamps, stamps[after] - VELOCITY_SPAN) - 1, 0)
        share = (stamp - stamps[before]) / (stamps[after] - stamps[before])
        return poses[before].moved(
            *(share * part for part in poses[before].motion_to(poses[after]))
        )
