"""Gives the Autopilot what Nav2's docks listen to: `detected_dock_pose` and `battery_state`."""

from __future__ import annotations

import math

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import BatteryState

from bugbot_astar.interop.dock_detection import decode_detection
from bugbot_astar.interop.settings import Nav2Settings
from bugbot_astar.ros.runtime.process import RESTING_PERIOD
from bugbot_astar.ros.runtime.topics import SENSOR, drain, poll
from bugbot_astar.ros.server.navigation_server import NavigationServer


class DockInput:
    """Polls both topics: at each tick while the robot docks, and else as seldom as at rest."""

    def __init__(self, server: NavigationServer) -> None:
        self._server = server
        self._threshold = server.parameters.get(Nav2Settings).charging_threshold
        self._subscriptions = [
            poll(server.node, PoseStamped, "detected_dock_pose", self._on_detection, SENSOR),
            poll(server.node, BatteryState, "battery_state", self._on_battery, SENSOR),
        ]
        self._read_time = -math.inf
        server.outputs.append(self._read)

    def _read(self, now: float) -> None:
        task = self._server.pilot.task
        if (task and task.dock_type) or now - self._read_time >= 0.9 * RESTING_PERIOD:
            self._read_time = now
            for subscription in self._subscriptions:
                drain(subscription)

    def _on_detection(self, message: PoseStamped) -> None:
        server, pilot = self._server, self._server.pilot
        kind = (pilot.task and pilot.task.dock_type) or pilot.settings.usual_dock_type
        pose, stamp = decode_detection(message, kind, server.frames, pilot.pose)
        pilot.on_dock_pose(server.clock.now(), pose, stamp)

    def _on_battery(self, message: BatteryState) -> None:
        says_so = message.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_CHARGING
        self._server.pilot.on_battery(says_so or message.current > self._threshold)
