"""What the states of one task share, and the driving that several of them do."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

from bugbot_astar.autopilot.missions.forwards import held_to_path_limit
from bugbot_astar.autopilot.missions.mission import Mission, Tick
from bugbot_astar.control.progress import ProgressChecker
from bugbot_astar.control.reference_path import ReferencePath
from bugbot_astar.geometry.pose import Pose, Velocity
from bugbot_astar.status import Reason, Status

BLOCKED_TIME = 0.7
"""A hindered robot counts as blocked after this many seconds at a standstill."""
TRAIL_LENGTH = 400
"""The trail keeps this many points, half of the robot's scale apart."""
LETTING_PASS = Status(Reason.BLOCKED, "Something moves near the way, so the robot lets it pass.")


@dataclass
class GoalAttempt:
    """What has been tried on the way to one goal."""

    goal_index: int
    progress: ProgressChecker
    approaches: int = 0
    """How often the robot has come to rest outside the tolerances."""
    look_round: ReferencePath | None = None
    """The turn that it made at the goal, to be surer of its pose."""
    recovered_at: float = -math.inf
    """The task's time, in seconds, at the last round of recoveries."""
    has_cleared_memory: bool = False
    ways_made: int = 0
    """How often it has stood aside for another robot."""


class TaskContext:
    """One mission, with the controller that drives it."""

    def __init__(self, mission: Mission) -> None:
        self.mission, self.task, self.systems = mission, mission.task, mission.systems
        self.controller = mission.make_controller()
        self.trail: deque[tuple[float, float]] = deque(maxlen=TRAIL_LENGTH)
        """Where the robot has been, in the path's frame."""
        self._attempt: GoalAttempt | None = None
        self._last_pose: Pose | None = None

    @property
    def attempt(self) -> GoalAttempt:
        """The attempt at the present goal."""
        if self._attempt is None or self._attempt.goal_index != self.task.goal_index:
            progress = ProgressChecker(self.systems.settings.scale)
            self._attempt = GoalAttempt(self.task.goal_index, progress)
        return self._attempt

    @property
    def is_blocked(self) -> bool:
        """Whether something has been holding the robot still."""
        is_hindered = self.controller.block_reason is not None
        return is_hindered and self.attempt.progress.held_time > BLOCKED_TIME

    @property
    def failure(self) -> str:
        """Why the robot is getting nowhere, as a sentence; empty if it is getting on."""
        settings = self.systems.settings
        # A path that the caller gave may well go round and round.
        waiting_time = settings.retry_timeout if self.mission.may_leave_path else math.inf
        return self.attempt.progress.failure(settings.acceleration_time, waiting_time)

    def drive(self, path: ReferencePath, tick: Tick) -> Velocity:
        """The velocity that follows `path`. The task's figures and the progress are updated."""
        task, systems, robot = self.task, self.systems, tick.robot
        if self.mission.is_on_map and path is self.mission.path:  # and not a recovery's
            robot = held_to_path_limit(robot, path, systems.settings)
        velocity = self.controller.step(path, robot)
        speed = min(robot.limits.speed, self.controller.speed_limit)
        task.remaining, task.deviation = path.remaining, path.deviation
        task.time_remaining = path.remaining / speed
        task.travelled += self.mission.travel(self._last_pose or robot.pose, robot.pose)
        self._last_pose = robot.pose
        best = systems.localization.pose or robot.pose
        is_hindered = self.controller.block_reason is not None
        if self.controller.is_letting_pass:  # That wait has a limit of its own, so it is not timed.
            task.activity, is_hindered, robot = LETTING_PASS, True, robot._replace(seconds=0.0)
        self.attempt.progress.update(best, robot, speed, is_hindered, bool(self.mission.patience))
        here = tick.pose[:2]
        if not self.trail or math.dist(self.trail[-1], here) > systems.settings.scale / 2:
            self.trail.append(here)
        return velocity
