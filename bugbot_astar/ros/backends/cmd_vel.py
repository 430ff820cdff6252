"""The driver's back end for any base that takes `cmd_vel`."""

from __future__ import annotations

import math
import time

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node

from bugbot_astar.interop.cdr import write_twist
from bugbot_astar.interop.settings import BaseTopicSettings
from bugbot_astar.robots.command import STOP, MotorCommand
from bugbot_astar.robots.protocol import to_twist
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.ros.runtime.topics import QUEUED, advertise, is_named

TYPES = {"geometry_msgs/msg/TwistStamped": TwistStamped, "geometry_msgs/msg/Twist": Twist}
"""The types that `cmd_vel` may have, the preferred one first."""
TOOL_PREFIXES = ("_ros2cli", "rosbag2_", "rqt_")
"""How the names of nodes begin that listen without being a base."""
REPEATED_STOPS = 5
"""How often a stop is sent, since one may be lost. After that the topic is left to teleop."""
GRAPH_PERIOD = 3.0
"""Seconds between looks at who subscribes, while a base does and their number stays the same."""


class CmdVelRobot:
    """Publishes each command as a twist. The base publishes its own odometry."""

    def __init__(
        self, node: Node, settings: DriverSettings, topics: BaseTopicSettings, frame: str
    ) -> None:
        self.has_base = False
        self._node, self._settings, self._topics, self._frame = node, settings, topics, frame
        kind = TwistStamped if topics.enable_stamped_cmd_vel else Twist
        self._publisher = advertise(node, kind, topics.cmd_vel_topic, QUEUED)
        # Also at the start: a base may still be rolling on the last command of a killed driver.
        self._stops_due = REPEATED_STOPS
        self._graph_time, self._subscribers = -math.inf, 0

    @property
    def is_repeating_stop(self) -> bool:
        return self.has_base and self._stops_due > 0

    def drive(self, command: MotorCommand) -> None:
        self._stops_due = 0
        self._publish(command)

    def stop(self) -> None:
        self._stops_due = REPEATED_STOPS
        self._publish(STOP)

    def read(self, now: float) -> None:
        """Look for the base, and repeat a stop that is due. The driver calls this at every tick."""
        before, self._subscribers = self._subscribers, self._publisher.get_subscription_count()
        is_due = time.monotonic() - self._graph_time >= GRAPH_PERIOD
        if is_due or self._subscribers != before or not self.has_base:
            self._find_base()
        if self.is_repeating_stop:
            self._stops_due -= 1
            self._publish(STOP)

    def close(self) -> None:
        for _ in range(self._stops_due):
            self._publish(STOP)

    def _publish(self, command: MotorCommand) -> None:
        is_stamped = self._publisher.msg_type is TwistStamped
        header = (self._node.get_clock().now().nanoseconds, self._frame) if is_stamped else None
        self._publisher.publish(write_twist(to_twist(command, self._settings), header))

    def _find_base(self) -> None:
        node, topics = self._node, self._topics
        everyone = node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        bases = [each for each in everyone if not each.node_name.startswith(TOOL_PREFIXES)]
        if all(is_named(each.node_name) for each in everyone):  # or one may yet be a tool
            self._graph_time = time.monotonic()
        names = {each.topic_type for each in bases or everyone}
        kinds = [kind for name, kind in TYPES.items() if name in names]
        is_free = topics.enable_stamped_cmd_vel is None
        if is_free and kinds and kinds[0] is not self._publisher.msg_type:
            self._publish(STOP)
            node.destroy_publisher(self._publisher)
            self._publisher = advertise(node, kinds[0], topics.cmd_vel_topic, QUEUED)
            self._stops_due = REPEATED_STOPS
        is_matched = self._publisher.msg_type in kinds and self._publisher.get_subscription_count()
        self.has_base = bool(bases and is_matched)
