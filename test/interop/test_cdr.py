"""The wire format, against the `rosbags` library's own reading and writing of it."""

import numpy as np
import pytest

from bugbot_astar import Velocity
from bugbot_astar.interop import cdr

typesys = pytest.importorskip("rosbags.typesys")
STORE = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
POSE, STAMP = (1.0, -2.0, 0.5, 0.1, 0.2, 0.3, 0.9), 1_700_000_000_123_456_789
NAMES = ["", *("étage/12"[:length] for length in range(1, 9))]  # every alignment
ORDERS = pytest.mark.parametrize("is_little", [True, False])


def stamp_of(header):
    return header.stamp.sec * 10**9 + header.stamp.nanosec


def numbers(place, turn):
    return place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w


def test_a_path_and_a_pose_are_written_whatever_the_length_of_the_frames_name():
    planar, covariance = np.arange(1.0, 10).reshape(3, 3), np.zeros((6, 6))
    covariance[np.ix_((0, 1, 5), (0, 1, 5))] = planar
    for frame in NAMES:
        for poses in ([], [POSE], [POSE, POSE[::-1], POSE]):
            raw = cdr.write_path(STAMP, frame, poses, 7)
            path = STORE.deserialize_cdr(raw, "nav_msgs/msg/Path")
            assert [numbers(e.pose.position, e.pose.orientation) for e in path.poses] == poses
            headers = [
                (stamp_of(each.header), each.header.frame_id) for each in (path, *path.poses)
            ]
            assert headers[:-1] == [(STAMP, frame)] * len(poses)
            assert headers[-1] == (7 if poses else STAMP, frame)
            assert cdr.read_stamp(raw) == STAMP
        raw = cdr.write_pose(STAMP, frame, POSE, planar)
        pose = STORE.deserialize_cdr(raw, "geometry_msgs/msg/PoseWithCovarianceStamped").pose
        assert numbers(pose.pose.position, pose.pose.orientation) == POSE
        assert np.array_equal(pose.covariance.reshape(6, 6), covariance)


@ORDERS
def test_transforms_go_both_ways(is_little):
    kind = "tf2_msgs/msg/TFMessage"
    expected = [(STAMP, parent, child, POSE) for parent in NAMES for child in NAMES]
    messages = [STORE.deserialize_cdr(cdr.write_transform(*each), kind) for each in expected]
    links = [message.transforms[0] for message in messages]
    for link, (_, parent, child, _) in zip(links, expected, strict=True):
        assert (link.header.frame_id, link.child_frame_id) == (parent, child)
        assert stamp_of(link.header) == STAMP
        assert numbers(link.transform.translation, link.transform.rotation) == POSE
    keys = [cdr.frames_key(cdr.write_transform(*each)) for each in expected]
    assert len(set(keys)) == len(expected)
    assert cdr.frames_key(cdr.write_transform(7, "", "", POSE[::-1])) == keys[0]
    raw = STORE.serialize_cdr(STORE.types[kind](links), kind, little_endian=is_little)
    assert list(cdr.read_transforms(bytes(raw))) == expected


@ORDERS
def test_a_goal_is_read_whatever_the_length_of_the_frames_name(is_little):
    for frame in NAMES:
        path = STORE.deserialize_cdr(cdr.write_path(0, frame, [POSE], STAMP), "nav_msgs/msg/Path")
        kind = "geometry_msgs/msg/PoseStamped"
        raw = bytes(STORE.serialize_cdr(path.poses[0], kind, little_endian=is_little))
        assert cdr.read_stamped_pose(raw) == (STAMP, frame, POSE)


@ORDERS
def test_commands_go_both_ways(is_little):
    kind = "std_msgs/msg/Float32MultiArray"
    for count, label in enumerate(NAMES):
        message = STORE.deserialize_cdr(cdr.write_floats(label, (1.5, -2, 0)), kind)
        (row,) = message.layout.dim
        assert (row.label, row.size, row.stride, list(message.data)) == (label, 3, 3, [1.5, -2, 0])
        message.layout.dim, message.data = [row] * count, np.arange(count, dtype=np.float32)
        raw = bytes(STORE.serialize_cdr(message, kind, little_endian=is_little))
        assert cdr.read_floats(raw) == (label * count, tuple(range(count)))


def test_a_twist_is_written_with_or_without_its_header():
    velocity = Velocity(0.5, -0.25, 2.0)
    twists = [STORE.deserialize_cdr(cdr.write_twist(velocity), "geometry_msgs/msg/Twist")]
    for frame in NAMES:
        raw = cdr.write_twist(velocity, (STAMP, frame))
        message = STORE.deserialize_cdr(raw, "geometry_msgs/msg/TwistStamped")
        assert (stamp_of(message.header), message.header.frame_id) == (STAMP, frame)
        twists.append(message.twist)
    for twist in twists:
        parts = [getattr(each, axis) for each in (twist.linear, twist.angular) for axis in "xyz"]
        assert parts == [0.5, -0.25, 0, 0, 0, 2]


@ORDERS
def test_a_scan_is_read(is_little):
    kind, ranges = "sensor_msgs/msg/LaserScan", np.array([1.5, np.inf, 0], np.float32)
    for frame in NAMES:
        stamp = STORE.types["builtin_interfaces/msg/Time"](*divmod(STAMP, 10**9))
        header = STORE.types["std_msgs/msg/Header"](stamp, frame)
        angles = {"angle_min": -1, "angle_max": 1, "angle_increment": 0.5}
        rest = {"time_increment": 0.125, "scan_time": 2, "range_min": 0.25, "range_max": 8}
        message = STORE.types[kind](header, **angles, **rest, ranges=ranges, intensities=-ranges)
        raw = bytes(STORE.serialize_cdr(message, kind, little_endian=is_little))
        *where, scan = cdr.read_scan(raw)
        assert where == [STAMP, frame]
        assert all(np.array_equal(getattr(scan, f), getattr(message, f)) for f in scan._fields)
        with pytest.raises(ValueError, match="cut short"):
            cdr.read_scan(raw[:-20])


def test_a_message_that_is_cut_short_or_in_another_encoding_is_refused():
    raw = cdr.write_transform(STAMP, "odom", "base_link", POSE)
    for bad in (*(raw[:length] for length in range(len(raw))), b"\0\7" + raw[2:]):
        with pytest.raises(ValueError, match=r"cut short|plain CDR"):
            list(cdr.read_transforms(bad))
