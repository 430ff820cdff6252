"""Nav2's two costmaps, for its service and for RViz layouts that were saved with Nav2.

The global one is the planner's. The local one is the part within sensing range, with what is
sensed there.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import Point32, PolygonStamped
from nav_msgs.msg import OccupancyGrid

from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.runtime.log import logging_failure
from bugbot_astar.ros.runtime.messages import to_header, to_occupancy_grid, to_pose
from bugbot_astar.ros.runtime.topics import LATCHED, NEWEST, advertise
from bugbot_astar.ros.server.navigation_server import NavigationServer

NAV2_COSTS = np.array([0, *(1 + np.ceil(np.arange(98) * 251 / 97)), 253, 254, 255], np.uint8)
"""Nav2's cost for each OccupancyGrid value from 0 to 100 and, last, for -1."""
FOOTPRINT_PERIOD, GRID_PERIOD = 0.2, 1.0
"""The least seconds between two messages."""


class Nav2Costmap:
    """`name` is global_costmap or local_costmap. Its topics are built only for a subscriber."""

    def __init__(self, server: NavigationServer, name: str) -> None:
        self._server, self._is_local = server, name == "local_costmap"
        self._grid = advertise(server.node, OccupancyGrid, f"{name}/costmap", LATCHED)
        self._footprint = advertise(
            server.node, PolygonStamped, f"{name}/published_footprint", NEWEST
        )
        self._footprint_time = self._grid_time = -math.inf
        self._shown: object = None
        self._job: Future[None] | None = None
        server.outputs.append(self._publish)

    async def answer(self, _: Any, reply: Any) -> Any:
        """Answer GetCostmap."""
        server, costmap = self._server, reply.map
        with suppress(PlanningError):  # with no map, the costmap is empty
            grid = await server.process.result_of(server.pilot.with_planner(self._builder()))
            costmap.data = array("B", NAV2_COSTS[grid.cells].tobytes())
            info = costmap.metadata
            info.layer, info.resolution = "master", grid.resolution
            info.size_y, info.size_x = grid.cells.shape
            info.origin = to_pose(*grid.origin)
        costmap.header = to_header(server.clock.ros_time(), server.frames.map_frame)
        costmap.metadata.update_time = costmap.header.stamp
        return reply

    def _publish(self, now: float) -> None:
        if now - self._footprint_time < 0.9 * FOOTPRINT_PERIOD:
            return
        self._footprint_time, pilot = now, self._server.pilot
        with logging_failure("A display"):
            if pilot.pose and self._footprint.get_subscription_count():
                self._publish_footprint()
            is_due = now - self._grid_time >= GRID_PERIOD and (not self._job or self._job.done())
            if is_due and pilot.grid and self._grid.get_subscription_count():
                self._grid_time = now
                self._publish_grid(now)

    def _publish_footprint(self) -> None:
        server, pilot = self._server, self._server.pilot
        message = PolygonStamped(header=to_header(server.clock.ros_time(), server.frames.map_frame))
        outline = pilot.settings.body.outline(pilot.pose).tolist()
        message.polygon.points = [Point32(x=x, y=y) for x, y in outline]
        self._footprint.publish(message)

    def _publish_grid(self, now: float) -> None:
        server, task = self._server, self._server.pilot.task
        version = now if self._is_local else (server.pilot.map_version, task and task.plan)
        if version == self._shown:
            return
        header, build = to_header(server.clock.ros_time(), server.frames.map_frame), self._builder()

        def publish(planner: Planner) -> None:
            with logging_failure("A display"):
                grid = build(planner)
                self._grid.publish(to_occupancy_grid(grid, grid.cells, header))

        self._shown, self._job = version, server.pilot.with_planner(publish)

    def _builder(self) -> Callable[[Planner], GridMap]:
        """A job for the planner's turn, which makes the costmap as it is now."""
        pilot = self._server.pilot
        centre = pilot.pose if self._is_local else None
        reach, sensed = pilot.sensing_range, pilot.beliefs().obstacles

        def build(planner: Planner) -> GridMap:
            grid, cells, corner = planner.grid, planner.costmap(), np.zeros(2, int)
            if centre and np.isfinite(centre).all():
                middle, half = np.array(grid.to_grid(*centre[:2])), reach / grid.resolution
                size = np.array(cells.shape[::-1])
                corner = np.clip(middle - half, 0, size - 1).astype(int)
                end = np.clip(middle + half, corner + 1, size).astype(int)
                cells = cells[corner[1] : end[1], corner[0] : end[0]].copy()
                places = np.floor(grid.points_to_grid(sensed)).astype(int)
                is_inside = ((places >= corner) & (places < end)).all(axis=1)
                columns, rows = (places[is_inside] - corner).T
                cells[rows, columns] = OCCUPIED
            x, y = grid.points_to_world(corner)
            return GridMap(cells, grid.resolution, (x, y, grid.origin[2]), percent=True)

        return build
