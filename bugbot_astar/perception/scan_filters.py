"""Filters for one sensor's scans, like those of ROS's laser_filters.

A footprint filter drops echoes from the robot itself, and a shadow filter drops veiling points,
which hang between an edge and its background.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Points, as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.models.sensor import REPEATABILITY, SensorModel

STEEPEST_SURFACE = 3.0
"""Neighbouring echoes are one surface if their ranges differ by this many beam spacings or less."""
OWN_PART_MEMORY = 0.8
"""Of a beam's record of hitting the robot, this share is kept from one scan to the next."""


class Echoes(NamedTuple):
    """The echoes of a scan that may be obstacles, in the order of their beams."""

    beams: NDArray[np.intp]
    points: Points
    ranges: NDArray[np.float64]
    is_lone: NDArray[np.bool_]
    """No neighbouring beam hit the same thing, so it may be a speck."""


class FootprintFilter:
    """Hides the beams of one sensor that end on the robot, or within `obstacle_min_range`."""

    def __init__(self) -> None:
        self._record = np.zeros(0)

    def apply(self, scan: DeskewedScan, sensor: SensorModel, body: Body) -> DeskewedScan:
        """`scan` with NaN for the ranges of those beams."""
        if len(self._record) != len(scan.ranges):
            self._record = np.zeros(len(scan.ranges))
        span = body.outer_radius + math.hypot(*scan.mount[:2]) + REPEATABILITY
        least = sensor.options.obstacle_min_range
        near = (scan.ranges < max(span, least)).nonzero()[0]
        self._record *= OWN_PART_MEMORY
        if not len(near):
            return scan
        ends = scan.ranges[near] * np.exp(1j * scan.bearings[near])
        gaps = body.gaps(scan.mount.transform(as_points(ends)))
        self._record[near[gaps <= 0]] += 1 - OWN_PART_MEMORY
        # Noise carries a part at the very edge of the body outside it now and then.
        is_own = gaps <= REPEATABILITY * (self._record[near] > 0.1)
        hidden = near[is_own | (scan.ranges[near] < least)]
        ranges, points = scan.ranges.copy(), scan.points.copy()
        # A beam that was lost on its way to such a part has not seen through it.
        beside = np.concatenate((hidden - 1, hidden + 1)) % len(ranges)
        hidden = np.concatenate((hidden, beside[ranges[beside] == math.inf]))
        ranges[hidden] = points[hidden] = math.nan
        return replace(scan, ranges=ranges, points=points)


def echoes_of(scan: DeskewedScan, sensor: SensorModel, reach: float) -> Echoes:
    """The echoes within `reach` metres, less those that hang between an edge and its background."""
    beams = (scan.ranges <= reach).nonzero()[0]
    is_round = scan.view > math.tau - scan.angle_step
    last, first = (scan.ranges[-1:], scan.ranges[:1]) if is_round else ((math.inf,),) * 2
    padded = np.concatenate((last, scan.ranges, first))
    ranges = scan.ranges[beams]
    before, after = padded[beams] - ranges, padded[beams + 2] - ranges
    alike = REPEATABILITY + STEEPEST_SURFACE * scan.angle_step * ranges
    is_lone = ~((abs(before) <= alike) | (abs(after) <= alike))
    if sensor.resolves_shapes:
        # A hidden neighbour is a part of the robot, which is nearer than anything.
        is_real = ~is_lone | ((before > 0) == (after > 0))
        beams, ranges, is_lone = beams[is_real], ranges[is_real], is_lone[is_real]
    return Echoes(beams, scan.points.take(beams, axis=0), ranges, is_lone)
