"""The robot's own motor command, and how it maps to a velocity."""

from __future__ import annotations

import math
from typing import NamedTuple

from bugbot_astar.geometry.pose import Velocity

FULL_POWER = 100.0
CEILING = 1 - 1e-12
"""A hair under a limit, so that rounding cannot take what was scaled down above it."""


class MotorCommand(NamedTuple):
    """The arguments of the BugBot's `drive`: per cent of power, each -100 to 100.

    Right and clockwise are positive, the opposite of ROS.
    """

    forward: float
    right: float
    clockwise: float

    @classmethod
    def from_power(cls, forward: float, left: float, anticlockwise: float) -> MotorCommand:
        """The command for fractions of full power along ROS's axes, saturated."""
        # Subtracting from zero, unlike negating, never gives -0.0.
        return cls(
            FULL_POWER * forward, 0.0 - FULL_POWER * left, 0.0 - FULL_POWER * anticlockwise
        ).saturated()

    @classmethod
    def from_velocity(cls, velocity: Velocity, linear: float, angular: float) -> MotorCommand:
        """Each axis as a share of a base's limit, which is `linear` m/s or `angular` rad/s."""
        shares = velocity.x / linear, 0.0 - velocity.y / linear, 0.0 - velocity.yaw / angular
        scale = FULL_POWER * _shrinking(max(map(abs, shares)))
        return cls(*(scale * share for share in shares))

    def to_velocity(self, linear: float, angular: float) -> Velocity:
        """The inverse of `from_velocity`. The result never exceeds either speed."""
        forward, right, clockwise = (axis / FULL_POWER for axis in self)
        linear *= _shrinking(math.hypot(forward, right))
        angular *= _shrinking(abs(clockwise))
        return Velocity(forward * linear, 0.0 - right * linear, 0.0 - clockwise * angular)

    def saturated(self) -> MotorCommand:
        """Plain floats, scaled down together until no wheel is asked for more than full power.

        The firmware would clip each wheel alone, which changes the direction of travel.
        Raises a ValueError for NaN or infinity.
        """
        forward, right, clockwise = map(float, self)
        busiest_wheel = sum(map(abs, (forward, right, clockwise)))
        if not math.isfinite(busiest_wheel):
            raise ValueError(f"A motor command must be three finite numbers, not {tuple(self)}.")
        scale = _shrinking(busiest_wheel / FULL_POWER)
        return MotorCommand(forward * scale, right * scale, clockwise * scale)


STOP = MotorCommand(0.0, 0.0, 0.0)


class Command(NamedTuple):
    """One control step's result, both as a velocity and as the robot's own command."""

    twist: Velocity = Velocity()
    drive: MotorCommand = STOP


def _shrinking(share: float) -> float:
    """The factor that brings a share of a limit within it."""
    return CEILING / share if share > 1 else 1.0
