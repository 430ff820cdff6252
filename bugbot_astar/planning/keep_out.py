"""Keep-out zones are obstacles to a planner, except that a robot may drive out of one."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import Points, wrap_angle
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.costmap.costmap import Costmap, CostRules
from bugbot_astar.planning.path_finder import PathFinder
from bugbot_astar.planning.polygon.body_planner import Position
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.layout import BLOCKED, OBSTACLE
from bugbot_astar.search.tables.builder import TableBuilder
from bugbot_astar.status import Reason

FEW_EXITS = 12
"""A polygon that cannot take the nearest exit from a zone tries about this many others."""


@dataclass(frozen=True)
class KeepOutPlanner:
    """Adds escapes from zones to `finder`, whose costmap has the zones among its obstacles.

    The finder's grid is the map without them, and `sensed` are its sensed obstacles in metres.
    """

    finder: PathFinder
    sensed: Points

    def plan(self, deadline: float, start: Position, goals: Iterable[Position]) -> Plan:
        """Plan from the start or, if a zone holds it, by way of the shortest escape."""
        goals = list(goals)
        try:
            try:
                return self.finder.plan(deadline, start, goals)
            except PlanningError as error:
                if error.reason is not Reason.START_OCCUPIED or not self._is_near_zone(start):
                    raise
            escape, _ = self._escape(start)
            way_out = _poses(escape)[-1] if self.finder.car else escape.points[-1]
            onward = self.finder.plan(deadline, way_out.tolist(), goals)
            return _joined(escape, onward, start, goals)
        except PlanningError as error:
            raise self._explained(error, goals) from None

    def is_clear(self, points: Points, headings: ArrayLike | None) -> bool:
        """Whether a path is clear, after an escape that is not much longer than the shortest."""
        yaws = None if headings is None else np.asarray(headings, dtype=np.float64)
        if self.finder.is_clear(points, yaws):
            return True
        if not self._is_near_zone(points[0].tolist()):
            return False
        cells = (self.finder.grid.world_to_cell(x, y) for x, y in points.tolist())
        free = (index for index, cell in enumerate(cells) if cell and self._is_exit(cell))
        if not (out := next(free, 0)):
            return False
        try:
            shortest, plain = self._escape([*points[0], *(() if yaws is None else yaws[:1])])
        except PlanningError:
            return False
        length = np.hypot(*np.diff(points[: out + 1], axis=0).T).sum()
        return (
            length <= shortest.length + self._slack
            and plain.is_clear(points[: out + 1], None if yaws is None else yaws[: out + 1])
            and self.finder.is_clear(points[out:], None if yaws is None else yaws[out:])
        )

    @property
    def _slack(self) -> float:
        """The metres by which an escape may be longer than the shortest."""
        return self.finder.settings.padded_radius + 2 * self.finder.grid.resolution

    def _is_exit(self, where: tuple[int, int] | tuple[slice, slice]) -> NDArray[np.bool_]:
        """Whether the robot is clear of everything, at any heading, in a cell or a window."""
        inflation = self.finder.costmap.rules.inflation
        limit = inflation.first_near_level if inflation.overhang else BLOCKED
        is_exit: NDArray[np.bool_] = self.finder.costmap.levels[where] < limit
        return is_exit

    def _window(self, position: Position, reach: float) -> tuple[slice, slice]:
        """The rows and columns within `reach` metres of a position."""
        grid = self.finder.grid
        x, y = grid.to_grid(position[0], position[1])
        cells = min(reach / grid.resolution, sum(grid.cells.shape))
        rows, columns = (slice(int(max(a - cells, 0)), int(max(a + cells + 1, 0))) for a in (y, x))
        return rows, columns

    def _is_near_zone(self, position: Position) -> bool:
        """Whether a zone is near enough to be in the robot's way."""
        window = self._window(position, self._slack)
        return bool((self.finder.costmap.cells[window] != self.finder.grid.cells[window]).any())

    def _escape(self, start: Position) -> tuple[Plan, PathFinder]:
        """Return the shortest escape from the zones, and the finder that found it.

        That finder has a window of the map without its zones, which is doubled until it is enough.
        """
        grid, reach = self.finder.grid, 4 * self._slack
        while True:
            window = self._window(start, reach)
            is_whole = grid.cells[window].size == grid.cells.size
            try:
                plan, plain = self._escape_within(start, window)
            except PlanningError as error:
                if is_whole or error.reason in (Reason.START_OCCUPIED, Reason.TIMEOUT):
                    raise
            else:
                if is_whole or plan.length + 2 * self._slack < reach:
                    return plan, plain
            reach *= 2

    def _escape_within(
        self, start: Position, window: tuple[slice, slice]
    ) -> tuple[Plan, PathFinder]:
        grid, settings, first = self.finder.grid, self.finder.settings, window[::-1]
        origin = (*grid.points_to_world([each.start for each in first]), grid.origin[2])
        part = GridMap(grid.cells[window], grid.resolution, origin, percent=True)
        free = np.pad(self._is_exit(window), 1, mode="edge")
        inland = free[:-2, 1:-1] & free[2:, 1:-1] & free[1:-1, :-2] & free[1:-1, 2:]
        exits = part.points_to_world(np.argwhere((free[1:-1, 1:-1] > inland).T) + 0.5)
        shortest = replace(
            settings,
            keepout_mask="",
            speed_mask="",
            heuristic="auto",
            weight=1.0,
            algorithm="astar",
            cost_travel_multiplier=0.0,
            tolerance=0.0,
        )
        try:
            if len(exits):
                plan, plain = self._to_nearest(part, shortest, start, exits.tolist())
                plan.cells += np.array([each.start for each in window], np.int32)
                return plan, plain
        except PlanningError as error:
            if error.reason in (Reason.START_OCCUPIED, Reason.TIMEOUT):
                raise
        raise PlanningError(
            Reason.NO_VALID_PATH, "The robot is in a keep-out zone, and obstacles shut it in."
        )

    def _to_nearest(
        self, grid: GridMap, settings: PlannerSettings, start: Position, exits: list[Position]
    ) -> tuple[Plan, PathFinder]:
        """Plan to the nearest exit on a map with no zones, and return the finder too.

        A polygon or a car needs a search for each goal. So it tries the exit that its inscribed
        circle takes, and failing that a few others.
        """
        disc = replace(settings, footprint=None, robot_radius=settings.body.inner_radius)
        circle = self._finder_on(grid, replace(disc, motion_model="omni", algorithm="dijkstra"))
        if not settings.has_headings:
            return _plan_afresh(circle, start, exits), circle
        nearest = []
        with suppress(PlanningError):
            nearest = [exits[_plan_afresh(circle, start, exits).goal_index]]
        body = self._finder_on(grid, settings)
        with suppress(PlanningError):
            return _plan_afresh(body, start, nearest), body
        return _plan_afresh(body, start, exits[:: 1 + len(exits) // FEW_EXITS]), body

    def _finder_on(self, grid: GridMap, settings: PlannerSettings) -> PathFinder:
        costmap = Costmap(grid.cells, CostRules.of(settings, grid.resolution))
        finder = PathFinder(grid, costmap, settings, TableBuilder(background=False))
        finder.mark_sensed(self.sensed)
        return finder

    def _explained(self, error: PlanningError, goals: Sequence[Position]) -> PlanningError:
        """Return the same error, with a message that names a zone if that may be the cause."""
        if error.reason is Reason.NO_VALID_PATH and "keep-out" not in error.message:
            return PlanningError(
                error.reason, f"{error.message} Keep-out zones count as obstacles."
            )
        if error.reason is not Reason.GOAL_OCCUPIED or not self._is_near_zone(goals[0]):
            return error
        x, y = goals[0][:2]
        cell = self.finder.grid.world_to_cell(x, y)
        if cell and self.finder.costmap.rules.wall_rule.obstacles(self.finder.grid.cells[cell]):
            return error
        place = "in" if cell and self.finder.costmap.levels[cell] == OBSTACLE else "too near"
        return PlanningError(
            error.reason, f"The goal ({x:g}, {y:g}) is {place} a keep-out zone: pick another."
        )


def _plan_afresh(finder: PathFinder, start: Position, goals: list[Position]) -> Plan:
    """Plan with the whole of `max_planning_time` to spend."""
    return finder.plan(time.monotonic() + finder.settings.max_planning_time, start, goals)


def _joined(out: Plan, on: Plan, start: Position, goals: Sequence[Position]) -> Plan:
    """Join an escape to the plan that starts where it ends, turning there if need be."""
    plan = replace(
        on,
        points=np.vstack((out.points, on.points[1:])),
        length=out.length + on.length,
        cells=np.vstack((out.cells, on.cells[1:])),
        cost=out.cost + on.cost,
        expanded=out.expanded + on.expanded,
    )
    if out.headings is not None or on.headings is not None:
        first, second = _poses(out), _poses(on)
        if out.headings is None and len(start) > 2:
            first = _turning(np.array([start]), first)
        poses, goal = _turning(first, second), goals[on.goal_index]
        if on.headings is None and len(goal) > 2:
            arrival = poses[-1:].copy()
            arrival[0, 2] = goal[2]
            poses = _turning(poses, arrival)
        plan.points, plan.headings = poses[:, :2].copy(), poses[:, 2].copy()
    return plan


def _poses(plan: Plan) -> NDArray[np.float64]:
    """Rows of x, y and yaw. Where any heading fits, the body faces the way that it goes."""
    if plan.headings is not None:
        return np.column_stack((plan.points, plan.headings))
    bearings = np.unwrap([math.atan2(dy, dx) for dx, dy in np.diff(plan.points, axis=0)])
    return np.column_stack((plan.points.repeat(2, axis=0)[1:-1], bearings.repeat(2)))


def _turning(before: NDArray[np.float64], after: NDArray[np.float64]) -> NDArray[np.float64]:
    """Join two rows of poses that meet at one point, by the shorter turn."""
    turn = after.item(0, 2) - before.item(-1, 2)
    return np.vstack((before, after + np.array((0, 0, wrap_angle(turn) - turn))))
