"""Footprint collision checks on one costmap. Lengths are in cells, angles in the grid's frame."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Pose, as_complex, as_points
from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid.graph_kernel import GridGraph
from bugbot_astar.search.grid.layout import BLOCKED, OBSTACLE
from bugbot_astar.search.grid.sight_kernel import LineOfSight
from bugbot_astar.search.lattice.collision_kernel import SweptFootprint
from bugbot_astar.search.lattice.manoeuvres import CHORD_ERROR
from bugbot_astar.search.lattice.primitives import MotionPrimitives, motion_primitives

MAX_RADIUS = 200
TOUCHING = 2 * CHORD_ERROR
INSETS = (0.25, 0.5, 1.0, 1.5)
"""An obstacle fills its cell, so one beside the body may seem to be in it, by up to a diagonal."""


def check_size(settings: PlannerSettings, resolution: float) -> None:
    """Refuse a footprint whose lattice would take too long to make."""
    if settings.footprint and settings.padded_radius > MAX_RADIUS * resolution:
        raise ValueError(
            f"footprint reaches {settings.padded_radius:g} m from its origin, with its padding; "
            f"the limit is {MAX_RADIUS} cells of {resolution:g} m. Is it in metres?"
        )


def all_clear(sweep: SweptFootprint, poses: list[Pose], least: float) -> bool:
    """Whether the motions from each pose to the next keep the clearance `least`."""
    return all(sweep.motion_is_clear(*one, *other, least) for one, other in pairwise(poses))


class FootprintChecker:
    """Says where a polygon fits. A yaw of NaN stands for any heading."""

    def __init__(self, costmap: Costmap, settings: PlannerSettings, resolution: float) -> None:
        self.costmap = costmap
        self.graph = costmap.graph
        self.first_near_level = costmap.rules.inflation.first_near_level
        self.padding = settings.footprint_padding / resolution
        self.model = settings.motion
        self._body = Body(0.0, tuple(map(tuple, (settings.body.corners / resolution).tolist())))
        self.radius = self._body.outer_radius
        self.sweep = SweptFootprint(
            self.graph, self._body.corners, self.padding, self.first_near_level
        )
        self._circle = LineOfSight(self.graph, self.radius + self.padding, self.first_near_level)

    @cached_property
    def motions(self) -> MotionPrimitives:
        """The body's motion primitives on the state lattice."""
        return motion_primitives(self._body.footprint, self.padding, self.model)

    def level(self, x: float, y: float) -> int:
        """Return the level of the cell that holds a point. Off the map it is `OBSTACLE`."""
        if 0 <= x < self.graph.columns and 0 <= y < self.graph.rows:
            return int(self.costmap.levels.item(int(y), int(x)))
        return OBSTACLE

    def any_heading_fits(self, x: float, y: float) -> bool:
        """Whether every heading fits, all over the cell that holds a point."""
        return self.level(x, y) < self.first_near_level

    def circle_fits(self, points: ArrayLike) -> bool:
        """Whether the outer circle keeps the padding all along a path of points or poses."""
        return (
            self._circle.path_cost(np.array(points, np.float64, order="C", ndmin=2), True)
            < math.inf
        )

    def fits(self, pose: Pose, spare: float = 0.0) -> bool:
        """Whether the body keeps its padding in a pose, and `spare` cells more."""
        least = self.sweep.min_clearance + spare
        yaws = self.motions.angles.tolist() if math.isnan(pose.yaw) else [pose.yaw]
        return any(self.sweep.clearance_at(pose.x, pose.y, yaw, least) >= least for yaw in yaws)

    def best_heading(self, x: float, y: float) -> float:
        """The lattice's heading that has the most clearance at a point."""
        angles: list[float] = self.motions.angles.tolist()
        return max(
            angles, key=lambda yaw: self.sweep.clearance_at(x, y, yaw, self.sweep.min_clearance + 1)
        )

    def core(self, pose: Pose) -> SweptFootprint | None:
        """Return the shape to check an escape from `pose` with, or None if the body is on an
        obstacle.

        That is the body itself or, if it seems to touch something, the most of it that does not. To
        it, unknown cells that are under the body, and so must be free, are no obstacles. It serves
        only until the next call.
        """
        rows, columns = self._unknown_under(pose)
        cores = self._mapped_cores
        if len(rows):
            levels, cores = self._spare_map
            np.copyto(levels, self.graph.levels)
            levels[(rows + 1) * self.graph.stride + columns + 1] = BLOCKED
        return next((each for each in cores if each.clearance_at(*pose, 1) > TOUCHING), None)

    @cached_property
    def _mapped_cores(self) -> list[SweptFootprint]:
        return list(self._cores(self.graph))

    @cached_property
    def _spare_map(self) -> tuple[NDArray[np.uint8], list[SweptFootprint]]:
        """The levels of a graph that may be written to, and the cores on that graph."""
        graph = GridGraph(self.graph.rows, self.graph.columns, self.graph.weights, True, False)
        return np.asarray(graph.levels), list(self._cores(graph))

    def _cores(self, graph: GridGraph) -> Iterator[SweptFootprint]:
        """Yield the body, and then the same with its sides moved ever further in."""
        yield SweptFootprint(graph, self._body.corners, self.padding, self.first_near_level)
        corners = as_complex(self._body.corners)
        sides = np.roll(corners, -1) - corners
        inward = 1j * sides / abs(sides)
        before = np.roll(inward, 1)
        mitres = (inward + before) / np.maximum(1 + (inward * before.conj()).real, 0.25)
        half_thickness = (corners.conj() * sides).imag.sum() / abs(sides).sum()
        for inset in INSETS:
            if inset < half_thickness / 2:
                core = as_points(corners + inset * mitres)
                yield SweptFootprint(graph, core, self.padding + inset, 0)

    def _unknown_under(self, pose: Pose) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        reach = math.ceil(self.radius) + 1
        top, left = max(int(pose.y) - reach, 0), max(int(pose.x) - reach, 0)
        window = np.s_[top : top + 2 * reach + 1, left : left + 2 * reach + 1]
        unknown = self.costmap.is_unknown(window) & (self.costmap.levels[window] == OBSTACLE)
        rows, columns = np.nonzero(unknown)
        if len(rows):
            rows, columns = rows + top, columns + left
            centres = pose.inverse().transform(np.column_stack((columns + 0.5, rows + 0.5)))
            under = self._body.gaps(centres) < math.sqrt(0.5)
            rows, columns = rows[under], columns[under]
        return rows, columns
