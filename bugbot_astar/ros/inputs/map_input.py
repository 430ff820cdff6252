"""Gives the Autopilot its map, from the topics `map` and `map_updates`."""

from __future__ import annotations

from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.interop.decoding import decode_grid, frame_of
from bugbot_astar.interop.frames import TransformTree
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.ros.runtime.topics import LATCHED, NEWEST, QUEUED, optional, subscribe

YAW_IGNORED = (
    "The map's origin has a yaw, which AMCL ignores, so it is ignored here too: see 'costmap' for "
    "where the map now lies. To be rid of this, set the yaw in the map's file to 0."
)


class MapInput:
    """Passes on each new map. One that is refused leaves the one before in force."""

    def __init__(self, node: Node, pilot: Autopilot, frames: TransformTree) -> None:
        self.grid: GridMap | None = None
        """The newest map, as it was published."""
        self.problem = "Waiting for a map on 'map'; to drive without one, give map:=none."
        self._log, self._pilot, self._frames = node.get_logger(), pilot, frames
        self._ignores_yaw = False
        for qos in (LATCHED, NEWEST):  # no one subscription hears both kinds of publisher
            maps = subscribe(node, OccupancyGrid, "map", self._on_map, qos)
        if update := optional("map_msgs.msg", "OccupancyGridUpdate"):
            subscribe(node, update, f"{maps.topic_name}_updates", self._on_update, QUEUED)

    def take(self, grid: GridMap, frame: str) -> None:
        """Use a map, unless it is the one in force. One that cannot be used raises a ValueError."""
        old, pilot = self.grid, self._pilot
        is_new_frame = old and frame != self._frames.map_frame
        if old and not is_new_frame and _is_same(old, grid):
            return
        self._pass_on(grid)
        self.grid, self._frames.map_frame, self.problem = grid, frame, ""
        if is_new_frame:
            pilot.cancel(f"The map is now in the frame {frame!r}; send the goal again.")
            pilot.clear_obstacles()

    def ignore_yaw(self) -> None:
        """From now on lay the map as AMCL does, so that its poses and our plans agree."""
        if not self._ignores_yaw:
            self._ignores_yaw = True
            if self.grid and self.grid.origin[2]:
                self._pass_on(self.grid)

    def _pass_on(self, grid: GridMap) -> None:
        if self._ignores_yaw and grid.origin[2]:
            self._log.warning(YAW_IGNORED, once=True)
            origin = *grid.origin[:2], 0.0
            grid = GridMap(grid.cells, grid.resolution, origin, grid.terrain, percent=True)
        self._pilot.on_map(grid)

    def _on_map(self, message: OccupancyGrid) -> None:
        try:
            self.take(decode_grid(message), frame_of(message.header) or "map")
        except ValueError as error:
            self.problem = self.problem and f"The map was refused. {error}"
            raise

    def _on_update(self, update: Any) -> None:
        if (old := self.grid) is None:
            return
        cells = old.cells.copy()  # the planner may be reading the old ones
        patch = cells[update.y : update.y + update.height, update.x : update.x + update.width]
        if min(update.x, update.y) < 0 or patch.shape != (update.height, update.width):
            raise ValueError(f"The update at ({update.x}, {update.y}) reaches outside the map.")
        if patch.size != len(update.data):
            raise ValueError(
                f"The update is {patch.size} cells, but has {len(update.data)} values."
            )
        patch[:] = np.frombuffer(update.data, np.int8).reshape(patch.shape)
        grid = GridMap(cells, old.resolution, old.origin, old.terrain, percent=True)
        self.take(grid, self._frames.map_frame)


def _is_same(one: GridMap, other: GridMap) -> bool:
    is_alike = one.resolution == other.resolution and np.allclose(one.origin, other.origin, 0, 1e-9)
    return is_alike and np.array_equal(one.cells, other.cells)
