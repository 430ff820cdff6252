"""The robot's own topics: TF, `odom`, and its range sensors."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from numpy.typing import NDArray
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2, PointField

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.interop.frames import Link, planar
from bugbot_astar.ros.inputs.pose_feed import PoseFeed
from bugbot_astar.ros.runtime.messages import frame_of, nanoseconds
from bugbot_astar.ros.runtime.settings import topic_names
from bugbot_astar.ros.runtime.topics import (
    SENSOR,
    STATIC_TRANSFORMS,
    TRANSFORMS,
    drain,
    optional,
    poll,
)

TFMessage = optional("tf2_msgs.msg", "TFMessage")
SENSOR_TYPES = {"sensor_msgs/msg/LaserScan": LaserScan, "sensor_msgs/msg/PointCloud2": PointCloud2}
FLOATS = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}
LEVEL = math.cos(math.radians(45))


class Senses:
    """Call `read` before each step, and `read_clouds`, which takes longer, after it."""

    def __init__(
        self, node: Node, pilot: Autopilot, feed: PoseFeed, call_soon: Callable[..., None]
    ) -> None:
        self.own_stamps: deque[tuple[int, str, float]] = deque(maxlen=100)
        """The stamp, child and x of the corrections that this process sent, and will hear again."""
        self._node, self._pilot, self._feed, self._now = node, pilot, feed, 0.0
        self._call_soon = call_soon
        self._odom = poll(node, Odometry, pilot.settings.odom_topic, self._on_odom, SENSOR)
        self._transforms = [
            poll(node, TFMessage, topic, partial(self._on_transforms, is_static), qos)
            for topic, is_static, qos in (
                ("/tf_static", True, STATIC_TRANSFORMS),
                ("/tf", False, TRANSFORMS),
            )
            if TFMessage
        ]
        topics = topic_names(pilot.settings.scan_topic)
        self._sensors = {topic: self._listen(topic, LaserScan) for topic in topics}
        self._unheard = set(topics)
        self._faults: dict[str, str] = {}
        self._hint, self._has_heard_odom = "", False

    @property
    def problem(self) -> str:
        """Why a range sensor cannot be used, where the cause lies with ROS; else nothing."""
        if not self._pilot.settings.use_scan:
            return ""
        if self._unheard:
            heard = " ".join(topic for topic in self._sensors if topic not in self._unheard)
            hint = f" To go without it, give scan_topic:={heard!r}." if heard else self._hint
            return f"Nothing has come on scan_topic {min(self._unheard)!r}.{hint}"
        return next(iter(self._faults.values()), "")

    def read(self, now: float) -> None:
        self._now = now
        for subscription in self._transforms:
            drain(subscription)
        if not (self._feed.fix and self._feed.fix.is_from_tf and self._has_heard_odom):
            drain(self._odom)
        self._feed.update(now)
        self._drain_sensors(LaserScan)

    def read_clouds(self) -> None:
        self._drain_sensors(PointCloud2)

    def survey(self) -> None:
        """Find out what kind of sensor is on each topic that has been silent."""
        if not (self._unheard and self._feed.fix and self._pilot.settings.use_scan):
            return
        found = {
            name: {each.topic_type for each in publishers}
            for name, types in self._node.get_topic_names_and_types()
            if SENSOR_TYPES.keys() & types
            and (publishers := self._node.get_publishers_info_by_topic(name))
        }
        for topic in self._unheard:
            subscription = self._sensors[topic]
            names = found.get(subscription.topic_name, set())
            kinds = [SENSOR_TYPES[name] for name in names if name in SENSOR_TYPES]
            if kinds and subscription.msg_type not in kinds:
                self._call_soon(partial(self._listen_again, topic, kinds[0]))
        others = sorted(found.keys() - {each.topic_name for each in self._sensors.values()})
        others = [name for name in others if not name.endswith("/obstacles")]  # our own display
        self._hint = f" There are range sensors on {', '.join(others[:3])}." if others else ""

    def _listen(self, topic: str, kind: type) -> Any:
        return poll(self._node, kind, topic, partial(self._on_reading, topic), SENSOR)

    def _listen_again(self, topic: str, kind: type) -> None:
        self._node.destroy_subscription(self._sensors[topic])
        self._sensors[topic] = self._listen(topic, kind)

    def _drain_sensors(self, kind: type) -> None:
        for subscription in self._sensors.values():
            if subscription.msg_type is kind:
                drain(subscription)

    def _on_transforms(self, is_static: bool, message: Any) -> None:
        each: TransformStamped
        for each in message.transforms:
            stamp, shift = nanoseconds(each.header.stamp), each.transform.translation
            parent, child = frame_of(each.header), each.child_frame_id.lstrip("/")
            if (stamp, child, shift.x) not in self.own_stamps:
                received = None if is_static else self._now
                link = _link(parent, shift, each.transform.rotation, stamp, received)
                self._feed.frames.on_link(child, link)

    def _on_odom(self, odom: Odometry) -> None:
        pose, stamp = odom.pose.pose, nanoseconds(odom.header.stamp)
        link = _link(frame_of(odom.header), pose.position, pose.orientation, stamp, self._now)
        self._feed.frames.on_odom(odom.child_frame_id.lstrip("/"), link)
        self._has_heard_odom = True

    def _on_reading(self, topic: str, message: LaserScan | PointCloud2) -> None:
        self._unheard.discard(topic)
        if not (self._pilot.settings.use_scan and self._feed.fix):
            return
        try:
            stamp = nanoseconds(message.header.stamp) / 1e9
            mount = self._feed.frames.mount(frame_of(message.header))
            if isinstance(message, PointCloud2):
                self._pilot.on_points(self._now, _points(message), stamp, mount, topic)
            else:
                scan = _scan(message, upright=mount[2, 2])
                self._pilot.on_scan(self._now, scan, stamp, planar(mount), topic)
        except ValueError as error:
            self._faults[topic] = f"What comes on {topic!r} is refused. {error}"
            raise
        self._faults.pop(topic, None)


def _link(parent: str, shift: Any, turn: Any, stamp: int, received: float | None) -> Link:
    place = (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w)
    return Link(parent, *place, stamp / 1e9, received)


def _scan(message: LaserScan, upright: float) -> Scan:
    """`upright` is the cosine of the sensor's tilt: -1 if it is upside down."""
    if abs(upright) < LEVEL:
        raise ValueError(
            f"TF says that the scan's frame {frame_of(message.header)!r} is not level."
        )
    sign = math.copysign(1.0, upright)
    angles = sign * message.angle_min, sign * message.angle_increment
    return Scan(
        *angles, message.range_min, message.range_max, message.ranges, message.time_increment
    )


def _points(cloud: PointCloud2) -> NDArray[np.floating]:
    """(n, 3), without a copy where x, y and z lie side by side, as they nearly always do."""
    fields = {each.name: each for each in cloud.fields}
    if not all(name in fields and fields[name].datatype in FLOATS for name in "xyz"):
        raise ValueError("A point cloud needs the fields x, y and z, as floats.")
    kinds = [(">" if cloud.is_bigendian else "<") + FLOATS[fields[name].datatype] for name in "xyz"]
    offsets = [fields[name].offset for name in "xyz"]
    row_step = cloud.row_step or cloud.width * cloud.point_step
    if not cloud.width * cloud.height:
        return np.empty((0, 3))
    if not 12 * cloud.width * cloud.height <= cloud.height * row_step <= len(cloud.data):
        raise ValueError(
            f"The cloud is {cloud.width} x {cloud.height} points, in {len(cloud.data)} bytes."
        )
    shape, strides = (cloud.height, cloud.width), (row_step, cloud.point_step)
    try:
        if kinds == ["<f4"] * 3 and offsets == [offsets[0] + 4 * axis for axis in range(3)]:
            points = np.ndarray((*shape, 3), "<f4", cloud.data, offsets[0], (*strides, 4))
        else:
            axes = zip(kinds, offsets, strict=True)
            points = np.dstack([np.ndarray(shape, k, cloud.data, at, strides) for k, at in axes])
    except (TypeError, ValueError) as error:
        raise ValueError("The cloud's offsets and steps do not fit its data.") from error
    return points.reshape(-1, 3)
