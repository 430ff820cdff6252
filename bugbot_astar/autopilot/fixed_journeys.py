"""Tasks whose route the caller gives. They wait for what is in the way, and never replan."""

from __future__ import annotations

import numpy as np

from bugbot_astar.autopilot.journey import Journey, Parts
from bugbot_astar.autopilot.task import Task
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.reference_path import InPlaceTurn
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.status import Reason


class Following(Journey):
    """Along the task's path, from wherever on it the robot is."""

    def _steer(self, now: float, situation: ControllerInput) -> None:
        if self.route is None:
            self.route = self._route_along(self.task.path)
            self.route.join(*situation.odom_from_path.inverse().compose(situation.pose)[:2])
        limit = self._parts.settings.deviation_limit
        if self.route.deviation > limit:
            self._end(
                Reason.OFF_PATH,
                f"The robot is {self.route.deviation:.2f} m from its path, and "
                f"max_path_deviation is {limit:.2f} m. Plan again from where it is.",
            )


class Spin(Journey):
    """On the spot, by `angle` radians anticlockwise."""

    is_on_map = False

    def __init__(self, parts: Parts, task: Task, angle: float) -> None:
        super().__init__(parts, task)
        self._angle = angle

    def _steer(self, now: float, situation: ControllerInput) -> None:
        if self.route is None:
            x, y, yaw = situation.pose
            self.task.goal_yaw = wrap_angle(yaw + self._angle)
            self.route = self._route_along(np.array([(x, y)]))
            self.route.legs[:] = [InPlaceTurn(0, self.task.goal_yaw, self._angle)]

    def _travel(self, before: Pose, after: Pose) -> float:
        return wrap_angle(after.yaw - before.yaw)


class Straight(Journey):
    """Along the robot's heading by `distance` metres, backwards if that is negative."""

    is_on_map = False

    def __init__(self, parts: Parts, task: Task, distance: float, speed: float) -> None:
        super().__init__(parts, task)
        self._distance, self.top_speed = distance, speed

    def _steer(self, now: float, situation: ControllerInput) -> None:
        if self.route is None:
            ends = situation.pose.transform(np.array([(0.0, 0.0), (self._distance, 0.0)]))
            self.route = self._route_along(ends, np.full(2, situation.pose.yaw))
