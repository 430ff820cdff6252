"""Noticing that a drive has gone wrong."""

from __future__ import annotations

import math
from typing import NamedTuple

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.robots.response import Response

CONTRARY_TRAVEL = 0.02
"""Seconds of full speed: 1 cm or 3° for a BugBot."""
BLIND_TRAVEL = 0.03
"""Metres that the robot should have moved before an unchanged position counts as frozen."""
BLIND_TURN = 0.2
"""Radians."""
STALL_TIME = 1.0
PROGRESS_TIME = 10.0
"""Seconds without getting nearer to the goal, beyond the time for one full turn."""


class Fault(NamedTuple):
    """Why the follower stopped: one of the bridge's reasons, and a sentence for the user."""

    reason: str
    message: str


def _no_progress(message: str) -> Fault:
    return Fault("FAILED_TO_MAKE_PROGRESS", message)


class Monitor:
    """Watches one stretch of driving. Each check returns a Fault or None."""

    def __init__(self, settings: DriveSettings) -> None:
        self._settings = settings
        # A larger robot has more room, and a localiser that moves its pose further.
        size = settings.leeway / DriveSettings().leeway
        self._contrary_limit = CONTRARY_TRAVEL * max(size, 1.0)
        self._position: tuple[float, float] | None = None
        self._first_yaw: float | None = None
        self._has_position_changed = False
        self._frozen_time = self._blind_travel = 0.0
        self._stalled_time = 0.0
        self.expect_progress()

    def expect_progress(self) -> None:
        """Start measuring progress afresh, as on a new route."""
        self._least_remaining = math.inf
        self._idle_time = 0.0

    def doubts_position(self, pose: Pose) -> bool:
        """Whether the robot should travel a little, to show that its position is alive.

        A turn on the spot pushes a BugBot aside by centimetres, which a dead position would hide.
        """
        if self._has_position_changed or self._settings.motion_model == "diff":
            return False
        if self._first_yaw is None:
            self._first_yaw = pose.yaw
        return abs(wrap_angle(pose.yaw - self._first_yaw)) > BLIND_TURN

    def check_deviation(self, deviation: float) -> Fault | None:
        """`deviation` is the distance from the path in metres."""
        if deviation <= self._settings.deviation_limit:
            return None
        return Fault(
            "OFF_PATH",
            f"The robot is {deviation:.2f} m from its path, and max_path_deviation is "
            f"{self._settings.deviation_limit:.2f} m. Plan again from where it is.",
        )

    def check_odometry(
        self, pose: Pose, speed: float, may_be_sticking: bool, seconds: float
    ) -> Fault | None:
        """`speed` is how fast, in m/s, the robot should have moved in the last `seconds`."""
        if pose[:2] != self._position:
            self._has_position_changed = self._position is not None
            self._position, self._frozen_time, self._blind_travel = pose[:2], 0.0, 0.0
        elif speed > self._settings.max_linear_vel / 20:
            self._frozen_time += seconds
            self._blind_travel += speed * seconds
        is_too_soon = self._frozen_time < self._settings.pose_timeout
        if is_too_soon or self._blind_travel < BLIND_TRAVEL or may_be_sticking:
            return None
        return _no_progress(
            "The position does not change although the motors are driven: the odometry is "
            "frozen, or the robot is stuck or lifted. Check both."
        )

    def check_motion(self, response: Response, is_powered: bool, seconds: float) -> Fault | None:
        """`is_powered` says that the motors get enough power to turn."""
        if response.contrary_travel > self._contrary_limit:
            return _no_progress(
                "The robot moves in the wrong direction for its commands. Check the signs of its "
                "motors and odometry, and that its heading matches its position's axes."
            )
        if not response.is_stalled:
            self._stalled_time = 0.0
        elif is_powered:
            self._stalled_time += seconds
        if self._stalled_time > STALL_TIME:
            return _no_progress(
                "The robot makes no progress although the motors are driven: it is stuck or "
                "lifted, or its odometry is frozen. Free it, and check the battery."
            )
        return None

    def check_progress(self, remaining: float, seconds: float) -> Fault | None:
        """`remaining` is the length of path left, in metres."""
        self._idle_time += seconds
        if remaining < self._least_remaining - self._settings.max_linear_vel / 10:
            self._least_remaining, self._idle_time = remaining, 0.0
        if self._idle_time < PROGRESS_TIME + math.tau / self._settings.max_angular_vel:
            return None
        return _no_progress(
            f"The robot has made no progress for {self._idle_time:.0f} s. If it is at the goal, "
            "widen xy_goal_tolerance or yaw_goal_tolerance."
        )
