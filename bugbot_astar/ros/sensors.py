"""The `odom` and `scan` subscriptions, which the planner and the bridge both have."""

from __future__ import annotations

from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from bugbot_astar.geometry.scan import Scan
from bugbot_astar.navigation.senses import Senses, Transform
from bugbot_astar.ros.clock import Clock
from bugbot_astar.ros.messages import frame_of, nanoseconds, to_place
from bugbot_astar.ros.topics import SENSOR


def subscribe_senses(node: Node, clock: Clock, transform: Transform) -> Senses:
    """Senses that the node keeps up to date."""
    senses = Senses(transform)

    def on_odom(odom: Odometry) -> None:
        place, stamp = to_place(odom.pose.pose, odom.header), nanoseconds(odom.header.stamp)
        senses.on_odometry(place, clock.now(), stamp / 1e9, odom.child_frame_id.lstrip("/"))

    def on_scan(message: LaserScan) -> None:
        scan = Scan(*(getattr(message, name) for name in Scan._fields))
        stamp = nanoseconds(message.header.stamp)
        senses.on_scan(scan, clock.now(), stamp / 1e9, frame_of(message.header))

    node.create_subscription(Odometry, "odom", on_odom, SENSOR)
    node.create_subscription(LaserScan, "scan", on_scan, SENSOR)
    return senses
