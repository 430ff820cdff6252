"""The driver's back end for a robot with no ROS driver of its own: a BugBot, or a simulated one."""

from __future__ import annotations

import math

from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.interop.frames import FramedPose
from bugbot_astar.interop.settings import NO_MAP, FrameSettings, MapSettings, topic_names
from bugbot_astar.robots.command import MotorCommand
from bugbot_astar.robots.protocol import Robot
from bugbot_astar.robots.settings import DriverSettings
from bugbot_astar.ros.runtime.clock import Clock
from bugbot_astar.ros.runtime.parameters import Parameters

NO_START = (
    "robot: library needs start. Put the robot on a known spot of the map, and give its centre's "
    "x and y in metres and its heading in degrees, anticlockwise from the map's x axis; on the "
    "arena, 0.325 0.325 90."
)
PLACING = (
    "The BugBot must stand at start '{}' (x and y in metres, degrees anticlockwise from +x). If it "
    "does not, put it there, or say where it is with RViz's 2D Pose Estimate."
)


class HostedRobot:
    """Drives the robot and publishes its sensors. Its odometry begins at `start` on the map."""

    def __init__(self, node: Node, clock: Clock, parameters: Parameters) -> None:
        # A cmd_vel base's driver, which needs none of these, starts quicker without them.
        from bugbot_astar.robots.library import LibraryRobot
        from bugbot_astar.ros.backends.sensor_publisher import GroundTruthPublisher, SensorPublisher
        from bugbot_astar.simulation.robot import SimulatedRobot

        settings, self._frames = parameters.get(DriverSettings), parameters.get(FrameSettings)
        self._map_frame = parameters.get(MapSettings).frame_id
        given = parameters.given
        self._robot: Robot
        self._simulated: SimulatedRobot | None = None
        if settings.robot == "simulated":
            self._robot = self._simulated = SimulatedRobot.from_settings(settings)
            self._truth = GroundTruthPublisher(node, clock, self._simulated, self._map_frame)
            self._start = self._simulated.start
        elif settings.start_pose:
            self._robot, self._start = LibraryRobot(), settings.start_pose
            node.get_logger().info(PLACING.format(settings.start))
        elif given.get("slam") and given.get("map", NO_MAP) == NO_MAP:
            self._robot, self._start = LibraryRobot(), ORIGIN
        else:
            raise ValueError(NO_START)
        topics = given.get("odom_topic", "odom"), *topic_names(given.get("scan_topic", "")), "scan"
        self._sensors = SensorPublisher(node, clock, self._frames, *topics[:2])
        self._pose = self._start
        self._odom_origin = ORIGIN

    def drive(self, command: MotorCommand) -> None:
        self._robot.drive(command)

    def stop(self) -> None:
        self._robot.stop()

    def close(self) -> None:
        self._robot.close()

    def read(self, now: float) -> None:
        """Publish what the sensors say."""
        if reading := self._robot.read(now):
            self._pose = self._start.compose(reading.pose)
            self._sensors.publish(reading._replace(pose=self._pose), now)
        if self._simulated:
            self._truth.publish(now)

    def place(self, message: PoseWithCovarianceStamped) -> None:
        """Carry a simulated robot there. Odometry jumps only if it is in the map's frame."""
        x, y, yaw, frame = FramedPose.of(message.pose.pose, message.header)
        here = self._odom_origin.compose(self._pose)
        anchors = {self._frames.base_frame: here, self._frames.odom_frame: self._odom_origin}
        anchors |= {"": ORIGIN, self._map_frame: ORIGIN}
        if frame not in anchors or not math.isfinite(x + y + (yaw or 0)):
            raise ValueError(f"It must be finite, and in the frame {self._map_frame!r}.")
        pose = anchors[frame].compose(Pose(x, y, yaw or 0.0))
        if yaw is None:
            pose = pose._replace(yaw=here.yaw)
        if self._simulated:
            self._simulated.carry(pose)
        shift = pose.compose(self._pose.inverse())
        if self._frames.odom_frame == self._map_frame:
            self._start, self._pose = shift.compose(self._start), pose
        else:
            self._odom_origin = shift

    def figures(self) -> dict[str, object]:
        """For `driver_status`: what the autopilot needs to place the robot and its sensor."""
        figures: dict[str, object] = {"odom_origin": _as_start(self._odom_origin)}
        if mount := self._sensors.mount:
            figures["scan_frames"] = f"{self._frames.base_frame} {self._sensors.scan_frame}"
            figures["scan_mount"] = _as_start(mount)
        if self._simulated:
            figures["contacts"] = self._simulated.contacts
        return figures


def _as_start(pose: Pose) -> str:
    return f"{pose.x} {pose.y} {math.degrees(pose.yaw)}"
