"""What the planners for a polygon and for a car share: their ends, goals and heuristics."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import Points, Pose, as_complex, as_points
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.polygon.footprint_checker import FootprintChecker
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.heuristic_kernel import GridHeuristic
from bugbot_astar.search.grid.layout import BLOCKED, OBSTACLE
from bugbot_astar.search.grid.sight_kernel import LineOfSight
from bugbot_astar.search.heuristics import in_cells
from bugbot_astar.status import Reason

Position = Sequence[float]
"""(x, y) in metres, or (x, y, yaw) with the yaw in radians."""
FOR_ANY_GOAL = (Reason.START_OUTSIDE_MAP, Reason.START_OCCUPIED, Reason.TIMEOUT)
"""These failures do not depend on the goal, so no other goal is tried."""


class BodyPlanner:
    """Its public methods take and give metres in the map's frame. Inside, poses are in cells."""

    def __init__(self, grid: GridMap, checker: FootprintChecker, settings: PlannerSettings) -> None:
        self._grid, self._checker, self._settings = grid, checker, settings

    def _cheapest(
        self, start: Position, goals: Iterable[Position], plan_to: Callable[[Pose, Pose], Plan]
    ) -> Plan:
        """The cheapest of the plans that `plan_to` makes from the start to each goal."""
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
                plans.append(plan_to(first, lasts[index]))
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

    def _in_cells(self, pose: Pose) -> Pose:
        return Pose(*self._grid.to_grid(pose.x, pose.y), pose.yaw - self._grid.origin[2])

    def _poses_in_cells(self, points: ArrayLike, headings: ArrayLike | None) -> list[Pose] | None:
        """A caller's path as poses, or None if it has no headings."""
        corners = self._grid.points_to_grid(points).tolist()
        if headings is None or not corners:
            return None
        yaws = np.asarray(headings, dtype=np.float64) - self._grid.origin[2]
        if yaws.shape != (len(corners),) or not (abs(np.diff(yaws, prepend=yaws[:1])) < 99).all():
            raise ValueError("Give a finite heading for each point, in radians, as a plan has.")
        return [Pose(x, y, yaw) for (x, y), yaw in zip(corners, yaws.tolist(), strict=True)]

    def _start_occupied(self, start: Pose) -> PlanningError:
        return PlanningError(
            Reason.START_OCCUPIED,
            f"At the start ({start.x:g}, {start.y:g}) the footprint is on an obstacle, or has "
            "no safe way out from beside one: move the robot or correct its pose.",
        )

    def _goal_occupied(self, goal: Pose) -> PlanningError:
        return PlanningError(
            Reason.GOAL_OCCUPIED,
            f"The footprint does not fit at the goal ({goal.x:g}, {goal.y:g}) or within "
            f"the tolerance of {self._settings.goal_tolerance:g} m: pick another place"
            f"{'' if math.isnan(goal.yaw) else ' or heading'}.",
        )

    @staticmethod
    def _with_own_ends(plan: Plan, start: Pose, goal: Pose, reaches_goal: bool) -> Plan:
        """The ends are the caller's own numbers, not their round trip through the grid's frame."""
        line = as_complex(plan.points)
        for end, pose in ((0, start), (-1, goal))[: 1 + reaches_goal]:
            line[line == line[end]] = complex(pose.x, pose.y)
        plan.points = as_points(line)
        plan.goal_offset = 0.0 if reaches_goal else math.dist(plan.points[-1].tolist(), goal[:2])
        return plan


def pose_search_order(
    settings: PlannerSettings, stride: int, resolution: float, auto_weight: float
) -> tuple[GridHeuristic | None, float]:
    """The heuristic and the weight that the settings give a search over poses.

    No heuristic stands for the search's own cost to go. `auto` weighs at least `auto_weight`, and
    a greedy search infinitely.
    """
    name = "zero" if settings.algorithm in ("dijkstra", "breadth_first") else settings.heuristic
    weight = max(settings.weight, auto_weight) if name == "auto" else settings.weight
    if name == "zero" or settings.algorithm == "greedy":
        weight = 1.0 if name == "zero" else math.inf
    if name in ("auto", "landmarks"):
        return None, weight
    return GridHeuristic(stride, in_cells(name, resolution) if callable(name) else name), weight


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


def cells_under(points: Points, steps: NDArray[np.float64]) -> NDArray[np.int32]:
    """The (row, column) of the cells along a path that is given in cells."""
    lengths = np.zeros(len(points))
    steps.cumsum(out=lengths[1:])
    count = int(lengths[-1]) + 1
    along = np.arange(count + 1) * (lengths[-1] / count)
    cells = np.empty((count + 1, 2), np.int32)
    for axis in (0, 1):
        cells[:, 1 - axis] = np.interp(along, lengths, points[:, axis])
    is_new = np.ones(count + 1, bool)
    pairs = cells.view(np.int64).ravel()  # a row and a column as one number
    np.not_equal(pairs[1:], pairs[:-1], out=is_new[1:])
    return cells.compress(is_new, axis=0)
