"""The states of a task that has all its inputs. Each holds its own data.

    Planning ---> Driving ---> Settling ---> the next goal, or the end
       ^           ^   |
       |           |   v
       |         GivingWay
       |             |
       +------- Recovering

Any state that loses its path goes back to Planning. `TaskExecutor` adds waiting and stopping.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from bugbot_astar.autopilot.machine.context import TaskContext
from bugbot_astar.autopilot.machine.recoveries import Manoeuvre, Recovery
from bugbot_astar.autopilot.missions.mission import SURE, UNSURE, Tick
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.control.controller import brake
from bugbot_astar.control.controller_input import BlockReason
from bugbot_astar.control.reference_path import InPlaceTurn, ReferencePath
from bugbot_astar.geometry.pose import Pose, Velocity, wrap_angle
from bugbot_astar.status import Reason, Status

COASTING_TIME = 0.5
"""For this many seconds a robot keeps to its last task's path, while the new one is planned."""
RECOVERY_PERIOD = 1.0
"""The seconds between two rounds of recoveries."""
MANOEUVRE_PATIENCE = 2.0
"""A manoeuvre is given up when it has been blocked for this many seconds."""
ACCEPT = 0.9
"""The robot must come to rest within this share of each goal tolerance."""
MOST_APPROACHES = 8

OBSTRUCTIONS = {
    BlockReason.SENSED: "Something that is not on the map is in the way.",
    BlockReason.MAPPED: "A mapped obstacle is in the way.",
    BlockReason.MOVER: "Something that moves is in the way.",
    BlockReason.UNSEEN_GROUND: "The way lies over ground that is neither seen nor mapped.",
}


class State(ABC):
    """One state of a task."""

    follows_mission = True
    """Whether the mission's path is kept up to date in this state."""

    @abstractmethod
    def step(
        self, context: TaskContext, recoveries: Sequence[Recovery], tick: Tick
    ) -> Velocity | State:
        """Return the velocity to command, or the next state, which is then stepped at once."""


@dataclass
class Planning(State):
    """There is no path yet, or the map allows none. The robot brakes."""

    old_path: ReferencePath | None = None
    """The path of the task that this one replaced, which the robot keeps to for a moment."""
    coasting_ends: float = COASTING_TIME
    refused_since: float = math.inf

    def step(
        self, context: TaskContext, recoveries: Sequence[Recovery], tick: Tick
    ) -> Velocity | State:
        task, settings, refusal = context.task, context.systems.settings, context.mission.refusal
        if context.mission.path and not task.outcome:
            return Driving()
        task.activity = refusal or Status(Reason.DRIVING, context.mission.activity)
        if refusal:
            self.refused_since = min(self.refused_since, tick.time)
            if not refusal.active or tick.time - self.refused_since >= settings.retry_timeout:
                return _leave_goal(context, refusal.reason, refusal.message)
        elif self.old_path and tick.time < self.coasting_ends and not task.outcome:
            return context.controller.step(self.old_path, tick.robot)
        return brake(tick.robot)


class Driving(State):
    """The robot follows the mission's path."""

    def step(
        self, context: TaskContext, recoveries: Sequence[Recovery], tick: Tick
    ) -> Velocity | State:
        path = context.mission.path
        if path is None:
            return Planning()
        if not path.legs:
            return Settling()
        if failure := context.failure:
            return _leave_goal(context, Reason.FAILED_TO_MAKE_PROGRESS, failure)
        if tick.is_blocked:
            return GivingWay()
        if path is context.attempt.look_round and _doubt(context) <= SURE:
            path = context.mission.path = context.mission.path_along(path.line.points)
        context.task.activity = Status(Reason.DRIVING, context.mission.activity)
        return context.drive(path, tick)


@dataclass
class GivingWay(State):
    """Something holds the robot still. It waits, and now and then tries its recoveries."""

    extra_patience: float = 0.0
    """The seconds, beyond `retry_timeout`, for which a detour or a recovery is waited for."""

    def step(
        self, context: TaskContext, recoveries: Sequence[Recovery], tick: Tick
    ) -> Velocity | State:
        mission, settings, attempt = context.mission, context.systems.settings, context.attempt
        if not (tick.is_blocked and mission.path and mission.path.legs):
            return Driving()
        reason, message, _ = _why_blocked(context, tick)
        asked = (recovery.patience(tick) for recovery in recoveries)
        self.extra_patience = max(self.extra_patience, mission.patience, *asked)
        waited = attempt.progress.stalled_time
        if waited > max(settings.retry_timeout, settings.acceleration_time) + self.extra_patience:
            message += f" The robot waited {waited:.0f} s."
            if mission.is_on_map and context.systems.localization.is_suspect:
                message += " Its scans do not fit the map: if it was moved, give it its pose again."
            return _leave_goal(context, reason, message)
        if tick.time - attempt.recovered_at >= RECOVERY_PERIOD:
            attempt.recovered_at = tick.time
            for recovery in recoveries:
                if manoeuvre := recovery.attempt(tick):
                    return Recovering(manoeuvre, tick.time)
        context.task.activity = Status(Reason.BLOCKED, message)
        return context.drive(mission.path, tick)


@dataclass
class Recovering(State):
    """The robot makes a recovery's manoeuvre, and then plans afresh."""

    follows_mission = False

    manoeuvre: Manoeuvre
    began: float
    ended: float = math.inf

    def step(
        self, context: TaskContext, recoveries: Sequence[Recovery], tick: Tick
    ) -> Velocity | State:
        path, message, must_stay = self.manoeuvre
        progress = context.attempt.progress
        context.task.activity = Status(Reason.BLOCKED, message)
        is_stuck = min(progress.held_time, tick.time - self.began) > MANOEUVRE_PATIENCE
        if path.legs and not is_stuck:
            if failure := context.failure:
                return _leave_goal(context, Reason.FAILED_TO_MAKE_PROGRESS, failure)
            return context.drive(path, tick)
        self.ended = min(self.ended, tick.time)
        if not path.legs and must_stay(tick, tick.time - self.ended):
            return brake(tick.robot)
        assert isinstance(context.mission, Navigate)
        context.mission.drop_path()
        return Planning()


@dataclass
class Settling(State):
    """The path has been driven. Arrival is claimed only where the robot has come to rest."""

    last_pose: Pose | None = None

    def step(
        self, context: TaskContext, recoveries: Sequence[Recovery], tick: Tick
    ) -> Velocity | State:
        path = context.mission.path
        if path is None or path.legs:
            return Driving()
        if not self._is_at_rest(context, tick):
            self.last_pose = tick.robot.pose
            context.task.activity = Status(Reason.DRIVING, context.mission.activity)
            return context.drive(path, tick)
        mission, attempt, settings = context.mission, context.attempt, context.systems.settings
        here, end, goal_yaw = tick.pose, path.line.points[-1:], context.task.goal_yaw
        is_near = math.dist(here[:2], end[0]) <= ACCEPT * settings.xy_goal_tolerance
        yaw_error = 0.0 if goal_yaw is None else abs(wrap_angle(goal_yaw - here.yaw))
        if mission.is_at_goal and _doubt(context) > SURE and _can_look_round(context, path, tick):
            mission.path = attempt.look_round = mission.path_along(end)
            mission.path.legs.insert(0, InPlaceTurn(0, here.yaw, math.tau))
        elif mission.is_at_goal and _doubt(context) > UNSURE and mission.seek_landmarks():
            return Planning()
        elif mission.is_at_goal and is_near and yaw_error <= ACCEPT * settings.yaw_goal_tolerance:
            return _arrive(context)
        elif attempt.approaches == MOST_APPROACHES:
            message = "The robot cannot settle on the goal: widen xy_goal_tolerance or "
            message += "yaw_goal_tolerance."
            return _leave_goal(context, Reason.FAILED_TO_MAKE_PROGRESS, message)
        else:
            attempt.approaches += 1
            turn = context.systems.paths.turn(Pose(end.item(0), end.item(1), goal_yaw or 0.0))
            if mission.is_at_goal and is_near and turn.legs:
                mission.path = turn
            else:
                mission.approach_again(here)
        return Driving()

    def _is_at_rest(self, context: TaskContext, tick: Tick) -> bool:
        """Whether it will coast no further than the spare share of each tolerance."""
        settings, robot = context.systems.settings, tick.robot
        overdue = context.systems.drive.still_time - robot.limits.latency
        if self.last_pose is None or overdue < 0:
            return False
        forward, left, turn = self.last_pose.motion_to(robot.pose)
        unrest = math.hypot(forward, left) / settings.xy_goal_tolerance
        unrest = max(unrest, abs(turn) / settings.yaw_goal_tolerance) * robot.limits.latency
        return unrest <= (1 - ACCEPT) * robot.seconds or overdue >= 1


def _why_blocked(context: TaskContext, tick: Tick) -> Status:
    if tick.robot.surroundings.is_blind:
        message = (
            f"The sensor on '{context.systems.settings.scan_topic}' has yet to see anything, and "
            "no map says that the way is free. Check that it works, or start nearer to a wall."
        )
        return Status(Reason.NO_SCAN, message)
    assert context.controller.block_reason
    obstacle = Status(Reason.BLOCKED, OBSTRUCTIONS[context.controller.block_reason])
    return context.mission.obstruction or obstacle


def _leave_goal(context: TaskContext, reason: Reason, message: str) -> State:
    """Go on to the next goal if there is one to stop at, and otherwise end the task."""
    if outcome := context.mission.leave_goal(Status(reason, message)):
        context.task.cancel(outcome.message, outcome.reason)
    return Planning()


def _arrive(context: TaskContext) -> State:
    """The robot believes that it is at the goal. Say how far that can be trusted."""
    localization, doubt = context.systems.localization, _doubt(context)
    unsure = f"The pose is unsure by {doubt * context.systems.settings.xy_goal_tolerance:.2f} m"
    if doubt > UNSURE:
        message = f"{unsure}, so the robot may not be at the goal. Give it its pose again, "
        return _leave_goal(context, Reason.UNSURE, message + "or widen xy_goal_tolerance.")
    message = f"Arrived. {unsure}." if doubt > 1 else "Arrived."
    if context.mission.is_on_map and localization.is_ours and not localization.doubt:
        message += " The pose is by odometry alone, which drifts."
    return _leave_goal(context, Reason.ARRIVED, message)


def _doubt(context: TaskContext) -> float:
    """The doubt of the pose that the goal is judged by, in units of `xy_goal_tolerance`."""
    systems, mission = context.systems, context.mission
    metres = systems.localization.doubt_against(mission.scans_kept) if mission.is_on_map else 0.0
    return metres / systems.settings.xy_goal_tolerance


def _can_look_round(context: TaskContext, path: ReferencePath, tick: Tick) -> bool:
    """A robot with a narrow sensor fixes its place best by seeing the walls on all sides."""
    return (
        context.attempt.look_round is None
        and tick.robot.surroundings.sight.is_narrow
        and path.headings is None
        and context.systems.settings.heading_mode == "travel"
    )
