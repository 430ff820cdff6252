"""The way of each scan and cloud: placed by the odometry, matched to the map, then remembered."""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.control.limits import Limits
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.geometry.scan import DeskewedScan, Scan
from bugbot_astar.localization.drift import FLOW_AND_COMPASS, WHEELS
from bugbot_astar.localization.localization import Localization
from bugbot_astar.models.sensor import SensorModel, localizes
from bugbot_astar.perception.cloud import FlatCloud
from bugbot_astar.perception.perception import Perception
from bugbot_astar.robots.motor_model import FULL_SPEED

if TYPE_CHECKING:
    from bugbot_astar.mapping.mapper import Mapper

CARRIED = 4.0
"""A pose that leaps by this many of the robot's scales, beyond all its doubt, was carried."""
CARRIED_TURN = 1.0
"""Radians of leap that mean the same."""
SLOW_LATENCY = 0.5
"""Seconds. The robot senses far enough ahead to stop even if it is this late."""


class Sensing:
    """Owns the `localization` and the `perception`, and feeds both from the range sensors.

    `on_carried` is called when a scan shows that the robot has been moved to another place.
    """

    def __init__(
        self, settings: AutopilotSettings, executor: Executor, on_carried: Callable[[], None]
    ) -> None:
        drift = FLOW_AND_COMPASS if settings.is_bugbot else WHEELS
        self.mapper: Mapper | None = None
        if settings.slam:
            from bugbot_astar.mapping import mapper  # SciPy is slow to load.

            self.mapper = mapper.Mapper(settings, executor, drift)
        self.localization = self.mapper or Localization(settings, executor, drift)
        self.perception = Perception(settings, settings.scale, _stopping_distance(settings))
        self._settings, self._on_carried = settings, on_carried
        self._last_correction: Pose | None = None

    @property
    def notes(self) -> list[str]:
        """Sentences for the diagnostics, on what was learned of the sensors."""
        return self.localization.notes + self.perception.notes

    def configure(self, settings: AutopilotSettings) -> None:
        """Take new settings, and keep all that was learned."""
        if settings.wall_rule != self._settings.wall_rule:
            self.localization.on_map(self.localization.grid, settings.wall_rule)
        self._settings = self.localization.settings = settings
        self.perception.configure(settings, settings.scale, _stopping_distance(settings))

    def set_pose(self, pose: Pose) -> None:
        """Say roughly where the robot is on the map."""
        before = self.localization.pose
        self.localization.set_pose(pose)
        if before and _is_elsewhere(before, pose, self._settings.scale):
            self.perception.forget()

    def on_scan(self, now: float, scan: Scan, stamp: float, mount: Pose, sensor: str) -> None:
        """Take a scan that was made at `stamp` by a sensor at `mount` on the body."""
        self._take(now, scan, stamp, mount, sensor, None)

    def on_points(
        self, now: float, points: ArrayLike, stamp: float, mount: ArrayLike, sensor: str
    ) -> None:
        """Take a cloud that was made at `stamp` by a sensor at `mount` on the body."""
        cloud = self.perception.flatten(points, mount, sensor)
        self._take(now, cloud.scan, stamp, cloud.mount, sensor, cloud)

    def _take(
        self, now: float, scan: Scan, stamp: float, mount: Pose, name: str, cloud: FlatCloud | None
    ) -> None:
        localization, perception = self.localization, self.perception
        if localization.odometry.pose is None or not self._settings.use_scan:
            return
        is_settled = localization.correction is not None and not localization.is_suspect
        if is_settled and perception.skips(now, scan, name, localization.odometry.pose):
            return
        placed = localization.place(now, scan, stamp, mount, name)
        sensor = perception.admit(placed, name, cloud)
        is_matched = localizes(sensor, perception.working_sensors(now))
        is_blank = self.mapper is not None and not placed.has_echo.any()
        if is_matched and not is_blank:
            self._localize(placed, sensor)
        perception.observe(now, placed, sensor, localization.correction, cloud)
        if is_matched and is_blank and perception.believes(name, now):  # A dead one sees no floor.
            self._localize(placed, sensor)

    def _localize(self, scan: DeskewedScan, sensor: SensorModel) -> None:
        """Match a scan to the map, and notice if that shows the robot to have been carried."""
        if self.mapper and self.mapper.is_mapping:  # A closed loop moves the map, not the robot.
            self.mapper.on_scan(scan, sensor)
            self._last_correction = self.mapper.correction or self._last_correction
            return
        before = self._last_correction = self.localization.correction or self._last_correction
        doubt = self.localization.doubt
        self.localization.on_scan(scan, sensor)
        distance = CARRIED * self._settings.scale + 2 * max(doubt, self.localization.doubt)
        after = self.localization.correction
        if (
            before
            and after
            and _is_elsewhere(before.compose(scan.body), after.compose(scan.body), distance)
        ):
            self._on_carried()
            self.perception.forget()


def _stopping_distance(settings: AutopilotSettings) -> float:
    speed = min(settings.max_linear_vel, FULL_SPEED if settings.is_bugbot else math.inf)
    return Limits.of(settings, speed, settings.max_angular_vel, SLOW_LATENCY).stopping_distance


def _is_elsewhere(before: Pose, after: Pose, distance: float) -> bool:
    """Whether the robot was moved, so that what it sensed belongs to another place."""
    turn = abs(wrap_angle(after.yaw - before.yaw))
    return math.dist(before[:2], after[:2]) > distance or turn > CARRIED_TURN
