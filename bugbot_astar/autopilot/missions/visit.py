"""The mission that stops at each of several goals, as Nav2's waypoint follower does."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from bugbot_astar.autopilot.missions.mission import Tick
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.status import Reason, Status


class Visit(Navigate):
    """Stays at each goal for `waypoint_pause`. With `stop_on_failure` it ends at a miss."""

    def __init__(self, goals: Iterable[Sequence[float]]) -> None:
        super().__init__(goals, stops=True)
        self._arrival: Status | None = None
        """How the robot came to the goal at which it is pausing."""
        self._paused = 0.0

    @property
    def activity(self) -> str:
        pausing = f"Pausing at waypoint {self.task.goal_index + 1}."
        return pausing if self._arrival else super().activity

    def update(self, tick: Tick) -> None:
        if self._arrival is None:
            super().update(tick)
            return
        self._paused += tick.robot.seconds
        if self._paused >= self.systems.settings.waypoint_pause:
            arrival, self._arrival = self._arrival, None
            self.obeys_monitor = True
            if outcome := super().leave_goal(arrival):
                self.task.cancel(outcome.message, outcome.reason)

    def leave_goal(self, outcome: Status) -> Status | None:
        task, settings = self.task, self.systems.settings
        if outcome.reason == Reason.ARRIVED and settings.waypoint_pause:
            self._arrival, self._paused = outcome, 0.0
            self.obeys_monitor = False  # People may well step up to a robot that waits for them.
            self.drop_path()
            return None
        if outcome.reason != Reason.ARRIVED and settings.stop_on_failure:
            task.missed.append((task.goal_index, outcome))
            message = f"Waypoint {task.goal_index + 1} was missed, and stop_on_failure is set."
            return outcome._replace(message=f"{message} {outcome.message}")
        return super().leave_goal(outcome)
