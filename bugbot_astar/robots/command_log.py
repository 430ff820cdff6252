"""A short history of the velocities that were commanded, for prediction and for fitting."""

from __future__ import annotations

from bisect import bisect_right

import numpy as np

from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Pose, Velocity


class CommandLog:
    """Keeps the last `memory` seconds, on a clock of its own that reads `now`."""

    def __init__(self, memory: float) -> None:
        self.now = 0.0
        self._memory = memory
        self._ends: list[float] = []
        self._sent: list[tuple[Velocity, float]] = []

    def add(self, velocity: Velocity, seconds: float) -> None:
        """Note that `velocity` was in force for the last `seconds`."""
        self.now += seconds
        self._ends.append(self.now)
        self._sent.append((velocity, seconds))
        stale = bisect_right(self._ends, self.now - self._memory)
        del self._ends[:stale], self._sent[:stale]

    def replay(self, pose: Pose, since: float, turn_gain: float) -> Pose:
        """Where a base at `pose` gets to by all that was in force after the time `since`."""
        first = bisect_right(self._ends, since)
        for end, ((x, y, yaw), seconds) in zip(self._ends[first:], self._sent[first:], strict=True):
            seconds = min(seconds, end - since)
            pose = pose.moved(x * seconds, y * seconds, yaw * seconds * turn_gain)
        return pose

    def means(self, span: float, delays: Floats) -> Floats:
        """For each delay, the mean velocity over the `span` seconds that ended so long ago."""
        velocities, lengths = map(np.array, zip(*self._sent, strict=True))
        ends, last = np.array(self._ends), self.now - delays[:, None]
        overlaps = (np.minimum(ends, last) - np.maximum(ends - lengths, last - span)).clip(0)
        return np.asarray(overlaps @ velocities / span)
