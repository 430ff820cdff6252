"""Offers all that Nav2's clients ask for by name: actions, the lifecycle, costmaps and zones."""

from __future__ import annotations

from array import array
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.nav2.actions import ACTIONS
from bugbot_astar.ros.nav2.costmap_filters import CostmapFilters
from bugbot_astar.ros.nav2.lifecycle import Lifecycle
from bugbot_astar.ros.runtime.messages import to_header, to_pose
from bugbot_astar.ros.runtime.topics import NEWEST, optional, serve, subscribe
from bugbot_astar.ros.server.navigation_server import NavigationServer

CLEARING = {
    "clear_entirely_{}": "ClearEntireCostmap",
    "clear_except_{}": "ClearCostmapExceptRegion",
    "clear_around_{}": "ClearCostmapAroundRobot",
    "clear_around_pose_{}": "ClearCostmapAroundPose",
    # BasicNavigator has names of its own for these.
    "clear_costmap_except_region": "ClearCostmapExceptRegion",
    "clear_costmap_around_robot": "ClearCostmapAroundRobot",
    "clear_costmap_around_pose": "ClearCostmapAroundPose",
}
NAV2_COSTS = np.array([0, *(1 + np.ceil(np.arange(98) * 251 / 97)), 253, 254, 255], np.uint8)
"""Nav2's cost for each OccupancyGrid value from 0 to 100 and, last, for -1."""


def serve_nav2(server: NavigationServer, drives: bool) -> None:
    """Offer all that this ROS has the types for."""
    node = server.node
    Lifecycle(server)
    if not optional("nav2_msgs.action", "NavigateToPose"):
        node.get_logger().info("nav2_msgs is not installed, so Nav2's actions are not served.")
        return
    from bugbot_astar.ros.nav2.action_server import ActionServer

    for name, action in ACTIONS.items():
        if optional("nav2_msgs.action", action.type):
            ActionServer(server, name, action, drives)
    CostmapFilters(server, optional("nav2_msgs.msg", "CostmapFilterInfo"))
    speed_limit = optional("nav2_msgs.msg", "SpeedLimit")
    subscribe(node, speed_limit, "speed_limit", partial(_limit_speed, server), NEWEST)
    get_costmap = optional("nav2_msgs.srv", "GetCostmap")
    for costmap in ("global_costmap", "local_costmap"):
        answer = _CostmapService(server, is_local=costmap == "local_costmap").answer
        serve(node, get_costmap, f"{costmap}/get_costmap", answer)
        for name, type_name in CLEARING.items():
            if kind := optional("nav2_msgs.srv", type_name):
                serve(node, kind, f"{costmap}/{name.format(costmap)}", partial(_clear, server))


def _limit_speed(server: NavigationServer, message: Any) -> None:
    """Apply a SpeedLimit message, in which 0 means no limit."""
    limit = message.speed_limit
    if not 0 <= limit < np.inf:
        raise ValueError(f"A speed limit must be finite and not negative, not {limit}.")
    if message.percentage:
        limit *= server.pilot.settings.max_linear_vel / 100
    server.pilot.set_speed_limit(limit or None)


def _clear(server: NavigationServer, _: Any, reply: Any) -> Any:
    """Forget every sensed obstacle, whatever the region: what is still there is seen again."""
    server.pilot.clear_obstacles()
    if hasattr(reply, "success"):
        reply.success = True
    return reply


class _CostmapService:
    """Answers GetCostmap. The local costmap is the part of the global one within sensing range."""

    def __init__(self, server: NavigationServer, is_local: bool) -> None:
        self._server, self._is_local = server, is_local

    async def answer(self, _: Any, reply: Any) -> Any:
        server, costmap = self._server, reply.map
        centre = server.pilot.pose if self._is_local else None
        reach = server.pilot.sensing_range

        def fill(planner: Planner) -> None:
            grid, cells, corner = planner.grid, planner.costmap(), np.zeros(2, int)
            if centre and np.isfinite(centre).all():
                middle, half = np.array(grid.to_grid(*centre[:2])), reach / grid.resolution
                window = np.clip([middle - half, middle + half], 0, cells.shape[::-1])
                corner, end = window.astype(int)
                cells = cells[corner[1] : end[1], corner[0] : end[0]]
            costmap.data = array("B", NAV2_COSTS[cells].tobytes())
            info = costmap.metadata
            info.layer, info.resolution = "master", grid.resolution
            info.size_y, info.size_x = cells.shape
            x, y = grid.points_to_world(corner)
            info.origin = to_pose(x, y, grid.origin[2])

        with suppress(PlanningError):  # with no map, the costmap is empty
            await server.process.result_of(server.pilot.with_planner(fill))
        costmap.header = to_header(server.clock.ros_time(), server.frames.map_frame)
        costmap.metadata.update_time = costmap.header.stamp
        return reply
