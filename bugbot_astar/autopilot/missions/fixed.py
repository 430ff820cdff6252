"""Missions whose path the caller gives. They wait for what is in the way, and never replan."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.autopilot.arguments import checked_number
from bugbot_astar.autopilot.missions.mission import Mission, Tick
from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.autopilot.task import Task
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.geometry.path import Polyline, checked_path
from bugbot_astar.geometry.pose import Points, Pose, wrap_angle
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason


class FollowPath(Mission):
    """Drives along (x, y) `points` from wherever on them the robot is, and ends facing `yaw`."""

    def __init__(self, points: ArrayLike, yaw: float | None = None) -> None:
        try:
            self._points = checked_path(points)
            self._yaw = None if yaw is None else checked_number(yaw, "The path's last heading")
        except ValueError as error:
            raise PlanningError(Reason.INVALID_PATH, str(error)) from None

    def begin(self, task: Task, systems: Subsystems, replaced: Mission | None) -> None:
        super().begin(task, systems, replaced)
        task.path, task.goal_yaw = self._points, self._yaw
        if (
            isinstance(replaced, FollowPath)
            and replaced._yaw == self._yaw
            and np.array_equal(replaced._points, self._points)
        ):
            self.path = replaced.path  # or a path that doubles back would begin again

    def update(self, tick: Tick) -> None:
        limit = self.systems.settings.deviation_limit
        if self.path is None:
            points = self._led_in(tick.pose, limit) if self.undocked_by else self._points
            self.path = self.systems.paths.given(points, tick.pose, self._yaw)
            self.path.join(*tick.pose[:2])
        if self.path.deviation > limit:
            self.task.cancel(
                f"The robot is {self.path.deviation:.2f} m from its path, and "
                f"max_path_deviation is {limit:.2f} m. Plan again from where it is.",
                Reason.OFF_PATH,
            )

    def _led_in(self, pose: Pose, limit: float) -> Points:
        """The points, with a slanting way onto them if undocking has taken the robot off them."""
        line = Polyline(self._points)
        station, aside = line.nearest(pose.x, pose.y, 0.0, line.length, limit / 2)
        if not limit / 2 < aside < limit + self.undocked_by:
            return self._points
        rest = self._points[line.stations > station + aside]
        return np.vstack((pose[:2], line.at(min(station + aside, line.length)), rest))


class Spin(Mission):
    """Turns on the spot by `angle` radians, anticlockwise."""

    is_on_map = False

    def __init__(self, angle: float) -> None:
        self._angle = checked_number(angle, "The angle")

    def adapt(self, robot: ControllerInput) -> ControllerInput:
        rate = min(robot.limits.turn_rate, self.systems.settings.max_rotational_vel or math.inf)
        return robot._replace(limits=replace(robot.limits, turn_rate=rate))

    def update(self, tick: Tick) -> None:
        if self.path is None:
            self.task.goal_yaw = wrap_angle(tick.pose.yaw + self._angle)
            self.path = self.systems.paths.turn(
                tick.pose._replace(yaw=self.task.goal_yaw), self._angle
            )
            if not self.path.legs:
                message = "A car cannot turn on the spot. Give it a goal with the heading instead."
                self.task.cancel(message, Reason.INVALID_GOAL)

    def travel(self, before: Pose, after: Pose) -> float:
        return wrap_angle(after.yaw - before.yaw)


class DriveStraight(Mission):
    """Goes `distance` metres ahead, or back if it is negative, at no more than `speed` m/s."""

    is_on_map = False

    def __init__(self, distance: float, speed: float | None = None) -> None:
        self._distance = checked_number(distance, "The distance")
        self.top_speed = abs(checked_number(speed or 0.0, "The speed")) or math.inf

    def update(self, tick: Tick) -> None:
        if self._distance < 0 and not self.systems.settings.motion.may_reverse:
            message = "The robot may not back up, since max_reverse_vel is 0."
            self.task.cancel(message, Reason.INVALID_GOAL)
        elif self.path is None:
            ends = tick.pose.transform(np.array([(0.0, 0.0), (self._distance, 0.0)]))
            self.path = self.path_along(ends, np.full(2, tick.pose.yaw))
