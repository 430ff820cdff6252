"""Turns the position and heading that the makers' library reports into odometry.

The contract says that the position's y axis points where the robot first faced. The published
firmware points it at the compass's zero. A heading reset by an earlier program fits neither. So
the angle between the two is measured from the way the robot moves.

Points and directions here are complex numbers, forward + left·j, in metres.
"""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

from bugbot_astar.geometry.pose import Pose, Velocity, clamp, wrap_angle
from bugbot_astar.robots.command import STOP, MotorCommand
from bugbot_astar.robots.protocol import RobotError

FIRST_EVIDENCE = 0.003
"""Metres of travel after which the measured angle is better than a guess."""
SLOWEST_EVIDENCE = 0.01
"""Metres a second. The direction of anything slower is noise."""
COMMANDED_EVIDENCE = 0.025
"""Metres of travel after which a library without `velocity` must fit one convention."""
MOTOR_SKEW = math.radians(30)
"""How far uneven motors may take the robot from the commanded direction."""
SAME_ANGLE = 0.02
EASING = 0.2
"""The share of its travel by which the odometry may make up for an earlier, wrong angle."""


class SensorSample(NamedTuple):
    """One round of the library's sensors, in its own units and signs."""

    time: float
    position: tuple[float, float]
    """Centimetres, right and forward."""
    heading: float
    """Degrees clockwise."""
    velocity: tuple[float, float] | None = None
    """Centimetres a second in the body's frame, right and forward."""

    @property
    def point(self) -> complex:
        """The position in ROS's units and signs."""
        return _from_library(*self.position)

    @property
    def yaw(self) -> float:
        """The heading in ROS's units and signs."""
        return -math.radians(self.heading)


class Odometer:
    """Reckons from where the robot stood when `first` was read."""

    def __init__(self, first: SensorSample) -> None:
        self._first = self._last = first
        self._conventions = (0.0, wrap_angle(-first.yaw))
        self._offset = 0.0  # The body's direction in the position's axes, less the heading.
        # Each step of the position, turned back by the direction it should have had. The sum's
        # angle is the offset, and its length the travel that supports it.
        self._sensed = self._commanded = 0j
        self._point = 0j

    def update(self, sample: SensorSample, command: MotorCommand) -> tuple[Pose, Velocity]:
        """The pose and velocity at `sample`, with `command` in force.

        Raises a RobotError if heading and position disagree in a way that cannot be measured.
        """
        if not math.isfinite(sum(sample.position) + sample.heading):
            return Pose(math.nan, math.nan, math.nan), Velocity()
        last, self._last = self._last, sample
        turn, seconds = wrap_angle(sample.yaw - last.yaw), max(sample.time - last.time, 1e-3)
        step = (sample.point - last.point) * cmath.rect(1, -last.yaw - turn / 2)
        sensed = _from_library(*sample.velocity) if sample.velocity else 0j
        if not cmath.isfinite(sensed):
            sensed = 0j
        if command != STOP:
            self._align(step, sensed, command)

        to_odometry = cmath.rect(1, -self._first.yaw - self._offset)
        self._point += (sample.point - last.point) * to_odometry
        # A better angle moves all the way that it has come. Odometry must not jump, so ease there.
        if error := (sample.point - self._first.point) * to_odometry - self._point:
            self._point += error * min(1.0, EASING * abs(step) / abs(error))
        pose = Pose(self._point.real, self._point.imag, wrap_angle(sample.yaw - self._first.yaw))
        velocity = sensed or step * cmath.rect(1 / seconds, -self._offset)
        return pose, Velocity(velocity.real, velocity.imag, turn / seconds)

    def _align(self, step: complex, sensed: complex, command: MotorCommand) -> None:
        if abs(sensed) > SLOWEST_EVIDENCE:
            self._sensed += step * abs(sensed) / sensed
        commanded = complex(command.forward, -command.right)
        if abs(commanded) > abs(command.clockwise):  # A turn pushes the robot any way.
            self._commanded += step * abs(commanded) / commanded

        if abs(self._sensed) > FIRST_EVIDENCE:
            measured = cmath.phase(self._sensed)
            # A convention is exact, so prefer one that fits to within the measurement's noise.
            noise = clamp(0.03 / abs(self._sensed), SAME_ANGLE, 0.15)
            self._offset = [*self._conventions_near(measured, noise), measured][0]
        elif abs(self._commanded) > FIRST_EVIDENCE:
            self._choose_convention()

    def _choose_convention(self) -> None:
        """Commands give the offset only roughly, so it must single out one convention.

        That is checked for good, since a dead band bends the first, gentle commands the most.
        """
        measured = cmath.phase(self._commanded)
        self._offset = self._conventions_near(measured, math.inf)[0]
        if abs(self._commanded) < COMMANDED_EVIDENCE:
            return
        fitting = self._conventions_near(measured, MOTOR_SKEW)
        if not fitting or abs(wrap_angle(fitting[0] - fitting[-1])) > SAME_ANGLE:
            raise RobotError(
                "The robot's heading may be misaligned with its position's axes, and its library "
                "has no velocity() to measure by how much. Switch the robot off and on, turn it "
                "and the mat until heading() reads 0 at the start, and try again."
            )

    def _conventions_near(self, angle: float, limit: float) -> list[float]:
        """Those within `limit` radians of `angle`, nearest first."""
        gaps = sorted((abs(wrap_angle(each - angle)), each) for each in self._conventions)
        return [each for gap, each in gaps if gap <= limit]


def _from_library(right: float, forward: float) -> complex:
    return complex(forward, -right) / 100
