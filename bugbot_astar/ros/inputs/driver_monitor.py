"""Reads `driver_status`, to learn whether the robot can be driven, and where a BugBot stands."""

from __future__ import annotations

import math
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node

from bugbot_astar.interop.decoding import values_of
from bugbot_astar.interop.frames import Transform
from bugbot_astar.interop.pose_input import PoseInput
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.robots.settings import parse_pose
from bugbot_astar.ros.runtime.topics import QUEUED, drain, poll
from bugbot_astar.status import Reason

NOT_DRIVING = {"IDLE": Reason.HALTED, "NO_BASE": Reason.NO_BASE, "FAULT": Reason.FAULT}


class DriverMonitor:
    """Misses the driver only once it has been heard, since a user's node may take its place."""

    def __init__(self, node: Node, poses: PoseInput, cancel: Callable[[str, Reason], None]) -> None:
        self._poses, self._cancel = poses, cancel
        self._statuses = poll(node, DiagnosticStatus, "driver_status", self._on_status, QUEUED)
        self._status: DiagnosticStatus | None = None
        self._now = self._heard_time = -math.inf
        self._run = ""

    def read(self, now: float, timeout: float) -> None:
        self._now = now
        drain(self._statuses)
        if self._status and now - self._heard_time > timeout:
            self._status = None
            self._cancel(
                "The driver fell silent; restart it, and send the goal again.", Reason.NO_POSE
            )

    def require_ready(self) -> None:
        """Raise a PlanningError while the driver says that it would obey nothing."""
        if self._status and (reason := NOT_DRIVING.get(self._status.name)):
            raise PlanningError(reason, f"The driver is not ready. {self._status.message}")

    def _on_status(self, status: DiagnosticStatus) -> None:
        before, self._status, self._heard_time = self._status, status, self._now
        values = values_of(status)
        if values.get("run", "") != self._run:
            if self._run:
                message = "The driver restarted; check the pose, and send the goal again."
                self._cancel(message, Reason.NO_POSE)
            if status.name != "IDLE":  # until then, the odometry may be its predecessor's
                if origin := parse_pose(values.get("odom_origin", "")):
                    self._poses.place_odometry(origin)
                self._run = values.get("run", "")
        elif status.name in NOT_DRIVING and before and before.name not in NOT_DRIVING:
            self._cancel(f"The driver has stopped the robot. {status.message}", Reason.CANCELLED)
        if mount := parse_pose(values.get("scan_mount", "")):  # for a ROS that has no TF
            body, _, sensor = values.get("scan_frames", "").partition(" ")
            self._poses.frames.on_transform(sensor, Transform.at(body, mount))
