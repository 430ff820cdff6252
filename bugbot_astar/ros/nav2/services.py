"""Offers all that Nav2's clients ask for by name: actions, the lifecycle, costmaps and zones."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from bugbot_astar.ros.nav2.costmap_filters import CostmapFilters
from bugbot_astar.ros.nav2.costmaps import Nav2Costmap
from bugbot_astar.ros.nav2.dock_input import DockInput
from bugbot_astar.ros.nav2.lifecycle import Lifecycle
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


def serve_nav2(server: NavigationServer, drives: bool) -> None:
    """Offer all that this ROS has the types for."""
    node = server.node
    Lifecycle(server)
    costmaps = {name: Nav2Costmap(server, name) for name in ("global_costmap", "local_costmap")}
    if drives:
        DockInput(server)
    if not optional("nav2_msgs.action", "NavigateToPose"):
        node.get_logger().info("nav2_msgs is not installed, so Nav2's actions are not served.")
        return
    from bugbot_astar.ros.nav2.action_server import serve_actions

    serve_actions(server, drives)
    CostmapFilters(server, optional("nav2_msgs.msg", "CostmapFilterInfo"))
    speed_limit = optional("nav2_msgs.msg", "SpeedLimit")
    subscribe(node, speed_limit, "speed_limit", partial(_limit_speed, server), NEWEST)
    get_costmap = optional("nav2_msgs.srv", "GetCostmap")
    for costmap, source in costmaps.items():
        serve(node, get_costmap, f"{costmap}/get_costmap", source.answer)
        for name, type_name in CLEARING.items():
            if kind := optional("nav2_msgs.srv", type_name):
                serve(node, kind, f"{costmap}/{name.format(costmap)}", partial(_clear, server))


def _limit_speed(server: NavigationServer, message: Any) -> None:
    """Apply a SpeedLimit message, in which 0 means no limit."""
    limit = message.speed_limit
    if not 0 <= limit < math.inf:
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
