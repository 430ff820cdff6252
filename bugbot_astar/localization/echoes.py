"""What the localizer takes from a sweep, and what it assumes of the sensor."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose, rotate
from bugbot_astar.geometry.scan import DeskewedScan

WALL = 50
"""A cell that is at least this likely to be occupied may echo."""
LIDAR_BEAMS = 32
WIDE_VIEW = 0.9 * math.pi
"""Radians: more than one person or box can fill."""
FARTHEST = 200.0
"""Metres. A longer range is a driver's way of writing silence."""
FAR = 4.0
"""Metres. Echoes from further off are too sparse to stand for all that lies between them."""


class SensorModel(NamedTuple):
    """Standard deviations."""

    range: float
    """Metres."""
    share: float
    """Of the range, added to the above."""
    bearing: float
    """Radians."""
    roughness: float
    """An echo that pins a direction less firmly than this, of 1, says nothing of it. Hundreds of
    hints from a rough wall would otherwise add up to a false place along a corridor."""
    scale: float
    """Of the factor by which all its ranges are wrong."""
    depth: float
    """Of how deep in a wall it echoes. Few beams cannot tell, and are used on drawn maps."""


LIDAR = SensorModel(0.008, 0.001, 0.001, 0.4, 0.01, 0.3)
FEW_BEAMS = SensorModel(0.003, 0.014, 0.002, 0.05, 0.013, 0.05)


@dataclass(frozen=True, eq=False)
class BeamSet:
    """The beams of one sweep that ended on something, in the body's frame."""

    sweep: DeskewedScan
    sensor: str
    mount: tuple[float, float]
    rays: Points
    """From the sensor to each echo."""
    ranges: NDArray[np.float64]

    @classmethod
    def of(cls, sweep: DeskewedScan, sensor: str, most: int) -> BeamSet:
        """At most `most` echoes. One at `range_min` says only that something was too near."""
        beams = np.flatnonzero((sweep.ranges > sweep.range_min) & (sweep.ranges < FARTHEST))
        if len(beams) > most:
            beams = beams[np.arange(most) * len(beams) // most]
        body = sweep.body
        cos, sin = math.cos(body.yaw), math.sin(body.yaw)
        rays = (sweep.points[beams] - sweep.sensor[:2]) @ ((cos, -sin), (sin, cos))
        mount = rotate(sweep.sensor.x - body.x, sweep.sensor.y - body.y, -body.yaw)
        return cls(sweep, sensor, mount, rays, sweep.ranges[beams])

    @property
    def odometry(self) -> Pose:
        """Where the body was."""
        return self.sweep.body

    @property
    def is_lidar(self) -> bool:
        """Whether there are beams enough to place the robot from one scan."""
        return len(self.sweep.ranges) >= LIDAR_BEAMS

    @property
    def model(self) -> SensorModel:
        """How good the sensor is taken to be."""
        return LIDAR if self.is_lidar else FEW_BEAMS

    @cached_property
    def reach(self) -> float:
        """The mean range."""
        return float(self.ranges.sum()) / len(self.ranges)

    @cached_property
    def few_rays(self) -> Points:
        """Some 60 of the rays."""
        return np.ascontiguousarray(self.rays[:: max(len(self.rays) // 60, 1)])

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        """Each echo's share of the outline seen, so that a leg close by counts for little."""
        lengths = np.minimum(self.ranges, FAR)
        shares: NDArray[np.float64] = lengths / lengths.sum()
        return shares

    @cached_property
    def silent_rays(self) -> Points:
        """The beams that had no echo, nearly as long as the longest that had."""
        sweep = self.sweep
        first = sweep.sensor.yaw - sweep.body.yaw + sweep.first_angle
        bearings = first + sweep.angle_step * np.flatnonzero(np.isinf(sweep.ranges))
        reach = 0.9 * float(self.ranges.max())
        return np.column_stack((reach * np.cos(bearings), reach * np.sin(bearings)))

    def seen_from(self, pose: Pose) -> tuple[Pose, Points]:
        """The sensor and its rays on the map, for a body at `pose`."""
        return pose.compose(Pose(*self.mount)), Pose(0.0, 0.0, pose.yaw).transform(self.rays)
