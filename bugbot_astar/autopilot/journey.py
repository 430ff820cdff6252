"""A task's life: waiting for its inputs, driving a route, and settling at its end.

WAITING <--> DRIVING <--> SETTLING        and from any of them, the task may end.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from bugbot_astar.autopilot.planning import Planning
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.autopilot.task import Task
from bugbot_astar.control.controller import Controller
from bugbot_astar.control.controller_input import BlockReason, ControllerInput
from bugbot_astar.control.limits import Limits
from bugbot_astar.control.progress import ProgressChecker
from bugbot_astar.control.reference_path import InPlaceTurn, ReferencePath
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import ORIGIN, Points, Pose, Velocity, wrap_angle
from bugbot_astar.localization.localization import Localization
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.perception.perception import Perception
from bugbot_astar.perception.sensor import is_narrow
from bugbot_astar.robots.drive import Drive
from bugbot_astar.status import Reason, Status

STILL = Velocity()
BLOCKED_TIME = 0.7
"""Seconds at a standstill after which a hindered robot counts as blocked."""
STALL_TIME = 10.0
"""Seconds at a standstill after which a robot that nothing hinders gives up."""
ACCEPT = 0.9
"""The share of each goal tolerance within which the robot must come to rest."""
SURE = 0.45
"""The share of `xy_goal_tolerance` by which the pose may be in doubt at the goal."""
MOST_APPROACHES = 8

OBSTRUCTIONS = {
    BlockReason.SENSED: "Something that is not on the map is in the way.",
    BlockReason.MAPPED: "A mapped obstacle is in the way.",
    BlockReason.MOVER: "Something that moves is in the way.",
    BlockReason.UNSEEN_GROUND: "The way lies over ground that is neither seen nor mapped.",
}


@dataclass
class Parts:
    """What the autopilot owns, and lends to the task in hand."""

    settings: AutopilotSettings
    localization: Localization
    perception: Perception
    planning: Planning
    drive: Drive
    grid: GridMap | None = None
    waits_for_map: bool = False
    speed_limit: float = math.inf
    masks: Zones = field(default_factory=Zones)
    """From the files that the settings name."""
    given_zones: Zones = field(default_factory=Zones)

    @property
    def zones(self) -> Zones:
        """All that are in force."""
        return self.masks | self.given_zones

    def speed_limits(self, points: Points) -> Floats:
        """In m/s, at points on the map."""
        return np.minimum(
            self.zones.speed_limits(points, self.settings.max_linear_vel), self.speed_limit
        )


class Phase(Enum):
    WAITING = auto()
    DRIVING = auto()
    SETTLING = auto()


class Journey(ABC):
    """Carries out one `task`. Each kind says where its route comes from."""

    is_on_map = True
    """Whether its route is on the map, and not in the odometry's frame."""
    may_leave_path = False
    top_speed = math.inf

    def __init__(self, parts: Parts, task: Task) -> None:
        self.task = task
        self.route: ReferencePath | None = None
        self.controller = Controller(parts.settings, self.may_leave_path)
        self._parts = parts
        self._phase = Phase.WAITING
        self._time: float | None = None
        self._waited = self._unhindered = 0.0
        self._last_pose: Pose | None = None
        self._begin_goal()

    def step(self, now: float, is_paused: bool) -> Velocity:
        """The velocity to command. It is zero, with no braking ramp, unless all is well."""
        seconds, self._time = max(now - (now if self._time is None else self._time), 0.0), now
        if self._parts.drive.fault and self._phase is not Phase.WAITING:
            return self._end(Reason.FAILED_TO_MAKE_PROGRESS, self._parts.drive.fault)
        if is_paused:
            self._phase = Phase.WAITING
            self.task.status = Status(Reason.PAUSED, "Paused; resume to go on.", active=True)
            return STILL
        if missing := self._missing_input(now):
            return self._wait(missing, seconds)
        situation = self._situation(now)
        if doubt := self._dangerous_doubt():
            return self._wait(doubt, seconds)
        self._waited = 0.0
        self._steer(now, situation)
        if self.route is None or not self.task.status.active:
            return STILL
        if self.route is self._look_round and not self._is_unsure():
            self.route = self._route_along(self.route.line.points)
        velocity = self.controller.step(self.route, situation)
        self._phase = Phase.DRIVING if self.route.legs else Phase.SETTLING
        self._record(self.route, situation, seconds)
        if self._phase is Phase.SETTLING:
            self._settle(self.route, situation, seconds)
        self._last_pose = situation.pose
        return velocity if self.task.status.active else STILL

    def configure(self) -> None:
        """Say that the settings have changed."""
        self.controller.settings = self._parts.settings

    @abstractmethod
    def _steer(self, now: float, situation: ControllerInput) -> None:
        """Set or replace `route`, or end the task."""

    def _arrive(self, message: str) -> None:
        """The robot stands at the end of its route."""
        self._end(Reason.ARRIVED, message)

    def _give_up(self, reason: Reason, message: str) -> None:
        """The end of the route cannot be reached."""
        self._end(reason, message)

    def _obstruction(self) -> Status:
        """What a blocked robot is waiting for."""
        assert self.controller.block_reason
        return Status(Reason.BLOCKED, OBSTRUCTIONS[self.controller.block_reason], active=True)

    def _approach_again(self, here: Pose, end: Points) -> None:
        """The robot has come to rest too far from the `end` of its route."""
        self.route = self._route_along(np.concatenate(([here[:2]], end)))

    def _begin_goal(self) -> None:
        self._progress = ProgressChecker(self._parts.settings.scale)
        self._approaches = 0
        self._look_round: ReferencePath | None = None

    def _end(self, reason: Reason, message: str) -> Velocity:
        self.task.cancel(message, reason)
        return STILL

    def _route_along(self, points: Points, headings: Floats | None = None) -> ReferencePath:
        settings = self._parts.settings
        is_diff = settings.motion_model == "diff"
        return ReferencePath(
            points, headings, self.task.goal_yaw, is_diff, settings.scale / 8, self._is_blocked
        )

    @property
    def _is_blocked(self) -> bool:
        return (
            self.controller.block_reason is not None and self._progress.held.seconds > BLOCKED_TIME
        )

    def _missing_input(self, now: float) -> Status | None:
        """What it lacks. An active status may be waited for; any other ends the task."""
        settings, localization = self._parts.settings, self._parts.localization
        odometry, topic = localization.odometry, settings.odom_topic
        if now - odometry.time > settings.pose_timeout:
            if self._last_pose is None:
                return Status(Reason.NO_POSE, f"Waiting for odometry on '{topic}' or in TF.", True)
            message = f"No odometry has come for {settings.pose_timeout:g} s on '{topic}' or in TF"
            return Status(Reason.NO_POSE, f"{message}; check the robot and its driver.")
        if self.is_on_map and localization.correction is None:
            return Status(Reason.NO_POSE, localization.problem, active=True)
        if failure := self._parts.perception.failed_sensor(now):
            return Status(Reason.NO_SCAN, failure, active=True)
        return None

    def _dangerous_doubt(self) -> Status | None:
        """Whether the pose is so unsure that the robot could be on a mapped wall."""
        localization, settings = self._parts.localization, self._parts.settings
        doubt, pose = localization.doubt, localization.pose
        if not (
            self.is_on_map and pose and doubt > max(settings.footprint_padding, settings.scale / 2)
        ):
            return None
        if not self._parts.perception.may_touch_map(pose, localization.covariance[:2, :2]):
            return None
        message = (
            f"The pose is unsure by {doubt:.2f} m, which could put the robot on a wall or off the "
            "map. Give it its pose again."
        )
        return Status(Reason.NO_POSE, message, active=True)

    def _wait(self, status: Status, seconds: float) -> Velocity:
        self._phase = Phase.WAITING
        self._waited += seconds
        if not status.active or self._waited >= self._parts.settings.input_timeout:
            return self._end(status.reason, status.message)
        self.task.status = status
        return STILL

    def _situation(self, now: float) -> ControllerInput:
        parts = self._parts
        pose, correction = parts.localization.odometry.pose, parts.localization.correction
        assert pose
        speed, turn_rate = parts.drive.top_speeds
        limits = Limits.of(parts.settings, speed, turn_rate, parts.drive.latency)
        odom_from_path = correction.inverse() if correction and self.is_on_map else ORIGIN

        def speed_limits(points: Points) -> Floats:
            on_map = points if self.is_on_map or not correction else correction.transform(points)
            return np.minimum(parts.speed_limits(on_map), self.top_speed)

        surroundings = parts.perception.around(now, pose, correction, self.controller.reach(limits))
        predicted, velocity = parts.drive.predict(pose), parts.drive.velocity
        return ControllerInput(
            pose,
            predicted,
            velocity,
            limits,
            surroundings,
            odom_from_path,
            speed_limits,
            parts.drive.must_travel,
        )

    def _record(self, route: ReferencePath, situation: ControllerInput, seconds: float) -> None:
        """Update the task's figures and status, and end it if the robot is getting nowhere."""
        task, settings, pose = self.task, self._parts.settings, situation.pose
        speed = min(situation.limits.speed, self.controller.speed_limit)
        task.remaining, task.deviation = route.remaining, route.deviation
        task.time_remaining = route.remaining / speed
        task.travelled += self._travel(self._last_pose or pose, pose)
        progress = self._progress
        progress.update(pose, seconds, speed, situation.limits.turn_rate)
        self._unhindered = 0.0 if self.controller.block_reason else self._unhindered + seconds
        unexplained = min(progress.stalled.seconds, self._unhindered)

        task.status = Status(Reason.DRIVING, "Following the path.", active=True)
        if self._is_blocked:
            obstruction = self._obstruction()
            task.status = obstruction._replace(reason=Reason.BLOCKED)
            if progress.stalled.seconds > max(settings.retry_timeout, settings.acceleration_time):
                waited = f" The robot waited {progress.stalled.seconds:.0f} s."
                self._give_up(obstruction.reason, obstruction.message + waited + self._suspicion())
        elif unexplained > STALL_TIME + settings.acceleration_time:
            message = (
                f"The robot has not moved for {progress.stalled.seconds:.0f} s. Check its motors."
            )
            self._give_up(Reason.FAILED_TO_MAKE_PROGRESS, message)
        if self.may_leave_path and progress.goes_in_circles(settings.retry_timeout):
            message = "The robot keeps coming back to where it has been: its way keeps closing."
            self._give_up(Reason.FAILED_TO_MAKE_PROGRESS, message)

    def _travel(self, before: Pose, after: Pose) -> float:
        return math.dist(before[:2], after[:2])

    def _settle(self, route: ReferencePath, situation: ControllerInput, seconds: float) -> None:
        """Claim arrival only where the robot has come to rest."""
        settings, pose = self._parts.settings, situation.pose
        forward, left, turn = (self._last_pose or pose).motion_to(pose)
        unrest = math.hypot(forward, left) / settings.xy_goal_tolerance
        unrest = max(unrest, abs(turn) / settings.yaw_goal_tolerance) * situation.limits.latency
        overdue = self._parts.drive.still_time - situation.limits.latency
        if overdue < 0 or (unrest > (1 - ACCEPT) * seconds and overdue < 1):
            return
        here, end = situation.odom_from_path.inverse().compose(pose), route.line.points[-1:]
        goal_yaw = here.yaw if self.task.goal_yaw is None else self.task.goal_yaw
        is_near = math.dist(here[:2], end[0]) <= ACCEPT * settings.xy_goal_tolerance
        is_facing = abs(wrap_angle(goal_yaw - here.yaw)) <= ACCEPT * settings.yaw_goal_tolerance
        if self._is_unsure() and self._can_look_round(route, situation):
            self.route = self._look_round = self._route_along(end)
            self.route.legs.insert(0, InPlaceTurn(0, here.yaw, math.tau))
        elif is_near and is_facing:
            self._arrive("Arrived." + self._caveat())
        elif self._approaches == MOST_APPROACHES:
            message = "The robot cannot settle on the goal: widen xy_goal_tolerance or "
            self._give_up(Reason.FAILED_TO_MAKE_PROGRESS, message + "yaw_goal_tolerance.")
        else:
            self._approaches += 1
            if is_near:
                self.route = self._route_along(end)
            else:
                self._approach_again(here, end)

    def _caveat(self) -> str:
        """What an arrival does not prove."""
        localization = self._parts.localization
        if self.is_on_map and localization.doubt > self._parts.settings.xy_goal_tolerance:
            return f" The pose is unsure by {localization.doubt:.2f} m."
        if self.is_on_map and localization.is_ours and not localization.doubt:
            return " The pose is by odometry alone, which drifts."
        return ""

    def _suspicion(self) -> str:
        """A robot that was carried takes every wall for a new obstacle."""
        if not (self.is_on_map and self._parts.localization.is_suspect):
            return ""
        return " Its scans do not fit the map: if it was moved, give it its pose again."

    def _is_unsure(self) -> bool:
        tolerance = self._parts.settings.xy_goal_tolerance
        return self.is_on_map and self._parts.localization.doubt > SURE * tolerance

    def _can_look_round(self, route: ReferencePath, situation: ControllerInput) -> bool:
        """A robot with a narrow sensor fixes its place best by seeing the walls on all sides."""
        settings = self._parts.settings
        return (
            self._look_round is None
            and is_narrow(situation.surroundings.sweeps)
            and route.headings is None
            and settings.heading_mode == "travel"
        )
