"""Filters for one sensor's scans, like those of ROS's laser_filters.

A footprint filter drops echoes from the robot itself, and a shadow filter drops veiling points,
which hang between an edge and its background.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.models.sensor import REPEATABILITY, SensorModel
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.scan_filters_kernel import hide_own_parts, pick_echoes

STEEPEST_SURFACE = 3.0
"""Neighbouring echoes are one surface if their ranges differ by this many beam spacings or less."""


class Echoes(NamedTuple):
    """The echoes of a scan that may be obstacles, in the order of their beams."""

    beams: NDArray[np.int64]
    points: Points
    ranges: NDArray[np.float64]
    is_lone: NDArray[np.bool_]
    """No neighbouring beam hit the same thing, so it may be a speck."""


class FootprintFilter:
    """Hides the beams of one sensor that end on the robot, or within `obstacle_min_range`."""

    def __init__(self) -> None:
        self._record = np.zeros(0)

    def apply(self, scan: DeskewedScan, sensor: SensorModel, body: Clearance) -> None:
        """Write NaN into `scan` for the ranges and the points of those beams."""
        if len(self._record) != len(scan.ranges):
            self._record = np.zeros(len(scan.ranges))
        (x, y, yaw), (first, step) = scan.mount, scan.raw_angles
        limits = sensor.options.obstacle_min_range, REPEATABILITY
        hide_own_parts(
            scan.ranges, scan.points, self._record, body, x, y, yaw + first, step, *limits
        )


def echoes_of(scan: DeskewedScan, sensor: SensorModel, reach: float) -> Echoes:
    """The echoes within `reach` metres, less those that hang between an edge and its background."""
    beams, is_lone = np.empty(len(scan.ranges), np.int64), np.empty(len(scan.ranges), np.bool_)
    is_round, slope = scan.view > math.tau - scan.angle_step, STEEPEST_SURFACE * scan.angle_step
    count = pick_echoes(
        scan.ranges, is_round, reach, REPEATABILITY, slope, sensor.resolves_shapes, beams, is_lone
    )
    beams = beams[:count]
    return Echoes(beams, scan.points.take(beams, axis=0), scan.ranges.take(beams), is_lone[:count])
