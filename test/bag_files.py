"""Writes small bags of a robot that drives round an L-shaped room."""

import math

import numpy as np
import pytest

from bugbot_astar import GridMap

rosbag1, rosbag2, typesys = (
    pytest.importorskip(f"rosbags.{name}") for name in ("rosbag1", "rosbag2", "typesys")
)

CORNERS = np.array([0, 6, 6 + 2.5j, 4 + 2.5j, 4 + 4j, 1 + 4j, 1 + 3.3j, 3.3j])
MOUNT = 0.1, -0.05, math.pi / 2
BEARINGS = np.linspace(-math.pi, math.pi, 180, endpoint=False)
EPOCH, SECONDS = 1_700_000_000, 6


def true_pose(time):
    """On an arc, at 0.4 m/s and 0.2 rad/s."""
    return 1.5 + 2 * math.sin(0.2 * time), 3 - 2 * math.cos(0.2 * time), 0.2 * time


def odometry(time):
    """It starts at zero, and is 3 % out of scale."""
    x, y, yaw = true_pose(time)
    return 1.03 * (x - 1.5), 1.03 * (y - 1), yaw


def room():
    x, y = np.meshgrid(np.arange(-0.5, 6.5, 0.05), np.arange(-0.5, 4.5, 0.05))
    inside = (x > 0.01) & (y > 0.01) & (x < 5.99) & (y < 3.99)
    inside &= ~((x > 3.99) & (y > 2.49)) & ~((x < 1.01) & (y > 3.29))
    return GridMap(~inside, 0.05, (-0.525, -0.525, 0.0))


def ranges(time, sign=1):
    x, y, yaw = true_pose(time)
    sensor = complex(x, y) + complex(*MOUNT[:2]) * np.exp(1j * yaw)
    rays = np.exp(1j * (yaw + MOUNT[2] + sign * BEARINGS))[:, None]
    starts, ends = (CORNERS - sensor) / rays, (np.roll(CORNERS, 1) - sensor) / rays
    with np.errstate(all="ignore"):
        hits = (starts + (ends - starts) * starts.imag / (starts.imag - ends.imag)).real
    return np.where((starts.imag * ends.imag <= 0) & (hits > 0), hits, np.inf).min(axis=1)


def write_bag(
    path,
    scans=("/scan",),
    odoms=("/odom",),
    has_tf=True,
    has_mount=True,
    is_upside_down=False,
    scan_stamp=lambda time: time,
    storage="SQLITE3",
):
    """`path` is a ROS 1 .bag, or a folder for a ROS 2 bag."""
    is_ros1 = path.suffix == ".bag"
    store = typesys.get_typestore(typesys.Stores["ROS1_NOETIC" if is_ros1 else "ROS2_HUMBLE"])
    if is_ros1:
        definition = "geometry_msgs/TransformStamped[] transforms"
        store.register(typesys.get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[storage]
        writer, serialize = (
            rosbag2.Writer(path, version=9, storage_plugin=plugin),
            store.serialize_cdr,
        )

    def make(name, *fields):
        return store.types[name.replace("/", "_msgs/msg/")](*fields)

    def header(time, frame):
        stamp = store.types["builtin_interfaces/msg/Time"](*divmod(round(time * 1e9), 10**9))
        return make("std/Header", *[0] * is_ros1, stamp, "/" * is_ros1 + frame)

    def turn(yaw, is_flipped=False):
        cos, sin = math.cos(yaw / 2), math.sin(yaw / 2)
        return make("geometry/Quaternion", *((cos, sin, 0, 0) if is_flipped else (0, 0, sin, cos)))

    def tf(time, parent, child, pose, is_flipped=False):
        shift = make("geometry/Vector3", *pose[:2], 0)
        transform = make("geometry/Transform", shift, turn(pose[2], is_flipped))
        stamped = make("geometry/TransformStamped", header(time, parent), child, transform)
        return make("tf2/TFMessage", [stamped])

    connections = {}

    def write(topic, time, message):
        kind = message.__msgtype__
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, kind, typestore=store)
        writer.write(connections[topic], round((time + 0.02) * 1e9), serialize(message, kind))

    still = make("geometry/Twist", *[make("geometry/Vector3", 0, 0, 0)] * 2)
    twist = make("geometry/TwistWithCovariance", still, np.zeros(36))
    with writer:
        for step in range(10 * SECONDS + 1):
            time, (x, y, yaw) = EPOCH + step / 10, odometry(step / 10)
            pose = make("geometry/Pose", make("geometry/Point", x, y, 0), turn(yaw))
            pose = make("geometry/PoseWithCovariance", pose, np.zeros(36))
            for topic in odoms:
                write(
                    topic,
                    time,
                    make("nav/Odometry", header(time, "odom"), "base_link", pose, twist),
                )
            if has_tf:
                write("/tf", time, tf(time, "odom", "base_link", (x, y, yaw)))
                write("/tf", time, tf(time, "map", "odom", (step, 0, 1)))  # a poor localizer's
            if has_mount and step == 20:  # Latched topics may come late.
                write("/tf_static", time, tf(0, "base_link", "laser", MOUNT, is_upside_down))
            for topic in scans * (step % 2):
                beams = ranges(step / 10, -1 if is_upside_down else 1).astype(np.float32)
                angles = BEARINGS[0], BEARINGS[-1], BEARINGS[1] - BEARINGS[0]
                fields = (
                    header(scan_stamp(time), "laser"),
                    *angles,
                    0,
                    0.2,
                    0.1,
                    8,
                    beams,
                    beams[:0],
                )
                write(topic, time, make("sensor/LaserScan", *fields))
    return path
