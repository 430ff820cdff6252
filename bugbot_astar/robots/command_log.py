"""A short history of the velocities that were commanded, for prediction and for fitting."""

from __future__ import annotations

from bisect import bisect_right

import numpy as np

from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose, Velocity, as_points


class CommandLog:
    """Keeps the last `memory` seconds, on a clock of its own that reads `now`."""

    def __init__(self, memory: float) -> None:
        self.now = 0.0
        self._memory = memory
        self._ends: list[float] = []
        self._sent: list[tuple[Velocity, float]] = []
        self._travels: list[complex] = []
        """The integral of x + iy up to each of the ends."""
        self._turns: list[float] = []

    def add(self, velocity: Velocity, seconds: float) -> None:
        """Note that `velocity` was in force for the last `seconds`."""
        self.now += seconds
        self._ends.append(self.now)
        self._sent.append((velocity, seconds))
        self._travels.append(sum(self._travels[-1:], complex(*velocity[:2]) * seconds))
        self._turns.append(sum(self._turns[-1:], velocity.yaw * seconds))
        stale = bisect_right(self._ends, self.now - self._memory)
        del self._ends[:stale], self._sent[:stale], self._travels[:stale], self._turns[:stale]

    def replay(self, pose: Pose, since: float, turn_gain: float) -> Pose:
        """Where a base at `pose` gets to by all that was in force after the time `since`."""
        first = bisect_right(self._ends, since)
        for end, ((x, y, yaw), seconds) in zip(self._ends[first:], self._sent[first:], strict=True):
            seconds = min(seconds, end - since)
            pose = pose.moved(x * seconds, y * seconds, yaw * seconds * turn_gain)
        return pose

    def means(self, span: float, delays: Floats) -> Floats:
        """For each delay, the mean velocity over the `span` seconds that ended so long ago."""
        times, ends = np.subtract.outer((self.now - span, self.now), delays), np.array(self._ends)
        travels, turns = np.interp(times, ends, self._travels), np.interp(times, ends, self._turns)
        means = np.empty((len(delays), 3))
        means[:, :2], means[:, 2] = as_points(travels[1] - travels[0]), turns[1] - turns[0]
        return means / span
