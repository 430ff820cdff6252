"""Publishes what a localizer offers under ROS: `pose`, `map` -> `odom`, and AMCL's names."""

from __future__ import annotations

import math
import time
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from std_srvs.srv import Empty

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.cdr import write_pose, write_transform
from bugbot_astar.ros.inputs.sensor_input import TFMessage
from bugbot_astar.ros.nav2.lifecycle import serve_always_active
from bugbot_astar.ros.runtime.messages import in_space
from bugbot_astar.ros.runtime.topics import LATCHED, TRANSFORMS, advertise, is_named
from bugbot_astar.ros.server.navigation_server import NavigationServer

LISTENING_TIME = 2.0
"""Seconds in which another localizer can be found, since AMCL is silent without a first pose."""
PERIOD = 0.1
LEAP = 0.1
"""A transform that changes by more metres or radians than this is published at once."""
VALID_FOR = 0.3
"""Seconds by which the transform is dated ahead, so that others can look it up for the present."""
OTHER_LOCALIZERS = ("amcl", "slam_toolbox")
RIVAL = "{} is running, and its transform will fight with ours; stop it, or give slam:=false."


class PosePublisher:
    """It leaves the transform and AMCL's names to another localizer, and `pose` to slam_toolbox."""

    def __init__(self, server: NavigationServer) -> None:
        self._server, self._node = server, server.node
        self._tf = TFMessage and advertise(self._node, TFMessage, "/tf", TRANSFORMS)
        self._last_correction: Pose | None = None
        self._pose: Any = None
        self._is_pose_taken = False
        self._amcl_pose: Any = None
        self._amcl_services: list[Any] = []
        self._began, self._sent_time = time.monotonic(), -math.inf
        server.graph_checks.append(self._inspect_graph)

    def publish(self, now: float) -> None:
        server, odometry = self._server, self._server.poses.odometry
        before, correction = self._last_correction, server.pilot.correction
        self._last_correction = correction
        has_leapt = before and correction and math.dist(before, correction) > LEAP
        is_due = has_leapt or now - self._sent_time >= 0.9 * PERIOD
        if not (is_due and (pose := server.readiness.pose)) or not math.isfinite(sum(pose)):
            return
        self._sent_time, stamp = now, server.clock.ros_time()
        frame, covariance = server.frames.map_frame, server.pilot.localization.covariance
        message = write_pose(stamp, frame, in_space(*pose), covariance.tolist())
        if self._pose:
            self._pose.publish(message)
        if not self._is_ours:
            return
        if self._amcl_pose:
            self._amcl_pose.publish(message)
        if self._tf and odometry and correction and odometry.frame != frame:
            stamp += round(VALID_FOR * 1e9)
            transform = write_transform(stamp, frame, odometry.frame, in_space(*correction))
            server.sensors.ignore_transform(transform)
            self._tf.publish(transform)

    @property
    def _has_listened(self) -> bool:
        return time.monotonic() - self._began >= LISTENING_TIME

    @property
    def _is_ours(self) -> bool:
        poses = self._server.poses
        if poses.never_defers:
            return True
        is_in_map = poses.odometry and poses.odometry.frame == poses.frames.map_frame
        return (
            self._has_listened
            and not poses.other_localizer
            and bool(is_in_map or not poses.has_external_correction)
        )

    def _inspect_graph(self) -> None:
        server, node = self._server, self._node
        named = [
            name
            for name, namespace in node.get_node_names_and_namespaces()
            if namespace == node.get_namespace() and name.endswith(OTHER_LOCALIZERS)
        ]
        has_slam_toolbox = any(name.endswith("slam_toolbox") for name in named)
        self._is_pose_taken = has_slam_toolbox or bool(self._other_publishers("pose", self._pose))
        others = named + self._other_publishers("amcl_pose", self._amcl_pose)
        if others and server.pilot.settings.slam:
            node.get_logger().warning(RIVAL.format(min(others)), once=True)
        if not server.poses.never_defers:
            server.poses.other_localizer = min(others, default="")
            if server.maps and any("slam_toolbox" not in name for name in others):
                server.maps.ignore_yaw()
        if (self._offers_pose, self._stands_for_amcl) != (bool(self._pose), bool(self._amcl_pose)):
            server.process.call_soon(self._update_names)

    def _other_publishers(self, topic: str, ours: Any) -> list[str]:
        node = self._node
        if ours and node.count_publishers(ours.topic_name) == 1:  # counting is far quicker
            return []
        publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
        names = (each.node_name for each in publishers)
        return [name for name in names if is_named(name) and name != node.get_name()]

    @property
    def _offers_pose(self) -> bool:
        return self._has_listened and not self._is_pose_taken

    @property
    def _stands_for_amcl(self) -> bool:
        server = self._server
        has_map = not (server.maps and server.maps.problem)  # AMCL may yet come with it
        return self._is_ours and has_map and server.pilot.settings.localization != "off"

    def _update_names(self) -> None:
        node = self._node
        if self._offers_pose and not self._pose:
            self._pose = advertise(node, PoseWithCovarianceStamped, "pose", LATCHED)
        elif self._pose and not self._offers_pose:
            node.get_logger().info("Leaving the topic 'pose' to the other node that publishes it.")
            node.destroy_publisher(self._pose)  # and with it the latched message
            self._pose = None
        if self._stands_for_amcl and not self._amcl_pose:
            self._amcl_pose = advertise(node, PoseWithCovarianceStamped, "amcl_pose", LATCHED)
            self._amcl_services = [
                node.create_service(Empty, "reinitialize_global_localization", self._relocalize),
                *serve_always_active(node, "lifecycle_manager_localization", "amcl"),
            ]
        elif self._amcl_pose and not self._stands_for_amcl:
            node.get_logger().info("Leaving the robot's pose to another localizer.")
            node.destroy_publisher(self._amcl_pose)
            self._amcl_pose = None
            for service in self._amcl_services:
                node.destroy_service(service)

    def _relocalize(self, _: Empty.Request, reply: Empty.Response) -> Empty.Response:
        self._server.cancel("The robot was told to find itself again; send the goal again.")
        self._server.pilot.relocalize()
        return reply
