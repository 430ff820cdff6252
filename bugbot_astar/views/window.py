"""The part of a map that a picture or a page shows."""

from __future__ import annotations

import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import GridMap

Value = TypeVar("Value", bound=np.generic)


class GridWindow:
    """The `rows` and `columns` that hold `points` (metres) and the explored space around them.

    They are drawn in square blocks of `block` cells, of which there are at most about `most`.
    `low` and `high` are the corners of the view, in metres.
    """

    def __init__(self, grid: GridMap, points: ArrayLike = (), most: float = math.inf) -> None:
        self.grid = grid
        points = np.reshape(points, (-1, 2)).clip(-1e15, 1e15)  # a mistyped goal must not overflow
        (left, bottom), (right, top) = _window(grid, points)
        self.rows, self.columns = slice(bottom, top), slice(left, right)
        self.block = max(1, math.ceil(math.sqrt((right - left) * (top - bottom) / most)))
        corners = grid.points_to_world([(x, y) for x in (left, right) for y in (bottom, top)])
        # A goal just off the map is shown too, so that the mistake can be seen.
        span = np.ptp(corners, axis=0)
        spans_away = (abs(points - corners.mean(axis=0)) / span).max(axis=1)
        near = points[(spans_away > 0.5) & (spans_away < 1.5)]
        shown = np.concatenate([corners, near - span / 40, near + span / 40])
        self.low, self.high = shown.min(axis=0), shown.max(axis=0)

    def downsample(self, cells: NDArray[Value]) -> NDArray[Value]:
        """Return each block's highest value, so that a thin wall survives on a huge map."""
        blocks: NDArray[Any] = cells[self.rows, self.columns]
        if self.block == 1:
            return blocks.copy()
        for axis in (1, 0):
            blocks = np.maximum.reduceat(blocks, range(0, blocks.shape[axis], self.block), axis)
        return blocks


def _window(grid: GridMap, points: ArrayLike) -> tuple[list[int], list[int]]:
    """The lowest and highest (column, row) to draw."""
    shape = np.array(grid.cells.shape[::-1])
    low, high = np.zeros(2), shape.astype(float)
    for axis in (0, 1):
        (explored,) = np.nonzero(grid.cells.max(axis=axis) >= 0)
        if len(explored):
            low[axis], high[axis] = explored[0], explored[-1] + 1
    wanted = grid.points_to_grid(points).clip(0, shape)
    if len(wanted):
        first, last = wanted.min(axis=0), wanted.max(axis=0)
        context = max(200, np.max(last - first))  # a short trip on a huge map is seen close up
        low, high = low.clip(first - context, first), high.clip(last, last + context)
    margin = math.ceil(np.max(high - low) / 40) + 1
    low, high = (low - margin).clip(0, shape), (high + margin).clip(0, shape)
    return low.astype(int).tolist(), high.astype(int).tolist()
