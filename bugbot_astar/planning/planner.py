"""The planner: one map, any number of plans."""

from __future__ import annotations

import time
import weakref
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import EPSILON, OCCUPIED, GridMap
from bugbot_astar.planning.costmap import Costmap, CostRules
from bugbot_astar.planning.ends import End, Ends
from bugbot_astar.planning.polygon.planner import PolygonPlanner
from bugbot_astar.planning.result import CostField, Plan, PlanningError
from bugbot_astar.planning.router import Router
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.planning.smoothing_kernel import Smoother
from bugbot_astar.search.astar_kernel import Search
from bugbot_astar.search.tables import Tables
from bugbot_astar.status import Reason


class Planner:
    """Inflates `grid` once, then plans on it. All points are (x, y) metres in the map's frame.

    Use a planner from one thread at a time. With `background` off it never starts a thread of its
    own, so the same calls give the same answers; its tables then come only from `prepare`, or when
    `heuristic: landmarks` needs them.
    """

    def __init__(
        self, grid: GridMap, settings: PlannerSettings | None = None, *, background: bool = True
    ) -> None:
        self.grid = grid
        self.settings = settings or PlannerSettings()
        self._sensed: NDArray[np.float64] = np.empty((0, 2))
        self._tables = Tables(background)
        weakref.finalize(self, self._tables.cancel)
        self._inflate()

    def plan(self, start: Sequence[float], goal: Sequence[float]) -> Plan:
        """A path from `start` to `goal`, or a `PlanningError` that says why there is none."""
        if self._polygon:
            return self._polygon.plan(self._plan_for_circle, start, [goal])
        return self._plan_for_circle(start, goal)

    def _plan_for_circle(self, start: Sequence[float], goal: Sequence[float]) -> Plan:
        deadline = time.monotonic() + self.settings.max_planning_time
        first = self._ends.start(start)
        return self._plan(start, first, [(0, goal, self._ends.goal(goal, deadline))], deadline)

    def plan_to_nearest(self, start: Sequence[float], goals: Iterable[Sequence[float]]) -> Plan:
        """A path to the cheapest of `goals`, in one search; `Plan.goal_index` says which.

        Goals that `plan` would refuse are passed over, unless they all are, or are not numbers.
        """
        if self._polygon:
            return self._polygon.plan(self._plan_for_circle, start, goals)
        deadline = time.monotonic() + self.settings.max_planning_time
        first = self._ends.start(start)
        usable, refusals = [], []
        for index, goal in enumerate(goals):
            try:
                usable.append((index, goal, self._ends.goal(goal, deadline)))
            except PlanningError as error:
                if error.reason in (Reason.INVALID_GOAL, Reason.TIMEOUT):
                    raise
                refusals.append(error)
        if not usable:
            raise refusals[0] if refusals else PlanningError(Reason.INVALID_GOAL, "Give a goal.")
        return self._plan(start, first, usable, deadline)

    def prepare(self) -> None:
        """Build the tables that speed up `auto` now, and wait; else they come by themselves."""
        self._tables.build_now()

    def close(self) -> None:
        """Stop building tables in the background. Dropping the planner does so too."""
        self._tables.cancel()

    def update(self, grid: GridMap) -> bool:
        """Take a newer map, and redo only what changed. False if nothing did."""
        old, self.grid = self.grid, grid
        if grid.cells.shape != self._mapped.cells.shape or grid.resolution != old.resolution:
            self._inflate()
            return True
        self._place()
        boxes = self._mapped.differences(grid.cells)
        if not boxes and grid.origin == old.origin:
            return False
        with self._tables.lock:
            came, went = self._mapped.rewrite(grid.cells, boxes)
            if came or went:
                self._router.graph_changed()
                self._tables.invalidate(cheaper=went)
                self._expect_tables()
        self._mark_sensed()
        return True

    def configure(self, settings: PlannerSettings) -> None:
        """Use other settings from now on. The map is inflated again only if they call for it."""
        self.settings = settings
        if CostRules.of(settings, self.grid.resolution) == self._mapped.rules:
            self._apply_settings()
        else:
            self._inflate()

    def set_sensed(self, points: ArrayLike) -> bool:
        """Replace the obstacles that are not on the map, each of which occupies its cell.

        False if that changes no cell.
        """
        self._sensed = np.array(points, dtype=np.float64).reshape(-1, 2)
        return self._mark_sensed()

    def is_safe(self, points: ArrayLike, headings: ArrayLike | None = None) -> bool:
        """Whether a path keeps its distance from every obstacle, as a fresh plan does."""
        if self._polygon:
            return self._polygon.is_safe(points, headings)
        legs = self._legs(points)
        return all(
            self._live.sight.is_clear(*one, *other)
            or (index == 0 and self._ends.is_safe_leg(one, other))
            or (index == len(legs) - 1 and self._ends.is_safe_leg(other, one))
            for index, (one, other) in enumerate(legs)
        )

    def path_cost(self, points: ArrayLike) -> float:
        """A path's cost-weighted length in metres."""
        weigh = self._live.sight.weigh
        return self.grid.resolution * sum(weigh(*one, *other) for one, other in self._legs(points))

    def clearance(self, x: float, y: float, limit: float) -> float:
        """Metres to the nearest obstacle on the map, at most `limit`; 0 in one or off the map."""
        point, resolution = self.grid.to_grid(x, y), self.grid.resolution
        if self.grid.cell_at(*point) is None:
            return 0.0
        return min(self._mapped.sight.clearance(*point, limit / resolution) * resolution, limit)

    def costmap(self) -> NDArray[np.int8]:
        """The costs as Nav2 publishes them: 100 occupied, 99 blocked, 1 to 98, 0, -1 unknown."""
        return self._live.published()

    def cost_field(self, goal: Sequence[float]) -> CostField:
        """The true cost from every cell to `goal`, among the mapped obstacles alone."""
        graph, shape = self._mapped.graph, (self._mapped.graph.rows + 2, -1)
        _, target, _ = Ends(self.grid, self._mapped, self.settings).goal(goal)
        reached, costs = Search(graph).flood(target)
        field = np.full(len(graph.levels), np.inf)
        field[reached] = costs * self.grid.resolution
        return CostField(
            (target // graph.stride - 1, target % graph.stride - 1),
            field.reshape(shape)[1:-1, 1:-1],
            np.asarray(graph.weights)[self._mapped.levels],
            np.array(graph.moves).reshape(shape)[1:-1, 1:-1],
        )

    def expansions(self) -> NDArray[np.int32]:
        """The (row, column) of the cells that the last search expanded, in order."""
        return self._router.expansions()

    def _plan(
        self,
        start: Sequence[float],
        first: End,
        goals: list[tuple[int, Sequence[float], End]],
        deadline: float,
    ) -> Plan:
        cells, cost, expanded, reached = self._router.route(
            first[1], [end[1] for _, _, end in goals], self._tables, self._as_mapped, deadline
        )
        index, goal, (last, _, offset) = goals[reached]
        points, length = self._smoother.join(*first[0], cells, *last)
        # The ends are the caller's own numbers, not their round trip through the grid's frame.
        points[0, 0], points[0, 1] = start
        if not offset:
            points[-1, 0], points[-1, 1] = goal
        metres, bound = self.grid.resolution, self._router.bound
        return Plan(points, length * metres, cells, cost * metres, bound, expanded, offset, index)

    def _legs(self, points: ArrayLike) -> list[tuple[tuple[float, float], tuple[float, float]]]:
        corners = [(x, y) for x, y in self.grid.points_to_grid(points).tolist()]
        return list(pairwise(corners * 2 if len(corners) == 1 else corners))

    def _inflate(self) -> None:
        self._mapped = Costmap(self.grid.cells, CostRules.of(self.settings, self.grid.resolution))
        self._tables.use(self._mapped.graph)
        self._plan_on(self._mapped)
        self._mark_sensed()

    def _plan_on(self, costmap: Costmap) -> None:
        self._live = costmap
        self._as_mapped = True
        self._router = Router(costmap)
        self._apply_settings()

    def _apply_settings(self) -> None:
        self._router.configure(self.settings, self.grid.resolution)
        self._place()
        self._expect_tables()

    def _place(self) -> None:
        """Set up the parts that know where the map lies in the world."""
        smooth = self.settings.smooth_path and self.settings.connectivity != "four"
        self._smoother = Smoother(self._live.sight, smooth, self.grid.placement)
        self._ends = Ends(self.grid, self._live, self.settings)
        self._polygon = (
            PolygonPlanner(self.grid, self._live, self.settings)
            if self.settings.footprint
            else None
        )

    def _expect_tables(self) -> None:
        if self._router.uses_tables:
            self._tables.build_later()

    def _mark_sensed(self) -> bool:
        """Sensed obstacles go on a second costmap, so that the tables outlive them."""
        if self._live is self._mapped and not len(self._sensed):
            return False
        cells = self._mapped.cells.copy()
        points = self.grid.points_to_grid(self._sensed) + EPSILON
        inside = ((points >= 0) & (points < cells.shape[::-1])).all(axis=1)
        columns, rows = points[inside].astype(int).T
        cells[rows, columns] = OCCUPIED
        if self._live is self._mapped:
            self._plan_on(Costmap(self._mapped.cells, self._mapped.rules))
        self._as_mapped = not len(rows)
        changed = any(self._live.rewrite(cells, self._live.differences(cells)))
        if changed:
            self._router.graph_changed()
        return changed
