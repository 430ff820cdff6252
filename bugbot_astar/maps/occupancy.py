"""What counts as a wall. The planner, perception, the localizer and the simulator all ask here."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps import ray_kernel
from bugbot_astar.maps.grid import GridMap

Cells = NDArray[np.int8]


class WallRule(NamedTuple):
    """Sorts a map's cells by the settings of these two names.

    A wall is solid, and may echo. An obstacle is where the robot may not go: a wall, all beyond
    the map's edge, and an unknown cell unless that is allowed. Only a wall is expected to echo.
    """

    lethal_cost_threshold: int = 50
    allow_unknown: bool = False

    def walls(self, cells: Cells) -> NDArray[np.bool_]:
        """Which of a map's cells are walls."""
        return cells >= self.lethal_cost_threshold

    def obstacles(self, cells: Cells) -> NDArray[np.bool_]:
        """Which of a map's cells are obstacles."""
        # Read as unsigned, the unknown cells are over any threshold.
        return (cells if self.allow_unknown else cells.view(np.uint8)) >= self.lethal_cost_threshold

    def cast(
        self, grid: GridMap, rays: NDArray[np.float64], limit: float, has_rim: bool = False
    ) -> NDArray[np.float64]:
        """The metres to the first wall along each of (n, 3) rays (x, y, yaw) on the map.

        It is infinite beyond `limit`. If the map `has_rim`, its edge is a wall too.
        """
        ranges = np.empty(len(rays))
        x, y, yaw = grid.origin
        threshold = self.lethal_cost_threshold
        ray_kernel.cast(
            grid.cells, threshold, has_rim, x, y, yaw, grid.resolution, rays, limit, ranges
        )
        return ranges
