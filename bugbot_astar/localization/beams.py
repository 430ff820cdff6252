"""The beams that the localizer takes from a scan."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose, as_points, rotate
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.localization.beams_kernel import count_echoes, pick_beams
from bugbot_astar.models.beam_likelihood import FARTHEST_ECHO, SECTORS, sectors_of
from bugbot_astar.models.sensor import RELIABLE_SHARE, SensorModel

FAR = 4.0
"""Metres. Echoes from further off are too sparse to stand for all that lies between them."""

Indices = NDArray[np.int64]


@dataclass(eq=False)
class BeamSet:
    """Evenly spaced beams of one scan, in metres in the body's frame."""

    scan: DeskewedScan
    sensor: SensorModel
    mount: tuple[float, float]
    rays: Points
    """The vector from the sensor to each echo."""
    ranges: NDArray[np.float64]
    silent: Indices
    """The scan's beams that had no echo."""
    width: float
    """The share of a sector that each beam stands for."""

    @classmethod
    def of(cls, scan: DeskewedScan, sensor: SensorModel, echoes: int) -> BeamSet:
        """Beams enough for about that many `echoes`, if the scan has them."""
        stride = max(round(count_echoes(scan.ranges, sensor.range_min, FARTHEST_ECHO) / echoes), 1)
        (x, y, _), body = scan.sensor, scan.body
        rays, beams, silent = pick_echoes(scan, sensor.range_min, stride, Pose(x, y, body.yaw))
        mount = rotate(x - body.x, y - body.y, -body.yaw)
        width = stride * scan.angle_step * SECTORS / math.tau
        return cls(scan, sensor, mount, rays, scan.ranges.take(beams), silent, width)

    @cached_property
    def reach(self) -> float:
        """The mean range of the echoes. There must be one."""
        return float(sum(self.ranges.tolist())) / len(self.ranges)

    @cached_property
    def farthest(self) -> float:
        """The greatest of them."""
        return float(self.ranges.max())

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        """Each echo's length of outline over the mean, so that a leg close by counts for little."""
        lengths = np.minimum(self.ranges, FAR)
        shares: NDArray[np.float64] = lengths * (len(lengths) / lengths.sum())
        return shares

    @cached_property
    def all_rays(self) -> Points:
        """The `rays`, and then the silent beams as far as they would surely have echoed."""
        if not len(self.silent):
            return self.rays
        scan = self.scan
        # A stated range may be idle.
        reach = max(0.9 * self.farthest, min(RELIABLE_SHARE * self.sensor.range_max, FAR))
        first = scan.sensor.yaw - scan.body.yaw + scan.first_angle
        bearings = first + scan.angle_step * self.silent
        return np.concatenate((self.rays, as_points(reach * np.exp(1j * bearings))))

    @cached_property
    def sectors(self) -> NDArray[np.intp]:
        """The sector of each of `all_rays`."""
        return sectors_of(np.arctan2(self.all_rays[:, 1], self.all_rays[:, 0]) + self.scan.body.yaw)

    def only(self, kept: NDArray[np.bool_]) -> BeamSet:
        """The same with some of its echoes."""
        return replace(self, rays=self.rays[kept], ranges=self.ranges[kept])

    def seen_from(self, pose: Pose) -> tuple[Pose, Points]:
        """The sensor and its rays on the map, for a body at `pose`."""
        return pose.compose(Pose(*self.mount)), Pose(0.0, 0.0, pose.yaw).transform(self.rays)


def pick_echoes(
    scan: DeskewedScan, nearest: float, stride: int, frame: Pose
) -> tuple[Points, Indices, Indices]:
    """Of one beam in each `stride`: the echoes as points in `frame`, their beams, and the silent.

    An echo at the `nearest` range says only that something was too near, and is left out.
    """
    count = len(scan.ranges)
    points = np.empty((count, 2))
    beams, silent = np.empty(count, np.int64), np.empty(count, np.int64)
    echoes, silences = pick_beams(
        scan.ranges, scan.points, nearest, FARTHEST_ECHO, stride, *frame, points, beams, silent
    )
    return points[:echoes], beams[:echoes], silent[:silences]
