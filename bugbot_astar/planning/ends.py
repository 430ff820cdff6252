"""How a start and a goal join the grid, when they are too near a wall or not in a free cell."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import EPSILON, GridMap
from bugbot_astar.planning.costmap import Costmap
from bugbot_astar.planning.legs_kernel import first_reachable, least_clearance
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.layout import BLOCKED, OBSTACLE
from bugbot_astar.status import Reason

Point = tuple[float, float]
End = tuple[Point, int, float]
"""A path's end in cells, the graph's index of the unblocked cell whose centre it joins, and the
metres by which it was moved."""
SLICE = 1024
"""The clock is read after this many cells have been tried."""


class Ends:
    """The rules for starts and goals, on one costmap."""

    def __init__(self, grid: GridMap, costmap: Costmap, settings: PlannerSettings) -> None:
        self._grid = grid
        self._costmap = costmap
        self._settings = settings
        self._radius = costmap.rules.inflation.radius
        self.longest_leg = 2 * self._radius + math.sqrt(2)
        """In cells."""

    def start(self, position: Sequence[float]) -> End:
        """Join a start, in metres, to the grid, backing away from a wall if it must."""
        point, cell = self._locate(position, "start", Reason.NO_POSE, Reason.START_OUTSIDE_MAP)
        level = self._costmap.levels.item(cell)
        if level < BLOCKED:
            return point, self._costmap.graph.index(*cell), 0.0
        if level == OBSTACLE and self._costmap.cells[cell] >= 0:
            raise PlanningError(
                Reason.START_OCCUPIED,
                f"The start {_show(position)} is on an obstacle: "
                "move the robot or correct its pose.",
            )
        squares = self._squares(point, self.longest_leg + self._radius, under_robot=True)
        way_out = self._nearest(point, self.longest_leg, squares, self._radius)
        if way_out is None:
            hint = ", or set allow_unknown" if self._costmap.cells[cell] < 0 else ""
            raise PlanningError(
                Reason.START_OCCUPIED,
                f"The start {_show(position)} has no safe way out to a place "
                f"{self._settings.padded_radius:g} m clear of obstacles: move the robot{hint}.",
            )
        return point, self._costmap.graph.index(*way_out), 0.0

    def goal(self, position: Sequence[float], deadline: float = math.inf) -> End:
        """Join a goal, in metres, to the grid, moving it away from a wall if it must.

        `deadline` is a time of `time.monotonic`.
        """
        point, cell = self._locate(position, "goal", Reason.INVALID_GOAL, Reason.GOAL_OUTSIDE_MAP)
        level = self._costmap.levels.item(cell)
        index = self._costmap.graph.index
        if level < self._costmap.rules.inflation.first_near_level:
            return point, index(*cell), 0.0
        if level == OBSTACLE and self._costmap.cells[cell] < 0:
            raise PlanningError(
                Reason.GOAL_UNKNOWN,
                f"The goal {_show(position)} is in unknown space: "
                "pick another or set allow_unknown.",
            )
        if level == OBSTACLE:
            raise PlanningError(
                Reason.GOAL_OCCUPIED, f"The goal {_show(position)} is on an obstacle: pick another."
            )
        if not self._radius or self._costmap.sight.is_clear(*point, *point):
            if level < BLOCKED:
                return point, index(*cell), 0.0
            squares = self._squares(point, self.longest_leg + self._radius)
            if way_in := self._nearest(point, self.longest_leg, squares, self._radius):
                return point, index(*way_in), 0.0
        if moved := self._visible_centre(point, deadline):
            centre = (moved[1] + 0.5, moved[0] + 0.5)
            return centre, index(*moved), math.dist(point, centre) * self._grid.resolution
        raise PlanningError(
            Reason.GOAL_OCCUPIED,
            f"The robot does not fit at the goal {_show(position)} or within the tolerance of "
            f"{self._settings.goal_tolerance:g} m: pick a goal further from obstacles.",
        )

    def is_safe_leg(self, end: Point, inner: Point) -> bool:
        """Whether a path may begin or end with this leg, in cells, although it is not clear."""
        if math.dist(end, inner) > self.longest_leg + EPSILON:
            return False
        squares = self._squares(end, self.longest_leg + self._radius, under_robot=True)
        limit = max(self._radius, EPSILON)
        at_end = least_clearance(squares, *end, *end, limit)
        # The leg to a point's own centre may pass a corner, which costs it a little clearance.
        slack = 0.25 if math.dist(end, inner) < 1 else EPSILON
        needed = max(at_end - slack, min(at_end, EPSILON))
        return least_clearance(squares, *end, *inner, limit) >= needed and (
            not self._radius or self._costmap.sight.is_clear(*inner, *inner)
        )

    def _locate(
        self, position: Sequence[float], name: str, invalid: Reason, outside: Reason
    ) -> tuple[Point, tuple[int, int]]:
        try:
            x, y = position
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

    def _visible_centre(self, point: Point, deadline: float) -> tuple[int, int] | None:
        """The nearest unblocked cell in sight and within the tolerance."""
        rows, columns = self._costmap.cells.shape
        tolerance = min(self._settings.goal_tolerance / self._grid.resolution, rows + columns)
        # Look nearby first, so that a generous tolerance costs nothing where it is not needed.
        reach = self._radius / 2 + 1
        while True:
            reach = min(2 * reach, tolerance)
            found = self._nearest(point, reach, self._squares(point, reach), 0.0, deadline)
            if found or reach == tolerance:
                return found

    def _nearest(
        self,
        point: Point,
        reach: float,
        squares: NDArray[np.float64],
        radius: float,
        deadline: float = math.inf,
    ) -> tuple[int, int] | None:
        """The nearest unblocked cell within `reach` that `first_reachable` accepts."""
        levels, corner = self._costmap.around(point, reach)
        targets = _centres(levels < BLOCKED, corner, point, reach + EPSILON)
        for first in range(0, len(targets), SLICE):
            some = targets[first : first + SLICE]
            if (found := first_reachable(squares, *point, some, radius)) >= 0:
                return int(some[found, 1]), int(some[found, 0])
            if time.monotonic() > deadline:
                raise PlanningError(
                    Reason.TIMEOUT,
                    "The robot does not fit at the goal, and no place near it was found in "
                    f"{self._settings.max_planning_time:g} s: pick another, or lower tolerance.",
                )
        return None

    def _squares(
        self, point: Point, reach: float, under_robot: bool = False
    ) -> NDArray[np.float64]:
        """The centres of the obstacles within `reach` that are not buried among others."""
        levels, corner = self._costmap.around(point, reach)
        obstacles = levels == OBSTACLE
        if under_robot:
            body = self._settings.body.inner_radius / self._grid.resolution
            for row, column in self._unknown_within(point, body + EPSILON):
                obstacles[row - corner[1], column - corner[0]] = False
        obstacles[1:-1, 1:-1] &= ~(
            obstacles[:-2, 1:-1] & obstacles[2:, 1:-1] & obstacles[1:-1, :-2] & obstacles[1:-1, 2:]
        )
        return _centres(obstacles, corner, point, math.inf)

    def _unknown_within(self, point: Point, reach: float) -> list[list[int]]:
        """The (row, column) of each unknown cell that a disc touches."""
        (x, y), cells = point, self._costmap.cells
        top, left = max(int(y - reach), 0), max(int(x - reach), 0)
        unknown = np.argwhere(cells[top : int(y + reach) + 1, left : int(x + reach) + 1] < 0)
        unknown += (top, left)
        gaps = np.maximum(np.abs(unknown + 0.5 - (y, x)) - 0.5, 0)
        touched: list[list[int]] = unknown[np.hypot(*gaps.T) <= reach].tolist()
        return touched


def _centres(
    chosen: NDArray[np.bool_], corner: tuple[int, int], point: Point, reach: float
) -> NDArray[np.float64]:
    """The (x, y) centres of a window's chosen cells within `reach` of a point, nearest first."""
    rows, columns = np.nonzero(chosen)
    x, y = columns + (corner[0] + 0.5), rows + (corner[1] + 0.5)
    distances = np.hypot(x - point[0], y - point[1])
    order = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= reach)]
    return np.column_stack((x[order], y[order]))


def _show(position: Sequence[float]) -> str:
    return "({:g}, {:g})".format(*(round(float(value), 3) + 0.0 for value in position))
