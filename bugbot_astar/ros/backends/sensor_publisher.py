"""Publishes a robot's readings as `odom`, `scan`, `battery` and TF, and a simulated one's truth."""

from __future__ import annotations

import math
from array import array
from typing import TYPE_CHECKING

from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, LaserScan
from visualization_msgs.msg import MarkerArray

from bugbot_astar.geometry.pose import Pose, Velocity
from bugbot_astar.interop.cdr import write_transform
from bugbot_astar.interop.settings import FrameSettings
from bugbot_astar.robots.protocol import Reading
from bugbot_astar.ros.outputs import markers
from bugbot_astar.ros.runtime.clock import Clock
from bugbot_astar.ros.runtime.messages import in_space, move, to_header
from bugbot_astar.ros.runtime.topics import LATCHED, NEWEST, QUEUED, TRANSFORMS, advertise, optional

if TYPE_CHECKING:
    from bugbot_astar.simulation.robot import SimulatedRobot

TFMessage = optional("tf2_msgs.msg", "TFMessage")
BATTERY_PERIOD = 1.0
MARKER_PERIOD = 0.1
UNMEASURED = ("voltage", "temperature", "current", "charge", "capacity", "design_capacity")


class SensorPublisher:
    """Publishes reliably, which suits reliable and best-effort subscribers alike."""

    def __init__(
        self, node: Node, clock: Clock, frames: FrameSettings, odom: str, scan: str
    ) -> None:
        self.scan_frame = f"{frames.base_frame}_scan"
        self.mount: Pose | None = None
        self._clock, self._frames = clock, frames
        self._odom = advertise(node, Odometry, odom, QUEUED)
        self._scan = advertise(node, LaserScan, scan, QUEUED)
        self._battery = advertise(node, BatteryState, "battery", QUEUED)
        if TFMessage:
            self._tf = advertise(node, TFMessage, "/tf", TRANSFORMS)
            self._static_tf = advertise(node, TFMessage, "/tf_static", LATCHED)
        self._odometry = Odometry(
            header=to_header(0, frames.odom_frame), child_frame_id=frames.base_frame
        )
        self._battery_time = -math.inf

    def publish(self, reading: Reading, now: float) -> None:
        frames, odom, ros_time = self._frames, self._odometry, self._clock.ros_time()
        stamp = max(ros_time - round(reading.age * 1e9), 0)
        _move(odom, stamp, reading.pose, reading.velocity)
        if TFMessage and reading.mount != self.mount:
            link = frames.base_frame, self.scan_frame, in_space(*reading.mount)
            self._static_tf.publish(write_transform(ros_time, *link))
        self.mount = reading.mount
        if TFMessage:
            link = frames.odom_frame, frames.base_frame, in_space(*reading.pose)
            self._tf.publish(write_transform(stamp, *link))
        self._odom.publish(odom)
        self.publish_scan(reading)
        if reading.battery is not None and now - self._battery_time >= BATTERY_PERIOD:
            self._battery_time = now
            battery = BatteryState(header=odom.header, **dict.fromkeys(UNMEASURED, math.nan))
            battery.percentage, battery.present = float(reading.battery), True
            self._battery.publish(battery)

    def publish_scan(self, reading: Reading) -> None:
        if reading.scan:
            header = to_header(
                max(self._clock.ros_time() - round(reading.scan_age * 1e9), 0), self.scan_frame
            )
            fields = {k: float(v) for k, v in reading.scan._asdict().items() if k != "ranges"}
            scan = LaserScan(header=header, ranges=array("f", reading.scan.ranges), **fields)
            scan.angle_max = scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)
            self._scan.publish(scan)


class GroundTruthPublisher:
    """Publishes `ground_truth` and `truth`, which only displays and tests may read."""

    def __init__(self, node: Node, clock: Clock, robot: SimulatedRobot, frame: str) -> None:
        self._clock, self._robot, self._frame = clock, robot, frame
        self._pose = advertise(node, Odometry, "ground_truth", QUEUED)
        self._markers = advertise(node, MarkerArray, "truth", NEWEST)
        self._odometry = Odometry(header=to_header(0, frame), child_frame_id="ground_truth")
        self._marked_time = -math.inf

    def publish(self, now: float) -> None:
        robot = self._robot
        if self._pose.get_subscription_count():
            _move(self._odometry, self._clock.ros_time(), robot.true_pose, robot.true_velocity)
            self._pose.publish(self._odometry)
        if now - self._marked_time >= MARKER_PERIOD and self._markers.get_subscription_count():
            self._marked_time = now
            body, people = robot.settings.body, robot.scene.discs
            self._markers.publish(markers.truth(body, robot.true_pose, people, self._frame))


def _move(odom: Odometry, stamp: int, pose: Pose, velocity: Velocity) -> None:
    move(odom.header, odom.pose.pose, stamp, pose)
    twist = odom.twist.twist
    twist.linear.x, twist.linear.y, twist.angular.z = map(float, velocity)
