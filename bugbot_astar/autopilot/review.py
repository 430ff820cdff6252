"""The planner's part in a trip: whether the path still serves, and if not, which does."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bugbot_astar.autopilot.task import Goal
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.status import Reason, Status

CLEARLY_BETTER = 0.96
"""The share of the present path's cost that a short cut must beat, so that neither flips back."""
GOAL_TAKEN = Status(
    Reason.GOAL_OCCUPIED, "Something that is not on the map stands on the goal.", active=True
)
WAY_CLOSED = Status(
    Reason.NO_VALID_PATH, "Obstacles that are not on the map close every way.", active=True
)


class Question(NamedTuple):
    """All on the map."""

    start: Pose
    goals: list[Goal]
    """To be passed in turn."""
    sensed: Points
    rest: tuple[Points, Floats | None] | None
    """The points and headings that are left of the path, unless a new one is needed anyway."""
    seeks_better: bool


class Way(NamedTuple):
    """A plan through several goals."""

    plan: Plan
    stations: list[float]
    """Metres along it of each goal."""


class Answer(NamedTuple):
    """With no `way`, the robot keeps to its path."""

    way: Way | None = None
    obstruction: Status | None = None
    """Why the path, new or old, leads up to something that it cannot pass."""


def review(planner: Planner, question: Question) -> Answer:
    """Raises a PlanningError only for what is on the map: what is sensed may yet go away."""
    planner.set_sensed(question.sensed)
    if question.rest and planner.is_safe(*question.rest):
        return Answer(_better_way(planner, question) if question.seeks_better else None)
    if not len(question.sensed):
        return Answer(_way(planner, question))
    way = None
    with suppress(PlanningError):
        way = _way(planner, question)
    if way and not way.plan.goal_offset:
        return Answer(way)

    planner.set_sensed(NO_POINTS)
    mapped = _way(planner, question)
    end = mapped.plan.points[-1]
    if way and math.dist(way.plan.points[-1], end) < planner.grid.resolution / 2:
        return Answer(way)  # it was the map that moved the goal
    # With no way to the goal itself, the robot goes as far as it can, looks again, and waits.
    room = planner.settings.padded_radius + 2 * planner.grid.resolution
    is_on_goal = np.hypot(*(question.sensed - end).T) < room
    if is_on_goal.any():
        planner.set_sensed(question.sensed[~is_on_goal])
        with suppress(PlanningError):
            is_kept = question.rest and planner.is_safe(*question.rest)
            return Answer(None if is_kept else _way(planner, question), GOAL_TAKEN)
        planner.set_sensed(NO_POINTS)
    is_kept = question.rest and planner.is_safe(*question.rest)
    return Answer(None if is_kept else mapped, WAY_CLOSED)


def _better_way(planner: Planner, question: Question) -> Way | None:
    """A clear short cut, or a way that buys a fair amount of room with a little length."""
    assert question.rest
    try:
        way = _way(planner, question)
    except PlanningError:
        return None
    old, new = question.rest[0], way.plan.points
    if math.dist(old[-1], new[-1]) > planner.grid.resolution / 2 and way.plan.goal_offset:
        return None
    is_longer = way.plan.length > np.hypot(*np.diff(old, axis=0).T).sum()
    target = planner.path_cost(old) * (1 if is_longer else CLEARLY_BETTER)
    return way if planner.path_cost(new) < target - planner.settings.padded_radius else None


def _way(planner: Planner, question: Question) -> Way:
    plans: list[Plan] = []
    poses: list[Floats] = []
    start: Goal = question.start
    for index, goal in enumerate(question.goals, 1):
        end = goal if index == len(question.goals) else goal[:2]
        ends = (start, end) if planner.settings.footprint else (start[:2], end[:2])
        plans.append(planner.plan(*ends))
        if len(question.goals) == 1:
            return Way(plans[0], [plans[0].length])
        poses.append(_poses(plans[-1], start[2]))
        start = tuple(poses[-1][-1].tolist())
    joined = np.concatenate(poses)
    has_headings = any(plan.headings is not None for plan in plans)
    whole = replace(
        plans[-1],
        points=joined[:, :2].copy(),
        headings=joined[:, 2].copy() if has_headings else None,
        cells=np.concatenate([plan.cells for plan in plans]),
        length=sum(plan.length for plan in plans),
        cost=sum(plan.cost for plan in plans),
        bound=max(plan.bound for plan in plans),
        expanded=sum(plan.expanded for plan in plans),
    )
    return Way(whole, np.cumsum([plan.length for plan in plans]).tolist())


def _poses(plan: Plan, yaw: float) -> Floats:
    """(n, 3) along a plan that begins at `yaw`. Where any heading is safe, it faces ahead."""
    if plan.headings is not None:
        return np.column_stack((plan.points, plan.headings + yaw - plan.headings[0]))
    steps = np.diff(plan.points @ (1, 1j))
    moves = np.flatnonzero(steps)
    courses = np.unwrap(np.append(yaw, np.angle(steps[moves])))
    corners = plan.points[np.append(moves, -1)]
    return np.column_stack((corners.repeat(2, axis=0)[:-1], courses.repeat(2)[1:]))
