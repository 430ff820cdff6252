"""Gives headings to a path for the inscribed circle, by lattice search where the body is tight.

Lengths are in cells. A course is as `shortcut_kernel` describes it.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.planning.polygon.connections import LatticeConnection, lattice_connections
from bugbot_astar.planning.polygon.footprint_checker import FootprintChecker
from bugbot_astar.planning.polygon.shortcut_kernel import PathShortcutter
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search import heuristics
from bugbot_astar.search.grid.heuristic_kernel import GridHeuristic
from bugbot_astar.search.lattice.lattice_kernel import LatticeSearch
from bugbot_astar.status import Reason

Course = NDArray[np.float64]

AUTO_WEIGHT = 1.5
"""The cost to go knows nothing of turns, so at weight 1 the search would try nearly every one."""
RUN_UP = 1.5
"""A search through a tight stretch starts and ends this far outside it, in outer radii."""
DETOUR = (1.3, 8.0)
"""A repair may cost this many times the stretch, plus this many outer radii."""
SLICE = 1024
"""The search from one end takes this many states before the other has its turn."""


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
        self._shortcutter = PathShortcutter(checker.sweep, checker.costmap.sight, checker.model)
        self.expanded = 0

    def along(self, guide: Points, first_yaw: float, last_yaw: float, deadline: float) -> Course:
        """Return the (x, y, yaw) of a path along `guide`, or raise `NoLatticePathError`."""
        course = np.full((len(guide), 3), math.nan)
        course[:, :2], course[-1, 2] = guide, last_yaw
        if not self._shortcutter.fits(first_yaw, course):
            course = self._repaired(course, first_yaw, deadline)
        poses: Course = self._shortcutter.poses(first_yaw, course, self._settings.smooth_path)
        return poses

    def _repaired(self, course: Course, first_yaw: float, deadline: float) -> Course:
        """Search through each stretch that does not fit, or failing that from end to end."""
        lengths = np.zeros(len(course))
        np.hypot(*(course[1:, :2] - course[:-1, :2]).T).cumsum(out=lengths[1:])
        parts, done = [], 0.0
        for near, far in self._tight_stretches(course, lengths):
            stretch = _between(course, lengths, near, far)
            yaw = first_yaw if near == 0 else math.nan
            if near == 0 and far == lengths[-1]:
                break
            if self._shortcutter.fits(yaw, stretch):
                continue
            limit = (
                DETOUR[0] * self._checker.costmap.sight.path_cost(stretch)
                + DETOUR[1] * self._checker.radius
            )
            if (found := self._search(stretch, yaw, limit, deadline)) is None:
                break
            parts += [_between(course, lengths, done, near)[:-1], found[:-1]]
            done = far
        else:
            if parts:
                return np.concatenate((*parts, _between(course, lengths, done, lengths[-1])))
        if (found := self._search(course, first_yaw, math.inf, deadline)) is None:
            raise NoLatticePathError
        return found

    def _tight_stretches(
        self, course: Course, lengths: NDArray[np.float64]
    ) -> Iterator[tuple[float, float]]:
        """Yield the distances along the course at which each tight stretch begins and ends.

        Each of those is on open floor, or else at an end of the course.
        """
        along = np.sort(np.append(np.arange(lengths[-1]), lengths))
        columns, rows = (np.interp(along, lengths, course[:, axis]).astype(int) for axis in (0, 1))
        # Between two of these points the course may clip either of the cells beside them.
        is_tight, levels = np.zeros(len(along), np.bool_), self._checker.costmap.levels
        for ours, theirs in (
            (np.s_[:], np.s_[:]),
            (np.s_[1:], np.s_[:-1]),
            (np.s_[:-1], np.s_[1:]),
        ):
            is_tight[ours] |= levels[rows[ours], columns[theirs]] >= self._checker.first_near_level
        tight, run_up = np.flatnonzero(is_tight), math.ceil(RUN_UP * self._checker.radius)
        breaks = np.flatnonzero(np.diff(tight) > run_up)
        firsts, lasts = [*tight[:1], *tight[breaks + 1]], [*tight[breaks], *tight[-1:]]
        middles = [(last + first) // 2 for last, first in zip(lasts, firsts[1:], strict=False)]
        for first, last, low, high in zip(
            firsts, lasts, [0, *middles], [*middles, len(along) - 1], strict=False
        ):
            yield float(along[max(first - run_up, low)]), float(along[min(last + run_up, high)])

    def _search(self, course: Course, yaw: float, limit: float, deadline: float) -> Course | None:
        """Search the lattice between the course's ends. Return None if no path is within `limit`.

        It searches from each end in turn, since a path is quickest to find, or to rule out, from
        the more enclosed one.
        """
        start, goal = Pose(course.item(0, 0), course.item(0, 1), yaw), Pose(*course[-1].tolist())
        ends = (
            lattice_connections(self._checker, start, arriving=False),
            lattice_connections(self._checker, goal, arriving=True),
        )
        if not all(ends):
            raise NoLatticePathError("goal" if ends[0] else "start")
        arrays = [
            (
                np.array([connection[:2] for connection in end], np.intc),
                np.array([connection.cost for connection in end]),
            )
            for end in ends
        ]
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
                    return None
            if time.monotonic() > deadline:
                raise PlanningError(
                    Reason.TIMEOUT,
                    f"No path for the footprint was found in {self._settings.max_planning_time:g} "
                    "s: raise max_planning_time or the weight.",
                )

    def _course(
        self,
        lattice: LatticeSearch,
        backwards: bool,
        start: Pose,
        goal: Pose,
        ends: tuple[list[LatticeConnection], list[LatticeConnection]],
    ) -> Course:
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
        yaws = [*(angles[heading] for heading in headings[:-1]), ends[1][last].run_yaw]
        states = [
            (cell % stride - 0.5, cell // stride - 0.5, yaw)
            for cell, yaw in zip(cells, yaws, strict=True)
        ]
        return np.array([(start.x, start.y, ends[0][first].run_yaw), *states, goal])

    @cached_property
    def _lattices(self) -> list[LatticeSearch]:
        """The searches from the start and from the goal."""
        checker, settings = self._checker, self._settings
        name = "zero" if settings.algorithm in ("dijkstra", "breadth_first") else settings.heuristic
        form = heuristics.in_cells(name, self._resolution) if callable(name) else name
        weight = max(settings.weight, AUTO_WEIGHT) if name == "auto" else settings.weight
        if name == "zero":
            weight = 1.0
        elif settings.algorithm == "greedy":
            weight = math.inf
        lattices = [
            LatticeSearch(checker.graph, checker.first_near_level, checker.motions, backwards)
            for backwards in (False, True)
        ]
        for lattice in lattices:
            formula = (
                None if name in ("auto", "landmarks") else GridHeuristic(checker.graph.stride, form)
            )
            lattice.configure(formula, weight)
        return lattices


def _between(course: Course, lengths: NDArray[np.float64], near: float, far: float) -> Course:
    """The part of a course between these distances along it."""
    inner = course[(lengths > near) & (lengths < far)]
    part = np.full((len(inner) + 2, 3), math.nan)
    part[1:-1] = inner
    for axis in (0, 1):
        part[:: len(inner) + 1, axis] = np.interp((near, far), lengths, course[:, axis])
    if far == lengths[-1]:
        part[-1] = course[-1]
    return part
