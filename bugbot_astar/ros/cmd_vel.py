"""Any base that takes `cmd_vel`, as a back end for the driver."""

from __future__ import annotations

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.robots.command import STOP, MotorCommand
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.ros.settings import FrameSettings
from bugbot_astar.ros.topics import QUEUED

TYPES = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
REPEATED_STOPS = 5
"""A best-effort subscriber may lose one. After these the topic is left to teleop."""


class CmdVelRobot:
    """Full power means the two speed limits. The base publishes its own odometry."""

    def __init__(self, node: Node, settings: DriverSettings, frames: FrameSettings) -> None:
        self._node, self._settings, self._frames = node, settings, frames
        kind = TwistStamped if frames.enable_stamped_cmd_vel else Twist
        self._publisher = node.create_publisher(kind, "cmd_vel", QUEUED)
        # Also at the start: a base may still be rolling on the last command of a killed driver.
        self._stops_due = REPEATED_STOPS

    @property
    def has_base(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def drive(self, command: MotorCommand) -> None:
        self._stops_due = 0
        self._publish(command)

    def stop(self) -> None:
        self._stops_due = REPEATED_STOPS
        self._publish(STOP)

    def read(self, now: float) -> None:
        """There is nothing to read, but it is the driver's regular call."""
        if not self.has_base:
            self._match_type()
        elif self._stops_due:
            self._stops_due -= 1
            self._publish(STOP)

    def place(self, pose: Pose) -> None:
        """The base's own localiser listens to `initialpose`."""

    def close(self) -> None:
        for _ in range(self._stops_due):
            self._publish(STOP)

    def _publish(self, command: MotorCommand) -> None:
        settings, twist = self._settings, Twist()
        velocity = command.to_velocity(settings.max_linear_vel, settings.max_angular_vel)
        twist.linear.x, twist.angular.z = velocity.x, velocity.yaw
        twist.linear.y = velocity.y if settings.motion_model == "omni" else 0.0
        if self._publisher.msg_type is TwistStamped:
            twist = TwistStamped(twist=twist)
            twist.header.stamp = self._node.get_clock().now().to_msg()
            twist.header.frame_id = self._frames.base_frame
        self._publisher.publish(twist)

    def _match_type(self) -> None:
        bases = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        kinds = [TYPES[base.topic_type] for base in bases if base.topic_type in TYPES]
        is_free = self._frames.enable_stamped_cmd_vel is None
        if is_free and kinds and self._publisher.msg_type not in kinds:
            self._node.destroy_publisher(self._publisher)
            self._publisher = self._node.create_publisher(kinds[0], "cmd_vel", QUEUED)
