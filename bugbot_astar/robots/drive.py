"""The stage between the controller's velocity and a robot: what both kinds of drive share."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, Velocity
from bugbot_astar.models.motion import STRAIGHT_AHEAD, Steering
from bugbot_astar.robots.command import Command

LONGEST_STEP = 0.5
"""Seconds. After a longer gap the robot has stopped by itself."""
BLIND_TRAVEL = 0.03
"""Metres that the robot should have moved before an unchanged position counts as frozen."""
SPOT = 0.25
"""A turn whose radius is under this share of the robot's scale is a turn on the spot."""

FROZEN = (
    "The position does not change although the motors are driven: the odometry is frozen, or the "
    "robot is stuck or lifted. Check both."
)
STUCK = (
    "The robot makes no progress although the motors are driven: it is stuck or lifted, or its "
    "odometry is frozen. Free it, and check the battery."
)
CONTRARY = (
    "The robot moves in the wrong direction for its commands. Check the signs of its motors and "
    "odometry, and that its heading matches its position's axes. If it drove well until now, it "
    "may have slid on a slope."
)


class Drive(ABC):
    """Learns how a robot answers its commands. Each control step is `observe`, then `command`."""

    def __init__(self, settings: DriveSettings) -> None:
        self.settings = settings
        self.velocity = Velocity()
        """What it will have once the commands already sent have acted."""
        self.commanded = Velocity()
        """What it was last asked for. After a sudden stop, `velocity` takes a while to follow."""
        self.fault = ""
        """How the robot was just found not to obey, as a sentence; empty if it does."""
        self.still_time = math.inf
        """Seconds since it was last told to move."""
        self._time = -math.inf
        self._step_time = 0.0
        self._position = math.nan, math.nan
        self._frozen_time = self._blind_travel = 0.0

    @property
    @abstractmethod
    def latency(self) -> float:
        """Seconds from a command until the odometry shows it."""

    @property
    @abstractmethod
    def top_speeds(self) -> tuple[float, float]:
        """The m/s and rad/s that may be asked: within the limits, and within the robot's reach."""

    @property
    def steering(self) -> Steering:
        """A car's wheels, as they will be once the commands already sent have acted."""
        return STRAIGHT_AHEAD

    @property
    def must_travel(self) -> bool:
        """Whether the robot should go a little way, to show that its position is alive."""
        return False

    @abstractmethod
    def predict(self, pose: Pose) -> Pose:
        """Where the robot will be once the commands already sent have acted."""

    def command(self, velocity: Velocity) -> Command:
        """The command that gives `velocity`, or as much of it as can safely be had."""
        command = self._command(velocity)
        self.commanded = command.twist
        return command

    def configure(self, settings: DriveSettings) -> None:
        """Take new settings, and keep what was learned."""
        self.settings = settings

    def observe(self, pose: Pose, now: float, is_new: bool) -> None:
        """Learn from the latest odometry, which is the same as last time unless it `is_new`."""
        seconds, self._time, self.fault = now - self._time, now, ""
        if not 0 <= seconds <= LONGEST_STEP:
            seconds = 0.0
            self._restart()
        self._step_time = seconds
        self.still_time = 0.0 if any(self.velocity) else self.still_time + seconds
        fault = self._learn(pose, seconds, is_new)
        is_frozen = self._is_frozen(pose, seconds)
        # Only a reading can show how the robot moves: silence looks just like a standstill.
        if is_new and (fault or is_frozen):
            self.fault = fault or FROZEN
            self._restart()

    @abstractmethod
    def _command(self, velocity: Velocity) -> Command:
        """Set `velocity`, and make the command."""

    @abstractmethod
    def _learn(self, pose: Pose, seconds: float, is_new: bool) -> str:
        """Take in the last `seconds`, and say what is wrong, if anything."""

    @property
    @abstractmethod
    def _may_not_have_started(self) -> bool:
        """Whether a standstill may yet be a matter of time or of power."""

    def _restart(self) -> None:
        """Forget the recent motion, but not what was learned."""
        self.velocity = Velocity()
        self._frozen_time = self._blind_travel = 0.0

    def _is_frozen(self, pose: Pose, seconds: float) -> bool:
        # A robot that was told to stop may well be quicker about it than its settings say.
        speed = math.hypot(*self.commanded[:2])
        # What holds a turning robot on its spot may be too little power to move it.
        speed *= speed > SPOT * self.settings.scale * abs(self.commanded.yaw)
        if pose[:2] != self._position or not any(self.commanded):
            self._position, self._frozen_time, self._blind_travel = pose[:2], 0.0, 0.0
        elif speed and (self._frozen_time or not self._may_not_have_started):
            self._frozen_time += seconds
            self._blind_travel += speed * seconds
        is_overdue = self._frozen_time >= self.settings.pose_timeout - 1e-9
        return is_overdue and self._blind_travel >= BLIND_TRAVEL
