"""Noticing that a robot is getting nowhere, so that every task ends."""

from __future__ import annotations

import math

from bugbot_astar.geometry.pose import Pose, wrap_angle

STRIDE = 0.4
"""Seconds of motion at top speed that count as getting somewhere."""
TWITCH = 0.2
"""The share of a stride that shows that the robot is not held still."""
MOST_PLACES = 10_000
RETRACING = 3.0
"""A robot may take this many times as long to go back as it took at top speed to get there."""
SPARE_TIME = 20.0
SPARE_TURNS = 4


class StandstillTimer:
    """For how many `seconds` the robot has kept within some distance and angle of one pose."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._anchor: Pose | None = None

    def update(self, pose: Pose, seconds: float, distance: float, angle: float) -> None:
        """Take the pose after `seconds` more."""
        anchor = self._anchor or pose
        has_turned = abs(wrap_angle(pose.yaw - anchor.yaw)) > angle
        if has_turned or math.dist(pose[:2], anchor[:2]) > distance:
            self._anchor, self.seconds = pose, 0.0
        else:
            self._anchor, self.seconds = anchor, self.seconds + seconds


class ProgressChecker:
    """Watches a robot of `scale` metres on its way to one goal."""

    def __init__(self, scale: float) -> None:
        self.held = StandstillTimer()
        self.stalled = StandstillTimer()
        """Edging to and fro in one spot counts too."""
        self._scale = scale
        self._places: dict[tuple[int, int], None] = {}
        self._retracing_time = self._allowance = 0.0

    def update(self, pose: Pose, seconds: float, speed: float, turn_rate: float) -> None:
        """The robot, which may go at `speed` m/s and `turn_rate` rad/s, has had `seconds` more."""
        stride = min(STRIDE * speed, self._scale / 2)
        turn = min(STRIDE * turn_rate, 4 * stride / self._scale, 0.5)
        self.stalled.update(pose, seconds, stride, turn)
        self.held.update(pose, seconds, TWITCH * stride, TWITCH * turn)

        side = 2 * self._scale
        place = math.floor(pose.x / side), math.floor(pose.y / side)
        self._retracing_time = (self._retracing_time + seconds) * (place in self._places)
        self._places[place] = None
        if len(self._places) > MOST_PLACES:
            del self._places[next(iter(self._places))]
        travel = RETRACING * (len(self._places) + 2) * side / speed
        self._allowance = travel + SPARE_TURNS * math.tau / turn_rate + SPARE_TIME

    def goes_in_circles(self, waiting_time: float) -> bool:
        """Whether it has been nowhere new for too long, `waiting_time` seconds aside."""
        return self._retracing_time > self._allowance + waiting_time
