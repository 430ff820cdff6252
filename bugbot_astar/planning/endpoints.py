"""Connects a start and a goal to the grid, even where they are too near an obstacle."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import EPSILON, GridMap
from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.end_segments_kernel import first_reachable_target, segment_clearance
from bugbot_astar.planning.locator_kernel import CellLocator
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.layout import BLOCKED, OBSTACLE
from bugbot_astar.status import Reason

Point = tuple[float, float]
Endpoint = tuple[Point, int, float]
"""A path's end in cells, the graph's index of the unblocked cell whose centre it joins, and the
metres by which it was moved."""
FIRST_RING = 16.0  # cells
RING_GROWTH = 1.5


class EndpointResolver:
    """Checks starts and goals on one costmap, and finds the cell by which each joins the grid."""

    def __init__(self, grid: GridMap, costmap: Costmap, settings: PlannerSettings) -> None:
        self._grid = grid
        self._costmap = costmap
        self._settings = settings
        self._plain_end: Callable[[object, int], Endpoint | None] = CellLocator(
            costmap.graph, grid
        ).below
        self._first_near_level = costmap.rules.inflation.first_near_level
        self._radius = costmap.rules.inflation.radius
        self.longest_leg = 2 * self._radius + math.sqrt(2)
        """The longest leg, in cells, by which an end may join the grid."""

    def start(self, position: Sequence[float], deadline: float = math.inf) -> Endpoint:
        """Join a start, in metres, to the grid, backing away from a wall if it must.

        `deadline` is a time of `time.monotonic`.
        """
        if plain := self._plain_end(position, BLOCKED):
            return plain
        point, cell = self._locate(position, "start", Reason.NO_POSE, Reason.START_OUTSIDE_MAP)
        level = self._costmap.levels.item(cell)
        if level < BLOCKED:
            return point, self._costmap.graph.index(*cell), 0.0
        if level == OBSTACLE and not self._costmap.is_unknown(cell):
            raise PlanningError(
                Reason.START_OCCUPIED,
                f"The start {_show(position)} is on an obstacle: "
                "move the robot or correct its pose.",
            )
        way_out = self._nearest("start", point, self.longest_leg, self._radius, deadline)
        if way_out is None:
            hint = ", or set allow_unknown" if self._costmap.is_unknown(cell) else ""
            raise PlanningError(
                Reason.START_OCCUPIED,
                f"The start {_show(position)} has no safe way out to a place "
                f"{self._settings.padded_radius:g} m clear of obstacles: move the robot{hint}.",
            )
        return point, self._costmap.graph.index(*way_out), 0.0

    def goal(self, position: Sequence[float], deadline: float = math.inf) -> Endpoint:
        """Join a goal, in metres, to the grid, moving it away from a wall if it must."""
        if plain := self._plain_end(position, self._first_near_level):
            return plain
        point, cell = self._locate(position, "goal", Reason.INVALID_GOAL, Reason.GOAL_OUTSIDE_MAP)
        level = self._costmap.levels.item(cell)
        index = self._costmap.graph.index
        if level < self._first_near_level:
            return point, index(*cell), 0.0
        if level == OBSTACLE and self._costmap.is_unknown(cell):
            raise PlanningError(
                Reason.GOAL_UNKNOWN,
                f"The goal {_show(position)} is in unknown space: "
                "pick another or set allow_unknown.",
            )
        if level == OBSTACLE:
            raise PlanningError(
                Reason.GOAL_OCCUPIED, f"The goal {_show(position)} is on an obstacle: pick another."
            )
        if self._fits(point):
            if level < BLOCKED:
                return point, index(*cell), 0.0
            if way_in := self._nearest("goal", point, self.longest_leg, self._radius, deadline):
                return point, index(*way_in), 0.0
        tolerance = self._settings.goal_tolerance / self._grid.resolution
        if moved := self._nearest("goal", point, tolerance, 0.0, deadline):
            centre = (moved[1] + 0.5, moved[0] + 0.5)
            return centre, index(*moved), math.dist(point, centre) * self._grid.resolution
        raise PlanningError(
            Reason.GOAL_OCCUPIED,
            f"The robot does not fit at the goal {_show(position)} or within the tolerance of "
            f"{self._settings.goal_tolerance:g} m: pick a goal further from obstacles.",
        )

    def goals(
        self, positions: Iterable[Sequence[float]], deadline: float
    ) -> dict[int, tuple[int, Sequence[float], Endpoint]]:
        """Resolve many goals, and raise the first one's error if none is usable.

        The result is keyed by the graph's index of each cell that a goal joins. It gives the first
        such goal's index in `positions`, the goal itself, and its `Endpoint`.
        """
        usable: dict[int, tuple[int, Sequence[float], Endpoint]] = {}
        refusal = None
        for index, position in enumerate(positions):
            if index and time.monotonic() > deadline:
                raise PlanningError(
                    Reason.TIMEOUT,
                    f"Only {index:,} goals were checked in {self._settings.max_planning_time:g} s: "
                    "give fewer, or raise max_planning_time.",
                )
            try:
                end = self.goal(position, deadline)
                usable.setdefault(end[1], (index, position, end))
            except PlanningError as error:
                if error.reason in (Reason.INVALID_GOAL, Reason.TIMEOUT):
                    raise
                refusal = refusal or error
        if not usable:
            raise refusal or PlanningError(Reason.INVALID_GOAL, "Give a goal.")
        return usable

    def is_safe_first_leg(self, start: Point, inner: Point) -> bool:
        """Whether a path may begin with this leg, in cells, although it is not clear."""
        cell = self._grid.cell_at(*start)
        if cell is None or (
            self._costmap.levels[cell] == OBSTACLE and not self._costmap.is_unknown(cell)
        ):
            return False
        return self._is_safe_leg(start, inner, under_robot=True)

    def is_safe_last_leg(self, inner: Point, goal: Point) -> bool:
        """Whether a path may end with this leg. The robot must fit at the goal itself."""
        cell = self._grid.cell_at(*goal)
        if cell is None or self._costmap.levels[cell] == OBSTACLE or not self._fits(goal):
            return False
        return self._is_safe_leg(goal, inner, under_robot=False)

    def _fits(self, point: Point) -> bool:
        """Whether the robot fits at a point of a cell that is no obstacle."""
        return not self._radius or self._costmap.sight.is_clear(*point, *point)

    def _is_safe_leg(self, end: Point, inner: Point, under_robot: bool) -> bool:
        length = math.dist(end, inner)
        if length > self.longest_leg + EPSILON or not self._fits(inner):
            return False
        squares = self._squares(end, length + self._radius, under_robot)
        _, touches_nothing = first_reachable_target(squares, *end, np.array([inner]), 0.0)
        # The leg to a point's own centre may pass a corner, which costs it a little clearance.
        slack = 0.25 if length < 1 else EPSILON
        needed = segment_clearance(squares, *end, *end, self._radius) - slack
        return touches_nothing and segment_clearance(squares, *end, *inner, self._radius) >= needed

    def _locate(
        self, position: Sequence[float], name: str, invalid: Reason, outside: Reason
    ) -> tuple[Point, tuple[int, int]]:
        try:
            x, y = position if len(position) != 3 else position[:2]  # a disc has no heading
            x, y = float(x * 1.0), float(y * 1.0)  # the product refuses text
        except (TypeError, ValueError, OverflowError):
            x = y = math.nan
        point = self._grid.to_grid(x, y)
        if cell := self._grid.cell_at(*point):
            return point, cell
        if not (math.isfinite(x) and math.isfinite(y)):
            raise PlanningError(invalid, f"The {name} must be two finite numbers, not {position}.")
        rows, columns = self._grid.cells.shape
        near, far = self._grid.points_to_world([(0, 0), (columns, rows)]).tolist()
        raise PlanningError(
            outside,
            f"The {name} {_show(position)} is outside the map, "
            f"whose corners are {_show(near)} and {_show(far)}.",
        )

    def _nearest(
        self, name: str, point: Point, farthest: float, radius: float, deadline: float
    ) -> tuple[int, int] | None:
        """Return the nearest unblocked cell within `farthest` that a safe leg reaches, if any."""
        farthest = min(farthest, sum(self._costmap.cells.shape))
        # Look nearby first, so that a long reach costs nothing where it is not needed.
        tried, reach = -1.0, min(FIRST_RING, farthest)
        while tried < farthest:
            levels, corner = self._costmap.around(point, reach)
            targets = _centres(levels < BLOCKED, corner, point, tried + EPSILON, reach + EPSILON)
            if len(targets):
                squares = self._squares(point, reach + radius, under_robot=name == "start")
            while len(targets):
                failed, found = first_reachable_target(squares, *point, targets, radius)
                if found:
                    return int(targets[failed, 1]), int(targets[failed, 0])
                targets = targets[failed:]
                self._check_time(name, deadline)
            tried, reach = reach, min(RING_GROWTH * reach, farthest)
        return None

    def _check_time(self, name: str, deadline: float) -> None:
        if time.monotonic() > deadline:
            advice = "move the robot" if name == "start" else "pick another, or lower tolerance"
            raise PlanningError(
                Reason.TIMEOUT,
                f"The robot does not fit at the {name}, and no place near it was found in "
                f"{self._settings.max_planning_time:g} s: {advice}.",
            )

    def _squares(
        self, point: Point, reach: float, under_robot: bool = False
    ) -> NDArray[np.float64]:
        """The centres of the obstacles within `reach` that are not buried among others."""
        levels, corner = self._costmap.around(point, reach)
        obstacles = levels == OBSTACLE
        if under_robot:
            body = self._settings.body.inner_radius / self._grid.resolution
            rows, columns = self._unknown_within(point, min(body + EPSILON, reach)).T
            obstacles[rows - corner[1], columns - corner[0]] = False
        obstacles[1:-1, 1:-1] &= ~(
            obstacles[:-2, 1:-1] & obstacles[2:, 1:-1] & obstacles[1:-1, :-2] & obstacles[1:-1, 2:]
        )
        return _centres(obstacles, corner, point, -1.0, math.inf)

    def _unknown_within(self, point: Point, reach: float) -> NDArray[np.intp]:
        """The (row, column) of each unknown cell that a disc touches."""
        x, y = point
        top, left = max(int(y - reach), 0), max(int(x - reach), 0)
        window = np.s_[top : int(y + reach) + 1, left : int(x + reach) + 1]
        unknown = np.argwhere(self._costmap.is_unknown(window)) + np.array([top, left])
        gaps = np.maximum(np.abs(unknown + 0.5 - (y, x)) - 0.5, 0)
        touched: NDArray[np.intp] = unknown[np.hypot(*gaps.T) <= reach]
        return touched


def _centres(
    chosen: NDArray[np.bool_], corner: tuple[int, int], point: Point, beyond: float, reach: float
) -> NDArray[np.float64]:
    """The (x, y) centres of a window's chosen cells in a ring round a point, nearest first."""
    rows, columns = np.nonzero(chosen)
    x, y = columns + (corner[0] + 0.5), rows + (corner[1] + 0.5)
    distances = np.hypot(x - point[0], y - point[1])
    in_ring = np.flatnonzero((distances > beyond) & (distances <= reach))
    order = in_ring[np.argsort(distances[in_ring], kind="stable")]
    return np.column_stack((x[order], y[order]))


def _show(position: Sequence[float]) -> str:
    return "({:g}, {:g})".format(*(round(float(value), 3) + 0.0 for value in position[:2]))
