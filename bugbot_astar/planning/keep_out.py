"""Keep-out zones are obstacles to a planner, except that a robot may drive out of one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import Points, wrap_angle
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.layout import BLOCKED, OBSTACLE
from bugbot_astar.status import Reason

if TYPE_CHECKING:
    from bugbot_astar.planning.planner import Planner

Position = Sequence[float]
FEW_EXITS = 12


@dataclass(frozen=True)
class KeepOut:
    """What `planner`, whose `costmap` has the zones among its obstacles, does about them."""

    planner: Planner
    costmap: Costmap
    sensed: Points

    def plan(
        self, plan_from: Callable[[Position], Plan], start: Position, goals: Sequence[Position]
    ) -> Plan:
        """`plan_from` the start or, if a zone holds it, from the end of the shortest way out."""
        try:
            try:
                return plan_from(start)
            except PlanningError as error:
                if error.reason is not Reason.START_OCCUPIED or not self._is_caught(start):
                    raise
            out, _ = self._way_out(start)
            return _joined(out, plan_from(out.points[-1].tolist()), start, goals)
        except PlanningError as error:
            raise self._explained(error, goals) from None

    def is_safe(
        self,
        is_clear: Callable[[Points, NDArray[np.float64] | None], bool],
        points: Points,
        headings: ArrayLike | None,
    ) -> bool:
        """Whether a path `is_clear`, after a way out that is not much longer than the shortest."""
        yaws = None if headings is None else np.asarray(headings, dtype=np.float64)
        if is_clear(points, yaws):
            return True
        if not self._is_caught(points[0].tolist()):
            return False
        cells = (self.planner.grid.world_to_cell(x, y) for x, y in points.tolist())
        free = (index for index, cell in enumerate(cells) if cell and self._is_exit(cell))
        if not (out := next(free, 0)):
            return False
        try:
            shortest, plain = self._way_out([*points[0], *(() if yaws is None else yaws[:1])])
        except PlanningError:
            return False
        length = np.hypot(*np.diff(points[: out + 1], axis=0).T).sum()
        return (
            length <= shortest.length + self._slack
            and plain.is_safe(points[: out + 1], None if yaws is None else yaws[: out + 1])
            and is_clear(points[out:], None if yaws is None else yaws[out:])
        )

    @property
    def _slack(self) -> float:
        """Metres by which a way out may be longer than the shortest."""
        return self.planner.settings.padded_radius + 2 * self.planner.grid.resolution

    def _is_exit(self, where: tuple[int, int] | tuple[slice, slice]) -> NDArray[np.bool_]:
        """Whether the robot is clear of everything, at any heading, in a cell or a window."""
        inflation = self.costmap.rules.inflation
        limit = inflation.first_near_level if inflation.overhang else BLOCKED
        return np.asarray(self.costmap.levels[where] < limit)

    def _window(self, position: Position, reach: float) -> tuple[slice, slice]:
        """The rows and columns within `reach` metres of a position."""
        grid = self.planner.grid
        x, y = grid.to_grid(position[0], position[1])
        cells = min(reach / grid.resolution, sum(grid.cells.shape))
        rows, columns = (slice(int(max(a - cells, 0)), int(max(a + cells + 1, 0))) for a in (y, x))
        return rows, columns

    def _is_caught(self, position: Position) -> bool:
        """Whether a zone is near enough to be in the robot's way."""
        window = self._window(position, self._slack)
        return bool((self.costmap.cells[window] != self.planner.grid.cells[window]).any())

    def _way_out(self, start: Position) -> tuple[Plan, Planner]:
        """The shortest way, and the planner that found it, which has a part of the plain map."""
        grid, reach = self.planner.grid, 4 * self._slack
        while True:
            window = self._window(start, reach)
            is_whole = grid.cells[window].size == grid.cells.size
            try:
                plan, plain = self._way_out_within(start, window)
            except PlanningError as error:
                if is_whole or error.reason in (Reason.START_OCCUPIED, Reason.TIMEOUT):
                    raise
            else:
                if is_whole or plan.length + 2 * self._slack < reach:
                    return plan, plain
            reach *= 2

    def _way_out_within(self, start: Position, window: tuple[slice, slice]) -> tuple[Plan, Planner]:
        grid, settings, first = self.planner.grid, self.planner.settings, window[::-1]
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
        inner = settings.body.inner_radius
        circle = replace(shortest, footprint=None, robot_radius=inner, algorithm="dijkstra")
        try:
            if len(exits):
                plain = type(self.planner)(part, circle, background=False)
                plain.set_sensed(self.sensed)
                plan = _to_nearest(plain, shortest, start, exits.tolist())
                plan.cells += np.array([each.start for each in window], np.int32)
                return plan, plain
        except PlanningError as error:
            if error.reason in (Reason.START_OCCUPIED, Reason.TIMEOUT):
                raise
        raise PlanningError(
            Reason.NO_VALID_PATH, "The robot is in a keep-out zone, and obstacles shut it in."
        )

    def _explained(self, error: PlanningError, goals: Sequence[Position]) -> PlanningError:
        """The same refusal, naming a zone if that is the cause or may be."""
        if error.reason is Reason.NO_VALID_PATH and "keep-out" not in error.message:
            return PlanningError(
                error.reason, f"{error.message} Keep-out zones count as obstacles."
            )
        if error.reason is not Reason.GOAL_OCCUPIED or not self._is_caught(goals[0]):
            return error
        x, y = goals[0][:2]
        cell = self.planner.grid.world_to_cell(x, y)
        if cell and self.costmap.rules.obstacles(self.planner.grid.cells[cell]):
            return error
        place = "in" if cell and self.costmap.levels[cell] == OBSTACLE else "too near"
        return PlanningError(
            error.reason, f"The goal ({x:g}, {y:g}) is {place} a keep-out zone: pick another."
        )


def _to_nearest(
    planner: Planner, settings: PlannerSettings, start: Position, exits: list[Position]
) -> Plan:
    """A polygon plans to each goal apart, so it tries the one that its inner circle takes, and
    failing that a few. `planner` comes set for that circle, and is left set for the body."""
    if not settings.footprint:
        return planner.plan_to_nearest(start, exits)
    nearest = []
    with suppress(PlanningError):
        nearest = [exits[planner.plan_to_nearest(start, exits).goal_index]]
    planner.configure(settings)
    with suppress(PlanningError):
        return planner.plan_to_nearest(start, nearest)
    return planner.plan_to_nearest(start, exits[:: 1 + len(exits) // FEW_EXITS])


def _joined(out: Plan, on: Plan, start: Position, goals: Sequence[Position]) -> Plan:
    """One plan and then the other, which starts where the first ends, at any heading."""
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
            poses = _turning(poses, np.array([(*poses[-1, :2], goal[2])]))
        plan.points, plan.headings = poses[:, :2].copy(), poses[:, 2].copy()
    return plan


def _poses(plan: Plan) -> NDArray[np.float64]:
    """Rows of x, y and yaw. Where any heading fits, the body faces the way that it goes."""
    if plan.headings is not None:
        return np.column_stack((plan.points, plan.headings))
    bearings = np.unwrap([math.atan2(dy, dx) for dx, dy in np.diff(plan.points, axis=0)])
    return np.column_stack((plan.points.repeat(2, axis=0)[1:-1], bearings.repeat(2)))


def _turning(before: NDArray[np.float64], after: NDArray[np.float64]) -> NDArray[np.float64]:
    """Poses that meet at one point, joined there by the shorter turn."""
    turn = after.item(0, 2) - before.item(-1, 2)
    return np.vstack((before, after + np.array((0, 0, wrap_angle(turn) - turn))))
