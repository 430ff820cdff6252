"""The progress checker: notices a robot that is getting nowhere, so that every task ends."""

from __future__ import annotations

import math
from collections import deque

from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.geometry.pose import Pose, wrap_angle

STRIDE = 0.4
"""So many seconds of motion at top speed count as getting somewhere."""
TWITCH = 0.2
"""This share of a stride shows that the robot is not held still."""
STALL_TIME = 10.0
"""A robot that nothing hinders gives up after so many seconds at a standstill."""
SLIP_RATIO, SLIP_TIME = 4.0, 5.0
"""Wheels spin if they count this many times the robot's true travel, over so many seconds."""
TRAIL_PERIOD, TRAIL_LENGTH = 0.25, 120
"""The seconds between the poses that are kept to judge that by, and their number."""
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


class SlipDetector:
    """Notices wheels that go on counting while the best pose gets no further than `radius` metres.

    That pose may follow the wheels for a while, until the localizer takes it back.
    """

    def __init__(self, radius: float) -> None:
        self.is_slipping = False
        self._radius = radius
        self._before: tuple[Pose, Pose] | None = None
        self._time, self._slipped = 0.0, 0j
        self._trail: deque[tuple[float, Pose, complex]] = deque(maxlen=TRAIL_LENGTH)

    def update(self, best: Pose, odometry: Pose, seconds: float) -> None:
        """Take both poses after `seconds` more."""
        best_before, odometry_before = self._before or (best, odometry)
        self._before = best, odometry
        # In the body's frame, so that shunting to and fro adds up to nothing.
        counted, true = odometry_before.motion_to(odometry), best_before.motion_to(best)
        self._slipped += complex(*counted[:2]) - complex(*true[:2])
        self._time += seconds
        if self._trail and self._time - self._trail[-1][0] < TRAIL_PERIOD:
            return
        self.is_slipping = any(
            abs(self._slipped - slipped) > SLIP_RATIO * self._radius
            and self._time - time > SLIP_TIME
            and math.dist(best[:2], place[:2]) < self._radius
            for time, place, slipped in self._trail
        )
        self._trail.append((self._time, best, self._slipped))


class LoopDetector:
    """Notices a robot that has been in no new square of `side` metres for too long."""

    def __init__(self, side: float) -> None:
        self.overtime = 0.0
        """The seconds by which it has retraced its steps for longer than that can need."""
        self._side = side
        self._places: dict[tuple[int, int], None] = {}
        self._retracing_time = 0.0

    def update(self, pose: Pose, seconds: float, speed: float, turn_rate: float) -> None:
        """The robot, which may go at `speed` m/s and `turn_rate` rad/s, has had `seconds` more."""
        place = math.floor(pose.x / self._side), math.floor(pose.y / self._side)
        self._retracing_time = (self._retracing_time + seconds) * (place in self._places)
        self._places[place] = None
        if len(self._places) > MOST_PLACES:
            del self._places[next(iter(self._places))]
        travel = RETRACING * (len(self._places) + 2) * self._side / speed
        allowed = travel + SPARE_TURNS * math.tau / turn_rate + SPARE_TIME
        self.overtime = self._retracing_time - allowed


class ProgressChecker:
    """Watches a robot of `scale` metres on its way to one goal."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._held = StandstillTimer()
        # Wheels may spin, and a localizer may jump, so a standstill by either is one.
        self._by_wheels, self._by_best_pose = StandstillTimer(), StandstillTimer()
        self._slip, self._loops = SlipDetector(1.5 * scale), LoopDetector(2 * scale)
        self._unhindered = 0.0

    @property
    def held_time(self) -> float:
        """The seconds for which its wheels have hardly turned."""
        return self._held.seconds

    @property
    def stalled_time(self) -> float:
        """The seconds for which it has got nowhere. Edging to and fro in one spot counts too."""
        return max(self._by_wheels.seconds, self._by_best_pose.seconds)

    def update(
        self, best: Pose, robot: ControllerInput, speed: float, is_hindered: bool, is_waiting: bool
    ) -> None:
        """Take a control step. `best` is the best pose that can be had, and `speed` the limit.

        A robot that `is_waiting` has chosen to stay where it is.
        """
        pose, seconds, turn_rate = robot.pose, robot.seconds, robot.limits.turn_rate
        stride = min(STRIDE * speed, self._scale / 2)
        turn = min(STRIDE * turn_rate, 4 * stride / self._scale, 0.5)
        self._held.update(pose, seconds, TWITCH * stride, TWITCH * turn)
        self._by_wheels.update(pose, seconds, stride, turn)
        self._by_best_pose.update(best, seconds, stride, turn)
        self._slip.update(best, pose, seconds)
        self._loops.update(best, 0.0 if is_waiting else seconds, speed, turn_rate)
        self._unhindered = 0.0 if is_hindered else self._unhindered + seconds

    def failure(self, braking_time: float, waiting_time: float) -> str:
        """Why the goal should be given up, as a sentence; empty while it should not.

        The robot may be nowhere new for `waiting_time` seconds more than going back can take.
        """
        if self._slip.is_slipping:
            return (
                "The wheels turn, but the robot stays where it is: it is caught on something "
                "that its sensors do not see, or the floor is slippery. Free it."
            )
        if min(self.stalled_time, self._unhindered) > STALL_TIME + braking_time:
            return (
                f"The robot has not moved for {self.stalled_time:.0f} s. Check its motors, and "
                "that it is not caught on something."
            )
        if self._loops.overtime > waiting_time:
            return "The robot keeps coming back to where it has been: its way keeps closing."
        return ""
