"""Takes the driver's commands from `bugbot/drive`, for as long as only one node sends them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Float32MultiArray

from bugbot_astar.interop.cdr import read_floats
from bugbot_astar.ros.runtime.topics import is_named, subscribe

COMMANDS = QoSProfile(depth=2, reliability=ReliabilityPolicy.BEST_EFFORT)
"""It is two deep, so that one sender cannot hide another that is in step with it."""
CONFLICT_TIME = 1.0
"""Seconds for which two senders that took turns are taken to be both alive."""
SECOND_SENDER = (
    "More than one node publishes on {}. If others share this network, give each robot its own "
    "ROS_DOMAIN_ID or namespace."
)


class CommandInput:
    """Bridges are told apart by their commands' labels, and other nodes by ROS's graph.

    The graph will not do for bridges, since one that was killed stays in it for up to 20 s.
    """

    def __init__(self, node: Node, on_command: Callable[[Sequence[float]], None]) -> None:
        self._node, self._on_command = node, on_command
        self._topic = subscribe(
            node, Float32MultiArray, "bugbot/drive", self._on_message, COMMANDS, raw=True
        ).topic_name
        self._labels: tuple[str | None, str | None] = None, None
        """Those of the last two senders."""
        self._conflict_time, self._senders = -math.inf, 0

    @property
    def conflict(self) -> str:
        """A sentence while two nodes command the robot, and else nothing."""
        took_turns = time.monotonic() - self._conflict_time < CONFLICT_TIME
        return SECOND_SENDER.format(self._topic) if took_turns or self._senders > 1 else ""

    def inspect_graph(self) -> None:
        """Count the nodes that publish commands, with all bridges as one."""
        self._senders = self._node.count_publishers(self._topic)
        if self._senders > 1:  # naming them is far slower
            publishers = self._node.get_publishers_info_by_topic(self._topic)
            names = [each.node_name for each in publishers]
            others = [name for name in names if is_named(name) and name != "bridge_node"]
            self._senders = len(others) + ("bridge_node" in names)

    def _on_message(self, raw: bytes) -> None:
        (label, command), (earlier, last) = read_floats(raw), self._labels
        if label != last:
            self._labels = last, label
            if label == earlier:
                self._conflict_time = time.monotonic()
        if label != last or not label:  # it may be a newcomer's
            self.inspect_graph()
        if not self.conflict:
            self._on_command(command)
