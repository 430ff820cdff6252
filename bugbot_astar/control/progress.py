"""Noticing that a robot is getting nowhere, so that every task ends."""

from __future__ import annotations

import math

from bugbot_astar.geometry.pose import Pose, wrap_angle

STRIDE = 0.4
"""Seconds of travel or turning at top speed that count as having moved."""
MOST_PLACES = 10_000
RETRACING = 3.0
"""A robot may take this many times as long to go back as it took at top speed to get there."""
SPARE_TIME = 20.0
SPARE_TURNS = 4


class Progress:
    """Watches a robot of `scale` metres on its way to one goal."""

    def __init__(self, scale: float) -> None:
        self.stalled_time = 0.0
        """Seconds since the robot last moved."""
        self._scale = scale
        self._anchor: Pose | None = None
        self._places: dict[tuple[int, int], None] = {}
        self._retracing_time = self._allowance = 0.0

    def update(self, pose: Pose, seconds: float, speed: float, turn_rate: float) -> None:
        """The robot, which may go at `speed` m/s and `turn_rate` rad/s, has had `seconds` more."""
        anchor = self._anchor
        if (
            anchor is None
            or math.dist(pose[:2], anchor[:2]) > min(STRIDE * speed, self._scale / 2)
            or abs(wrap_angle(pose.yaw - anchor.yaw)) > min(STRIDE * turn_rate, 0.5)
        ):
            self._anchor, self.stalled_time = pose, 0.0
        else:
            self.stalled_time += seconds

        side = 2 * self._scale
        place = math.floor(pose.x / side), math.floor(pose.y / side)
        self._retracing_time = (self._retracing_time + seconds) * (place in self._places)
        self._places[place] = None
        if len(self._places) > MOST_PLACES:
            del self._places[next(iter(self._places))]
        travel = RETRACING * (len(self._places) + 2) * side / speed
        self._allowance = travel + SPARE_TURNS * math.tau / turn_rate + SPARE_TIME

    def goes_in_circles(self, waiting_time: float) -> bool:
        """Whether it has been nowhere new for too long, even if it waited `waiting_time` seconds."""
        return self._retracing_time > self._allowance + waiting_time
