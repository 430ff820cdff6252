"""The map that a page draws on, with its start, its goal and its history."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import FREE, OCCUPIED, GridMap
from bugbot_astar.maps.world import World
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.settings import PlannerSettings

Point = tuple[float, float]

HISTORY_CELLS = 50_000_000
"""The worlds that are kept for undoing hold about this many cells in all."""
MAX_HISTORY = 500
_ENDS_TRIED = 5


class MapEditor:
    """Each change makes a new `world`, so other threads may keep the one that they were given.

    The changes of one `gesture`, which is any number that differs from the last, undo together.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        depth = min(MAX_HISTORY, max(5, HISTORY_CELLS // world.grid.cells.size))
        self.past: deque[World] = deque(maxlen=depth)
        self.future: list[World] = []
        self._gesture: float | None = None

    def paint(self, gesture: float, line: tuple[Point, Point], width: float, cost: float) -> None:
        """Paint a line `width` cells wide. A `cost` of infinity is wall, and 1 is plain floor."""
        world = self.world
        cells = _stroke(world.grid, line, width)
        if not len(cells[0]):
            return
        terrain, factor = world.grid.terrain, cost if math.isfinite(cost) else 1.0
        if np.any((1.0 if terrain is None else terrain[cells]) != factor):
            terrain = np.ones(world.grid.cells.shape) if terrain is None else terrain.copy()
            terrain[cells] = factor
            terrain = terrain if terrain.max() > 1 else None

        def painted(grid: GridMap) -> GridMap:
            values = grid.cells.copy()
            if not 1 < cost < math.inf:  # Terrain leaves the walls standing.
                values[cells] = FREE if cost == 1 else OCCUPIED
            return GridMap(values, grid.resolution, grid.origin, terrain, percent=True)

        grid = painted(world.grid)
        true_grid = grid if world.true_grid is world.grid else painted(world.true_grid)
        if terrain is not world.grid.terrain or any(
            (new.cells[cells] != old.cells[cells]).any()
            for new, old in ((grid, world.grid), (true_grid, world.true_grid))
        ):
            self._change(gesture, replace(world, grid=grid, true_grid=true_grid))

    def move_start(self, gesture: float, point: Point, yaw: float | None) -> None:
        """Move the start. With no `yaw` it keeps its heading."""
        yaw = (self.world.start or (0, 0, 0))[2] if yaw is None else yaw
        self._change(gesture, replace(self.world, start=(*point, yaw)))

    def move_goal(self, gesture: float, point: Point) -> None:
        """Move the goal."""
        self._change(gesture, replace(self.world, goal=point))

    def undo(self) -> None:
        """Take back the last gesture, if there is one."""
        if self.past:
            self.future.append(self.world)
            self.world, self._gesture = self.past.pop(), None

    def redo(self) -> None:
        """Do again what was last undone, if nothing has changed since."""
        if self.future:
            self.past.append(self.world)
            self.world, self._gesture = self.future.pop(), None

    def _change(self, gesture: float, world: World) -> None:
        if gesture != self._gesture:
            self.past.append(self.world)
        self.world, self._gesture, self.future = world, gesture, []


def _stroke(
    grid: GridMap, line: tuple[Point, Point], width: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns under a square brush that is drawn along a line.

    Each cell shares a side with the next, so that no diagonal step slips through a wall.
    """
    shape = np.array(grid.cells.shape[::-1])
    ends = np.floor(grid.points_to_grid(line)).clip(-shape, 2 * shape)
    count = 1 + int(abs(ends[1] - ends[0]).max())
    track = np.linspace(ends[0], ends[1], count).round().astype(int)
    track = np.concatenate([track, np.column_stack([track[1:, 0], track[:-1, 1]])])
    corners = track - (int(width) - 1) // 2
    lows, highs = corners.clip(0, shape), (corners + int(width)).clip(0, shape)
    first = lows.min(axis=0)
    covered = np.zeros((highs.max(axis=0) - first)[::-1], bool)
    for left, bottom, right, top in np.hstack([lows - first, highs - first]).tolist():
        covered[bottom:top, left:right] = True
    rows, columns = covered.nonzero()
    return rows + first[1], columns + first[0]


def with_ends(world: World, settings: PlannerSettings) -> World:
    """The world, with a start and a goal that a path joins in place of any that it lacks."""
    if world.start and world.goal:
        return world
    planner, grid = Planner(world.grid, settings, background=False), world.grid
    values = planner.costmap().view(np.uint8)
    if values.min() >= OCCUPIED - 1:
        raise ValueError("This map has no room for the robot; give a smaller --robot-radius.")
    clearest = np.argwhere(values == values.min())
    picks = clearest[np.linspace(0, len(clearest) - 1, _ENDS_TRIED + 2).astype(int)[1:-1]]
    given = world.start or world.goal
    seeds = [given[:2]] if given else [grid.cell_to_world(*cell) for cell in picks]
    fields = ((seed, planner.cost_field(seed).costs) for seed in seeds)
    seed, costs = max(fields, key=lambda pair: np.count_nonzero(np.isfinite(pair[1])))
    # The clearer half of the floor will do. In a tight place the very clearest is one spot.
    usable = np.isfinite(costs) & (values <= np.median(values[np.isfinite(costs)]))
    far = grid.cell_to_world(*divmod(int(np.where(usable, costs, -1).argmax()), costs.shape[1]))
    start, goal = (far, seed) if world.goal else (seed, far)
    return replace(world, start=world.start or (*start, 0.0), goal=world.goal or goal)
