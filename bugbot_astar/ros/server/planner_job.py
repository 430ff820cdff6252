"""Plans and smooths paths without moving the robot, for `make_plan` and Nav2's planner actions."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.review import Question, review
from bugbot_astar.autopilot.task import MAX_GOALS
from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose
from bugbot_astar.interop.frames import Goal
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.status import Reason, Status

LONGEST_PATH = 25_000.0
"""Metres, which is as many poses as a path may have."""

Job = Callable[[Planner], tuple[Points, Plan | None]]


class PlannerJob:
    """One job for the planner, with the parts of a task's handle that describe its path."""

    replans = 0

    def __init__(self, pilot: Autopilot, job: Job, goal_yaw: float | None) -> None:
        self.path = NO_POINTS
        self.plan: Plan | None = None
        self.goal_yaw = goal_yaw
        self._future = pilot.with_planner(job)
        self._status = Status(Reason.IDLE, "Planning.", active=True)

    @classmethod
    def through(
        cls, pilot: Autopilot, places: Sequence[Goal], tolerance: float = 0.0
    ) -> PlannerJob:
        """From the first of `places` through the others. A `tolerance` above 0 is used instead."""
        if not 2 <= len(places) <= MAX_GOALS + 1:
            message = f"Give 1 to {MAX_GOALS:,} goals, not {len(places) - 1:,}."
            raise PlanningError(Reason.INVALID_GOAL, message)
        if not all(math.isfinite(sum(place)) for place in places) or tolerance == math.inf:
            raise PlanningError(Reason.INVALID_GOAL, "The start or a goal holds NaN or infinity.")
        sensed = pilot.beliefs().obstacles
        question = Question(Pose(*places[0]), list(places[1:]), sensed, None, False)
        return cls(pilot, partial(_plan, question, tolerance), yaw_of(places[-1]))

    @property
    def status(self) -> Status:
        if self._status.active and self._future.done():
            try:
                self.path, self.plan = self._future.result()
                self._status = Status(Reason.OK, "Found a path.")
            except PlanningError as error:
                self._status = Status(error.reason, error.message)
            except ValueError as error:
                self._status = Status(Reason.INVALID_GOAL, str(error))
        return self._status

    def cancel(self, message: str, reason: Reason = Reason.CANCELLED) -> None:
        if self._status.active:
            self._future.cancel()
            self._status = Status(reason, message)


def yaw_of(goal: Goal) -> float | None:
    return goal[2] if len(goal) > 2 else None


def _plan(question: Question, tolerance: float, planner: Planner) -> tuple[Points, Plan]:
    settings = planner.settings
    if tolerance > 0:
        planner.configure(replace(settings, tolerance=tolerance))
    try:
        way, obstruction = review(planner, question)
    finally:
        if tolerance > 0:
            planner.configure(settings)
    if obstruction:
        is_taken = obstruction.reason == Reason.GOAL_OCCUPIED
        reason = obstruction.reason if is_taken else Reason.NO_VALID_PATH
        raise PlanningError(reason, obstruction.message)
    assert way
    return way.plan.points, way.plan


def straighten(points: Points, must_be_safe: bool, planner: Planner) -> tuple[Points, None]:
    """Drop the corners that a safe straight line passes within the robot's radius of.

    This is Douglas and Peucker's method, so a path keeps its shape, loops included.
    """
    if not (np.isfinite(points).all() and abs(np.diff(points, axis=0)).sum() < LONGEST_PATH):
        message = f"The path holds NaN or infinity, or is longer than {LONGEST_PATH:,.0f} m."
        raise PlanningError(Reason.INVALID_PATH, message)
    deadline = time.monotonic() + planner.settings.max_planning_time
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
        if gaps.max() > planner.settings.padded_radius or not planner.is_safe(
            points[[first, last]]
        ):
            kept.add(corner := first + 1 + int(gaps.argmax()))
            spans += pairwise((first, corner, last))
    path = points[sorted(kept)]
    if must_be_safe and not planner.is_safe(path):
        raise PlanningError(Reason.BLOCKED, "The path passes too near an obstacle.")
    return path, None
