"""What every kind of task that moves the robot has in common."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.autopilot.task import Task
from bugbot_astar.control.controller import Controller
from bugbot_astar.control.controller_input import ControllerInput
from bugbot_astar.control.reference_path import ReferencePath
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.maps.zones import Zones
from bugbot_astar.status import Status

NO_FENCE = Zones()
SURE, UNSURE = 0.45, 2.5
"""Doubts, in units of `xy_goal_tolerance`. A robot that looks for a better pose stops at the first,
and one that is over the second claims no arrival."""


class Tick(NamedTuple):
    """One control step of a task that has all its inputs."""

    now: float
    """The caller's time, in seconds."""
    time: float
    """The task's own time in seconds, which stands still while it waits or is paused."""
    robot: ControllerInput
    is_blocked: bool
    """Whether something has been holding the robot still."""
    pose: Pose
    """The robot's pose in the path's frame."""


class Mission(ABC):
    """Keeps `path` up to date for one task. Its constructor refuses bad arguments."""

    is_on_map = True
    """Whether its path is on the map, and not in the odometry's frame."""
    may_leave_path = False
    top_speed = math.inf
    undocks_first = True
    """Whether a robot that is in a dock must leave it before this mission."""
    obeys_monitor = True
    """Whether the collision polygons hold. A dock is bound to be inside them."""
    expects_contact = False
    """Whether wheels that stall are for this mission to judge, and do not end the task."""

    path: ReferencePath | None = None
    """What the robot is to drive, or None while there is no path."""
    refusal: Status | None = None
    """Why there is no path. It is active if there may yet be one."""
    obstruction: Status | None = None
    """Why the path leads up to something that the robot cannot pass."""
    patience = 0.0
    """The seconds for which the robot has chosen to wait before it takes a detour."""
    undocked_by = 0.0
    """The metres that the robot went to leave a dock, after the task began."""
    successor: Mission | None = None
    """The mission that takes the task over at the next step."""

    def begin(self, task: Task, systems: Subsystems, replaced: Mission | None) -> None:
        """Take the task to report in. `replaced` is the mission that was under way, if any."""
        self.task, self.systems = task, systems
        self.scans_kept = systems.localization.scans_kept
        """How much of the map had been made when the goals were given."""

    @property
    def is_at_goal(self) -> bool:
        """Whether the path ends at a goal to stop at, and not merely on the way to one."""
        return True

    @property
    def fence(self) -> Zones:
        """Zones that are in force only while this mission is."""
        return NO_FENCE

    @property
    def activity(self) -> str:
        """What the status says while nothing hinders the robot."""
        return "Following the path." if self.path else "Planning a path."

    def missing_input(self) -> Status | None:
        """What this kind of task must wait for, besides the robot's own inputs."""
        return None

    def make_controller(self) -> Controller:
        """The controller that is to drive `path`."""
        return Controller(self.may_leave_path)

    def adapt(self, robot: ControllerInput) -> ControllerInput:
        """The robot as this mission has it: with its own limits, obstacles or path's frame."""
        return robot

    @abstractmethod
    def update(self, tick: Tick) -> None:
        """Set or replace `path`, or end the task."""

    def approach_again(self, here: Pose) -> None:
        """The robot has come to rest too far from the end of its path."""
        assert self.path
        self.path = self.systems.paths.correction(
            here, self.path.line.points[-1], self.task.goal_yaw
        )

    def seek_landmarks(self) -> bool:
        """The pose is too unsure to arrive. Says whether the robot goes for a better view."""
        return False

    def leave_goal(self, outcome: Status) -> Status | None:
        """Be done with the present goal. Returns the task's outcome, or None if it goes on."""
        return outcome

    def travel(self, before: Pose, after: Pose) -> float:
        """What one step adds to `Task.travelled`."""
        return math.dist(before[:2], after[:2])

    def path_along(
        self, points: Points, headings: Floats | None = None, turns_first: bool = False
    ) -> ReferencePath:
        """A path for this robot, which ends at the task's `goal_yaw`."""
        return self.systems.paths.along(points, headings, self.task.goal_yaw, turns_first)
