"""The handle that a caller keeps for one task."""

from __future__ import annotations

import math
from enum import IntEnum
from typing import NamedTuple

from bugbot_astar.autopilot.docking.settings import DockType
from bugbot_astar.geometry.pose import NO_POINTS, Points
from bugbot_astar.planning.result import Plan
from bugbot_astar.status import Reason, Status

MAX_GOALS = 1000
CANCELLED = "Cancelled; send a new goal to go on."

Goal = tuple[float, ...]
"""(x, y), or (x, y, yaw), in metres and radians on the map."""


class DockingStep(IntEnum):
    """How far a docking task has come, by the names and numbers of Nav2's feedback."""

    NONE = 0
    NAV_TO_STAGING_POSE = 1
    INITIAL_PERCEPTION = 2
    CONTROLLING = 3
    WAIT_FOR_CHARGE = 4
    RETRY = 5


class ExplorationProgress(NamedTuple):
    """How far an exploration has come."""

    area: float = 0.0
    """The square metres of floor that are mapped."""
    frontiers: int = 0
    """How many stretches of the map's border still lead to unseen ground."""
    given_up: int = 0
    """How many places could not be reached or seen."""

    def __str__(self) -> str:
        left = f"{self.frontiers or 'no'} frontier{'s' * (self.frontiers != 1)} left"
        given_up = f", {self.given_up} given up" if self.given_up else ""
        return f"{self.area:,.1f} m² mapped, {left}{given_up}"


class Task:
    """How one task is going. Its status is its own: a later task does not change it."""

    def __init__(self) -> None:
        self.outcome: Status | None = None
        """How it ended, or None while it goes on."""
        self.activity = Status(Reason.DRIVING, "Setting off.")
        """What it is doing, until it has an outcome."""
        self.is_moving = False
        """Whether the robot's last command is this task's to answer for, and is not zero."""
        self.goals: list[Goal] = []
        self.goal_index = 0
        """The index of the goal that the robot is heading for."""
        self.missed: list[tuple[int, Status]] = []
        """The goals that `visit` could not reach, and why."""
        self.plan: Plan | None = None
        """The newest plan, unless the caller gave the path."""
        self.path: Points = NO_POINTS
        """The path in force. It is a new array each time that it changes."""
        self.goal_yaw: float | None = None
        """The heading at the path's end, if one was asked for."""
        self.replans = 0
        self.remaining = self.deviation = 0.0
        """The metres of the path that are left, and the metres from the path to the robot."""
        self.time_remaining = 0.0
        self.travelled = 0.0
        """The metres driven so far; for `spin`, the radians turned."""
        self.dock_type: DockType | None = None
        """The type of the dock to be entered, which says how to read its detections."""
        self.docking_step = DockingStep.NONE
        self.retries = 0
        """How often the robot has backed out of its dock to try again."""
        self.exploration: ExplorationProgress | None = None
        """How far `explore` has come, and None for any other task."""

    def __repr__(self) -> str:
        return f"Task({self.status.reason}: {self.status.message})"

    @property
    def is_active(self) -> bool:
        """Whether it goes on. A task that has ended stays active until its command is zero."""
        return self.outcome is None or self.is_moving

    @property
    def status(self) -> Status:
        """The reason, the message, and whether it `is_active`."""
        reason, message, _ = self.outcome or self.activity
        return Status(reason, message, self.is_active)

    def cancel(self, message: str = CANCELLED, reason: Reason = Reason.CANCELLED) -> None:
        """End this task, unless it has ended. A base that is moving brakes to rest."""
        self.outcome = self.outcome or Status(reason, message)

    def halt(self, message: str, reason: Reason) -> None:
        """End this task with no braking ramp. The next command is a stop."""
        self.cancel(message, reason)
        self.is_moving = False


class MissingInput(Exception):  # noqa: N818
    """A task cannot begin yet. It waits for `timeout` seconds, or `input_timeout` if less."""

    def __init__(self, reason: Reason, message: str, timeout: float = math.inf) -> None:
        super().__init__(message)
        self.status = Status(reason, message)
        self.timeout = timeout
