"""Tasks that find a path and move nothing: for a planner with no robot, and for Nav2's clients."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.autopilot.arguments import checked_goals, checked_number
from bugbot_astar.autopilot.missions.itinerary import Waypoints, end_of, joined
from bugbot_astar.autopilot.missions.replanning import PlanRequest, replan
from bugbot_astar.autopilot.planner_client import Pending
from bugbot_astar.autopilot.subsystems import Subsystems
from bugbot_astar.autopilot.task import MAX_GOALS, Task
from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.status import Reason

GOALS_A_JOB = 8
"""A long preview is planned in pieces, so that the robot's own requests come between them."""
LONGEST_PATH = 25_000.0
"""No path of more metres than this is smoothed."""


class Preview(ABC):
    """Its constructor refuses bad arguments."""

    @abstractmethod
    def advance(self, task: Task, systems: Subsystems, now: float) -> bool:
        """Go on with the work, and return True once `task` has its path.

        Raises a PlanningError if there is none.
        """


class PlanPreview(Preview):
    """Plans from the first of `places` through the others.

    A `tolerance` above 0, in metres, is used in place of the setting.
    """

    def __init__(self, places: Iterable[Sequence[float]], tolerance: float = 0.0) -> None:
        start, *self._goals = checked_goals(places, MAX_GOALS + 1)
        checked_goals(self._goals)
        self._start = self._next_start = tuple(Pose(*start))
        self._tolerance = checked_number(tolerance, "The tolerance") if tolerance > 0 else 0.0
        self._pieces: list[Plan] = []
        self._pending: Pending[Plan] | None = None

    def advance(self, task: Task, systems: Subsystems, now: float) -> bool:
        while goals := self._goals[GOALS_A_JOB * len(self._pieces) :]:
            if self._pending is None:
                if self._pieces:
                    self._next_start = end_of(self._pieces[-1], self._next_start)
                waypoints = Waypoints(
                    self._next_start, goals[:GOALS_A_JOB], len(goals) <= GOALS_A_JOB
                )
                sensed, to_map = systems.perception.sensed(), systems.localization.correction
                if to_map and len(sensed):
                    sensed = to_map.transform(sensed)
                job = partial(_plan, PlanRequest(waypoints, sensed), self._tolerance)
                self._pending = systems.planner.request(job, now, 2 * GOALS_A_JOB)
            if not self._pending.is_answered(now):
                return False
            piece, self._pending = self._pending.future.result(), None
            self._pieces.append(piece)
        task.plan, last = joined(self._pieces, self._start), self._goals[-1]
        task.goals, task.path = self._goals, task.plan.points
        task.goal_yaw = last[2] if len(last) > 2 else None
        return True


class SmoothPreview(Preview):
    """Straightens a path of (x, y) `points`, which ends facing `yaw`."""

    def __init__(self, points: ArrayLike, must_be_safe: bool, yaw: float | None = None) -> None:
        given = np.array(points, dtype=np.float64)
        if not (np.isfinite(given).all() and abs(np.diff(given, axis=0)).sum() < LONGEST_PATH):
            message = f"The path holds NaN or infinity, or is longer than {LONGEST_PATH:,.0f} m."
            raise PlanningError(Reason.INVALID_PATH, message)
        self._job, self._yaw = partial(_straighten, given, must_be_safe), yaw
        self._pending: Pending[Points] | None = None

    def advance(self, task: Task, systems: Subsystems, now: float) -> bool:
        self._pending = self._pending or systems.planner.request(self._job, now)
        if is_done := self._pending.is_answered(now):
            task.path, task.goal_yaw = self._pending.future.result(), self._yaw
        return is_done


def _plan(request: PlanRequest, tolerance: float, planner: Planner) -> Plan:
    settings = planner.settings
    if tolerance:
        planner.configure(replace(settings, tolerance=tolerance))
    try:
        itinerary, obstruction, _ = replan(planner, request)
    finally:
        if tolerance:
            planner.configure(settings)
    if obstruction:
        raise PlanningError(obstruction.reason, obstruction.message)
    assert itinerary
    return itinerary.plan


def _straighten(points: Points, must_be_safe: bool, planner: Planner) -> Points:
    """Drop the corners that a safe straight line passes within the robot's radius of.

    This is the Douglas-Peucker algorithm, so a path keeps its shape, loops included. A car could
    not steer round the corners that it leaves, so a car's path loses only points that are in line.
    """
    deadline = time.monotonic() + planner.settings.max_planning_time
    tolerance = planner.settings.padded_radius * planner.settings.motion.turns_on_spot
    kept, spans = {0, len(points) - 1}, [(0, len(points) - 1)]
    while spans:
        if time.monotonic() > deadline:
            raise PlanningError(Reason.TIMEOUT, "Smoothing ran out of max_planning_time.")
        first, last = spans.pop()
        if last - first < 2:
            continue
        chord, offsets = points[last] - points[first], points[first + 1 : last] - points[first]
        along = (offsets @ chord / max(chord @ chord, 1e-18)).clip(0, 1)
        gaps = np.hypot(*(offsets - along[:, None] * chord).T)
        if gaps.max() < 1e-9:
            continue
        if not (gaps.max() <= tolerance and planner.is_safe(points[[first, last]])):
            kept.add(corner := first + 1 + int(gaps.argmax()))
            spans += pairwise((first, corner, last))
    path = points[sorted(kept)]
    if must_be_safe and not planner.is_safe(path):
        raise PlanningError(Reason.BLOCKED, "The path passes too near an obstacle.")
    return path
