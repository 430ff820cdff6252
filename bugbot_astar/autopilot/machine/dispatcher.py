"""Which tasks are under way: the one that moves the robot, and any previews beside it."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bugbot_astar.autopilot.machine.context import TaskContext
from bugbot_astar.autopilot.machine.executor import MissionMaker, TaskExecutor
from bugbot_astar.autopilot.missions.mission import NO_FENCE
from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.autopilot.task import Goal, Task
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Velocity
from bugbot_astar.maps.zones import Zones
from bugbot_astar.status import Reason

log = logging.getLogger("bugbot_astar")


class Dispatcher:
    """Starts each task in place of the last, steps it, and ends it if anything raises."""

    def __init__(self, systems: Subsystems) -> None:
        self.is_paused = False
        self._systems = systems
        self._current: TaskExecutor | None = None
        self._previews: list[TaskExecutor] = []
        self._last_fault = ""

    @property
    def task(self) -> Task | None:
        """The robot's newest task, if it has had one."""
        return self._current.task if self._current else None

    @property
    def is_active(self) -> bool:
        """Whether that task goes on, or is still braking."""
        return self._current is not None and self._current.task.is_active

    @property
    def has_set_off(self) -> bool:
        """Whether that task has acted on the robot's pose, so that a new pose would spoil it."""
        return self._current is not None and self._current.has_set_off

    @property
    def goals(self) -> list[Goal] | None:
        """The goals of all that is under way, or None if nothing is."""
        tasks = [each.task for each in (self._current, *self._previews) if each]
        if not any(task.is_active for task in tasks):
            return None
        return [goal for task in tasks if not task.outcome for goal in task.goals]

    @property
    def fence(self) -> Zones:
        """The zones that hold only during the robot's task."""
        return context.mission.fence if (context := self._context) else NO_FENCE

    @property
    def trajectory(self) -> Floats:
        """(n, 3): the poses that the robot expects in its next seconds, in the odometry's frame."""
        if self._context and not self._context.mission.task.outcome:
            return self._context.controller.trajectory
        return np.empty((0, 3))

    @property
    def _context(self) -> TaskContext | None:
        return self._current.context if self._current and self.is_active else None

    def start(self, make_mission: MissionMaker) -> Task:
        """Start a task in place of the robot's last, and let it take over the robot's motion."""
        before = self._current
        is_under_way = before and not before.task.outcome
        self._current = TaskExecutor(make_mission, self._systems, before if is_under_way else None)
        if before:
            before.task.cancel("A newer task replaced this one.")
            self._current.task.is_moving, before.task.is_moving = before.task.is_moving, False
        return self._current.task

    def start_preview(self, make_preview: MissionMaker) -> Task:
        """Start a task that only plans, and leave the robot's own alone."""
        self._previews.append(TaskExecutor(make_preview, self._systems))
        return self._previews[-1].task

    def step_previews(self, now: float) -> None:
        """Advance each preview, and let go of those that have ended."""
        self._previews = [each for each in self._previews if not each.task.outcome]
        for preview in self._previews:
            with self.faults_end_task(preview.task):
                preview.step(now, 0.0)

    def step(self, now: float, seconds: float) -> Velocity:
        """The velocity that the robot's task asks for, `seconds` after the last step."""
        if self._current and self.is_active:
            return self._current.step(now, seconds, self.is_paused)
        return Velocity()

    @contextmanager
    def faults_end_task(
        self, task: Task | None = None, refusal: type[Exception] | tuple[()] = ()
    ) -> Iterator[None]:
        """Turn any exception but a `refusal` into a FAULT of `task`, by default the robot's own."""
        try:
            yield
        except refusal:
            raise
        except Exception as error:
            message = f"The autopilot failed with {error!r}. Its log has the traceback."
            task = task or self.task
            # A fault that comes again at every step must not flood the log.
            if message != self._last_fault or (task and task.is_active):
                log.exception("The autopilot failed.")
            self._last_fault = message
            if task:
                task.halt(message, Reason.FAULT)
