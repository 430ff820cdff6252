"""What every robot, simulated or real, looks like to the driver."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from bugbot_astar.geometry.pose import Pose, Velocity
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.robots.command import MotorCommand

# The BugBot's range sensor: eight columns across 45°.
BEAMS = 8
BEAM_SPACING = math.radians(45) / BEAMS
FIRST_BEAM = -BEAM_SPACING * (BEAMS - 1) / 2
NEAREST_RANGE = 0.01
FARTHEST_RANGE = 4.0
SCAN_PERIOD = 1 / 15


class RobotError(RuntimeError):
    """The robot cannot be used. The message says why, and what to do."""


def bugbot_scan(ranges: Sequence[float]) -> Scan:
    """A scan by the BugBot's sensor, from its eight ranges in metres, right to left."""
    return Scan(FIRST_BEAM, BEAM_SPACING, NEAREST_RANGE, FARTHEST_RANGE, ranges)


class Reading(NamedTuple):
    """What the sensors say. `scan` and `battery` (0 to 1) are None when there is no new value."""

    pose: Pose
    velocity: Velocity
    scan: Scan | None = None
    battery: float | None = None


class Robot(Protocol):
    """A back end. No method waits for a sensor."""

    def drive(self, command: MotorCommand) -> None:
        """Apply a command until the next one."""

    def stop(self) -> None:
        """Turn the motors off."""

    def read(self, now: float) -> Reading | None:
        """The newest reading at time `now` in seconds, or None if none has come since the last."""

    def place(self, pose: Pose) -> None:
        """Say where the robot is now."""

    def close(self) -> None:
        """Stop, and let go of the robot."""
