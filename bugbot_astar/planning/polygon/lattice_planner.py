"""Gives headings to a path for the inscribed circle, by lattice search where the body is tight.

Lengths are in cells. A course is as `shortcut_kernel` describes it.
"""

from __future__ import annotations

import math
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose, as_complex
from bugbot_astar.planning.polygon.body_planner import pose_search_order
from bugbot_astar.planning.polygon.connection_kernel import LatticeConnector
from bugbot_astar.planning.polygon.footprint_checker import FootprintChecker
from bugbot_astar.planning.polygon.shortcut_kernel import PathShortcutter
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.lattice.lattice_kernel import LatticeSearch
from bugbot_astar.status import Reason

Course = NDArray[np.float64]
Row = Sequence[float]

AUTO_WEIGHT = 1.5
"""The cost to go knows nothing of turns, so at weight 1 the search would try nearly every one."""
RUN_UP = 1.5
"""A search through a tight stretch starts and ends this far outside it, in outer radii."""
DETOUR = (1.3, 8.0)
"""A repair may cost this many times the stretch, plus this many outer radii."""
SLICE = 1024
"""The search from one end takes this many states before the other has its turn."""
# The columns of a connection.
COST, STATE, RUN_YAW = 0, slice(1, 3), 3


class NoLatticePathError(Exception):
    """No path joins the ends. `enclosed_end` names one that cannot reach open floor, if any."""

    def __init__(self, enclosed_end: str = "") -> None:
        self.enclosed_end = enclosed_end


class LatticePlanner:
    """Repairs guide paths. `expanded` counts the states that it expands, until it is reset."""

    def __init__(
        self, checker: FootprintChecker, settings: PlannerSettings, resolution: float
    ) -> None:
        self._checker = checker
        self._settings = settings
        self._resolution = resolution
        self._shortcutter = PathShortcutter(checker.sweep, checker.model)
        self.expanded = 0

    def along(
        self, guide: Points, first_yaw: float, last_yaw: float, deadline: float, may_stray: bool
    ) -> Course:
        """Return the (x, y, yaw) of a path along `guide`, or raise `NoLatticePathError`.

        If the guide cannot be repaired and the path `may_stray`, it searches from end to end.
        """
        course = np.full((len(guide), 3), math.nan)
        course[:, :2], course[-1, 2] = guide, last_yaw
        if not self._shortcutter.fits(first_yaw, course):
            rows = self._repaired(course, first_yaw, deadline)
            if may_stray and not rows:
                rows = self._search(course, first_yaw, math.inf, deadline)
            if not rows:
                raise NoLatticePathError
            course = np.array(rows)
        poses: Course = self._shortcutter.poses(first_yaw, course, self._settings.smooth_path)
        return poses

    def _repaired(self, course: Course, first_yaw: float, deadline: float) -> list[Row]:
        """Search through each stretch that does not fit. Return no rows if that fails."""
        guide, done = _MeasuredCourse(course), 0.0
        rows: list[Row] = []
        for near, far in self._tight_stretches(guide):
            if near == 0 and far == guide.length:
                return []
            stretch, yaw = np.array(guide.between(near, far)), first_yaw if near == 0 else math.nan
            if self._shortcutter.fits(yaw, stretch):
                continue
            limit = (
                DETOUR[0] * self._checker.costmap.sight.path_cost(stretch)
                + DETOUR[1] * self._checker.radius
            )
            if not (found := self._search(stretch, yaw, limit, deadline)):
                return []
            rows += guide.between(done, near)[:-1] + found[:-1]
            done = far
        return rows + guide.between(done, guide.length) if rows else []

    def _tight_stretches(self, guide: _MeasuredCourse) -> Iterator[tuple[float, float]]:
        """Yield the distances along the guide at which each tight stretch begins and ends.

        Each of those is on open floor, or else at an end of the guide.
        """
        along, points = guide.samples()
        columns, rows = points.real.astype(int), points.imag.astype(int)
        levels, near = self._checker.costmap.levels, self._checker.first_near_level
        is_tight = levels[rows, columns] >= near
        # Between two of these points the guide may clip either of the cells beside them.
        is_tight[1:] |= levels[rows[1:], columns[:-1]] >= near
        is_tight[:-1] |= levels[rows[:-1], columns[1:]] >= near
        tight, run_up = is_tight.nonzero()[0].tolist(), math.ceil(RUN_UP * self._checker.radius)
        if not tight:
            return
        begin = max(tight[0] - run_up, 0)
        for last, following in pairwise(tight):
            if following - last > run_up:
                middle = (last + following) // 2
                yield along.item(begin), along.item(min(last + run_up, middle))
                begin = max(following - run_up, middle)
        yield along.item(begin), along.item(min(tight[-1] + run_up, len(along) - 1))

    def _search(self, course: Course, yaw: float, limit: float, deadline: float) -> list[Row]:
        """Search the lattice between the course's ends. Return no rows past the cost `limit`.

        It searches from each end in turn, since a path is quickest to find, or to rule out, from
        the more enclosed one.
        """
        start, goal = Pose(course.item(0, 0), course.item(0, 1), yaw), Pose(*course[-1].tolist())
        ends = self._connections(start, arriving=False), self._connections(goal, arriving=True)
        if not (len(ends[0]) and len(ends[1])):
            raise NoLatticePathError("goal" if len(ends[0]) else "start")
        arrays = [(end[:, STATE].astype(np.intc), end[:, COST].copy()) for end in ends]
        begun = 0
        while True:
            for backwards, lattice in enumerate(self._lattices):
                if begun == backwards:
                    lattice.begin(*arrays[backwards], *arrays[1 - backwards], limit)
                    begun += 1
                if lattice.advance(SLICE):
                    self.expanded += sum(each.expanded for each in self._lattices[:begun])
                    if lattice.reached >= 0:
                        return self._course(lattice, bool(backwards), start, goal, ends)
                    if not (lattice.reached_open_floor or lattice.met_limit):
                        raise NoLatticePathError("goal" if backwards else "start")
                    return []
            if time.monotonic() > deadline:
                raise PlanningError(
                    Reason.TIMEOUT,
                    f"No path for the footprint was found in {self._settings.max_planning_time:g} "
                    "s: raise max_planning_time or the weight.",
                )

    def _connections(self, pose: Pose, arriving: bool) -> NDArray[np.float64]:
        """A row for each way between a pose and a state, as `LatticeConnector` lists them."""
        checker, (x, y, yaw) = self._checker, pose
        if checker.any_heading_fits(x, y):
            return np.array([(0.0, checker.graph.index(int(y), int(x)), 0, math.nan)])
        facing = checker.best_heading(x, y) if math.isnan(yaw) else yaw
        return np.array(self._connector.connections(pose, facing, arriving))

    def _course(
        self,
        lattice: LatticeSearch,
        backwards: bool,
        start: Pose,
        goal: Pose,
        ends: tuple[NDArray[np.float64], NDArray[np.float64]],
    ) -> list[Row]:
        route, (first, last) = lattice.route()
        cells, headings = route.T.tolist()
        if backwards:
            first, last = last, first
        else:
            cells, headings = cells[::-1], [*headings[-2::-1], -1]
        angles, stride = (
            [*self._checker.motions.angles.tolist(), math.nan],
            self._checker.graph.stride,
        )
        yaws = [*(angles[heading] for heading in headings[:-1]), ends[1].item(last, RUN_YAW)]
        states = [
            (cell % stride - 0.5, cell // stride - 0.5, yaw)
            for cell, yaw in zip(cells, yaws, strict=True)
        ]
        return [(start.x, start.y, ends[0].item(first, RUN_YAW)), *states, goal]

    @cached_property
    def _connector(self) -> LatticeConnector:
        return LatticeConnector(self._checker)

    @cached_property
    def _lattices(self) -> list[LatticeSearch]:
        """The searches from the start and from the goal."""
        checker = self._checker
        lattices = [
            LatticeSearch(checker.graph, checker.first_near_level, checker.motions, backwards)
            for backwards in (False, True)
        ]
        for lattice in lattices:
            lattice.configure(
                *pose_search_order(
                    self._settings, checker.graph.stride, self._resolution, AUTO_WEIGHT
                )
            )
        return lattices


class _MeasuredCourse:
    """A course, whose places are named by their distance along it."""

    def __init__(self, course: Course) -> None:
        self._rows: list[Row] = course.tolist()
        self._corners = as_complex(course[:, :2])
        self._distances = [0.0, *accumulate(map(abs, np.diff(self._corners).tolist()))]
        self.length = self._distances[-1]

    def samples(self) -> tuple[NDArray[np.float64], NDArray[np.complex128]]:
        """The distances of the corners and of a place in each cell of length, and those places."""
        along = np.concatenate((np.arange(self.length), self._distances))
        along.sort()
        return along, np.interp(along, self._distances, self._corners)

    def between(self, near: float, far: float) -> list[Row]:
        """The part between two distances. Only the course's own end keeps its heading."""
        inner = self._rows[bisect_right(self._distances, near) : bisect_left(self._distances, far)]
        return [self._at(near), *inner, self._rows[-1] if far == self.length else self._at(far)]

    def _at(self, distance: float) -> Row:
        if (after := bisect_right(self._distances, distance)) == len(self._rows):
            return *self._rows[-1][:2], math.nan
        (x, y, _), (next_x, next_y, _) = self._rows[after - 1 : after + 1]
        first, last = self._distances[after - 1 : after + 1]
        share = (distance - first) / (last - first)
        return x + share * (next_x - x), y + share * (next_y - y), math.nan
