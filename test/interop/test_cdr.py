"""The wire format, against the `rosbags` library's own reading and writing of it."""

import numpy as np
import pytest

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
        raw = cdr.write_pose(STAMP, frame, POSE, range(36))
        pose = STORE.deserialize_cdr(raw, "geometry_msgs/msg/PoseWithCovarianceStamped").pose
        assert numbers(pose.pose.position, pose.pose.orientation) == POSE
        assert list(pose.covariance) == list(range(36))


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
    raw = STORE.serialize_cdr(STORE.types[kind](links), kind, little_endian=is_little)
    assert list(cdr.read_transforms(bytes(raw))) == expected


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


def test_a_message_that_is_cut_short_or_in_another_encoding_is_refused():
    raw = cdr.write_transform(STAMP, "odom", "base_link", POSE)
    for bad in (*(raw[:length] for length in range(len(raw))), b"\0\7" + raw[2:]):
        with pytest.raises(ValueError, match=r"cut short|plain CDR"):
            list(cdr.read_transforms(bad))
