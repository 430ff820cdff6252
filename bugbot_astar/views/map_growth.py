"""When each part of a map that the robot built was first seen, for pictures and pages alike."""

from __future__ import annotations

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.autopilot.trip import Trip
from bugbot_astar.maps.grid import UNKNOWN, GridMap


class MapGrowth:
    """Dates the cells of a trip's last `grid` by the maps that the robot had on its way."""

    def __init__(self, trip: Trip, grid: GridMap) -> None:
        self.times = [*(time for time, _ in trip.maps), trip.duration]
        """The trip's seconds at each stage of the map."""
        self.stages: NDArray[np.uint8] = np.zeros(grid.cells.shape, np.uint8)
        """The stage at which each cell was first known, from 1; and 0 if it never was."""
        rows, columns = np.nonzero(grid.cells != UNKNOWN)
        self.stages[rows, columns] = len(self.times)
        for stage, (_, early) in enumerate(trip.maps, start=1):
            points = grid.points_to_world(np.column_stack((columns, rows)) + 0.5)
            cells = np.floor(early.points_to_grid(points)[:, ::-1]).astype(int)
            is_known = np.asarray(((cells >= 0) & (cells < early.cells.shape)).all(axis=1))
            is_known[is_known] = early.cells[tuple(cells[is_known].T)] != UNKNOWN
            self.stages[rows[is_known], columns[is_known]] = stage
            rows, columns = rows[~is_known], columns[~is_known]

    def stage_at(self, time: float) -> int:
        """The last stage that had been reached so many seconds into the trip."""
        return bisect_right(self.times, time)
