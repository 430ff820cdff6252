"""A rolling window for a robot with no map: a blank grid to plan on, which follows it."""

from __future__ import annotations

import numpy as np

from bugbot_astar.autopilot.task import Goal
from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.maps.grid import GridMap

CELL = 1 / 8
"""The side of a cell, as a share of the robot's scale."""
FARTHEST = 700
"""What lies more cells than this from the robot, along either axis, is left out."""
BORDER = 30
"""So many cells lie round all that is known, so that there is always a way past it."""
SPARE = 60
"""A new grid is larger by so many cells on each side, so that it lasts a while."""


def goals_within_reach(goals: list[Goal], pose: Pose, scale: float) -> tuple[list[Goal], int]:
    """The first of `goals` that fit on the grid, and how many they are.

    A place on the way to the first that does not fit comes after them.
    """
    for count, goal in enumerate(goals):
        offset = np.subtract(goal[:2], pose[:2])
        if (excess := abs(offset).max() / (FARTHEST * CELL * scale)) > 1:
            return [*goals[:count], tuple((pose[:2] + offset / excess).tolist())], count
    return goals, len(goals)


def grid_around(
    grid: GridMap | None, pose: Pose, goals: list[Goal], sensed: Points, scale: float
) -> GridMap:
    """`grid` if it still holds the robot, its goals and what it has sensed; or else a new one."""
    cell = CELL * scale
    points = np.concatenate((sensed, [pose[:2], *(goal[:2] for goal in goals)])) / cell
    centre = points[len(sensed)]
    low = np.maximum(points.min(axis=0), centre - FARTHEST) - BORDER
    high = np.minimum(points.max(axis=0), centre + FARTHEST) + BORDER
    if grid is not None and abs(grid.resolution / cell - 1) < 1e-6:
        corner = np.divide(grid.origin[:2], cell)
        if (low >= corner).all() and (high <= corner + grid.cells.shape[::-1]).all():
            return grid
    low, high = np.floor(low - SPARE), np.ceil(high + SPARE)
    columns, rows = (high - low).astype(int)
    return GridMap(np.zeros((rows, columns), np.int8), cell, (*(low * cell), 0.0))
