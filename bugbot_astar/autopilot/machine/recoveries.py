"""What a blocked robot tries, in order. Each recovery acts only where it has a reason to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from bugbot_astar.autopilot.machine.context import TaskContext
from bugbot_astar.autopilot.missions.mission import Tick
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.control.back_out import back_out
from bugbot_astar.control.controller_input import BlockReason
from bugbot_astar.control.reference_path import ReferencePath


class Manoeuvre(NamedTuple):
    """A short path that takes the place of the mission's, after which that is planned afresh."""

    path: ReferencePath
    message: str
    must_stay: Callable[[Tick, float], bool] = lambda tick, seconds: False
    """Says whether to go on waiting at the path's end, given the seconds spent there."""


class Recovery(ABC):
    """Only a mission that may leave its path has recoveries."""

    def __init__(self, context: TaskContext, mission: Navigate) -> None:
        self.context, self.mission, self.systems = context, mission, context.systems

    def observe(self, tick: Tick) -> None:  # noqa: B027
        """Take note of a control step, blocked or not."""

    def patience(self, tick: Tick) -> float:
        """The seconds, beyond `retry_timeout`, that are worth waiting for this recovery to work."""
        return 0.0

    @abstractmethod
    def attempt(self, tick: Tick) -> Manoeuvre | None:
        """Do what may help the blocked robot. A manoeuvre ends this round of recoveries."""

    @property
    def is_held_by_fixture(self) -> bool:
        """Whether what holds the robot stands still."""
        return self.context.controller.block_reason in (BlockReason.SENSED, BlockReason.MAPPED)


class ClearMemory(Recovery):
    """The planner finds no way, so drop what is only presumed, and once what is long unseen."""

    def attempt(self, tick: Tick) -> None:
        if not (self.is_held_by_fixture and self.mission.obstruction):
            return
        perception, attempt = self.systems.perception, self.context.attempt
        perception.forget_presumed()
        if not attempt.has_cleared_memory and self.systems.map.grid is not None:
            perception.forget_stale(tick.now)
            attempt.has_cleared_memory = True


class TrustSensors(Recovery):
    """The planner sees a way where the robot finds none, so believe the echoes over the map."""

    def attempt(self, tick: Tick) -> None:
        if self.is_held_by_fixture and not self.mission.obstruction:
            self.systems.perception.trust_over_map(tick.robot.pose)
            if not self.mission.patience:
                self.mission.replan()


class BackOut(Recovery):
    """The robot is wedged on a path that the planner allows, so move to where there is room."""

    def attempt(self, tick: Tick) -> Manoeuvre | None:
        if not self.is_held_by_fixture or self.mission.obstruction or self.mission.patience:
            return None
        if (poses := back_out(tick.robot)) is None:
            return None
        to_map = tick.robot.odom_from_path.inverse()
        points, headings = to_map.transform(poses[:, :2]), poses[:, 2] + to_map.yaw
        self.context.task.goal_yaw = None
        path = self.mission.path_along(points, headings, turns_first=True)
        return Manoeuvre(path, "Backing out of a tight place.")
