"""A range sensor's reading: as it comes, and placed where it was taken."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose, Velocity, rotate
from bugbot_astar.geometry.scan_kernel import place_beams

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


class DeskewedScan(NamedTuple):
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
    raw_angles: tuple[float, float]
    """The `first_angle` and `angle_step` as the beams left the `mount`, with the motion left in."""

    @classmethod
    def place(
        cls, scan: Scan, time: float, body: Pose, velocity: Velocity, mount: Pose
    ) -> DeskewedScan:
        """Place `scan`, whose first beam left a sensor at `mount` on a robot at `body`.

        Raises a ValueError that names what is wrong with a malformed scan.
        """
        ranges, range_min, range_max = _checked_ranges(scan)
        step = scan.angle_increment or LONE_BEAM_WIDTH * (len(ranges) == 1)
        step += velocity.yaw * scan.time_increment
        if not (step and math.isfinite(step + scan.angle_min + sum(mount))):
            raise ValueError("A scan needs finite angles, mount and times, and an angle_increment.")
        (x, y, yaw), count = body.compose(mount), len(ranges)
        along = velocity.x - velocity.yaw * mount.y, velocity.y + velocity.yaw * mount.x
        dx, dy = rotate(along[0] * scan.time_increment, along[1] * scan.time_increment, body.yaw)
        sensor = Pose(x + count / 2 * dx, y + count / 2 * dy, yaw)
        first, raw_angles = scan.angle_min, (scan.angle_min, scan.angle_increment)
        if step < 0:  # Begin with the last beam.
            last, ranges = count - 1, ranges[::-1].copy()
            raw_angles = first + last * scan.angle_increment, -scan.angle_increment
            x, y, first = x + last * dx, y + last * dy, first + last * step
            dx, dy, step = -dx, -dy, -step
        limits, points = (range_min, range_max), np.empty((count, 2))
        place_beams(ranges, *limits, x, y, yaw + first, dx, dy, step, points)
        return cls(time, body, sensor, first, step, *limits, ranges, points, mount, raw_angles)

    @property
    def view(self) -> float:
        """The radians that the beams cover."""
        return len(self.ranges) * self.angle_step

    @property
    def has_echo(self) -> NDArray[np.bool_]:
        """Which beams ended on something."""
        return np.isfinite(self.ranges)


def _checked_ranges(scan: Scan) -> tuple[NDArray[np.float64], float, float]:
    """A copy of the ranges, and the limits in force."""
    if not 0 < len(scan.ranges) <= MAX_BEAMS:
        raise ValueError(f"A scan must have 1 to {MAX_BEAMS:,} ranges, not {len(scan.ranges):,}.")
    ranges = np.array(scan.ranges, dtype=np.float64)
    if ranges.ndim != 1:
        raise ValueError(f"A scan's ranges must be one row of metres, not of shape {ranges.shape}.")
    # Limits that were left unset must not blind the robot.
    nearest = scan.range_min if 1e-3 < scan.range_min < math.inf else 1e-3
    farthest = scan.range_max if scan.range_max > nearest else math.inf
    return ranges, float(nearest), float(farthest)
