"""The simulated world: all that a robot can see and touch."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.grid import EPSILON, OCCUPIED, GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.simulation import scene_kernel
from bugbot_astar.simulation.people import Person

Box = tuple[float, float, float, float]
"""The lower left corner's x and y, the width and the height, in metres."""


class Shelf(NamedTuple):
    """A box between two heights in metres, which a planar sensor passes over or under."""

    box: Box
    bottom: float
    top: float

    @property
    def corners(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Its least x, y and z, and its greatest."""
        x, y, width, height = self.box
        return (x, y, self.bottom), (x + width, y + height, self.top)


class Scene:
    """A map's walls, and the boxes, posts and people among them. Any may change at any time.

    The `wall_rule`'s walls are solid, and so is all beyond the map's edge. An unknown cell is not.
    """

    def __init__(self, grid: GridMap) -> None:
        self.grid = self._without_boxes = self._without_shelves = grid
        """The walls, the boxes and the shelves. Each change makes a new GridMap."""
        self.wall_rule = WallRule()
        self.has_rim = True
        """Whether the map's edge echoes. It stops the robot either way."""
        self.posts: list[tuple[float, float, float]] = []
        """The x, y and radius of each round thing that stands still, such as a chair's leg."""
        self.dark_range = 0.0
        """Within this many metres, posts and people give no echo, as glossy things may not."""
        self.people: list[Person] = []
        self.shelves: list[Shelf] = []
        """What `add_shelf` has added."""
        self._boxes: list[Box] = []

    @property
    def discs(self) -> NDArray[np.float64]:
        """(n, 3): the x, y and radius of each post and person."""
        walking = [(*person.position, person.radius) for person in self.people]
        return np.array(self.posts + walking, dtype=np.float64).reshape(-1, 3)

    def add_box(self, x: float, y: float, width: float, height: float) -> Box:
        """Set a box down. It fills each cell that it overlaps."""
        self._boxes.append((x, y, width, height))
        self._draw_boxes()
        return self._boxes[-1]

    def add_shelf(self, box: Box, bottom: float, top: float) -> None:
        """Add what stops the robot but only a camera sees, such as a table's top or a low step."""
        self.shelves.append(Shelf(box, bottom, top))
        self._draw_boxes()

    def remove_box(self, box: Box) -> None:
        """Take away what `add_box` returned."""
        self._boxes.remove(box)
        self._draw_boxes()

    def ranges(self, rays: NDArray[np.float64], limit: float) -> NDArray[np.float64]:
        """The metres to the first thing along each of (n, 3) rays, or infinity beyond `limit`."""
        ranges = self.wall_rule.cast(self._without_shelves, rays, limit, self.has_rim)
        scene_kernel.stop_at_discs(self.discs, rays, limit, self.dark_range, ranges)
        return ranges

    def gap(self, body: Body, pose: Pose, limit: float) -> float:
        """The metres from `body` at `pose` to the nearest thing, but at most `limit`.

        An overlap gives a negative number, which rises as the body backs away.
        """
        grid, cell = self.grid, self.grid.resolution
        x, y = grid.to_grid(pose.x, pose.y)
        corners = Pose(x, y, pose.yaw - grid.origin[2]).transform(body.corners / cell)
        return cell * scene_kernel.body_gap(
            grid.cells,
            self.wall_rule.lethal_cost_threshold,
            self._discs_in_cells(),
            corners,
            x,
            y,
            body.outer_radius / cell,
            limit / cell,
        )

    def _discs_in_cells(self) -> NDArray[np.float64]:
        discs = self.discs
        if len(discs):
            discs[:, :2] = self.grid.points_to_grid(discs[:, :2])
            discs[:, 2] /= self.grid.resolution
        return discs

    def _draw_boxes(self) -> None:
        self.grid = self._without_shelves = _with_boxes(self._without_boxes, self._boxes)
        if self.shelves:
            self.grid = _with_boxes(self.grid, [shelf.box for shelf in self.shelves])


def _with_boxes(bare: GridMap, boxes: list[Box]) -> GridMap:
    grid = GridMap(bare.cells.copy(), bare.resolution, bare.origin, percent=True)
    for x, y, width, height in boxes:
        middle, half = np.array((x + width / 2, y + height / 2)), np.array((width, height)) / 2
        reach = math.hypot(*half) / grid.resolution + 1
        centre = grid.points_to_grid(middle)[0]
        low = np.maximum(centre - reach, 0).astype(int)
        high = np.minimum(centre + reach + 1, grid.cells.shape[::-1]).astype(int)
        near = np.mgrid[low[0] : max(low[0], high[0]), low[1] : max(low[1], high[1])]
        near = near.reshape(2, -1).T
        offsets = abs(grid.points_to_world(near + 0.5) - middle)
        columns, rows = near[(offsets < half + (0.5 - EPSILON) * grid.resolution).all(axis=1)].T
        grid.cells[rows, columns] = OCCUPIED
    return grid
