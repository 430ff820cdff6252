"""The sensor model: what one range sensor can see, how well, and what its silence means.

It is the geometry and the noise of a beam model (Thrun, Burgard and Fox, Probabilistic Robotics,
chapter 6). Most of it follows from the sensor's own readings, and the rest is its `SensorOptions`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.scan import DeskewedScan

Ranges = TypeVar("Ranges", float, NDArray[np.float64])

FEWEST_BEAMS_FOR_A_FIX = 32
WIDEST_STEP_FOR_SHAPES = math.radians(3)
WIDE_VIEW = math.radians(170)
"""Sensors that cover this many radians see all that lies ahead without turning."""
RELIABLE_SHARE = 0.8
"""A sensor is not relied on within this factor of either of its range limits."""
NARROWEST_USEFUL_VIEW = math.radians(30)
"""With a narrower view, a robot would have to stop and turn every few centimetres."""
REPEATABILITY = 0.03
"""Two readings of one near thing, by any usual sensor, differ by no more than this many metres."""
LONGEST_LEAST_DEPTH = 0.5
"""A depth camera does not say how near it can see, but few are blind at this many metres."""
HIDDEN_DEPTHS = np.linspace(0.3, 1.5, 5)
"""A robot that must turn to look does not see the sides of a thing that it passes. So it presumes
more of the thing at these depths behind each echo, in units of its own size."""


class RangeNoise(NamedTuple):
    """The standard deviations of a beam's errors."""

    metres: float
    """The part of a range's error that does not depend on the range."""
    share: float
    """The part of a range's error that grows with it, as a share of the range."""
    bearing: float
    """The error of a beam's direction, in radians."""
    scale: float
    """The error of the one factor by which all of the sensor's ranges are wrong."""

    def sigma(self, ranges: Ranges) -> Ranges:
        """The standard deviation of each of some ranges, in metres."""
        return self.metres + self.share * ranges

    def bound(self, ranges: Ranges) -> Ranges:
        """The metres by which each of some ranges is seldom more wrong, its scale included."""
        return 2 * (self.sigma(ranges) + self.scale * ranges)


LIDAR_NOISE = RangeNoise(0.008, 0.004, 0.001, 0.01)
FAR_LIDAR_NOISE, FAR_LIDAR = LIDAR_NOISE._replace(share=0.001), 16.0
"""A lidar that reaches beyond so many metres times its pulses, and is hardly worse far off. Cheaper
ones triangulate."""
CLOUD_NOISE = RangeNoise(0.008, 0.008, 0.003, 0.01)
FEW_BEAMS_NOISE = RangeNoise(0.003, 0.014, 0.002, 0.013)


class SensorOptions(NamedTuple):
    """What a user may say of one sensor, under the names of Nav2's observation sources."""

    min_obstacle_height: float | None = None
    """A cloud's points below this many metres are floor. None takes the setting of this name."""
    max_obstacle_height: float | None = None
    """The robot passes under points above this many metres. None takes the setting."""
    obstacle_min_range: float = 0.0
    """Echoes from within this many metres are ignored, and nothing is cleared there."""
    marking: bool = True
    """Whether its echoes are obstacles."""
    clearing: bool = True
    """Whether its beams clear what they pass through."""
    localizing: bool = True
    """Whether its echoes may be matched to the map."""


class VerticalView(NamedTuple):
    """The heights that a camera or a 3D lidar looks at, as learned from its clouds."""

    height: float
    """The sensor's height above the floor, in metres."""
    down: float
    """The steepest slope at which it has looked down."""
    up: float
    """The steepest slope at which it has looked up."""

    def joined(self, earlier: VerticalView | None) -> VerticalView:
        """This view, widened by an earlier one: a cloud has points only where something echoed."""
        _, down, up = earlier or self
        return VerticalView(self.height, max(self.down, down), max(self.up, up))

    def blind_range(self, low: Ranges, high: Ranges) -> NDArray[np.float64]:
        """The metres within which a thing between two heights is wholly out of view."""
        under = (self.height - high) / max(self.down, 1e-6)
        over = (low - self.height) / max(self.up, 1e-6)
        return np.asarray(np.maximum(under, over).clip(0.0))


class SensorModel(NamedTuple):
    """One range sensor, as of its newest reading. Lengths are metres and angles radians."""

    name: str
    beams: int
    angle_step: float
    range_min: float
    range_max: float
    is_cloud: bool = False
    """Whether its scans are flattened from points at many heights."""
    options: SensorOptions = SensorOptions()
    vertical_view: VerticalView | None = None
    """What it can see of heights, unless its beams lie in one plane."""
    ground_from: float = 0.0
    """Nearer than this, something low would be under its view."""

    @classmethod
    def of(
        cls,
        scan: DeskewedScan,
        name: str = "scan",
        options: SensorOptions = SensorOptions(),  # noqa: B008
        is_cloud: bool = False,
    ) -> SensorModel:
        """The model of the sensor that made `scan`."""
        range_min = max(scan.range_min, options.obstacle_min_range)
        return cls(
            name, len(scan.ranges), scan.angle_step, range_min, scan.range_max, is_cloud, options
        )

    @property
    def view(self) -> float:
        """The angle that its beams cover."""
        return self.beams * self.angle_step

    @property
    def is_wide(self) -> bool:
        """Whether it sees all that lies ahead of it without turning."""
        return self.view >= WIDE_VIEW

    @property
    def can_be_aimed(self) -> bool:
        """Whether it sees enough at once that it is worth turning the robot to look with it."""
        return self.view >= NARROWEST_USEFUL_VIEW

    @property
    def fixes_pose(self) -> bool:
        """Whether one scan has beams enough to place the robot on a map."""
        return self.beams >= FEWEST_BEAMS_FOR_A_FIX

    @property
    def resolves_shapes(self) -> bool:
        """Whether neighbouring beams hit the same thing, so that a surface differs from a speck."""
        return self.angle_step <= WIDEST_STEP_FOR_SHAPES

    @property
    def noise(self) -> RangeNoise:
        """How wrong its beams are taken to be."""
        if not self.fixes_pose:
            return FEW_BEAMS_NOISE
        if self.is_cloud:
            return CLOUD_NOISE
        return FAR_LIDAR_NOISE if FAR_LIDAR < self.range_max < math.inf else LIDAR_NOISE

    def should_echo(self, distances: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether a wall at each distance along a beam would make that beam echo.

        Drivers write 0, NaN or infinity both for "nothing there" and for "failed". So a silent
        beam shows free space only if it has nothing ahead of it that should echo.
        """
        nearest, farthest = self.range_min / RELIABLE_SHARE, self.range_max * RELIABLE_SHARE
        return (nearest < distances) & (distances < farthest)


def must_turn_to_look(sensors: Iterable[SensorModel]) -> bool:
    """Whether a robot has sensors, but sees with them only where it faces."""
    return 0 < sum(sensor.view for sensor in sensors) < WIDE_VIEW


def localizes(sensor: SensorModel, sensors: Iterable[SensorModel]) -> bool:
    """Whether `sensor` is of the kind, among a robot's `sensors`, that best matches a map.

    A map shows one height, so a lidar is better than a cloud, and either than a few beams.
    """

    def rank(each: SensorModel) -> tuple[bool, bool, bool]:
        return each.options.localizing, each.fixes_pose, not each.is_cloud

    return sensor.options.localizing and all(rank(sensor) >= rank(other) for other in sensors)
