"""driver_node: motor commands to a robot. It is its own process, so it outlives a dead bridge."""

from __future__ import annotations

import math
import time
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node
from std_msgs.msg import Float32MultiArray

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.navigation.messages import Status
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.robots import open_robot
from bugbot_astar.robots.command import STOP
from bugbot_astar.robots.protocol import Robot
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.robots.simulated import SimulatedRobot
from bugbot_astar.robots.watchdog import Watchdog
from bugbot_astar.ros.clock import Clock
from bugbot_astar.ros.cmd_vel import CmdVelRobot
from bugbot_astar.ros.frames import Frames
from bugbot_astar.ros.messages import to_place
from bugbot_astar.ros.parameters import Parameters
from bugbot_astar.ros.process import run_node
from bugbot_astar.ros.reports import Reports
from bugbot_astar.ros.settings import PARAMETER_NAMES, FrameSettings
from bugbot_astar.ros.status import StatusPublisher
from bugbot_astar.ros.topics import NEWEST, SENSOR, SubscriptionEventCallbacks

QUIET_START = 0.6
"""Seconds without motion or odometry, in which a driving bridge learns of a restart and stops."""
PLACING = (
    "The BugBot must stand at start '{}' (x and y in metres, degrees anticlockwise from +x). If it "
    "does not, put it there, or say where it is with RViz's 2D Pose Estimate."
)
RIVALS = (
    "More than one node publishes on {}. If others share this network, give each robot its own "
    "ROS_DOMAIN_ID or namespace."
)


class DriverNode:
    """The watchdog runs on the steady clock, whatever `use_sim_time` says."""

    def __init__(self, node: Node) -> None:
        self._node = node
        parameters = Parameters(node, "driver_node", fixed=PARAMETER_NAMES)
        self._settings = settings = parameters.get(DriverSettings)
        self._frame_settings = frames = parameters.get(FrameSettings)
        self._clock = Clock(node)
        self._status = StatusPublisher(node, "driver_status")
        self._robot: Robot
        if settings.robot == "cmd_vel":
            if missing := sorted({"robot_radius", "motion_model"} - parameters.given):
                raise ValueError(
                    f"robot: cmd_vel needs {' and '.join(missing)}, since the defaults are a "
                    "BugBot's. config/turtlebot3.yaml is an example."
                )
            self._robot = CmdVelRobot(node, settings, frames)
        else:
            self._robot = open_robot(settings)
            self._reports, self._frames = Reports(node, frames), Frames(node, self._clock)
            node.create_subscription(PoseWithCovarianceStamped, "initialpose", self._place, NEWEST)
        if settings.robot == "library":
            node.get_logger().info(PLACING.format(settings.start))
        self._watchdog = Watchdog(self._robot, settings.command_timeout)
        self._yaw = 0.0
        self._ready_time = time.monotonic() + QUIET_START

        self._living_publishers = math.inf
        topic: tuple[Any, ...] = (Float32MultiArray, "bugbot/drive", self._on_command, SENSOR)
        events = SubscriptionEventCallbacks(liveliness=self._on_liveliness)
        try:
            commands = node.create_subscription(*topic, event_callbacks=events)
        except RuntimeError:  # not every middleware reports liveliness
            commands = node.create_subscription(*topic)
        self._topic = commands.topic_name
        self._clock.every(1 / frames.odom_frequency, self._tick)

    def close(self) -> None:
        self._watchdog.close()
        self._status.publish(Status("FAULT", "The driver was shut down."), self._clock.now())

    def _has_rivals(self) -> bool:
        return bool(min(self._node.count_publishers(self._topic), self._living_publishers) > 1)

    def _on_liveliness(self, event: Any) -> None:
        self._living_publishers = event.alive_count

    def _on_command(self, command: Float32MultiArray) -> None:
        if time.monotonic() >= self._ready_time and not self._has_rivals():
            self._watchdog.drive(command.data, time.monotonic())

    def _place(self, message: PoseWithCovarianceStamped) -> None:
        place, frame = to_place(message.pose.pose, message.header), self._frame_settings.odom_frame
        if frame != "map" and place.frame != frame:
            return  # it is for the localiser, and odometry must not jump under that
        try:
            x, y, yaw, _ = self._frames.transform(place, frame)
            pose = Pose(x, y, self._yaw if yaw is None else yaw)
            if not math.isfinite(sum(pose)):
                raise ValueError("It holds NaN or infinity.")
            self._watchdog.drive(STOP, time.monotonic())
            self._robot.place(pose)
        except (PlanningError, ValueError) as error:
            self._node.get_logger().error(f"The initial pose was refused. {error}")

    def _tick(self) -> None:
        watchdog, now, has_rivals = self._watchdog, self._clock.now(), self._has_rivals()
        if time.monotonic() < self._ready_time:
            self._status.publish(Status("IDLE", "Starting."), now)
            return
        if has_rivals:
            watchdog.halt(RIVALS.format(self._topic))
        watchdog.check(time.monotonic())
        if reading := watchdog.read(now):
            self._yaw = reading.pose.yaw
            self._reports.publish(reading, now)

        reason, message = "OK", f"Ready, with robot: {self._settings.robot}."
        if watchdog.problem:
            reason, message = (
                "FAULT" if watchdog.failure or has_rivals else "HALTED",
                watchdog.problem,
            )
        elif isinstance(self._robot, CmdVelRobot) and not self._robot.has_base:
            reason, message = "NO_BASE", "Waiting for the base to subscribe to 'cmd_vel'."
        robot = self._robot
        figures = {"contacts": robot.contacts} if isinstance(robot, SimulatedRobot) else {}
        self._status.publish(Status(reason, message, figures=figures), now)


def main() -> None:
    run_node("driver_node", DriverNode)


if __name__ == "__main__":
    main()
