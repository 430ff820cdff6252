"""Zero-velocity detection: a view that stays the same while the wheels count shows that they spin.

Scan matching cannot tell this along a corridor, where every echo lies on a wall wherever the robot
is. But the ends of those walls would have swept past, or the wheels may head into one of them.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.localization.matching import Matcher, Surfaces
from bugbot_astar.localization.pose_filter import Array

DEGREES = np.arange(360)
NEIGHBOURS = np.add.outer((-1, 0, 1), DEGREES)
BEARINGS = np.radians(DEGREES)
WAYS = np.exp(1j * BEARINGS)
TWISTS = np.arange(-17, 18)[:, None]
"""The degrees by which a caught robot may have turned, unknown to its wheels."""
FARTHEST = 8.0
"""Metres. What is further off hardly moves in the view."""
SLACK = (0.1, 0.05)
"""An echo may be so far off and be the same one: metres, plus a share of the range."""
SHORTEST_TRAVEL = 2 * SLACK[0]
FLICKER = 4
"""The degrees of view that may change by chance."""
CRAB = 0.35
"""The radians from the course that its wheels count, beyond which a robot is not really driving."""


class View(NamedTuple):
    """Metres for each degree round a sensor, or NaN where nothing is known."""

    echoes: Array
    free: Array

    @classmethod
    def of(cls, scan: DeskewedScan) -> View:
        """The scan as it came. No motion is taken out, since there may have been none."""
        first, step = scan.raw_angles
        beams = ((BEARINGS - first + step / 2) % math.tau // step).astype(int)
        ranges = np.append(scan.ranges, np.nan).take(beams, mode="clip")
        free = np.minimum(ranges, min(scan.range_max, FARTHEST))
        return cls(np.where(ranges == free, ranges, np.nan), free)

    def on_map(self, matcher: Matcher, sensor: Pose) -> View:
        """What the map bears out, for a sensor that is there.

        Other edges may travel with the robot: those of one that it follows, or the place where a
        glossy wall stops echoing.
        """
        rays = FARTHEST * np.exp(1j * sensor.yaw) * WAYS
        walls = np.fmin(matcher.cast(sensor, rays, Surfaces()), FARTHEST)
        is_mapped = abs(self.echoes - walls) < _slack(walls)
        return View(np.where(is_mapped, self.echoes, np.nan), np.minimum(self.free, walls))

    def conflict(self, later: View, motion: Pose) -> int:
        """The degrees in which one view has an echo and the other free space, if the sensor has
        made this motion between them."""
        return self._sees_through(later, motion) + later._sees_through(self, motion.inverse())

    def _sees_through(self, other: View, at: Pose) -> int:
        points = (other.echoes * WAYS)[np.isfinite(other.echoes)]
        points = points * np.exp(1j * at.yaw) + complex(at.x, at.y)
        degrees, ranges = np.angle(points, deg=True).round().astype(int), abs(points)
        # One beam alone may have dropped out, or have just missed an edge.
        free = np.minimum.reduce(self.free.take(NEIGHBOURS, mode="wrap"))
        is_through = free.take(degrees + TWISTS, mode="wrap") > ranges + _slack(ranges)
        return int(is_through.sum(axis=1).min())


class _Keyframe(NamedTuple):
    view: View
    odometry: Pose
    pose: Pose


class ZeroVelocityDetector:
    """Watches one sensor's view, and keeps a keyframe for as long as that stays the same."""

    def __init__(self) -> None:
        self._keyframe: _Keyframe | None = None
        self._last: _Keyframe | None = None
        self._has_echoed = np.zeros(len(DEGREES), bool)

    def update(self, scan: DeskewedScan, pose: Pose, matcher: Matcher) -> Pose | None:
        """Take a scan and its pose on the map. If the robot has not in fact got there, returns the
        pose at which it was caught."""
        key, last = self._keyframe, self._last
        if last and math.dist(last.odometry[:2], scan.body[:2]) < SHORTEST_TRAVEL:
            return None
        view = View.of(scan)
        self._has_echoed |= np.isfinite(view.echoes)
        view.free[~self._has_echoed] = np.nan  # Dead beams would be a gap that travels with it.
        self._last = _Keyframe(view, scan.body, pose)
        if not (key and last) or (if_caught := key.view.conflict(view, ORIGIN)) > FLICKER:
            self._keyframe = self._last
            return None
        then, now = key.pose.compose(scan.mount), pose.compose(scan.mount)
        mapped = key.view.on_map(matcher, then), view.on_map(matcher, then._replace(yaw=now.yaw))
        if_moved = View.conflict(*mapped, then.inverse().compose(now))
        if if_moved > FLICKER + 2 * if_caught:
            caught = key.pose
        elif _crabs(last.odometry.motion_to(scan.body), last.pose.motion_to(pose)):
            caught = last.pose
        else:
            return None
        self._last = self._last._replace(pose=caught._replace(yaw=pose.yaw))
        return caught


def _crabs(counted: Sequence[float], matched: Sequence[float]) -> bool:
    """Whether walls have left only the part of a counted motion that runs along them."""
    ratio = complex(*matched[:2]) / complex(*counted[:2])
    return abs(ratio) < 1 and abs(cmath.phase(ratio)) > CRAB


def _slack(ranges: Array) -> Array:
    return SLACK[0] + SLACK[1] * ranges
