"""The robot's latest odometry and scan, in whichever frame they are wanted."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Pose, rotate, wrap_angle
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.navigation.messages import Place, Point, Points
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason

Transform = Callable[[Place, str], Place]
"""Gives a place in another frame, or raises a PlanningError."""


def one_frame(place: Place, frame: str) -> Place:
    """The transform of a world that has a single frame."""
    return place


@dataclass(frozen=True, eq=False)
class Sweep:
    """A scan, placed in the world."""

    sensor: Pose
    first_angle: float
    """Of the first beam, in radians from the sensor's heading."""
    angle_step: float
    ranges: NDArray[np.float64]
    """Metres. NaN is no reading, and infinity is nothing within `reach`."""
    reach: float

    @property
    def view(self) -> float:
        """Radians from the first beam to the last."""
        return (len(self.ranges) - 1) * abs(self.angle_step)

    def hits(self, max_range: float) -> tuple[Points, NDArray[np.float64]]:
        """Where beams ended on something within `max_range` metres, and their ranges."""
        beams = np.flatnonzero(self.ranges <= max_range)
        angles = self.sensor.yaw + self.first_angle + beams * self.angle_step
        ranges = self.ranges[beams] + 1e-4  # just inside, or a face could claim the cell before it
        directions = np.column_stack((np.cos(angles), np.sin(angles)))
        return self.sensor[:2] + ranges[:, None] * directions, ranges

    def ranges_beside(self, point: Point) -> list[float]:
        """What the beams on either side of a point read; empty if the point is out of view."""
        bearing = math.atan2(point[1] - self.sensor.y, point[0] - self.sensor.x) - self.sensor.yaw
        beams = [int(self._beam(bearing + side * self.angle_step)) for side in (-0.5, 0.5)]
        return [self.ranges.item(beam) for beam in beams] if max(beams) < len(self.ranges) else []

    def sees_through(self, points: Points, margin: float) -> NDArray[np.bool_]:
        """Whether the scan passes each point by `margin` metres, so that nothing can be there."""
        offsets = points - self.sensor[:2]
        bearings = np.arctan2(offsets[:, 1], offsets[:, 0]) - self.sensor.yaw
        # Each point's nearest beam, and that beam's two neighbours, which may be out of view.
        beams = self._beam(bearings + self.angle_step * np.array([[0], [-1], [1]]))
        ranges = np.append(np.minimum(self.ranges, self.reach), 0.0)
        spare = ranges[np.minimum(beams, len(self.ranges)).astype(int)] - np.hypot(*offsets.T)
        # A beam that only passes close by may have just missed a corner.
        is_on_beam = abs(beams[0] % 1 - 0.5) < 0.03
        is_amid_space = ~(spare[1:] <= margin).any(axis=0)
        seen_through: NDArray[np.bool_] = (spare[0] > margin) & (is_on_beam | is_amid_space)
        return seen_through

    def _beam(self, bearing: Any) -> Any:
        """Beam n is nearest for results from n to n + 1. Takes radians, singly or in an array."""
        index = (bearing - self.first_angle) / self.angle_step
        return (index + 0.5) % (math.tau / abs(self.angle_step))


class Senses:
    """Holds odometry and scans as they came, and answers in the frame that is asked for.

    Ages run from receipt. A robot's own stamps serve only to match each scan to its pose.
    """

    def __init__(self, transform: Transform = one_frame) -> None:
        self.transform = transform
        self.odometry_time: float | None = None
        """When odometry last came; None while there is no robot."""
        self.scan_time: float | None = None
        """When a scan with a valid reading last came; None while there is no sensor."""
        self.body_frame = ""
        self._odometry = Place(math.nan, math.nan)
        self._history: deque[tuple[float, float, float, float]] = deque(maxlen=50)
        self._new_scan: tuple[Scan, NDArray[np.float64], float, str] | None = None

    def on_odometry(self, place: Place, now: float, stamp: float, body_frame: str = "") -> None:
        self._odometry, self.body_frame, self.odometry_time = place, body_frame, now
        if self._history and stamp <= self._history[-1][0]:
            self._history.clear()
        self._history.append((stamp, place.x, place.y, place.yaw or 0.0))

    def on_scan(self, scan: Scan, now: float, stamp: float, frame: str = "") -> None:
        if not scan.range_max > scan.range_min:  # left unset, which must not blind the robot
            scan = scan._replace(range_max=math.inf)
        ranges = np.array(scan.ranges, dtype=np.float64)
        ranges[ranges == -math.inf] = max(scan.range_min, 1e-3)  # too near to measure
        ranges[(ranges <= 0) | (ranges < scan.range_min)] = math.nan
        ranges[ranges >= scan.range_max] = math.inf
        if math.isfinite(scan.angle_min + scan.angle_increment) and not np.isnan(ranges).all():
            self._new_scan, self.scan_time = (scan, ranges, stamp, frame), now
        elif self.scan_time is None:
            self.scan_time = -math.inf  # there is a sensor, and it has never worked

    def pose(self, frame: str, now: float, timeout: float) -> Pose:
        """Where the robot is. Raises a PlanningError if that is not known."""
        if self.odometry_time is None:
            raise PlanningError(Reason.NO_POSE, "Waiting for odometry on 'odom'.")
        if now - self.odometry_time > timeout:
            message = f"No odometry has come for {timeout:g} s; check the robot and its driver."
            raise PlanningError(Reason.NO_POSE, message)
        return self._in_frame(self._odometry, frame)

    def take_sweep(self, frame: str) -> Sweep | None:
        """The newest scan, once. Raises a PlanningError if it cannot be placed."""
        if self._new_scan is None or not self._history:
            return None
        (scan, ranges, stamp, scan_frame), self._new_scan = self._new_scan, None
        body = self._in_frame(self._odometry_at(stamp), frame)
        ahead, left = (
            self._in_frame(Place(0.0, 0.0, angle, scan_frame), self.body_frame)
            for angle in (0.0, math.pi / 2)
        )
        spin = math.copysign(1, wrap_angle(left.yaw - ahead.yaw))  # -1 if mounted upside down
        dx, dy = rotate(ahead.x, ahead.y, body.yaw)
        sensor = Pose(body.x + dx, body.y + dy, body.yaw + ahead.yaw)
        step = scan.angle_increment or 0.1  # a lone beam may give no width
        return Sweep(sensor, spin * scan.angle_min, spin * step, ranges, scan.range_max)

    def _odometry_at(self, stamp: float) -> Place:
        """The newest, unless `stamp` falls among the recent ones."""
        if not self._history[0][0] <= stamp < self._history[-1][0]:
            return self._odometry
        stamps, xs, ys, yaws = np.array(self._history).T
        x, y, yaw = (float(np.interp(stamp, stamps, part)) for part in (xs, ys, np.unwrap(yaws)))
        return Place(x, y, yaw, self._odometry.frame)

    def _in_frame(self, place: Place, frame: str) -> Pose:
        x, y, yaw, _ = self.transform(place, frame)
        if yaw is None or not math.isfinite(x + y + yaw):
            message = "The odometry is not a valid pose (NaN, or no heading); check the driver."
            raise PlanningError(Reason.NO_POSE, message)
        return Pose(x, y, yaw)
