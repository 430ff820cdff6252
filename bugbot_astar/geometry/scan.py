"""A range sensor's reading: as it comes, and placed where it was taken."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose, Velocity, as_points, rotate

MAX_BEAMS = 100_000
LONE_BEAM_WIDTH = 0.1
"""Radians, for a sensor with one beam, which need not give its width."""


class Scan(NamedTuple):
    """LaserScan's fields, in radians, metres and seconds.

    A range of 0, NaN or infinity is silence, and minus infinity is an echo too near to measure.
    """

    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    ranges: Sequence[float] | NDArray[np.floating]
    time_increment: float = 0.0


@dataclass(frozen=True, eq=False)
class DeskewedScan:
    """A scan in the odometry's frame, anticlockwise, with the robot's motion taken out."""

    time: float
    """When it was taken, in seconds."""
    body: Pose
    """Where the robot was then."""
    sensor: Pose
    first_angle: float
    """Of the first beam, in radians from the sensor's heading."""
    angle_step: float
    """Always positive."""
    range_min: float
    range_max: float
    ranges: NDArray[np.float64]
    """Metres. Infinity is silence, and NaN a beam that the robot's own body hides."""
    points: Points
    """Where each beam ended; not finite unless its range is."""
    mount: Pose
    bearings: NDArray[np.float64]
    """Of each beam from the `mount`, as it left the sensor: with the robot's motion left in."""

    @classmethod
    def place(
        cls, scan: Scan, time: float, body: Pose, velocity: Velocity, mount: Pose
    ) -> DeskewedScan:
        """Place `scan`, whose first beam left a sensor at `mount` on a robot at `body`.

        Raises a ValueError that names what is wrong with a malformed scan.
        """
        ranges, range_min, range_max = _echoes(scan)
        step = scan.angle_increment or LONE_BEAM_WIDTH * (len(ranges) == 1)
        step += velocity.yaw * scan.time_increment
        if not (step and math.isfinite(step + scan.angle_min + sum(mount))):
            raise ValueError("A scan needs finite angles, mount and times, and an angle_increment.")
        sensor = body.compose(mount)
        beams = np.arange(len(ranges))
        bearings = scan.angle_min + scan.angle_increment * beams
        courses = sensor.yaw + scan.angle_min + step * beams
        with np.errstate(invalid="ignore"):
            ends = np.exp(1j * courses) * ranges + complex(sensor.x, sensor.y)
        if scan.time_increment:
            along = velocity.x - velocity.yaw * mount.y, velocity.y + velocity.yaw * mount.x
            dx, dy = (scan.time_increment * speed for speed in rotate(*along, body.yaw))
            ends += beams * complex(dx, dy)
            middle = len(ranges) / 2
            sensor = Pose(sensor.x + middle * dx, sensor.y + middle * dy, sensor.yaw)
        first = scan.angle_min
        if step < 0:
            first, step = first + step * (len(ranges) - 1), -step
            ranges, ends, bearings = ranges[::-1].copy(), ends[::-1], bearings[::-1]
        limits, points = (range_min, range_max), as_points(ends)
        return cls(time, body, sensor, first, step, *limits, ranges, points, mount, bearings)

    @property
    def view(self) -> float:
        """The radians that the beams cover."""
        return len(self.ranges) * self.angle_step

    @property
    def has_echo(self) -> NDArray[np.bool_]:
        """Which beams ended on something."""
        return np.isfinite(self.ranges)


def _echoes(scan: Scan) -> tuple[NDArray[np.float64], float, float]:
    """The ranges with infinity for every kind of silence, and the limits in force."""
    if not 0 < len(scan.ranges) <= MAX_BEAMS:
        raise ValueError(f"A scan must have 1 to {MAX_BEAMS:,} ranges, not {len(scan.ranges):,}.")
    ranges = np.array(scan.ranges, dtype=np.float64)
    if ranges.ndim != 1:
        raise ValueError(f"A scan's ranges must be one row of metres, not of shape {ranges.shape}.")
    # Limits that were left unset must not blind the robot.
    nearest = scan.range_min if 1e-3 < scan.range_min < math.inf else 1e-3
    farthest = scan.range_max if scan.range_max > nearest else math.inf
    ranges[ranges == -math.inf] = nearest
    ranges[~((ranges >= nearest) & (ranges < farthest))] = math.inf
    return ranges, float(nearest), float(farthest)
