"""The handle that a caller keeps for one task."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import islice

from bugbot_astar.geometry.path import FARTHEST
from bugbot_astar.geometry.pose import NO_POINTS, Points
from bugbot_astar.planning.result import Plan
from bugbot_astar.status import Reason, Status

MAX_GOALS = 1000
CANCELLED = "Cancelled; send a new goal to go on."

Goal = tuple[float, ...]
"""(x, y), or (x, y, yaw), in metres and radians on the map."""


class Task:
    """How one task is going. Its status is its own: a later task does not change it."""

    def __init__(self) -> None:
        self.status = Status(Reason.DRIVING, "Setting off.", active=True)
        self.goals: list[Goal] = []
        self.goal_index = 0
        """Of the goal that the robot is heading for."""
        self.missed: list[tuple[int, Status]] = []
        """The goals that `visit` could not reach, and why."""
        self.plan: Plan | None = None
        """The newest, unless the caller gave the path."""
        self.path: Points = NO_POINTS
        """The path in force. It is a new array each time that it changes."""
        self.goal_yaw: float | None = None
        """The heading at its end, if one was asked for."""
        self.replans = 0
        self.remaining = self.deviation = 0.0
        """Metres of the path that are left, and from the path to the robot."""
        self.time_remaining = 0.0
        self.travelled = 0.0
        """Metres; for `spin`, radians."""

    def __repr__(self) -> str:
        return f"Task({self.status.reason}: {self.status.message})"

    def cancel(self, message: str = CANCELLED, reason: Reason = Reason.CANCELLED) -> None:
        """End this task, unless it has ended."""
        if self.status.active:
            self.status = Status(reason, message)


def checked_goals(goals: Iterable[Sequence[float]]) -> list[Goal]:
    """Goals as tuples of floats, or a ValueError that says what is wrong."""
    try:
        checked = [
            tuple(float(part * 1.0) for part in goal) for goal in islice(goals, MAX_GOALS + 1)
        ]
    except (TypeError, OverflowError):
        raise ValueError("A goal must be numbers: (x, y) or (x, y, yaw).") from None
    if not 0 < len(checked) <= MAX_GOALS:
        raise ValueError(f"Give 1 to {MAX_GOALS:,} goals.")
    for goal in checked:
        if len(goal) not in (2, 3):
            raise ValueError(f"A goal must be (x, y) or (x, y, yaw), not {len(goal)} numbers.")
        if not math.hypot(*goal) < FARTHEST:
            raise ValueError(f"The goal {goal} holds NaN, infinity or a number that is too large.")
    return checked
