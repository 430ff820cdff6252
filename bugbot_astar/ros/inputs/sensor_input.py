"""Gives the Autopilot the robot's own topics: TF, `odom`, and its scans and point clouds."""

from __future__ import annotations

from bisect import bisect
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan, PointCloud2

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.interop.cdr import frames_key, read_scan, read_transforms
from bugbot_astar.interop.decoding import (
    decode_cloud,
    decode_transform,
    frame_of,
    nanoseconds,
    seen_from_above,
)
from bugbot_astar.interop.frames import Transform
from bugbot_astar.interop.pose_input import PoseInput
from bugbot_astar.interop.settings import topic_names
from bugbot_astar.ros.runtime.topics import (
    SENSOR,
    STATIC_TRANSFORMS,
    drain,
    optional,
    poll,
    subscribe,
    take,
)

TFMessage = optional("tf2_msgs.msg", "TFMessage")
SENSOR_TYPES = {"sensor_msgs/msg/LaserScan": LaserScan, "sensor_msgs/msg/PointCloud2": PointCloud2}
LOST_CLOUDS = (
    "It has a publisher, so its clouds may be too large for DDS's buffers: see 'Large clouds' in "
    "docs/ros.md."
)
READINGS = QoSProfile(depth=3, reliability=ReliabilityPolicy.BEST_EFFORT)
"""It is three deep, so that a resting robot still counts all that a usual sensor sends."""
RELIABLE_READINGS = QoSProfile(depth=3)
MOVING_TRANSFORMS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
"""A lost one is not asked for again: only each frame's newest counts."""
RATE_WINDOW = 5.0
"""Seconds over which a sensor's readings are counted."""


class SensorInput:
    """Polls the topics. Read the pose and scans before each step, and the slow clouds after."""

    def __init__(
        self, node: Node, pilot: Autopilot, poses: PoseInput, call_soon: Callable[..., None]
    ) -> None:
        self._node, self._pilot, self._poses, self._now = node, pilot, poses, 0.0
        self._call_soon = call_soon
        self._odom: Any = None
        self._has_heard_odom = False
        self._follow_odom()
        self._transforms: Any = None
        self._own_transforms = deque[bytes](maxlen=20)
        if TFMessage:
            fixed, moving = (partial(self._on_transforms, is_static) for is_static in (True, False))
            subscribe(node, TFMessage, "/tf_static", fixed, STATIC_TRANSFORMS, raw=True)
            self._transforms = poll(node, TFMessage, "/tf", moving, MOVING_TRANSFORMS, raw=True)
        topics = topic_names(pilot.settings.scan_topic)
        self._sensors = {topic: self._listen(topic, LaserScan) for topic in topics}
        self._silent_topics = set(topics)
        self._arrivals: dict[str, deque[float]] = {each: deque(maxlen=1000) for each in topics}
        self._faults: dict[str, str] = {}
        self._hint = ""
        self._ignored_until = 0.0

    @property
    def problem(self) -> str:
        """Why a range sensor cannot be used, where the cause lies with ROS; else nothing."""
        if not self._pilot.settings.use_scan:
            return ""
        if self._silent_topics:
            silent = min(self._silent_topics)
            heard = " ".join(topic for topic in self._sensors if topic not in self._silent_topics)
            hint = f" To go without it, give scan_topic:={heard!r}." if heard else self._hint
            if self._sensors[silent].msg_type is PointCloud2:
                hint = f" {LOST_CLOUDS}{hint}"
            return f"Nothing has come on scan_topic {silent!r}.{hint}"
        return next(iter(self._faults.values()), "")

    def rates(self) -> dict[str, float]:
        """How many readings a second have lately arrived on each topic that has had any."""
        return {
            topic: (len(times) - bisect(times, self._now - RATE_WINDOW)) / RATE_WINDOW
            for topic, times in self._arrivals.items()
            if times
        }

    def ignore_for(self, seconds: float) -> None:
        """Drop every reading that comes within so many seconds."""
        self._ignored_until = self._now + seconds

    def ignore_transform(self, raw: bytes) -> None:
        """Drop this message, which we send, when it comes back on /tf."""
        self._own_transforms.append(raw[4:])  # DDS may rewrite the bytes that open it

    def read_pose(self, now: float) -> None:
        self._now = now
        if self._transforms:
            self._drain_transforms()
        if self._odom:
            drain(self._odom)
        self._poses.update(now)

    def read_scans(self) -> None:
        self._drain_sensors(LaserScan)

    def read_clouds(self) -> None:
        self._drain_sensors(PointCloud2)

    def inspect_graph(self) -> None:
        """Find out what kind of sensor is on each silent topic, and how each cloud is sent."""
        if self._needs_odom != bool(self._odom):
            self._call_soon(self._follow_odom)
        for topic, subscription in self._sensors.items():
            if subscription.msg_type is PointCloud2:
                self._match_publishers(topic, PointCloud2)
        if not (self._silent_topics and self._poses.odometry and self._pilot.settings.use_scan):
            return
        found = {
            name: {each.topic_type for each in publishers}
            for name, types in self._node.get_topic_names_and_types()
            if SENSOR_TYPES.keys() & types
            and (publishers := self._node.get_publishers_info_by_topic(name))
        }
        for topic in self._silent_topics:
            subscription = self._sensors[topic]
            names = found.get(subscription.topic_name, set())
            kinds = [SENSOR_TYPES[name] for name in names if name in SENSOR_TYPES]
            if kinds and subscription.msg_type not in kinds:
                self._match_publishers(topic, kinds[0])
        others = sorted(found.keys() - {each.topic_name for each in self._sensors.values()})
        others = [name for name in others if not name.endswith("/obstacles")]  # our own display
        self._hint = f" There are range sensors on {', '.join(others[:3])}." if others else ""

    @property
    def _needs_odom(self) -> bool:
        """Where TF gives the odometry, one message is enough: it names the frames."""
        odometry = self._poses.odometry
        return not (odometry and odometry.is_from_tf and self._has_heard_odom)

    def _follow_odom(self) -> None:
        if self._needs_odom and not self._odom:
            topic = self._pilot.settings.odom_topic
            self._odom = poll(self._node, Odometry, topic, self._on_odom, SENSOR)
        elif self._odom and not self._needs_odom:
            self._node.destroy_subscription(self._odom)
            self._odom = None

    def _match_publishers(self, topic: str, kind: type) -> None:
        """Take clouds reliably where they are sent so: one lost fragment loses a whole cloud."""
        subscription = self._sensors[topic]
        publishers = self._node.get_publishers_info_by_topic(subscription.topic_name)
        offered = {each.qos_profile.reliability for each in publishers}
        is_reliable = kind is PointCloud2 and offered == {ReliabilityPolicy.RELIABLE}
        qos = RELIABLE_READINGS if is_reliable else READINGS
        is_matched = subscription.qos_profile.reliability == qos.reliability
        if publishers and not (is_matched and subscription.msg_type is kind):
            self._call_soon(partial(self._listen_again, topic, kind, qos))

    def _listen(self, topic: str, kind: type, qos: QoSProfile = READINGS) -> Any:
        on_reading = partial(self._on_reading, topic)
        return poll(self._node, kind, topic, on_reading, qos, raw=kind is LaserScan)

    def _listen_again(self, topic: str, kind: type, qos: QoSProfile) -> None:
        self._node.destroy_subscription(self._sensors[topic])
        self._sensors[topic] = self._listen(topic, kind, qos)

    def _drain_sensors(self, kind: type) -> None:
        """Count every reading, and use the newest."""
        for topic, subscription in self._sensors.items():
            if subscription.msg_type is kind and (readings := list(take(subscription))):
                self._arrivals[topic] += [self._now] * len(readings)
                subscription.callback(readings[-1])

    def _drain_transforms(self) -> None:
        """Of the messages that join the same frames, use the newest that is not our own."""
        heard = (raw for raw in take(self._transforms) if raw[4:] not in self._own_transforms)
        for raw in {frames_key(raw): raw for raw in heard}.values():
            self._transforms.callback(raw)

    def _on_transforms(self, is_static: bool, raw: bytes) -> None:
        received = None if is_static else self._now
        for stamp, parent, child, pose in read_transforms(raw):
            link = Transform(parent.lstrip("/"), pose[:3], pose[3:], stamp / 1e9, received)
            self._poses.frames.on_transform(child.lstrip("/"), link)

    def _on_odom(self, odom: Odometry) -> None:
        pose = odom.pose.pose
        link = decode_transform(odom.header, pose.position, pose.orientation, self._now)
        self._poses.frames.on_odom(odom.child_frame_id.lstrip("/"), link)
        self._has_heard_odom = True

    def _on_reading(self, topic: str, message: bytes | PointCloud2) -> None:
        """Take a serialized scan, or a cloud."""
        self._silent_topics.discard(topic)
        is_wanted = self._pilot.settings.use_scan and self._now >= self._ignored_until
        if not (is_wanted and self._poses.odometry):
            return
        try:
            (self._on_scan if isinstance(message, bytes) else self._on_cloud)(topic, message)
        except ValueError as error:
            self._faults[topic] = f"What comes on {topic!r} is refused. {error}"
            raise
        self._faults.pop(topic, None)

    def _on_scan(self, topic: str, raw: bytes) -> None:
        stamp, frame, scan = read_scan(raw)
        mount = self._poses.frames.mount(frame := frame.lstrip("/"))
        scan = seen_from_above(scan, frame, mount.upright)
        self._pilot.on_scan(self._now, scan, stamp / 1e9, mount.pose, topic)

    def _on_cloud(self, topic: str, cloud: PointCloud2) -> None:
        stamp = nanoseconds(cloud.header.stamp) / 1e9
        mount = self._poses.frames.mount(frame_of(cloud.header))
        self._pilot.on_points(self._now, decode_cloud(cloud), stamp, mount.matrix, topic)
