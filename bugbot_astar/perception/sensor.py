"""Filters for one sensor's scans, and the check that it still works.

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
from bugbot_astar.geometry.pose import NO_POINTS, Points, as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.perception.beams_kernel import Beams

RANGE_NOISE = 0.03
"""Metres by which two readings of one thing may differ."""
STEEPEST_SURFACE = 3.0
"""Neighbouring echoes are one surface if their ranges differ by this many beam spacings or less."""
COARSEST_STEP = math.radians(3)
"""Beams that are further apart show no shapes: not a walker's, nor a wall's from a false echo's."""
WIDEST_VIEW = math.radians(170)
"""A sensor with a wider view sees all that lies ahead without turning."""
OWN_PART_MEMORY = 0.8
"""Of a beam's record of hitting the robot, the share that is kept from one sweep to the next."""
FEWEST_WITNESSES = 3
SURE_RANGE = 0.8
"""A sensor does not fail to see what lies within this share of its range."""


class Echoes(NamedTuple):
    """The echoes of a sweep that may be obstacles, in the order of their beams."""

    points: Points
    ranges: NDArray[np.float64]
    is_lone: NDArray[np.bool_]
    """No neighbouring beam hit the same thing, so it may be a speck."""


class Sensor:
    """One sensor's history. `number` tells its points in the memory from the others'."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.sweep: DeskewedScan | None = None
        self.received = -math.inf
        """When its last sweep came, in seconds."""
        self.worked = -math.inf
        """When its last sweep came that could be believed."""
        self.has_echoed = False
        self._own_part_record = np.zeros(0)
        self._witnesses = NO_POINTS
        self._is_blind = False

    def without_own_parts(self, sweep: DeskewedScan, body: Body) -> DeskewedScan:
        """`sweep` with the beams that end on the robot itself marked as hidden."""
        if len(self._own_part_record) != len(sweep.ranges):
            self._own_part_record = np.zeros(len(sweep.ranges))
        span = body.outer_radius + math.hypot(*sweep.mount[:2]) + RANGE_NOISE
        near = np.flatnonzero(sweep.ranges < span)
        self._own_part_record *= OWN_PART_MEMORY
        if not len(near):
            return sweep
        ends = sweep.ranges[near] * np.exp(1j * sweep.bearings[near])
        gaps = body.gaps(sweep.mount.transform(as_points(ends)))
        self._own_part_record[near[gaps <= 0]] += 1 - OWN_PART_MEMORY
        # Noise carries a part at the very edge of the body outside it now and then.
        own = near[gaps <= RANGE_NOISE * (self._own_part_record[near] > 0.1)]
        ranges, points = sweep.ranges.copy(), sweep.points.copy()
        ranges[own] = points[own] = math.nan
        return replace(sweep, ranges=ranges, points=points)

    def has_gone_blind(self, sweep: DeskewedScan, beams: Beams) -> bool:
        """Whether it has seen nothing at all, ever since it should have seen what it saw before."""
        if sweep.has_echo.any():
            self._is_blind = False
        elif not self._is_blind:
            distances = np.hypot(*(self._witnesses - sweep.sensor[:2]).T)
            nearest, farthest = sweep.range_min / SURE_RANGE, SURE_RANGE * sweep.range_max
            sure = self._witnesses[(nearest < distances) & (distances < farthest)]
            self._is_blind = sum(beams.in_view(sure)) >= FEWEST_WITNESSES
        return self._is_blind

    def expect(self, sweep: DeskewedScan, walls: Points) -> None:
        """Note the echoes that cannot walk away: those from `walls`, or a view that is full."""
        has_echo = sweep.has_echo
        self.has_echoed = True
        self._witnesses = sweep.points[has_echo] if has_echo.mean() > 0.5 else walls


def is_narrow(sweeps: list[DeskewedScan]) -> bool:
    """Whether the robot sees only where it faces."""
    return bool(sweeps) and sum(sweep.view for sweep in sweeps) < WIDEST_VIEW


def beams_of(sweep: DeskewedScan) -> Beams:
    """The space that `sweep` saw to be empty."""
    x, y, yaw = sweep.sensor
    limits = sweep.range_min, sweep.range_max
    return Beams(x, y, yaw + sweep.first_angle, sweep.angle_step, *limits, sweep.ranges)


def echoes_of(sweep: DeskewedScan, reach: float) -> Echoes:
    """The echoes within `reach` metres, less those that hang between an edge and its background."""
    beams = np.flatnonzero(sweep.ranges <= reach)
    ends = sweep.ranges[[-1, 0]] if sweep.view > math.tau - sweep.angle_step else (math.inf,) * 2
    padded = np.concatenate((ends[:1], sweep.ranges, ends[1:]))
    ranges = sweep.ranges[beams]
    before, after = padded[beams] - ranges, padded[beams + 2] - ranges
    alike = RANGE_NOISE + STEEPEST_SURFACE * sweep.angle_step * ranges
    is_lone = ~((abs(before) <= alike) | (abs(after) <= alike))
    # A hidden neighbour is a part of the robot, which is nearer than anything.
    is_real = ~is_lone | ((before > 0) == (after > 0)) | (sweep.angle_step > COARSEST_STEP)
    return Echoes(sweep.points[beams[is_real]], ranges[is_real], is_lone[is_real])
