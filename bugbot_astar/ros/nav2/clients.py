"""What Nav2's clients ask for by name: its actions, lifecycle, costmaps and zones."""

from __future__ import annotations

from array import array
from functools import partial
from typing import Any

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup

from bugbot_astar.geometry.pose import NO_POINTS
from bugbot_astar.planning.planner import Planner
from bugbot_astar.ros.inputs.zone_feed import ZoneFeed
from bugbot_astar.ros.nav2.actions import ACTIONS
from bugbot_astar.ros.nav2.lifecycle import Lifecycle
from bugbot_astar.ros.runtime.messages import to_header, to_pose
from bugbot_astar.ros.runtime.navigation_server import NavigationServer
from bugbot_astar.ros.runtime.preview import Preview
from bugbot_astar.ros.runtime.topics import NEWEST, optional, subscribe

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
"""For each published value from 0 to 100 and, last, for -1."""


def serve(stack: NavigationServer, drives: bool) -> None:
    """Offer all that this ROS has the types for."""
    node = stack.node
    Lifecycle(stack)
    if not optional("nav2_msgs.action", "NavigateToPose"):
        node.get_logger().info("nav2_msgs is not installed, so Nav2's actions are not served.")
        return
    from bugbot_astar.ros.nav2.action_server import ActionServer

    for name, action in ACTIONS.items():
        if optional("nav2_msgs.action", action.type):
            ActionServer(stack, name, action, drives)
    ZoneFeed(stack, optional("nav2_msgs.msg", "CostmapFilterInfo"))
    speed_limit = optional("nav2_msgs.msg", "SpeedLimit")
    subscribe(node, speed_limit, "speed_limit", partial(_limit_speed, stack), NEWEST)
    get_costmap, group = optional("nav2_msgs.srv", "GetCostmap"), ReentrantCallbackGroup()
    for costmap in ("global_costmap", "local_costmap"):
        answer = _Costmap(stack, is_local=costmap == "local_costmap").answer
        node.create_service(get_costmap, f"{costmap}/get_costmap", answer, callback_group=group)
        for name, type_name in CLEARING.items():
            if kind := optional("nav2_msgs.srv", type_name):
                node.create_service(
                    kind, f"{costmap}/{name.format(costmap)}", partial(_clear, stack)
                )


def _limit_speed(stack: NavigationServer, message: Any) -> None:
    """0 means no limit."""
    limit = message.speed_limit
    if not 0 <= limit < np.inf:
        raise ValueError(f"A speed limit must be finite and not negative, not {limit}.")
    if message.percentage:
        limit *= stack.pilot.settings.max_linear_vel / 100
    stack.pilot.set_speed_limit(limit or None)


def _clear(stack: NavigationServer, _: Any, reply: Any) -> Any:
    """There is one memory of obstacles, and what is still there is seen again at once."""
    stack.pilot.clear_obstacles()
    if hasattr(reply, "success"):
        reply.success = True
    return reply


class _Costmap:
    """The local costmap is the part of the global one within the sensors' range."""

    def __init__(self, stack: NavigationServer, is_local: bool) -> None:
        self._stack, self._is_local = stack, is_local

    async def answer(self, _: Any, reply: Any) -> Any:
        stack, costmap = self._stack, reply.map
        centre = stack.pilot.pose if self._is_local else None
        reach = stack.pilot.sensing_range

        def fill(planner: Planner) -> tuple[Any, None]:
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
            return NO_POINTS, None

        await stack.outcome(stack.aside(lambda: Preview(stack.pilot, fill, None)))
        costmap.header = to_header(stack.clock.ros_time(), stack.frames.map)
        costmap.metadata.update_time = costmap.header.stamp
        return reply
