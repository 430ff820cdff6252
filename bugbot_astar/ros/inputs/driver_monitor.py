"""Reads `driver_status`, to learn whether the robot can be driven, and where a BugBot stands."""

from __future__ import annotations

import math

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.interop.decoding import values_of
from bugbot_astar.interop.frames import Transform
from bugbot_astar.interop.pose_input import PoseInput
from bugbot_astar.robots.settings import parse_pose
from bugbot_astar.ros.runtime.topics import HEARTBEAT_PERIOD, drain, poll
from bugbot_astar.status import Reason, Status

STATUSES = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
"""The driver repeats its status, so DDS need not acknowledge each one."""
NOT_READY = {"IDLE": Reason.HALTED, "NO_BASE": Reason.NO_BASE, "FAULT": Reason.FAULT}
STOPPED_FOR_GOOD = ("IDLE", "FAULT")
SILENT = Status(Reason.NO_POSE, "The driver is silent; check that driver_node is running.")


class DriverMonitor:
    """Misses the driver only once it has been heard, since a user's node may take its place.

    A task waits for a driver that is silent or has no base, and ends with one that has restarted,
    shut down or failed.
    """

    def __init__(self, node: Node, pilot: Autopilot, poses: PoseInput) -> None:
        self._pilot, self._poses = pilot, poses
        self._statuses = poll(
            node, DiagnosticStatus, "driver_status", self._on_status, STATUSES, raw=True
        )
        self._status: DiagnosticStatus | None = None
        self._now = self._heard_time = -math.inf
        self._raw, self._has_heartbeat = b"", False
        self._run = self._placed_run = ""

    def read(self, now: float) -> None:
        self._now = now
        drain(self._statuses)

    def problem(self, now: float) -> Status | None:
        """Why the driver would obey no command, or None if it would."""
        if self._status is None:
            return None
        settings = self._pilot.settings
        timeout = settings.node_timeout
        if self._has_heartbeat:  # before the odometry, which stops with it, can take the blame
            timeout = min(timeout, max(0.8 * settings.pose_timeout, 3 * HEARTBEAT_PERIOD))
        if now - self._heard_time > timeout:
            return SILENT
        if reason := NOT_READY.get(self._status.name):
            return Status(reason, f"The driver is not ready. {self._status.message}")
        return None

    def _on_status(self, raw: bytes) -> None:
        last_raw, self._raw, self._heard_time = self._raw, raw, self._now
        if raw == last_raw:
            return
        status = deserialize_message(raw, DiagnosticStatus)
        before, self._status = self._status, status
        values = values_of(status)
        self._has_heartbeat = values.get("active") == "true" or "odom_origin" in values
        last_run, self._run = self._run, values.get("run", "")
        if last_run and self._run != last_run:
            message = "The driver restarted; check the pose, and send the goal again."
            self._pilot.halt(message, Reason.NO_POSE)
        elif status.name in STOPPED_FOR_GOOD and before and before.name not in STOPPED_FOR_GOOD:
            message = f"The driver has stopped the robot. {status.message}"
            self._pilot.halt(message, Reason.CANCELLED)
        # While it is idle, the odometry may still be its predecessor's.
        if self._run != self._placed_run and status.name != "IDLE":
            self._placed_run = self._run
            if origin := parse_pose(values.get("odom_origin", "")):
                self._poses.place_odometry(origin)
        if mount := parse_pose(values.get("scan_mount", "")):  # for a ROS that has no TF
            body, _, sensor = values.get("scan_frames", "").partition(" ")
            self._poses.frames.on_transform(sensor, Transform.at(body, mount))
