"""One plan through several goals, made leg by leg. This runs on the planner's worker."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bugbot_astar.autopilot.task import Goal
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Points, as_complex, as_points, wrap_angle
from bugbot_astar.planning.car.departure import Departure
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError

WIDEST_BERTH = 6.0
"""A through-pose that cannot be passed within this many of the robot's radii is not passed."""
TURNING_COST = 3.0
"""What a car expects to pay for each radian that it must yet turn, in turning radii."""


class Itinerary(NamedTuple):
    """A plan through several goals."""

    plan: Plan
    stations: list[float]
    """How many metres along the plan each goal is passed."""


class Waypoints(NamedTuple):
    """A start and the goals after it, all on the map."""

    start: Goal
    goals: list[Goal]
    ends_at_stop: bool = True
    """Whether the last goal is one to stop at. All the others are through-poses."""
    closest: float = math.inf
    """How near the robot has already been to the first goal, in metres."""
    departure: Departure = Departure()
    """How a car is moving at the start."""


def plan_through(planner: Planner, waypoints: Waypoints, sensed: Points) -> Itinerary:
    """Plan among the `sensed` points, which the planner has been told of.

    A through-pose that they cover is passed as nearly as may be.
    """
    start, goals, ends_at_stop, closest, departure = waypoints
    legs: list[Plan] = []
    for count, goal in enumerate(goals, 1):
        if legs:
            start, closest = end_of(legs[-1], start), math.inf
            departure = departure.after(legs[-1])
        planner.set_departure(departure._replace(pose=start))
        if ends_at_stop and count == len(goals):
            legs.append(planner.plan(start, goal))
        else:
            legs.append(_plan_past(planner, start, goal[:2], sensed, closest))
            if count < len(goals) and not planner.settings.motion.turns_on_spot:
                legs[-1] = _facing_onwards(planner, start, legs[-1], goals[count])
    plan = joined(legs, waypoints.start)
    return Itinerary(plan, list(accumulate(leg.length for leg in legs)))


def end_of(plan: Plan, start: Goal) -> Goal:
    """The pose at which a robot that sets off from `start` ends a plan."""
    return tuple(_poses(plan, start)[-1].tolist())


def joined(legs: Sequence[Plan], start: Goal) -> Plan:
    """One plan out of several, each of which begins where the one before ends."""
    if len(legs) == 1:
        return legs[0]
    poses: list[Floats] = []
    for leg in legs:
        poses.append(_poses(leg, tuple(poses[-1][-1]) if poses else start))
    rows = np.concatenate(poses)
    has_headings = any(leg.headings is not None for leg in legs)
    return replace(
        legs[-1],
        points=rows[:, :2].copy(),
        headings=rows[:, 2].copy() if has_headings else None,
        cells=np.concatenate([leg.cells for leg in legs]),
        length=sum(leg.length for leg in legs),
        cost=sum(leg.cost for leg in legs),
        bound=max(leg.bound for leg in legs),
        expanded=sum(leg.expanded for leg in legs),
    )


def _plan_past(planner: Planner, start: Goal, goal: Goal, sensed: Points, closest: float) -> Plan:
    """Plan to a through-pose, or to the nearest place to it that the robot can reach."""
    try:
        plan = planner.plan(start, goal)
    except PlanningError:
        if (nearby := _plan_near(planner, start, goal, sensed)) is None:
            raise
        plan = nearby
    berth = math.dist(plan.points[-1], goal)
    # Going to the very nearest place for each of a row of covered poses would make it zigzag.
    is_near_enough = min(closest, math.dist(start[:2], goal)) < berth + _radius(planner) / 2
    if berth and is_near_enough:
        return replace(plan, points=plan.points[[0, 0]], headings=None, length=0.0, cost=0.0)
    return plan


def _facing_onwards(planner: Planner, start: Goal, leg: Plan, next_goal: Goal) -> Plan:
    """A car's leg to a through-pose, or a dearer one that leaves less turning for the next."""
    if leg.headings is None:
        return leg
    end = complex(*leg.points[-1])
    before = cmath.phase(end - complex(*start[:2]))
    after = cmath.phase(complex(*next_goal[:2]) - end)
    legs = [leg]
    with suppress(PlanningError):
        halfway = before + wrap_angle(after - before) / 2
        other = planner.plan(start, (end.real, end.imag, halfway))
        if not other.goal_offset:
            legs.append(replace(other, goal_offset=leg.goal_offset))
    rate = TURNING_COST * planner.settings.motion.turning_radius
    return min(
        legs, key=lambda each: each.cost + rate * abs(wrap_angle(end_of(each, start)[2] - after))
    )


def _plan_near(planner: Planner, start: Goal, goal: Goal, sensed: Points) -> Plan | None:
    """Plan to the innermost ring round a covered goal that can be reached, if there is one."""
    radius, centre = _radius(planner), complex(*goal)
    points = as_complex(sensed)
    points = points[abs(points - centre) < (WIDEST_BERTH + 1) * radius]
    if not len(points) or not planner.clearance(goal[0], goal[1], radius):
        return None
    # Each ray ends at a mapped wall, since the far side of one is not near.
    rays = np.exp(1j * np.linspace(0, math.tau, 32, endpoint=False))
    for distance in radius * np.arange(0.5, WIDEST_BERTH, 0.5):
        ring = centre + distance * rays
        room = np.array([planner.clearance(x, y, 2 * radius) for x, y in as_points(ring).tolist()])
        is_free = (room >= radius) & (abs(ring[:, None] - points).min(axis=1) >= radius)
        rays = rays[room > radius / 4]
        if is_free.any():
            with suppress(PlanningError):
                return planner.plan_to_nearest(start, as_points(ring[is_free]).tolist())
    return None


def _radius(planner: Planner) -> float:
    return max(planner.settings.padded_radius, planner.grid.resolution)


def _poses(plan: Plan, start: Goal) -> Floats:
    """Rows of (x, y, yaw) along a plan. Where any heading is safe, the robot faces ahead."""
    yaw = start[2] if len(start) > 2 else 0.0
    if plan.headings is not None:
        return np.column_stack((plan.points, plan.headings + yaw - plan.headings[0]))
    steps = np.diff(as_complex(plan.points))
    moves = np.flatnonzero(steps)
    courses = np.unwrap(np.append(yaw, np.angle(steps[moves])))
    corners = plan.points[np.append(moves, -1)]
    return np.column_stack((corners.repeat(2, axis=0)[:-1], courses.repeat(2)[1:]))
