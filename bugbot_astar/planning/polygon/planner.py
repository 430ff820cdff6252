"""Plans for a polygon: a grid search for its inscribed circle, repaired by a state lattice."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import Points, Pose, wrap_angle
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.polygon import escape
from bugbot_astar.planning.polygon.escape import EscapePath, escape_paths
from bugbot_astar.planning.polygon.footprint_checker import FootprintChecker
from bugbot_astar.planning.polygon.lattice_planner import LatticePlanner, NoLatticePathError
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.layout import BLOCKED, OBSTACLE
from bugbot_astar.search.grid.sight_kernel import LineOfSight
from bugbot_astar.search.lattice.manoeuvres import TURN_COST
from bugbot_astar.status import Reason

Position = Sequence[float]
CirclePlanner = Callable[[Position, Position], Plan]
"""Plans for the inner circle, between points in metres."""
FOR_ANY_GOAL = (Reason.START_OUTSIDE_MAP, Reason.START_OCCUPIED, Reason.TIMEOUT)
"""These failures do not depend on the goal, so no other goal is tried."""


class PolygonPlanner:
    """Its methods take and give metres in the map's frame. Inside, poses are in cells."""

    def __init__(self, grid: GridMap, costmap: Costmap, settings: PlannerSettings) -> None:
        self._grid = grid
        self._settings = settings
        self._checker = FootprintChecker(costmap, settings, grid.resolution)
        self._lattice_planner = LatticePlanner(self._checker, settings, grid.resolution)

    def plan(self, circle: CirclePlanner, start: Position, goals: Iterable[Position]) -> Plan:
        """The plan to the cheapest of `goals`. Each end is (x, y) or (x, y, yaw)."""
        deadline = time.monotonic() + self._settings.max_planning_time
        first = _checked(start, "start", Reason.NO_POSE)
        lasts = [_checked(goal, "goal", Reason.INVALID_GOAL) for goal in goals]
        plans: list[Plan] = []
        refusals: dict[int, PlanningError] = {}
        for distance, index in sorted(
            (math.dist(first[:2], a[:2]), i) for i, a in enumerate(lasts)
        ):
            if any(plan.cost < distance - self._settings.goal_tolerance for plan in plans):
                break
            try:
                plans.append(self._plan(circle, first, lasts[index], deadline))
                plans[-1].goal_index = index
            except PlanningError as error:
                if error.reason in FOR_ANY_GOAL:
                    raise
                refusals[index] = error
        if not plans:
            raise refusals.get(0) or PlanningError(Reason.INVALID_GOAL, "Give a goal.")
        best = min(plans, key=lambda plan: plan.cost)
        best.bound = max(plan.bound for plan in plans)
        return best

    def is_safe(self, points: ArrayLike, headings: ArrayLike | None) -> bool:
        """Whether the body keeps its padding; at any heading, if none are given."""
        corners = self._grid.points_to_grid(points).tolist()
        if headings is None or not corners:
            return self._checker.circle_fits(corners)
        yaws = np.asarray(headings, dtype=np.float64) - self._grid.origin[2]
        if yaws.shape != (len(corners),) or not (abs(np.diff(yaws, prepend=yaws[:1])) < 99).all():
            raise ValueError("Give a finite heading for each point, in radians, as a plan has.")
        poses = [Pose(x, y, yaw) for (x, y), yaw in zip(corners, yaws.tolist(), strict=True)]
        return escape.is_safe(self._checker, poses)

    def _plan(self, circle: CirclePlanner, start: Pose, goal: Pose, deadline: float) -> Plan:
        """Try the ways to leave the start, and the places to end, until a pair can be joined."""
        self._lattice_planner.expanded = 0
        first, last = self._in_cells(start), self._in_cells(goal)

        @cache
        def guide(one: Pose, other: Pose) -> Plan:
            try:
                return circle(
                    start[:2] if one[:2] == first[:2] else self._in_metres(one),
                    goal[:2] if other is last else self._in_metres(other),
                )
            except PlanningError as error:
                raise self._no_path() if error.reason is Reason.NO_VALID_PATH else error from None

        can_depart, aim = False, next(self._arrivals(last), last)
        for departure in self._departures(first, lambda pose: guide(pose, aim)):
            can_depart, enclosed_end = True, "goal"
            guide(departure.poses[-1], aim)  # refuses what not even the circle can do
            for arrival in self._arrivals(last):
                if (route := guide(departure.poses[-1], arrival)).goal_offset:
                    continue
                try:
                    plan = self._with_headings(route, departure, arrival, deadline)
                except NoLatticePathError as error:
                    if (enclosed_end := error.enclosed_end) != "goal":
                        break
                else:
                    return _with_own_ends(plan, start, goal, arrival is last)
            if enclosed_end == "goal" and not self._checker.fits(last):
                raise PlanningError(
                    Reason.GOAL_OCCUPIED,
                    f"The footprint does not fit at the goal ({goal.x:g}, {goal.y:g}) or within "
                    f"the tolerance of {self._settings.goal_tolerance:g} m: pick another place"
                    f"{'' if math.isnan(goal.yaw) else ' or heading'}.",
                )
            if enclosed_end != "start":
                break
        if not can_depart:
            raise PlanningError(
                Reason.START_OCCUPIED,
                f"At the start ({start.x:g}, {start.y:g}) the footprint is on an obstacle, or has "
                "no safe way out from beside one: move the robot or correct its pose.",
            )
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

    def _arrivals(self, goal: Pose) -> Iterator[Pose]:
        """Yield the goal if the body fits there, then the nearest places with ever more room."""
        checker = self._checker
        if checker.level(goal.x, goal.y) == OBSTACLE:
            return
        if checker.fits(goal):
            yield goal
        reach = self._settings.goal_tolerance / self._grid.resolution
        levels, corner = checker.costmap.around(goal[:2], reach)
        centres = np.argwhere(levels.T < BLOCKED) + corner + 0.5
        distances = np.hypot(*(centres - goal[:2]).T)
        nearest = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= reach)]
        sight, spare = LineOfSight(checker.graph, 0.0, checker.first_near_level), 0.0
        for index in nearest:
            place = Pose(centres.item(index, 0), centres.item(index, 1), goal.yaw)
            if checker.fits(place, spare) and sight.is_clear(*goal[:2], *place[:2]):
                yield place
                spare = 2 * spare + 1
                if checker.any_heading_fits(place.x, place.y):
                    return

    def _with_headings(
        self, guide: Plan, departure: EscapePath, goal: Pose, deadline: float
    ) -> Plan:
        checker, metres = self._checker, self._grid.resolution
        line = self._grid.points_to_grid(guide.points)
        if len(departure.poses) == 1 and checker.circle_fits(line.tolist()):
            return guide
        line[0], line[-1] = departure.poses[-1][:2], goal[:2]
        poses = self._lattice_planner.along(line, departure.poses[-1].yaw, goal.yaw, deadline)
        if math.isnan(poses[0, 2]):  # it need not move, and no heading was given
            poses[:, 2] = checker.best_heading(goal.x, goal.y)
        poses = np.vstack((*departure.poses[:-1], poses, *poses[: len(poses) == 1]))
        headings = poses[:, 2] + self._grid.origin[2]
        cost = (
            guide.cost + max(checker.length_cost(poses) - checker.length_cost(line), 0.0) * metres
        )
        # No path is cheaper than the circle's best, less what a way out has already covered.
        least = guide.cost / guide.bound - departure.cost * metres
        if departure.cost:
            least = max(least, math.dist(poses[0, :2], poses[-1, :2]) * metres)
        steps = np.hypot(*np.diff(poses[:, :2], axis=0).T)
        plan = replace(
            guide,
            points=self._grid.points_to_world(poses[:, :2]),
            headings=headings,
            length=float(steps.sum()) * metres,
            cost=cost,
            bound=max(guide.bound, cost / least if least > 0 else math.inf if cost else 1.0),
            expanded=guide.expanded + self._lattice_planner.expanded,
        )
        if self._lattice_planner.expanded:
            plan.cells = _cells_under(poses[:, :2], steps)
        if steps.any() and checker.circle_fits(poses.tolist()):
            plan.points, plan.headings = plan.points[np.append(True, steps > 0)], None
        return plan

    def _in_cells(self, pose: Pose) -> Pose:
        return Pose(*self._grid.to_grid(pose.x, pose.y), pose.yaw - self._grid.origin[2])

    def _in_metres(self, pose: Pose) -> list[float]:
        point: list[float] = self._grid.points_to_world(pose[:2]).tolist()
        return point


def _checked(position: Position, name: str, reason: Reason) -> Pose:
    """A pose whose yaw is NaN if none was given."""
    try:
        numbers = [float(value * 1.0) for value in position]  # the product refuses text
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) not in (2, 3) or not all(map(math.isfinite, numbers)):
        raise PlanningError(
            reason, f"The {name} must be finite numbers, (x, y) or (x, y, yaw), not {position}."
        )
    return Pose(*[*numbers, math.nan][:3])


def _with_own_ends(plan: Plan, start: Pose, goal: Pose, reaches_goal: bool) -> Plan:
    """The ends are the caller's own numbers, not their round trip through the grid's frame."""
    for end, pose in ((0, start), (-1, goal))[: 1 + reaches_goal]:
        plan.points[(plan.points == plan.points[end]).all(axis=1)] = pose[:2]
    plan.goal_offset = 0.0 if reaches_goal else math.dist(plan.points[-1], goal[:2])
    return plan


def _cells_under(points: Points, steps: NDArray[np.float64]) -> NDArray[np.int32]:
    """The (row, column) of the cells along a path that is given in cells."""
    lengths = np.append(0, steps.cumsum())
    along = np.linspace(0, lengths[-1], int(lengths[-1]) + 2)
    cells = np.column_stack([np.interp(along, lengths, points[:, axis]) for axis in (1, 0)])
    whole: NDArray[np.int32] = cells.astype(np.int32)
    return whole.compress(np.append(True, np.diff(whole, axis=0).any(axis=1)), axis=0)
