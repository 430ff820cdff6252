"""The free space of one scan, as a visibility polygon: the wedges between its beams.

A point is tested by looking up the beam at its bearing, so no ray is traced through a grid.
"""

import math

import cython
import numpy as np

import bugbot_astar.geometry.scan_kernel as scans
import bugbot_astar.native.types as c

TAU = cython.declare(c.Float, math.tau)
# A beam must go this far past a point to have passed through it: metres, and a share of the range.
PASS_MARGIN = cython.declare(c.Float, 0.02)
PASS_MARGIN_SHARE = cython.declare(c.Float, 0.03)


@cython.final
@cython.cclass
class Beams:
    """The `ranges` of one scan, from a sensor at (x, y), with the first along `first_bearing`.

    A wedge is empty as far as the shorter of the beams on either side of it. Wedge i lies just
    before beam i, and spans any beams that the robot itself hides.
    """

    def __init__(
        self,
        x: float,
        y: float,
        first_bearing: float,
        step: float,
        range_min: float,
        range_max: float,
        ranges: c.Floats,
    ) -> None:
        self.x, self.y, self.first_bearing, self.step = x, y, first_bearing, step
        self.range_min, self.range_max, self.ranges = range_min, range_max, ranges
        count: c.Int = ranges.shape[0]
        self.wedge_ranges, self.wedge_angles = np.zeros(count + 1), np.zeros(count + 1)
        before: c.Int = -1
        beam: c.Int
        wedge: c.Int
        for beam in range(count + 1):
            if beam < count and ranges[beam] != ranges[beam]:
                continue
            one: c.Float = ranges[before] if before >= 0 else self.range_max
            other: c.Float = ranges[beam] if beam < count else self.range_max
            for wedge in range(before + 1, beam + 1):
                self.wedge_ranges[wedge] = c.fmin(c.fmin(one, other), self.range_max)
                self.wedge_angles[wedge] = (beam - before) * self.step
            before = beam

    def passed_through(self, points: c.Points) -> c.Bytes:
        """Whether the scan saw clean through each of (n, 2) points."""
        passed: c.Bytes = np.zeros(points.shape[0], np.uint8)
        index: c.Int
        for index in range(points.shape[0]):
            passed[index] = self.aim(points[index, 0], points[index, 1]) and self.is_through()
        return passed

    def in_view(self, points: c.Points) -> c.Bytes:
        """Whether each of (n, 2) points lies where the sensor could see it."""
        visible: c.Bytes = np.zeros(points.shape[0], np.uint8)
        index: c.Int
        for index in range(points.shape[0]):
            visible[index] = self.aim(points[index, 0], points[index, 1])
        return visible

    @cython.cfunc
    @cython.exceptval(-1)
    def aim(self, x: c.Float, y: c.Float) -> c.Bool:
        """Whether a point is in view. If so, its `distance`, `beam` and `wedge` are now set."""
        dx: c.Float = x - self.x
        dy: c.Float = y - self.y
        self.distance = c.sqrt(dx * dx + dy * dy)
        if not self.range_min <= self.distance < self.range_max:
            return False
        angle: c.Float = scans.bearing_of(dx, dy) - self.first_bearing + self.step / 2
        self.position = (angle - TAU * c.floor(angle / TAU)) / self.step - 0.5
        self.beam = cython.cast(c.Int, self.position + 0.5)
        self.wedge = cython.cast(c.Int, self.position + 1)
        count: c.Int = self.ranges.shape[0]
        return self.beam < count

    @cython.cfunc
    @cython.exceptval(-1)
    def clearing_range(self) -> c.Float:
        """How far a beam must go to have passed through the point that was last aimed at."""
        return self.distance * (1 + PASS_MARGIN_SHARE) + PASS_MARGIN

    @cython.cfunc
    @cython.exceptval(-1)
    def is_through(self) -> c.Bool:
        """Whether the beams on both sides went well past the point that was last aimed at."""
        past: c.Float = self.clearing_range()
        is_hidden: c.Bool = self.ranges[self.beam] != self.ranges[self.beam]
        clear: c.Float = self.wedge_ranges[self.wedge]
        return clear > past and not is_hidden
