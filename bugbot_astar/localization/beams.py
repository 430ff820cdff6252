"""The beams that the localizer takes from a scan."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose, as_points, rotate
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.models.beam_likelihood import FARTHEST_ECHO, SECTORS, sectors_of
from bugbot_astar.models.sensor import RELIABLE_SHARE, SensorModel

FAR = 4.0
"""Metres. Echoes from further off are too sparse to stand for all that lies between them."""


@dataclass(frozen=True, eq=False)
class BeamSet:
    """Evenly spaced beams of one scan, in metres in the body's frame."""

    scan: DeskewedScan
    sensor: SensorModel
    mount: tuple[float, float]
    rays: Points
    """The vector from the sensor to each echo."""
    ranges: NDArray[np.float64]
    silent_bearings: NDArray[np.float64]
    """The radians from the body's heading to each beam that had no echo."""
    width: float
    """The share of a sector that each beam stands for."""

    @classmethod
    def of(cls, scan: DeskewedScan, sensor: SensorModel, echoes: int) -> BeamSet:
        """Beams enough for about that many `echoes`, if the scan has them."""
        # An echo at the least range says only that something was too near.
        has_echo = (scan.ranges > sensor.range_min) & (scan.ranges < FARTHEST_ECHO)
        stride = max(round(np.count_nonzero(has_echo) / echoes), 1)
        beams = stride * np.flatnonzero(has_echo[::stride])
        silent = stride * np.flatnonzero(scan.ranges[::stride] >= FARTHEST_ECHO)
        body = scan.body
        cos, sin = math.cos(body.yaw), math.sin(body.yaw)
        rays = (scan.points[beams] - scan.sensor[:2]) @ ((cos, -sin), (sin, cos))
        mount = rotate(scan.sensor.x - body.x, scan.sensor.y - body.y, -body.yaw)
        bearings = scan.sensor.yaw - body.yaw + scan.first_angle + scan.angle_step * silent
        width = stride * scan.angle_step * SECTORS / math.tau
        return cls(scan, sensor, mount, rays, scan.ranges[beams], bearings, width)

    @cached_property
    def reach(self) -> float:
        """The mean range of the echoes. There must be one."""
        return float(self.ranges.sum()) / len(self.ranges)

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        """Each echo's length of outline over the mean, so that a leg close by counts for little."""
        lengths = np.minimum(self.ranges, FAR)
        shares: NDArray[np.float64] = lengths * (len(lengths) / lengths.sum())
        return shares

    @cached_property
    def few_rays(self) -> Points:
        """Some 60 of the rays."""
        return np.ascontiguousarray(self.rays[:: max(len(self.rays) // 60, 1)])

    @cached_property
    def silent_rays(self) -> Points:
        """The silent beams, as far as they would surely have echoed. A stated range may be idle."""
        reach = max(0.9 * self.ranges.max(), min(RELIABLE_SHARE * self.sensor.range_max, FAR))
        return as_points(reach * np.exp(1j * self.silent_bearings))

    @cached_property
    def sectors(self) -> NDArray[np.intp]:
        """The sector of each echo, and then of each silent beam."""
        bearings = np.arctan2(self.rays[:, 1], self.rays[:, 0]), self.silent_bearings
        return sectors_of(np.concatenate(bearings) + self.scan.body.yaw)

    def only(self, kept: NDArray[np.bool_]) -> BeamSet:
        """The same with some of its echoes."""
        return replace(self, rays=self.rays[kept], ranges=self.ranges[kept])

    def seen_from(self, pose: Pose) -> tuple[Pose, Points]:
        """The sensor and its rays on the map, for a body at `pose`."""
        return pose.compose(Pose(*self.mount)), Pose(0.0, 0.0, pose.yaw).transform(self.rays)
