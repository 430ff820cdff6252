"""The map that tasks go by while the robot builds it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.maps.grid import UNKNOWN, GridMap

if TYPE_CHECKING:
    from bugbot_astar.mapping.mapper import Mapper

DRAWING_PERIOD = 0.8
"""The least seconds between the maps that a task gets."""
BORDER = 64
"""So many unknown cells lie round a goal that is beyond the map, so that it can be got at."""
CLEARANCE = 16
"""A goal that is fewer cells than this inside the map counts as beyond it."""
FARTHEST = 2000
"""The map is widened by at most about so many cells on each side."""


class LiveMap:
    """The mapper's grid, widened to hold the goals. Nothing is drawn while nobody needs it."""

    def __init__(self, mapper: Mapper) -> None:
        self.mapper = mapper
        self._asked = -math.inf
        self._drawn: GridMap | None = None
        self._margins = np.zeros((2, 2), int)

    def update(self, now: float, goals: Sequence[Sequence[float]] | None) -> GridMap | None:
        """A grid to take the last one's place, if there is one. `goals` is None with no task."""
        is_due = goals is not None and not 0 <= now - self._asked < DRAWING_PERIOD
        if is_due and self.mapper.has_news:
            self._asked = now
            self.mapper.draw()
        grid, pose = self.mapper.drawn, self.mapper.pose
        if grid is None:
            return None
        places = [each[:2] for each in (*(goals or ()), *([pose] if pose else ()))]
        cells = grid.points_to_grid(places)
        near, far = cells.min(axis=0, initial=np.inf), cells.max(axis=0, initial=-np.inf)
        beyond = np.array((-near, far - grid.cells.shape[::-1])) + CLEARANCE
        margins = np.ceil(np.clip(beyond, 0, FARTHEST) / BORDER).astype(int)
        margins = (margins + (margins > 0)) * BORDER
        if grid is self._drawn and (margins <= self._margins).all():
            return None
        self._drawn, self._margins = grid, margins
        if not margins.any():
            return grid
        origin = Pose(*grid.origin).compose(Pose(*(-margins[0] * grid.resolution).tolist()))
        padded = np.pad(grid.cells, margins.T[::-1], constant_values=UNKNOWN)
        return GridMap(padded, grid.resolution, origin, percent=True)
