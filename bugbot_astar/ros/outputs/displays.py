"""Publishes RViz's displays: grids, markers and obstacles. Each is built only for a subscriber."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from sensor_msgs.msg import PointCloud2, PointField
from visualization_msgs.msg import Marker, MarkerArray

from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.planner import Planner
from bugbot_astar.ros.outputs import markers
from bugbot_astar.ros.outputs.status import HEALTHY
from bugbot_astar.ros.runtime.log import logging_failure
from bugbot_astar.ros.runtime.messages import to_header, to_occupancy_grid
from bugbot_astar.ros.runtime.topics import LATCHED, NEWEST, advertise
from bugbot_astar.ros.server.navigation_server import NavigationServer
from bugbot_astar.status import Status

PERIOD = 0.2
SLOW_PERIOD = 0.5
"""Seconds between updates of what is large or seldom changes."""
XYZ = [
    PointField(name=name, offset=4 * axis, datatype=PointField.FLOAT32, count=1)
    for axis, name in enumerate("xyz")
]


class Displays:
    """The grids are built and published in the planner's turn, off the control loop."""

    def __init__(self, server: NavigationServer) -> None:
        self._server, node = server, server.node
        self._costmap = _GridDisplay(server, "costmap", Planner.costmap)
        self._expanded = _GridDisplay(server, "expanded", expansion_order)
        self._zones = _GridDisplay(
            server, "zones", lambda planner: zone_cells(server.pilot.zones, planner)
        )
        self._footprint = advertise(node, Marker, "footprint", LATCHED)
        self._caption = advertise(node, Marker, "caption", LATCHED)
        self._beliefs = advertise(node, MarkerArray, "beliefs", NEWEST)
        self._obstacles = advertise(node, PointCloud2, "obstacles", NEWEST)
        self._searches = 0
        self._shown_caption: object = None
        self._shown_time = self._slow_time = -math.inf

    def on_search(self) -> None:
        self._searches += 1
        self._expanded.show(self._searches)

    def update(self, now: float, status: Status) -> None:
        if now - self._shown_time >= 0.9 * PERIOD:
            self._shown_time = now
            with logging_failure("A display"):
                self._show(now, status)

    def _show(self, now: float, status: Status) -> None:
        server, pilot = self._server, self._server.pilot
        if now - self._slow_time >= SLOW_PERIOD:
            self._slow_time = now
            self._costmap.show((pilot.map_version, self._searches))
            self._zones.show((pilot.zones, pilot.grid and pilot.grid.placement))
            # Again and again, since RViz drops a marker that comes before its frame does.
            if server.poses.odometry and self._footprint.get_subscription_count():
                self._footprint.publish(markers.body(pilot.settings.body, server.frames.base_frame))
        if self._searches:
            self._expanded.show(self._searches)
        if self._caption.get_subscription_count() and pilot.grid:
            plan = pilot.task.plan if pilot.task else None
            text = markers.caption_text(pilot.settings, plan, status)
            if self._shown_caption != (text, pilot.grid.placement):
                self._shown_caption = text, pilot.grid.placement
                self._caption.publish(markers.caption(text, pilot.grid, server.frames.map_frame))
        if self._beliefs.get_subscription_count() or self._obstacles.get_subscription_count():
            self._show_beliefs(status)

    def _show_beliefs(self, status: Status) -> None:
        pilot, frame = self._server.pilot, self._server.frames.map_frame
        beliefs = pilot.beliefs()
        points = np.zeros((len(beliefs.obstacles), 3), "<f4")
        points[:, :2] = beliefs.obstacles
        cloud = PointCloud2(header=to_header(self._server.clock.ros_time(), frame), fields=XYZ)
        cloud.height, cloud.width, cloud.point_step = 1, len(points), 12
        cloud.row_step, cloud.data = points.nbytes, array("B", points.tobytes())
        self._obstacles.publish(cloud)
        trouble = "" if status.reason in HEALTHY else str(status.reason)
        self._beliefs.publish(markers.beliefs(beliefs, pilot.pose, trouble, pilot.settings, frame))


class _GridDisplay:
    def __init__(
        self, server: NavigationServer, topic: str, cells: Callable[[Planner], NDArray[np.int8]]
    ) -> None:
        self._server, self._cells = server, cells
        self._publisher = advertise(server.node, OccupancyGrid, topic, LATCHED)
        self._version: object = None
        self._job: Future[Any] | None = None

    def show(self, version: object) -> None:
        server = self._server
        if version == self._version or (self._job and not self._job.done()):
            return
        if self._publisher.get_subscription_count() and server.pilot.grid:  # which slam must draw
            header = to_header(server.clock.ros_time(), server.frames.map_frame)

            def publish(planner: Planner) -> None:
                with logging_failure("A display"):
                    cells = self._cells(planner)
                    self._publisher.publish(to_occupancy_grid(planner.grid, cells, header))

            self._version, self._job = version, server.pilot.with_planner(publish)


def zone_cells(zones: Zones, planner: Planner) -> NDArray[np.int8]:
    """The zones as cells: 100 for keep-out, and for a speed zone its mask's value, up to 98."""
    cells = np.zeros_like(planner.grid.cells)
    masks = [(each.mask, 98) for each in zones.speeds] + [(each, 100) for each in zones.keepouts]
    for mask, highest in masks:
        window, values = mask.laid_on(planner.grid)
        np.maximum(cells[window], values.clip(0, highest), out=cells[window])
    return cells


def expansion_order(planner: Planner) -> NDArray[np.int8]:
    """The last search as cells: from 1 for the first expanded to 98 for the last, else 0."""
    cells = np.zeros_like(planner.grid.cells)
    rows, columns = planner.expansions().T
    cells[rows, columns] = np.linspace(1, 98, len(rows)).astype(np.int8)
    return cells
