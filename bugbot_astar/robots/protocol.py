"""What every robot, simulated or real, looks like to the driver."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from bugbot_astar.control.settings import BaseSettings
from bugbot_astar.geometry.pose import ORIGIN, Pose, Velocity
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.robots.command import MotorCommand

# The BugBot's range sensor: eight columns across 45°.
BEAMS = 8
BEAM_SPACING = math.radians(45) / BEAMS
FIRST_BEAM = -BEAM_SPACING * (BEAMS - 1) / 2
NEAREST_RANGE = 0.01
FARTHEST_RANGE = 4.0
SCAN_PERIOD = 1 / 15
SENSOR_MOUNT = Pose(0.04, 0.0, 0.0)
"""Where the makers' firmware has the sensor."""


class RobotError(RuntimeError):
    """The robot cannot be used. The message says why, and what to do."""


def bugbot_scan(ranges: Sequence[float]) -> Scan:
    """A scan by the BugBot's sensor, from its eight ranges in metres, right to left."""
    return Scan(FIRST_BEAM, BEAM_SPACING, NEAREST_RANGE, FARTHEST_RANGE, ranges)


def to_twist(command: MotorCommand, settings: BaseSettings) -> Velocity:
    """What a command means to a base that takes speeds: each axis is a share of its limit."""
    if not settings.motion.moves_sideways:
        command = command._replace(right=0.0)
    return command.to_velocity(settings.max_linear_vel, settings.max_angular_vel)


class Reading(NamedTuple):
    """What the sensors say. `scan` and `battery` (0 to 1) are None when there is no new value."""

    pose: Pose
    """In the odometry's own frame, which may begin anywhere and drift, but never jumps."""
    velocity: Velocity
    scan: Scan | None = None
    battery: float | None = None
    age: float = 0.0
    """Seconds since the robot was at `pose`."""
    scan_age: float = 0.0
    """Seconds since the scan's first beam was taken."""
    mount: Pose = ORIGIN
    """The range sensor's pose on the body."""


class Robot(Protocol):
    """A back end. No method waits for a sensor."""

    def drive(self, command: MotorCommand) -> None:
        """Apply a command until the next one."""

    def stop(self) -> None:
        """Turn the motors off."""

    def read(self, now: float) -> Reading | None:
        """The newest reading at time `now` in seconds, or None if none has come since the last."""

    def close(self) -> None:
        """Stop, and let go of the robot."""
