"""The missions that take the robot out of a dock, straight to its staging pose."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from bugbot_astar.autopilot.docking.dock_outline import without_guides
from bugbot_astar.autopilot.docking.dock_state import Berth
from bugbot_astar.autopilot.docking.settings import DockType
from bugbot_astar.autopilot.missions.mission import NO_FENCE, Mission, Tick
from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.control.controller import Controller
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.docking_controller import DockingController, has_reached_end
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.zones import Zones
from bugbot_astar.status import Reason, Status

LEAVING_SPEED = 2.0
"""The robot leaves at this many times a creep."""
WAY_OUT = Pose(0.0, 0.0, math.pi)


class Undock(Mission):
    """Leaves the dock that the robot is in, and even one that it does not know itself to be in.

    `kind` is that dock's type, if the caller knows it.
    """

    is_on_map = undocks_first = obeys_monitor = False
    activity = "Leaving the dock."

    def __init__(self, kind: DockType | None = None) -> None:
        self._kind = kind

    def update(self, tick: Tick) -> None:
        berth = berth_of(self.systems, tick.robot) or _guessed_berth(self.systems, tick.robot)
        self.successor = LeaveDock(berth._replace(type=self._kind or berth.type))


class LeaveDock(Mission):
    """Drives out of `berth`, and `then` hands the task on to that mission, if there is one."""

    is_on_map = undocks_first = obeys_monitor = False
    activity = "Leaving the dock."

    def __init__(self, berth: Berth, then: Mission | None = None) -> None:
        self._berth, self._then = berth, then
        self._is_out = False

    @property
    def _turns_round(self) -> bool:
        """A robot that went in forwards, and may not reverse, has no other way out."""
        return not (self._berth.type.backwards or self.systems.settings.motion.may_reverse)

    @property
    def fence(self) -> Zones:
        return self._then.fence if self._then else NO_FENCE

    def make_controller(self) -> Controller:
        is_reverse = not (self._berth.type.backwards or self._turns_round)
        return DockingController(is_reverse, LEAVING_SPEED)

    def adapt(self, robot: ControllerInput) -> ControllerInput:
        berth = self._berth
        outwards = berth.pose.compose(berth.type.facing).compose(WAY_OUT)
        staging = outwards.moved(berth.type.staging(self.systems.settings), 0.0, 0.0)
        robot = in_frame(robot, staging)
        return robot if self._turns_round else without_guides(robot, berth)

    def update(self, tick: Tick) -> None:
        settings, docks = self.systems.settings, self.systems.docks
        distance = self._berth.type.staging(settings)
        # The staging pose may be taken. Then it is enough to have room to turn.
        is_clear = tick.is_blocked and distance + tick.pose.x > settings.scale
        if self._is_out or has_reached_end(tick.robot) or is_clear:
            self.path, self._is_out = None, True
            docks.on_undocked()
            if self._then:
                self.successor, self._then.undocked_by = self._then, distance
            elif self.systems.drive.still_time > tick.robot.limits.latency:
                self.task.cancel("Undocked.", Reason.ARRIVED)
        elif self.path is None:
            docks.berth = self._berth
            self.path = self.path_along(np.array([(-distance, 0.0), (0.0, 0.0)]))

    def leave_goal(self, outcome: Status) -> Status:
        return outcome._replace(message=f"The robot cannot leave its dock. {outcome.message}")

    def travel(self, before: Pose, after: Pose) -> float:
        return 0.0 if self._then else super().travel(before, after)


def berth_of(systems: Subsystems, robot: ControllerInput) -> Berth | None:
    """The dock that the robot is in: the last, a listed one, or wherever its battery charges."""
    docks, has_moved = systems.docks, systems.drive.still_time < math.inf
    berth = docks.known_berth(systems.settings, robot.pose, systems.localization.pose, has_moved)
    if docks.is_on_charger:
        return (berth or _guessed_berth(systems, robot))._replace(is_docked=True)
    return berth


def in_frame(robot: ControllerInput, frame: Pose) -> ControllerInput:
    """`robot`, whose path is in the odometry's frame, for one in `frame` instead."""
    speed_limits = robot.speed_limits
    return robot._replace(
        odom_from_path=frame, speed_limits=lambda points: speed_limits(frame.transform(points))
    )


def _guessed_berth(systems: Subsystems, robot: ControllerInput) -> Berth:
    """A dock of the usual type, unless the robot can plainly leave only the other way."""
    kind, scale = systems.settings.usual_dock_type, systems.settings.scale
    obstacles, margin = robot.clearance(), robot.limits.margin
    behind, ahead = (
        obstacles.at(*robot.pose.moved(step, 0.0, 0.0), margin) > margin / 2
        for step in (-scale / 2, scale / 2)
    )
    return Berth(robot.pose, kind if ahead == behind else replace(kind, backwards=ahead))
