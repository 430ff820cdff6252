"""What the localiser takes from a sweep, and what it assumes of the sensor."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import Points, Pose, rotate
from bugbot_astar.geometry.scan import Sweep

MOST_ECHOES = 200
"""More than these are thinned out."""
LIDAR_BEAMS = 32
"""A sensor with this many beams can place the robot from one scan."""


class SensorModel(NamedTuple):
    """Standard deviations."""

    range: float
    """Metres."""
    share: float
    """Of the range, added to the above."""
    bearing: float
    """Radians."""
    scale: float
    """Of the factor by which all its ranges are wrong."""


LIDAR = SensorModel(0.008, 0.004, 0.003, 0.003)
FEW_BEAMS = SensorModel(0.004, 0.015, 0.005, 0.015)


@dataclass(frozen=True, eq=False)
class Echoes:
    """The beams of one sweep that ended on something, in the body's frame."""

    sensor: str
    time: float
    odometry: Pose
    """Where the body was."""
    mount: tuple[float, float]
    rays: Points
    """From the sensor to each echo."""
    is_lidar: bool

    @classmethod
    def of(cls, sweep: Sweep, sensor: str) -> Echoes:
        """A range of exactly `range_min` says only that something was too near, so is left out."""
        beams = np.flatnonzero(sweep.has_echo & (sweep.ranges > sweep.range_min))
        if len(beams) > MOST_ECHOES:
            beams = beams[np.arange(MOST_ECHOES) * len(beams) // MOST_ECHOES]
        body = sweep.body
        cos, sin = math.cos(body.yaw), math.sin(body.yaw)
        rays = (sweep.points[beams] - sweep.sensor[:2]) @ ((cos, -sin), (sin, cos))
        mount = rotate(sweep.sensor.x - body.x, sweep.sensor.y - body.y, -body.yaw)
        return cls(sensor, sweep.time, body, mount, rays, len(sweep.ranges) >= LIDAR_BEAMS)

    @property
    def model(self) -> SensorModel:
        """How good the sensor is taken to be."""
        return LIDAR if self.is_lidar else FEW_BEAMS

    def seen_from(self, pose: Pose) -> tuple[Pose, Points]:
        """The sensor and its rays on the map, for a body at `pose`."""
        return pose.compose(Pose(*self.mount)), Pose(0.0, 0.0, pose.yaw).transform(self.rays)
