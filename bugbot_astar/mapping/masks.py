"""Choosing cells of a map: boxes, discs, margins and connected pieces."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from bugbot_astar.geometry.pose import Points
from bugbot_astar.maps.grid import UNKNOWN, GridMap

Mask = NDArray[np.bool_]

AROUND = np.ones((3, 3))
"""Cells that share only a corner are joined too."""


def dilated(mask: Mask, side: int) -> Mask:
    """Which cells have a chosen one in the square of `side` cells round them.

    The square doubles at each step, which is many times quicker than SciPy's `maximum_filter`.
    """
    side = min(side, 2 * max(mask.shape))
    spread, width = np.pad(mask, (side // 2, (side - 1) // 2)), 1
    while step := min(width, side - width):
        spread = spread[step:] | spread[:-step]
        spread = spread[:, step:] | spread[:, :-step]
        width += step
    return spread


def pieces_of_size(is_wall: Mask, pitch: int, least: float, most: float) -> Mask:
    """The pieces of wall whose longer side is from `least` to `most` cells.

    A wall that was seen from afar is a dotted line, so dots at up to this `pitch` are one piece.
    """
    labels = ndimage.label(dilated(is_wall, pitch), AROUND)[0] * is_wall
    sides = [max(span.stop - span.start for span in box) for box in ndimage.find_objects(labels)]
    is_chosen = np.zeros_like(is_wall)
    is_chosen[is_wall] = np.array([least <= side <= most for side in sides])[labels[is_wall] - 1]
    return is_chosen


def centres(grid: GridMap, chosen: Mask) -> Points:
    """Where the chosen cells are, in metres, row by row."""
    rows, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
    return grid.points_to_world(np.column_stack((columns, rows)) + 0.5)


def cut(grid: GridMap, low: Sequence[int], high: Sequence[int]) -> NDArray[np.int8]:
    """A copy of the cells from (column, row) `low` to `high`. What is off the map is unknown."""
    (left, bottom), (right, top) = low, high
    cells = np.full((top - bottom + 1, right - left + 1), UNKNOWN, np.int8)
    inside = grid.cells[max(bottom, 0) : max(top + 1, 0), max(left, 0) : max(right + 1, 0)]
    cells[max(-bottom, 0) :, max(-left, 0) :][: len(inside), : inside.shape[1]] = inside
    return cells


def disc(
    grid: GridMap, centre: Sequence[float] | Points, radius: float
) -> tuple[tuple[slice, slice], Mask]:
    """A window of the map, and which of its cells are within `radius` metres of `centre`."""
    (x, y), reach = grid.to_grid(centre[0], centre[1]), radius / grid.resolution
    rows, columns = (
        np.arange(max(int(at - reach), 0), min(int(at + reach) + 1, size))
        for at, size in zip((y, x), grid.cells.shape, strict=True)
    )
    row, column = max(int(y - reach), 0), max(int(x - reach), 0)
    window = slice(row, row + len(rows)), slice(column, column + len(columns))
    return window, np.hypot(rows[:, None] + 0.5 - y, columns + 0.5 - x) <= max(reach, 0.75)
