"""The floor in a tilted lidar's scan: a straight line of echoes where the map has open ground.

It looks just like a wall, so a pose that is at all unsure would be drawn to lay it on one. The side
of an unmapped thing is taken for it too, and is no loss. Lines are found by RANSAC, with evenly
spread pairs of echoes in place of random ones.
"""

from __future__ import annotations

import cmath

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Pose, as_complex
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.matching import Matcher, Surfaces
from bugbot_astar.localization.pose_filter import PoseFilter, doubt_of

OPEN_GROUND = 0.3
"""The metres of it that must lie behind an echo, beyond the pose's doubt."""
SHORTEST_LINE = 0.6
"""Metres, as across an aisle."""
FEWEST_ECHOES = 12
TRIES = 16
THICKNESS = (0.03, 0.02)
"""How far an echo may be from its line as the body rocks: metres, plus a share of the range."""
MOST_LINES = 3
"""A ramp, and the floors at its two ends."""


def floor_echoes(
    matcher: Matcher, estimate: PoseFilter, beams: BeamSet, surfaces: Surfaces
) -> NDArray[np.bool_]:
    """Which echoes lie on such a line, even where that passes close by something on the map."""
    if len(beams.rays) < FEWEST_ECHOES:
        return np.zeros(len(beams.rays), bool)
    points, sensor = as_complex(beams.rays), estimate.pose.compose(Pose(*beams.mount))
    beyond = 1 + (OPEN_GROUND + doubt_of(estimate.covariance)) / beams.ranges
    walls = matcher.cast(sensor, points * beyond * cmath.rect(1, sensor.yaw), surfaces)
    is_open, is_floor = np.isnan(walls), np.zeros(len(points), bool)
    for _ in range(MOST_LINES):
        strays = points[is_open & ~is_floor]
        if len(strays) < FEWEST_ECHOES:
            break
        stride, gap = len(strays) // TRIES + 1, len(strays) // 6
        starts, ends = strays[:-gap:stride, None], strays[gap::stride, None]
        in_lines = (points - starts) * np.exp(-1j * np.angle(ends - starts))
        is_on = (abs(in_lines.imag) < THICKNESS[0] + THICKNESS[1] * beams.ranges) & ~is_floor
        best = (is_on & is_open).sum(axis=1).argmax()
        along = in_lines[best].real[is_on[best] & is_open]
        is_long = len(along) >= FEWEST_ECHOES and np.ptp(along) >= SHORTEST_LINE
        if not (is_long and len(along) > is_on[best].sum() / 2):
            break
        is_floor |= is_on[best]
    return is_floor
