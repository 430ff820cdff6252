"""Tracks one request to the robot, whether it came by topic, service or action."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason, Status

if TYPE_CHECKING:
    from bugbot_astar.autopilot.task import Task
    from bugbot_astar.ros.server.planner_job import PlannerJob

TF_TIMEOUT = 1.0
"""Seconds for which a goal waits for its frame, once there is a map and a pose."""
HOPELESS = (Reason.INVALID_GOAL, Reason.INVALID_PATH, Reason.PAUSED, Reason.CANCELLED)


class GoalHandle:
    """A request and its own outcome, which no later request can change.

    `begin` returns its task, or raises a PlanningError that says what it must wait for.
    """

    def __init__(
        self, begin: Callable[[], Task | PlannerJob], now: float, id: int = 0, is_goal: bool = True
    ) -> None:
        self.id, self.began = id, now
        self.is_goal = is_goal
        """Whether its path is ours to plan and publish."""
        self.task: Task | PlannerJob | None = None
        self._begin = begin
        self._status = Status(Reason.IDLE, "Starting.", active=True)

    @property
    def status(self) -> Status:
        return self.task.status if self.task else self._status

    @property
    def is_planning(self) -> bool:
        """Whether its task has begun, and has no path yet."""
        return self.task is not None and not len(self.task.path)

    def advance(self, now: float, timeout: float) -> None:
        """Begin, or go on waiting for at most `timeout` seconds."""
        if self.task or not self._status.active:
            return
        try:
            self.task = self._begin()
        except PlanningError as error:
            if error.reason == Reason.TF_ERROR:
                timeout = min(timeout, TF_TIMEOUT)
            may_wait = error.reason not in HOPELESS and now - self.began < timeout
            self._status = Status(error.reason, error.message, may_wait)

    def cancel(self, message: str, reason: Reason = Reason.CANCELLED) -> None:
        """End it for good. It is harmless once it has ended."""
        if self.task:
            self.task.cancel(message=message, reason=reason)
        elif self._status.active:
            self._status = Status(reason, message)
