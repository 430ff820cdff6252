"""Plans for a polygon: a grid search for its inscribed circle, repaired by a state lattice."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import tee

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.polygon import escape
from bugbot_astar.planning.polygon.body_planner import BodyPlanner, Position, cells_under
from bugbot_astar.planning.polygon.escape import EscapePath, escape_paths
from bugbot_astar.planning.polygon.footprint_checker import FootprintChecker
from bugbot_astar.planning.polygon.lattice_planner import LatticePlanner, NoLatticePathError
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.layout import BLOCKED
from bugbot_astar.search.lattice.manoeuvres import TURN_COST
from bugbot_astar.status import Reason

CirclePlanner = Callable[[Position, Position, bool], Plan]
"""Plans for the inner circle between points in metres: roughly, or else by the cheapest route."""


class PolygonPlanner(BodyPlanner):
    """It plans for a base that can turn on the spot."""

    def __init__(self, grid: GridMap, costmap: Costmap, settings: PlannerSettings) -> None:
        super().__init__(grid, FootprintChecker(costmap, settings, grid.resolution), settings)
        self._lattice_planner = LatticePlanner(self._checker, settings, grid.resolution)

    def plan(self, circle: CirclePlanner, start: Position, goals: Iterable[Position]) -> Plan:
        """The plan to the cheapest of `goals`. Each end is (x, y) or (x, y, yaw)."""
        deadline = time.monotonic() + self._settings.max_planning_time
        return self._cheapest(start, goals, partial(self._plan, circle, deadline=deadline))

    def is_safe(self, points: ArrayLike, headings: ArrayLike | None) -> bool:
        """Whether the body keeps its padding; at any heading, if none are given."""
        if (poses := self._poses_in_cells(points, headings)) is None:
            return self._checker.circle_fits(self._grid.points_to_grid(points))
        return escape.is_safe(self._checker, poses)

    def _plan(self, circle: CirclePlanner, start: Pose, goal: Pose, deadline: float) -> Plan:
        """Try the ways to leave the start, and the places to end, until a pair can be joined."""
        self._lattice_planner.expanded = 0
        first, last = self._in_cells(start), self._in_cells(goal)

        guides: dict[tuple[Pose, Pose, bool], Plan] = {}

        def guide(one: Pose, other: Pose, roughly: bool = True) -> Plan:
            if (one, other, roughly) not in guides:
                try:
                    guides[one, other, roughly] = circle(
                        start[:2] if one[:2] == first[:2] else self._in_metres(one),
                        goal[:2] if other is last else self._in_metres(other),
                        roughly,
                    )
                except PlanningError as error:
                    is_cut_off = error.reason is Reason.NO_VALID_PATH
                    raise self._no_path() if is_cut_off else error from None
            return guides[one, other, roughly]

        arrivals, preview = tee(self._arrivals(last))
        can_depart, aim = False, next(preview, last)
        for departure in self._departures(first, lambda pose: guide(pose, aim)):
            can_depart, enclosed_end = True, "goal"
            guide(departure.poses[-1], aim)  # refuses what not even the circle can do
            arrivals, again = tee(arrivals)
            for arrival in again:
                route = partial(guide, departure.poses[-1], arrival)
                if route(True).goal_offset:
                    continue
                try:
                    plan = self._joined(route, departure, arrival, deadline)
                except NoLatticePathError as error:
                    if (enclosed_end := error.enclosed_end) != "goal":
                        break
                else:
                    return self._with_own_ends(plan, start, goal, arrival is last)
            if enclosed_end == "goal" and not self._checker.fits(last):
                raise self._goal_occupied(goal)
            if enclosed_end != "start":
                break
        if not can_depart:
            raise self._start_occupied(start)
        raise self._no_path()

    def _no_path(self) -> PlanningError:
        return PlanningError(
            Reason.NO_VALID_PATH,
            "No way from the start to the goal has room for the footprint to pass and turn, "
            f"{self._settings.footprint_padding:g} m clear of obstacles"
            f"{'' if self._settings.allow_unknown else ' and unknown space'}.",
        )

    def _departures(self, start: Pose, guide: Callable[[Pose], Plan]) -> Iterator[EscapePath]:
        """Yield the start itself if the body fits there, and then its escape paths, best first."""
        checker = self._checker
        is_off_map = self._grid.cell_at(start.x, start.y) is None
        if is_off_map or (checker.level(start.x, start.y) < BLOCKED and checker.fits(start)):
            yield EscapePath([start], 0.0)
        if math.isnan(start.yaw):
            start = start._replace(yaw=checker.best_heading(start.x, start.y))

        def estimated_cost(departure: EscapePath) -> float:
            try:
                plan = guide(departure.poses[-1])
            except PlanningError:
                return math.inf
            dx, dy = (plan.points[1] - plan.points[0]).tolist()
            turn = wrap_angle(math.atan2(dy, dx) - self._grid.origin[2] - departure.poses[-1].yaw)
            return (
                departure.cost
                + plan.cost / self._grid.resolution
                + TURN_COST * checker.radius * turn**2
            )

        yield from sorted(
            escape_paths(checker, start, may_lose_clearance=False), key=estimated_cost
        )
        if not checker.fits(start):
            yield from sorted(
                escape_paths(checker, start, may_lose_clearance=True), key=estimated_cost
            )

    def _joined(
        self, guide: Callable[[bool], Plan], departure: EscapePath, goal: Pose, deadline: float
    ) -> Plan:
        """Follow the rough guide, or failing that the cheapest."""
        try:
            return self._with_headings(guide(True), departure, goal, deadline, may_stray=True)
        except NoLatticePathError as error:
            if error.enclosed_end or np.array_equal(guide(True).points, guide(False).points):
                raise
        # A guide may happen to thread a gap that has no cell to spare, which the lattice cannot.
        return self._with_headings(guide(False), departure, goal, deadline, may_stray=False)

    def _with_headings(
        self, guide: Plan, departure: EscapePath, goal: Pose, deadline: float, may_stray: bool
    ) -> Plan:
        checker, metres = self._checker, self._grid.resolution
        line = self._grid.points_to_grid(guide.points)
        if len(departure.poses) == 1 and checker.circle_fits(line):
            return guide
        line[0], line[-1] = departure.poses[-1][:2], goal[:2]
        yaws = departure.poses[-1].yaw, goal.yaw
        poses = self._lattice_planner.along(line, *yaws, deadline, may_stray)
        if math.isnan(poses[0, 2]):  # it need not move, and no heading was given
            poses[:, 2] = checker.best_heading(goal.x, goal.y)
        if len(departure.poses) > 1 or len(poses) == 1:
            poses = np.vstack((*departure.poses[:-1], poses, *poses[: len(poses) == 1]))
        headings = poses[:, 2] + self._grid.origin[2]
        weigh = checker.costmap.sight.path_cost
        cost = guide.cost + max(weigh(poses) - weigh(line), 0.0) * metres
        # No path is cheaper than the circle's best, less what a way out has already covered.
        least = guide.cost / guide.bound - departure.cost * metres
        if departure.cost:
            least = max(least, math.dist(poses[0, :2], poses[-1, :2]) * metres)
        points = poses[:, :2]
        steps = np.hypot(*(points[1:] - points[:-1]).T)
        length = float(steps.sum())
        plan = copy(guide)
        plan.points, plan.headings = self._grid.points_to_world(points), headings
        plan.length, plan.cost = length * metres, cost
        plan.bound = max(guide.bound, cost / least if least > 0 else math.inf if cost else 1.0)
        if self._lattice_planner.expanded:
            plan.expanded += self._lattice_planner.expanded
            plan.cells = cells_under(points, steps)
        if length and checker.circle_fits(poses):
            plan.points, plan.headings = plan.points[np.append(True, steps > 0)], None
        return plan

    def _in_metres(self, pose: Pose) -> tuple[float, float]:
        return self._grid.to_world(pose.x, pose.y)
