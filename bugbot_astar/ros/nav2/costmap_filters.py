"""Gives the Autopilot keep-out and speed zones, from the topics of Nav2's costmap filters."""

from __future__ import annotations

import operator
from functools import partial, reduce
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.callback_groups import ReentrantCallbackGroup

from bugbot_astar.interop.decoding import decode_grid, frame_of
from bugbot_astar.interop.frames import FramedPose
from bugbot_astar.interop.settings import Nav2Settings, topic_names
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.runtime.topics import LATCHED, subscribe
from bugbot_astar.ros.server.navigation_server import NavigationServer


class CostmapFilters:
    """Each CostmapFilterInfo names the topic of its mask, and says what the mask's values mean."""

    def __init__(self, server: NavigationServer, info_type: type) -> None:
        self._server = server
        self._subscriptions: dict[str, Any] = {}
        self._zones: dict[str, Zones] = {}
        self._unplaced: dict[str, tuple[Any, GridMap, str]] = {}
        for topic in topic_names(server.parameters.get(Nav2Settings).filter_info_topic):
            # In a group of its own it stays with the executor, whose subscriptions it changes.
            on_info, group = partial(self._on_info, topic), ReentrantCallbackGroup()
            subscribe(server.node, info_type, topic, on_info, LATCHED, callback_group=group)
        server.graph_checks.append(self._place)

    def _on_info(self, topic: str, info: Any) -> None:
        node, on_mask = self._server.node, partial(self._on_mask, topic, info)
        masks = subscribe(node, OccupancyGrid, info.filter_mask_topic, on_mask, LATCHED)
        if topic in self._subscriptions:
            node.destroy_subscription(self._subscriptions[topic])
        self._subscriptions[topic] = masks

    def _on_mask(self, topic: str, info: Any, message: OccupancyGrid) -> None:
        self._unplaced[topic] = info, decode_grid(message), frame_of(message.header)
        self._place()

    def _place(self) -> None:
        """Lay each waiting mask on the map. It may have come before its frame's transform."""
        log = self._server.node.get_logger()
        for topic, (info, mask, frame) in list(self._unplaced.items()):
            try:
                (origin,) = self._server.poses.on_map([FramedPose(*mask.origin, frame)])
                mask = GridMap(mask.cells, mask.resolution, origin, percent=True)
                self._zones[topic] = Zones.of_filter(mask, info.type, info.base, info.multiplier)
                self._server.pilot.on_zones(reduce(operator.or_, self._zones.values()))
                log.info(f"Took the zones on {info.filter_mask_topic!r}.")
            except PlanningError as error:
                log.warning(f"The zones of {topic!r} wait. {error}", throttle_duration_sec=10.0)
                continue
            except ValueError as error:
                log.error(f"The zones of {topic!r} were refused. {error}")
            del self._unplaced[topic]
