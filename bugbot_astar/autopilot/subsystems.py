"""The parts that the Autopilot lends to its tasks, and what they say together at each step."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from bugbot_astar.autopilot.docking.dock_state import DockState
from bugbot_astar.autopilot.navigation_map import NavigationMap
from bugbot_astar.autopilot.planner_client import PlannerClient
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.control.controller import reach_of
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.limits import Limits
from bugbot_astar.control.path_builders import PathBuilder, path_builder
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import ORIGIN, Points
from bugbot_astar.localization.localization import Localization
from bugbot_astar.perception.perception import Perception
from bugbot_astar.robots.drive import Drive
from bugbot_astar.status import Reason, Status

Requirement = Callable[[float], Status | None]
"""Given the time, says which input is missing, if one is."""

GENTLE = 1 / 3
"""The share of its top speeds that a robot keeps to while it learns a lidar's clock."""


@dataclass
class Subsystems:
    """Each part owns its own state, and outlives any task."""

    settings: AutopilotSettings
    map: NavigationMap
    localization: Localization
    perception: Perception
    planner: PlannerClient
    drive: Drive
    requirements: list[Requirement] = field(default_factory=list)
    """Inputs that only the caller knows of, such as a driver."""
    docks: DockState = field(default_factory=DockState)
    paths: PathBuilder = field(init=False)
    """Makes paths that the robot's drive can follow."""

    def __post_init__(self) -> None:
        self.paths = path_builder(self.settings)

    def configure(self, settings: AutopilotSettings) -> None:
        """Take new settings, which perception and the localization already have."""
        self.settings, self.paths = settings, path_builder(settings)
        self.use_map(settings)

    def use_map(self, new_settings: AutopilotSettings | None = None) -> None:
        """Hand perception and the planner the map and its zones, after either has changed."""
        zones = self.map.zones
        self.perception.use_map(self.map.grid, zones, self.settings)
        # With no map the next request makes a rolling grid, to the scale of the body.
        self.planner.use(self.map.grid, zones, new_settings)

    def missing_input(self, now: float, needs_pose: bool) -> Status | None:
        """Why the robot must not move at all just now, or None if it may.

        With `needs_pose`, its place on the map is one of the inputs.
        """
        for requirement in self.requirements:
            if missing := requirement(now):
                return missing
        settings, odometry = self.settings, self.localization.odometry
        if abs(now - odometry.time) > settings.pose_timeout:
            where = f"on '{settings.odom_topic}' or in TF"
            if odometry.pose is None:
                return Status(Reason.NO_POSE, f"Waiting for odometry {where}.")
            message = f"The odometry has stopped coming {where}; check the robot and its driver."
            return Status(Reason.NO_POSE, message)
        if needs_pose and self.localization.correction is None:
            return Status(Reason.NO_POSE, self.localization.problem)
        if failure := self.perception.failed_sensor(now):
            return Status(Reason.NO_SCAN, failure)
        return self._dangerous_doubt() if needs_pose else None

    def controller_input(
        self,
        now: float,
        seconds: float,
        is_on_map: bool = False,
        top_speed: float = math.inf,
        follows_plan: bool = False,
    ) -> ControllerInput:
        """The robot as it is `seconds` after the last step. No input may be missing.

        The path is on the map if `is_on_map`, and otherwise in the odometry's frame. It is the
        planner's own if the robot `follows_plan`.
        """
        settings, drive = self.settings, self.drive
        pose, correction = self.localization.odometry.pose, self.localization.correction
        assert pose
        share = GENTLE if self.localization.is_timing_unsure else 1.0
        speed, turn_rate = (share * top for top in drive.top_speeds)
        skid = self.localization.skid
        limits = Limits.of(settings, speed, turn_rate, drive.latency, drive.steering, skid)

        def speed_limits(points: Points) -> Floats:
            on_map = points if is_on_map or not correction else correction.transform(points)
            return self.map.speed_limits(on_map, settings.max_linear_vel, top_speed)

        return ControllerInput(
            settings,
            seconds,
            pose,
            drive.predict(pose),
            drive.velocity,
            limits,
            self.perception.around(now, pose, correction, reach_of(settings, limits), follows_plan),
            correction.inverse() if correction and is_on_map else ORIGIN,
            speed_limits,
            drive.must_travel,
        )

    def monitored(self, robot: ControllerInput, now: float) -> ControllerInput | Status:
        """`robot`, slowed by any collision polygon that is entered, or why it must stand still."""
        if not self.settings.collision_polygons:
            return robot
        echoes = robot.pose.inverse().transform(self.perception.newest_echoes(now))
        share, name = self.settings.strictest_polygon(echoes)
        if not share:
            return Status(Reason.BLOCKED, f"Something is inside the stop polygon {name!r}.")
        limits = robot.limits
        slowed = replace(limits, speed=share * limits.speed, turn_rate=share * limits.turn_rate)
        return robot._replace(limits=slowed)

    def _dangerous_doubt(self) -> Status | None:
        """Say so if the pose is so unsure that the robot could be on a mapped wall."""
        localization, settings = self.localization, self.settings
        doubt, harmless = localization.doubt, max(settings.footprint_padding, settings.scale / 2)
        if not (doubt > harmless and (pose := localization.pose)):
            return None
        if not self.perception.may_touch_map(
            pose, localization.covariance[:2, :2], localization.unsure_of
        ):
            return None
        message = (
            f"The pose is unsure by {doubt:.2f} m, which could put the robot on a wall or off the "
            "map. Give it its pose again."
        )
        return Status(Reason.NO_POSE, message)
