"""map_node: publishes a map file, latched. Setting its `map` parameter loads another."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from nav_msgs.msg import OccupancyGrid
from nav_msgs.srv import GetMap
from rclpy.node import Node
from rclpy.parameter import Parameter

from bugbot_astar.interop.settings import MapSettings
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.loading import load_world
from bugbot_astar.ros.outputs.status import PERIOD, StatusPublisher
from bugbot_astar.ros.runtime.clock import Clock
from bugbot_astar.ros.runtime.messages import to_header, to_occupancy_grid
from bugbot_astar.ros.runtime.parameters import Parameters, take_overrides
from bugbot_astar.ros.runtime.process import ros_process
from bugbot_astar.ros.runtime.topics import LATCHED, advertise, optional, serve
from bugbot_astar.status import Reason, Status

if TYPE_CHECKING:
    from bugbot_astar.ros.server.navigation_server import NavigationServer

HOSTED = "--with-map-node"


class MapNode:
    """Stands in for Nav2's map_server. `on_map` is called with each map and its frame."""

    def __init__(
        self, node: Node, clock: Clock, on_map: Callable[[GridMap, str], None] | None = None
    ) -> None:
        self._node, self._clock, self._on_map = node, clock, on_map
        self._parameters = Parameters([node], [MapSettings], take_overrides([node]))
        self._parameters.on_change = lambda changes: self._load()
        self._publisher = advertise(node, OccupancyGrid, "map", LATCHED)
        self._statuses = StatusPublisher(node, clock, None)
        self._load()
        serve(node, GetMap, "map_server/map", lambda *_: GetMap.Response(map=self._message()))
        if load_map := optional("nav2_msgs.srv", "LoadMap"):
            serve(node, load_map, "map_server/load_map", self._on_load_map)

    def publish_status(self, now: float) -> None:
        self._statuses.publish(now, self._status)

    def _load(self) -> None:
        settings = self._parameters.get(MapSettings)
        world = load_world(settings.map)
        world.require_drivable()
        if self._on_map:
            self._on_map(world.grid, settings.frame_id)
        self._grid, self._frame = world.grid, settings.frame_id
        self._publisher.publish(self._message())
        self._status = Status(Reason.OK, f"Published {settings.map}: {world.grid}.")

    def _message(self) -> OccupancyGrid:
        header = to_header(self._clock.stamp(), self._frame)
        return to_occupancy_grid(self._grid, self._grid.cells, header)

    def _on_load_map(self, request: Any, reply: Any) -> Any:
        file = request.map_url.removeprefix("file://")
        (result,) = self._node.set_parameters([Parameter("map", value=file)])
        if result.successful:
            reply.map, reply.result = self._message(), reply.RESULT_SUCCESS
            return reply
        self._node.get_logger().error(result.reason)
        exists = os.path.isfile(os.path.expanduser(file))
        reply.result = reply.RESULT_INVALID_MAP_DATA if exists else reply.RESULT_MAP_DOES_NOT_EXIST
        return reply


def host_map_node(server: NavigationServer) -> None:
    """Run map_node in the server's process, if the command line asks, to save a second Python.

    The map then also keeps its terrain, which an OccupancyGrid cannot carry.
    """
    if HOSTED in sys.argv and server.maps:
        node = MapNode(server.process.add_node("map_node"), server.clock, server.maps.take)
        server.outputs.append(node.publish_status)


def main() -> None:
    with ros_process("map_node") as process:
        process.on_failure = lambda message: None  # it has no robot to stop
        process.run(PERIOD / 2, MapNode(process.node, process.clock).publish_status, steady=True)


if __name__ == "__main__":
    main()
