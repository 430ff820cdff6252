"""The solid things in a simulated world, and exact distances to them."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.grid import GridMap

SOLID_FROM = 50
"""A cell of this value or more is solid. An unknown cell is not."""


class Walls:
    """A map's occupied squares, and all that lies outside the map."""

    def __init__(self, grid: GridMap) -> None:
        self._grid = grid
        self._solid = np.pad(grid.cells >= SOLID_FROM, 1, constant_values=True)

    def clearance(self, x: float, y: float, limit: float) -> float:
        """Metres from a point to the nearest solid square, at most `limit`."""
        if self._grid.world_to_cell(x, y) is None:
            return 0.0
        across, up = self._locate(x, y)
        reach = limit / self._grid.resolution
        left, bottom = max(int(across - reach), 0), max(int(up - reach), 0)
        window = self._solid[bottom : int(up + reach) + 1, left : int(across + reach) + 1]
        rows, columns = window.nonzero()
        if not len(rows):
            return limit
        gaps_x = np.maximum(np.abs(columns + (left + 0.5 - across)) - 0.5, 0)
        gaps_y = np.maximum(np.abs(rows + (bottom + 0.5 - up)) - 0.5, 0)
        return min(math.sqrt((gaps_x**2 + gaps_y**2).min()) * self._grid.resolution, limit)

    def ranges(self, pose: Pose, bearings: NDArray[np.float64], limit: float) -> list[float]:
        """Metres to the first solid square along each bearing; infinite beyond `limit`."""
        if self._grid.world_to_cell(pose.x, pose.y) is None:
            return [0.0] * len(bearings)
        resolution = self._grid.resolution
        across, up = self._locate(pose.x, pose.y)
        angles = bearings + (pose.yaw - self._grid.origin[2])
        cos, sin, reach = np.cos(angles), np.sin(angles), limit / resolution
        # A ray enters a square through either a side or an end.
        sides = _first_hits(self._solid.T, across, up, cos, sin, reach)
        ends = _first_hits(self._solid, up, across, sin, cos, reach)
        hits = np.minimum(sides, ends) * resolution
        return [hit if hit <= limit else math.inf for hit in hits.tolist()]

    def _locate(self, x: float, y: float) -> tuple[float, float]:
        across, up = self._grid.to_grid(x, y)
        return across + 1, up + 1


def _first_hits(
    solid: NDArray[np.bool_],
    row: float,
    column: float,
    row_rates: NDArray[np.float64],
    column_rates: NDArray[np.float64],
    reach: float,
) -> NDArray[np.float64]:
    """How many cells each ray travels until it crosses into a new row at a solid square."""
    rows, columns = solid.shape
    is_rising = row_rates > 0
    rates = np.maximum(np.abs(row_rates), 1e-9)
    first_gaps = np.where(is_rising, 1 - row % 1, row % 1)
    crossings = np.arange(min(int(reach * rates.max()) + 1, rows))
    travel = (first_gaps[:, None] + crossings) / rates[:, None]
    entered_rows = math.floor(row) + np.where(is_rising, 1, -1)[:, None] * (crossings + 1)
    entered_columns = (column + travel * column_rates[:, None]).astype(np.intp)
    is_hit = solid[entered_rows.clip(0, rows - 1), entered_columns.clip(0, columns - 1)]
    hits: NDArray[np.float64] = np.where(is_hit, travel, np.inf).min(axis=1)
    return hits
