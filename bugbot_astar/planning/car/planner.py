"""Plans for a car: arcs and straights that never turn tighter than its turning radius."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import Points, Pose, as_complex, clamp
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.planning.car.car_body import CarBody
from bugbot_astar.planning.car.departure import Departure
from bugbot_astar.planning.car.hybrid_search import HybridSearch
from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.endpoints import EndpointResolver
from bugbot_astar.planning.polygon.body_planner import BodyPlanner, Position, cells_under
from bugbot_astar.planning.polygon.footprint_checker import all_clear
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.hybrid import costs
from bugbot_astar.search.lattice.manoeuvres import CHORD_ERROR
from bugbot_astar.status import Reason

MOST_ARRIVALS = 3
"""A goal at which the body does not fit is tried at this many places nearby."""
CHECK_TOLERANCE = 3 * CHORD_ERROR
"""A path is safe if it lacks no more of the padding than this many cells."""


class CarPlanner(BodyPlanner):
    """Its plans always have headings, and their points are those of the rear axle."""

    def __init__(self, grid: GridMap, costmap: Costmap, settings: PlannerSettings) -> None:
        self._body = CarBody(costmap, settings, grid.resolution)
        super().__init__(grid, self._body.checker, settings)
        self.search = HybridSearch(self._body, settings, grid.resolution)
        self._endpoints = EndpointResolver(grid, costmap, settings)

    def plan(
        self, deadline: float, start: Position, goals: Iterable[Position], departure: Departure
    ) -> Plan:
        """The plan to the cheapest of `goals`. Each end is (x, y) or (x, y, yaw)."""
        if tuple(departure.pose) != tuple(start):
            departure = Departure()
        return self._cheapest(
            start, goals, lambda first, last: self._plan(first, last, departure, deadline)
        )

    def is_safe(self, points: ArrayLike, headings: ArrayLike | None) -> bool:
        """Whether the body keeps its padding, after an escape if it starts without it."""
        poses = self._poses_in_cells(points, headings)
        if poses is None:
            return self._checker.circle_fits(self._grid.points_to_grid(points))
        sweep, least = self._checker.sweep, max(self._body.padding - CHECK_TOLERANCE, 1e-9)
        clear = (index for index, pose in enumerate(poses) if self._checker.fits(pose))
        if sweep.clearance_at(*poses[0], least) >= least and all_clear(sweep, poses, least):
            return True
        if not (out := next(clear, 0)) or not (escape := self._body.escape_from(poses[0])):
            return False
        core, floor = escape
        floor = max(floor - CHECK_TOLERANCE, 1e-9)
        return all_clear(core, poses[: out + 1], floor) and all_clear(sweep, poses[out:], least)

    def manoeuvre_cost(self, points: Points, headings: Floats) -> float:
        """The metres that a path's reversing and changes of gear are worth, beyond its length."""
        runs = (np.diff(as_complex(points)) * np.exp(-1j * headings[1:])).real
        is_forwards = runs[abs(runs) > 1e-9] > 0
        changes = np.count_nonzero(is_forwards[1:] != is_forwards[:-1])
        gear_cost = costs.GEAR_COST * self._settings.motion.turning_radius
        return float(gear_cost * changes - costs.REVERSE_COST * runs[runs < 0].sum())

    def _plan(self, start: Pose, goal: Pose, departure: Departure, deadline: float) -> Plan:
        self.search.expanded = 0
        first, last = self._in_cells(start), self._in_cells(goal)
        if self._grid.cell_at(first.x, first.y) is None:
            self._endpoints.start(start[:2], deadline)  # It says that the start is off the map.
        if self._grid.cell_at(last.x, last.y) is None:
            self._endpoints.goal(goal[:2], deadline)
        fits = self._checker.fits(last)
        for arrival in islice(self._arrivals(last), 1 if fits else MOST_ARRIVALS):
            try:
                path = self._path(first, arrival, departure, deadline)
            except PlanningError as error:
                is_stuck = error.reason is Reason.START_OCCUPIED
                raise (self._start_occupied(start) if is_stuck else error) from None
            if path is not None:
                return self._with_own_ends(self._as_plan(path), start, goal, arrival is last)
        if not (fits or any(self._arrivals(last))):
            raise self._goal_occupied(goal)
        settings = self._settings
        raise PlanningError(
            Reason.NO_VALID_PATH,
            "No way from the start to the goal has room for a car that turns no tighter than "
            f"{settings.motion.turning_radius:g} m"
            f"{'' if settings.motion.may_reverse else ' and may not reverse'}, "
            f"{settings.footprint_padding:g} m clear of obstacles"
            f"{'' if settings.allow_unknown else ' and unknown space'}.",
        )

    def _path(
        self, start: Pose, goal: Pose, departure: Departure, deadline: float
    ) -> Floats | None:
        """The search's path, after the departure's lead if there is room for that."""
        metres, lock = self._grid.resolution, 1 / self._settings.motion.turning_radius
        length = departure.gear * departure.lead / metres
        if 0 < 4 * abs(length) < math.dist(start[:2], goal[:2]):
            arc = *start, clamp(departure.curvature, -lock, lock) * metres, length, abs(length)
            turn = arc[3] * length
            end = *start.moved(length * np.sinc(turn / math.tau), 0.0, turn), 0.0, 0.0, 0.0
            poses = [Pose(*row) for row in _sampled(np.array([arc, end])).tolist()]
            if all_clear(self._checker.sweep, poses, self._checker.sweep.min_clearance):
                rest = self.search.path(poses[-1], goal, departure, deadline)
                if rest is not None:
                    return np.vstack((arc, rest))
        return self.search.path(start, goal, departure, deadline)

    def _as_plan(self, path: Floats) -> Plan:
        poses, metres = _sampled(path), self._grid.resolution
        steps = np.hypot(*np.diff(poses[:, :2], axis=0).T)
        points, headings = self._grid.points_to_world(poses[:, :2]), poses[:, 2]
        changes = np.count_nonzero(np.diff(np.sign(path[:-1, 4])))
        gear_cost = costs.GEAR_COST * self._settings.motion.turning_radius
        return Plan(
            points,
            float(steps.sum()) * metres,
            cells_under(poses[:, :2], steps),
            float(path[:, 5].sum()) * metres + changes * gear_cost,
            math.inf,
            self.search.expanded,
            0.0,
            headings=headings + self._grid.origin[2],
            grid=self._grid,
        )


def _sampled(path: Floats) -> Floats:
    """Rows of (x, y, yaw) along a path of arcs: the ends of each straight, and an arc's chords."""
    same = (path[1:, 3] == path[:-1, 3]) & (path[1:, 4] * path[:-1, 4] > 0)
    firsts = np.flatnonzero(np.append(True, ~same))
    (x, y, yaw, curvature), length = path[firsts, :4].T, np.add.reduceat(path[:, 4], firsts)
    counts = 1 + (abs(length) * np.sqrt(abs(curvature) / (8 * costs.SAGITTA))).astype(int)
    arc = np.repeat(np.arange(len(firsts)), counts)
    run = (np.arange(len(arc)) - (counts.cumsum() - counts)[arc]) * (length / counts)[arc]
    turn = curvature[arc] * run
    chord = run * np.sinc(turn / math.tau)
    course = yaw[arc] + turn / 2
    # A curve that replaced a stretch may have turned a whole circle more or less than that did.
    yaws = np.unwrap(yaw[arc] + turn)
    poses = np.column_stack(
        (x[arc] + chord * np.cos(course), y[arc] + chord * np.sin(course), yaws)
    )
    return poses if len(poses) > 1 else poses[[0, 0]]
