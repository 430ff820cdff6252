"""Whether a path still serves and, if not, which does. This runs on the planner's worker."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bugbot_astar.autopilot.missions.itinerary import Itinerary, Waypoints, plan_through
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import NO_POINTS, Points
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason, Status

CLEARLY_BETTER = 0.96
"""The share of the present path's cost that a short cut must beat, so that neither flips back."""
GOAL_TAKEN = Status(Reason.GOAL_OCCUPIED, "Something that is not on the map stands on the goal.")
WAY_CLOSED = Status(Reason.NO_VALID_PATH, "Obstacles that are not on the map close every way.")


class PlanRequest(NamedTuple):
    """What the planner is asked. Everything in it is on the map."""

    waypoints: Waypoints
    sensed: Points
    """The obstacles that are not on the map."""
    rest: tuple[Points, Floats | None] | None = None
    """The points and headings that are left of the path, unless a new one is needed anyway."""
    is_map_new: bool = False
    """Whether the map has changed since that path was last checked."""
    seeks_better: bool = False
    longest_detour: float = math.inf
    """With a detour of more metres than this, the path leads up to the obstacle, to wait there."""


class PlanResult(NamedTuple):
    """The planner's answer. With no `itinerary`, the robot keeps to its path."""

    itinerary: Itinerary | None = None
    obstruction: Status | None = None
    """Why the path, new or old, leads up to something that it cannot pass."""
    is_detour: bool = False
    """Whether the new path only goes round something sensed, which may yet go away."""


def replan(planner: Planner, request: PlanRequest) -> PlanResult:
    """Answer a request. A PlanningError is raised only for what is on the map."""
    waypoints, sensed, rest = request[:3]
    planner.set_sensed(sensed)
    if rest and planner.is_safe(*rest):
        return PlanResult(_short_cut(planner, request) if request.seeks_better else None)
    if not len(sensed):
        return PlanResult(plan_through(planner, waypoints, sensed))
    around = None
    with suppress(PlanningError):
        around = plan_through(planner, waypoints, sensed)
    is_whole = around and not (waypoints.ends_at_stop and around.plan.goal_offset)
    beeline = math.dist(waypoints.start[:2], waypoints.goals[-1][:2])
    may_wait = around and around.plan.length - beeline > request.longest_detour
    if is_whole and not (request.is_map_new or may_wait):
        return PlanResult(around, is_detour=bool(rest))

    planner.set_sensed(NO_POINTS)
    is_still_on_map = bool(rest and planner.is_safe(*rest))
    if is_whole and not may_wait:
        return PlanResult(around, is_detour=is_still_on_map)
    by_map = plan_through(planner, waypoints, NO_POINTS)
    if around and is_whole:
        is_long = around.plan.length - by_map.plan.length > request.longest_detour
        return PlanResult(by_map if is_long else around)
    end = by_map.plan.points[-1]
    if around and math.dist(around.plan.points[-1], end) < planner.grid.resolution / 2:
        return PlanResult(around, is_detour=is_still_on_map)  # It was the map that moved the goal.
    # With no way to the goal itself, the robot goes as far as it can, looks again, and waits.
    room = planner.settings.padded_radius + 2 * planner.grid.resolution
    is_on_goal = np.hypot(*(sensed - end).T) < room
    if waypoints.ends_at_stop and is_on_goal.any():
        planner.set_sensed(others := sensed[~is_on_goal])
        if rest and planner.is_safe(*rest):
            return PlanResult(None, GOAL_TAKEN)
        with suppress(PlanningError):
            return PlanResult(plan_through(planner, waypoints, others), GOAL_TAKEN, is_still_on_map)
    return PlanResult(None if is_still_on_map else by_map, WAY_CLOSED)


def _short_cut(planner: Planner, request: PlanRequest) -> Itinerary | None:
    """A path that is clearly cheaper, or that buys a fair amount of room with a little length."""
    assert request.rest
    try:
        itinerary = plan_through(planner, request.waypoints, request.sensed)
    except PlanningError:
        return None
    plan = itinerary.plan
    old, new = request.rest[0], plan.points
    if math.dist(old[-1], new[-1]) > planner.grid.resolution / 2 and plan.goal_offset:
        return None
    is_longer = plan.length > np.hypot(*np.diff(old, axis=0).T).sum()
    target = planner.path_cost(*request.rest) * (1 if is_longer else CLEARLY_BETTER)
    cost = planner.path_cost(new, plan.headings)
    return itinerary if cost < target - planner.settings.padded_radius else None
