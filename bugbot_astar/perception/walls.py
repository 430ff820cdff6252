"""The mapped obstacles near the robot, as points along their edges.

They are taken from a rolling window of the map, so the cost does not grow with the map's size.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import NO_POINTS, ORIGIN, Points, Pose, clamp
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.perception import walls_kernel
from bugbot_astar.perception.clearance_kernel import Clearance

WINDOW_MARGIN = 0.25
"""The window is larger than asked for by this share, so that it is seldom cut out again."""


class MappedObstacles:
    """The edges of the obstacles of `grid`, within `reach` metres of the robot.

    The points are at most `spacing` apart. If `is_bounded`, all beyond the grid is an obstacle.
    """

    def __init__(
        self, grid: GridMap, rule: WallRule, reach: float, spacing: float, is_bounded: bool = True
    ) -> None:
        self.grid, self.rule = grid, rule
        self.points = NO_POINTS
        self.window = np.ones((1, 1), np.bool_)
        """Which cells round the robot are obstacles. It is replaced as the robot moves."""
        self._reach, self._spacing = reach, spacing
        self._is_bounded = is_bounded
        self._centre = math.inf, math.inf
        self._corner, self._to_window = (0, 0), ORIGIN
        """The window's first cell in the grid, and the map's frame as seen from there."""
        self._nearby = Clearance(NO_POINTS, NO_POINTS, 0.0, reach)

    def near(self, x: float, y: float, distance: float) -> Points:
        """The points within `distance` of the robot, which is at (x, y)."""
        self.move_to(x, y)
        return within(self.points, x, y, distance)

    def move_to(self, x: float, y: float) -> None:
        """Centre the window on the robot again, if it has come near the window's edge."""
        if math.dist((x, y), self._centre) > WINDOW_MARGIN * self._reach:
            self._centre = x, y
            self._cut_window(x, y)
            self.points = self.edges_of(self.window)
            in_window = self._to_window.transform(self.points)
            self._nearby = Clearance(in_window, NO_POINTS, 0.0, self._reach / 16)

    def explain(
        self, points: Points, tolerances: NDArray[np.float64], frame: Pose = ORIGIN
    ) -> NDArray[np.bool_]:
        """Which points are in a mapped obstacle, or within their tolerance of one.

        `frame` is the pose on the map of the frame that they are given in.
        """
        points = self._to_window.compose(frame).transform(points)
        is_explained = np.empty(len(points), np.bool_)
        window, cell = self.window.view(np.int8), self.grid.resolution
        walls_kernel.explain(window, cell, self._nearby, points, tolerances, is_explained)
        return is_explained

    def is_charted(self, x: float, y: float) -> bool:
        """Whether the map says anything of the ground at a point."""
        cell = self.grid.world_to_cell(x, y)
        return cell is not None and self.grid.cells[cell] >= 0

    def cast(
        self, sensor: Pose, bearings: NDArray[np.float64], limit: float
    ) -> NDArray[np.float64]:
        """The metres from `sensor` to a wall along each bearing, or infinity beyond `limit`."""
        rays = np.empty((len(bearings), 3))
        rays[:, :2], rays[:, 2] = sensor[:2], sensor.yaw + bearings
        return self.rule.cast(self._writable_grid, rays, limit)

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        """The row and the column of the `window` that is nearest to a point."""
        across, up, _ = self._to_window.compose(Pose(x, y))
        (rows, columns), cell = self.window.shape, self.grid.resolution
        return int(clamp(up / cell, 0, rows - 1)), int(clamp(across / cell, 0, columns - 1))

    def edges_of(self, solid: NDArray[np.bool_]) -> Points:
        """Points along the outline of some of the `window`'s cells."""
        pieces = math.ceil(self.grid.resolution / self._spacing)
        shares = (np.arange(pieces) + 0.5) / pieces
        rows, columns = np.nonzero(solid[1:] != solid[:-1])
        level = np.column_stack((np.add.outer(columns, shares).ravel(), (rows + 1).repeat(pieces)))
        rows, columns = np.nonzero(solid[:, 1:] != solid[:, :-1])
        upright = np.column_stack(
            ((columns + 1).repeat(pieces), np.add.outer(rows, shares).ravel())
        )
        # The tip of an outer corner is what a body meets first.
        around = solid[1:, 1:].astype(np.int8) + solid[:-1, 1:] + solid[1:, :-1] + solid[:-1, :-1]
        tips = np.argwhere(around == 1)[:, ::-1] + 1
        return self.grid.points_to_world(np.concatenate((level, upright, tips)) + self._corner)

    @cached_property
    def _writable_grid(self) -> GridMap:
        """Kernels take no read-only array, such as a message's."""
        grid = self.grid
        cells = np.require(grid.cells, requirements="W")
        return GridMap(cells, grid.resolution, grid.origin, percent=True)

    def _cut_window(self, x: float, y: float) -> None:
        across, up = self.grid.to_grid(x, y)
        half = (1 + WINDOW_MARGIN) * self._reach / self.grid.resolution + 1
        rows, columns = self.grid.cells.shape
        left, right = (int(min(max(across + side, 0), columns)) for side in (-half, half))
        top, bottom = (int(min(max(up + side, 0), rows)) for side in (-half, half))
        solid = self.rule.obstacles(self.grid.cells[top:bottom, left:right])
        solid = np.pad(solid, 1, "edge") if solid.size else np.full((2, 2), self._is_bounded)
        borders = solid[0], solid[-1], solid[:, 0], solid[:, -1]
        for border, is_edge in zip(
            borders, (not top, bottom == rows, not left, right == columns), strict=True
        ):
            if is_edge:
                border[:] = self._is_bounded
        self.window, self._corner = np.ascontiguousarray(solid), (left - 1, top - 1)
        corner = self.grid.points_to_world([self._corner])[0].tolist()
        self._to_window = Pose(corner[0], corner[1], self.grid.origin[2]).inverse()


def within(points: Points, x: float, y: float, distance: float) -> Points:
    """Those of `points` that are less than `distance` from (x, y)."""
    picked = np.empty((len(points), 2))
    return picked[: walls_kernel.pick_within(np.ascontiguousarray(points), x, y, distance, picked)]
