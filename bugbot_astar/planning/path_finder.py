"""One query on one costmap: join the ends to the grid, search, smooth, and fit the body.

It knows nothing of zones, threads or changes to the map, which are `Planner`'s.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.geometry.pose import Points
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.car.departure import Departure
from bugbot_astar.planning.car.planner import CarPlanner
from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.endpoints import Endpoint, EndpointResolver, Point
from bugbot_astar.planning.polygon.body_planner import Position
from bugbot_astar.planning.polygon.planner import PolygonPlanner
from bugbot_astar.planning.result import Plan
from bugbot_astar.planning.search_runner import SearchRunner
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.planning.smoothing_kernel import PathSmoother
from bugbot_astar.search.grid.band_kernel import BandSearch
from bugbot_astar.search.tables.builder import TableBuilder


class PathFinder:
    """Finds and checks paths on `costmap`, which lies in the world where `grid` does.

    Each `deadline` is a time of `time.monotonic`.
    """

    def __init__(
        self, grid: GridMap, costmap: Costmap, settings: PlannerSettings, tables: TableBuilder
    ) -> None:
        self.grid, self.costmap = grid, costmap
        self.departure = Departure()
        self.runner = SearchRunner(costmap, tables)
        self.configure(settings)

    def configure(self, settings: PlannerSettings) -> None:
        """Use other settings, which must give the same costmap."""
        self.settings = settings
        self.runner.configure(settings, self.grid.resolution)
        self.place(self.grid)

    def place(self, grid: GridMap) -> None:
        """Take a newer map of the same shape and resolution, whose origin may differ."""
        self.grid, costmap, settings = grid, self.costmap, self.settings
        smooth = settings.smooth_path and settings.connectivity != "four"
        self._smoother = PathSmoother(costmap.sight, smooth, grid.placement)
        any_angle = settings.connectivity == "any" and self.runner.jump_points
        self._band = BandSearch(costmap.sight) if any_angle else None
        self._endpoints = EndpointResolver(grid, costmap, settings)
        self.car = CarPlanner(grid, costmap, settings) if settings.uses_hybrid_astar else None
        is_polygon = settings.footprint and not self.car
        self._polygon = PolygonPlanner(grid, costmap, settings) if is_polygon else None
        self.body = self.car or self._polygon
        """What plans for a robot whose heading matters. A disc needs nothing."""

    def mark_sensed(self, points: Points) -> bool:
        """Replace the sensed obstacles, in metres. Return False if that changes no cell."""
        with np.errstate(over="ignore", invalid="ignore"):
            changed = self.costmap.update_sensed(self.grid.points_to_grid(points))
        if changed:
            self.runner.graph_changed()
        return changed

    def plan(self, deadline: float, start: Position, goals: Iterable[Position]) -> Plan:
        """Plan for the robot's body, to the cheapest of `goals`."""
        if self.car:
            return self.car.plan(deadline, start, goals, self.departure)
        if self._polygon:
            return self._polygon.plan(partial(self.plan_for_disc, deadline), start, goals)
        first = self._endpoints.start(start, deadline)
        return self._search(start, first, self._endpoints.goals(goals, deadline), deadline)

    def plan_for_disc(
        self, deadline: float, start: Position, goal: Position, roughly: bool = False
    ) -> Plan:
        """Plan to one goal for a round robot, or for a polygon's inscribed circle.

        `roughly` allows a route that is not proven to be the cheapest, if that is much quicker.
        """
        first, last = self._endpoints.start(start, deadline), self._endpoints.goal(goal, deadline)
        return self._search(start, first, {last[1]: (0, goal, last)}, deadline, roughly)

    def is_clear(self, points: Points, headings: ArrayLike | None) -> bool:
        """Whether a path keeps its distance from every obstacle, as a fresh plan does."""
        if self.body:
            return self.body.is_safe(points, headings)
        legs = self._legs(points)
        return all(
            self.costmap.sight.is_clear(*one, *other)
            or (index == 0 and self._endpoints.is_safe_first_leg(one, other))
            or (index == len(legs) - 1 and self._endpoints.is_safe_last_leg(one, other))
            for index, (one, other) in enumerate(legs)
        )

    def path_cost(self, points: Points) -> float:
        """Return a path's cost-weighted length in metres."""
        return self.grid.resolution * self.costmap.sight.path_cost(self.grid.points_to_grid(points))

    def _search(
        self,
        start: Position,
        first: Endpoint,
        goals: dict[int, tuple[int, Position, Endpoint]],
        deadline: float,
        roughly: bool = False,
    ) -> Plan:
        runner, metres = self.runner, self.grid.resolution
        search = runner.run(first[1], list(goals), deadline, roughly)
        cells, cost = search.route()
        if self._band:
            cells, cost = self._band.straightened(cells)
        index, goal, last = goals[search.goal_reached]
        points, length = self._smoother.to_path(start, first, cells, last, goal)
        plan = Plan(
            points,
            length * metres,
            cells,
            cost * metres,
            runner.bound,
            search.expanded,
            last[2],
            index,
            None,
            search.reexpanded,
            runner.landmarks is not None,
            self.grid,
        )
        if runner.was_coarse:  # All that is proven is that no route beats the straight line.
            plan.bound = max(plan.bound, cost / math.dist(cells[0].tolist(), cells[-1].tolist()))
            plan.expanded, plan.reexpanded = runner.effort
        return plan

    def _legs(self, points: Points) -> list[tuple[Point, Point]]:
        """Return a path's legs in cells. A single point is a leg of no length."""
        corners = [(x, y) for x, y in self.grid.points_to_grid(points).tolist()]
        return list(pairwise(corners * 2 if len(corners) == 1 else corners))
