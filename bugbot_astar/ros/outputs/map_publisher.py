"""Publishes the map that the robot builds on `map`, latched, as slam_toolbox does."""

from __future__ import annotations

import math

from nav_msgs.msg import OccupancyGrid

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.ros.runtime.messages import to_header, to_occupancy_grid
from bugbot_astar.ros.runtime.topics import LATCHED, advertise
from bugbot_astar.ros.server.navigation_server import NavigationServer

PERIOD = 1.0
"""Seconds between looks for a newer map."""


class MapPublisher:
    """It publishes even with no subscriber, since map_saver_cli takes the first map it is sent."""

    def __init__(self, server: NavigationServer) -> None:
        self._server = server
        self._publisher = advertise(server.node, OccupancyGrid, "map", LATCHED)
        self._sent: GridMap | None = None
        self._looked_time = -math.inf

    def publish(self, now: float) -> None:
        if now - self._looked_time < PERIOD:
            return
        self._looked_time, server = now, self._server
        if (grid := server.pilot.grid) and grid is not self._sent:
            self._sent = grid
            header = to_header(server.clock.ros_time(), server.frames.map_frame)
            self._publisher.publish(to_occupancy_grid(grid, grid.cells, header))
