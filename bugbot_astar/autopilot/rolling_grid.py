"""With no map: a blank grid to plan on, which follows the robot and never outgrows a limit."""

from __future__ import annotations

import numpy as np

from bugbot_astar.autopilot.task import Goal
from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.maps.grid import GridMap

CELL = 1 / 8
"""Of the robot's scale. The rest are in cells."""
FARTHEST = 700
"""From the robot, along either axis. What lies beyond is left out."""
BORDER = 30
"""Round all that is known, so that there is always a way past it."""
SPARE = 60


def goal_within_reach(goal: Goal, pose: Pose, scale: float) -> Goal:
    """`goal`, or a place towards it if it is too far to plan to."""
    offset = np.subtract(goal[:2], pose[:2])
    excess = abs(offset).max() / (FARTHEST * CELL * scale)
    return goal if excess <= 1 else tuple((pose[:2] + offset / excess).tolist())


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
